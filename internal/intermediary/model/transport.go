package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/mask"
)

// An Error is a call that got no reply. Its text never holds the key.
type Error struct {
	Status     int           // of the HTTP response; 0 if there was none, or it made no sense
	RetryAfter time.Duration // how long the provider asks to be left alone; 0 if it does not say
	Message    string
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Status, e.Message), ": ")
}

// Unwrap gives the error its [fault.Kind]: Invalid if sending the same request
// again would be no use, and otherwise Unavailable.
func (e *Error) Unwrap() error {
	switch e.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return fault.New(fault.Invalid, "%s", e.Message)
	default:
		return fault.New(fault.Unavailable, "%s", e.Message)
	}
}

// A transport is all that ever holds the key. It turns every response but a
// success into an [*Error], so no redirect is followed with the key in hand, and
// Retry-After is seen even under an SDK that hides it.
type transport struct {
	base   *http.Transport
	config Config
}

func newTransport(config Config) *transport {
	return &transport{http.DefaultTransport.(*http.Transport).Clone(), config}
}

func (t *transport) key() (string, error) {
	if t.config.Key == nil {
		return "", nil
	}
	return t.config.Key()
}

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	const maxResponse = 32 << 20 // a full batch of long embeddings is a quarter of it
	key, err := t.key()
	if err != nil {
		return nil, errors.Join(err, r.Body.Close())
	}
	r = r.Clone(r.Context())
	t.sign(r.Header, key)
	resp, err := t.base.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponse)
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	defer resp.Body.Close()
	return nil, failure(resp)
}

func (t *transport) sign(h http.Header, key string) {
	name, value := "Authorization", "Bearer "+key
	switch t.config.Provider {
	case Gemini:
		name, value = "X-Goog-Api-Key", key
	case Anthropic:
		name, value = "X-Api-Key", key
		h.Set("Anthropic-Version", "2023-06-01")
	case OpenAI:
	}
	if h.Del(name); key != "" {
		h.Set(name, value)
	}
}

// failure reads an error response. All three providers put its words in
// error.message; Gemini puts the time to wait in a google.rpc.RetryInfo.
func failure(resp *http.Response) *Error {
	data, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status says enough without it
	var body struct {
		Error struct {
			Message string `json:"message"`
			Details []struct {
				RetryDelay string `json:"retryDelay"`
			} `json:"details"`
		} `json:"error"`
	}
	_ = json.Unmarshal(data, &body) // a proxy's page is shown as it is
	e := &Error{resp.StatusCode, retryAfter(resp.Header.Get("Retry-After")), cmp.Or(body.Error.Message, string(data))}
	for _, detail := range body.Error.Details {
		delay, _ := time.ParseDuration(detail.RetryDelay)
		e.RetryAfter = max(e.RetryAfter, delay)
	}
	if resp.StatusCode/100 == 3 {
		e.Message = "the endpoint redirects, which is not followed: set the model's url to where it is now"
	}
	return e
}

// retryAfter reads seconds or a date (RFC 9110, section 10.2.3).
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// explain makes any failure of a call one short line that is safe to show.
// Endpoints do repeat a key that they reject.
func (t *transport) explain(ctx context.Context, err error) *Error {
	const limit = 300
	e := &Error{Message: err.Error()}
	if answered, ok := errors.AsType[*Error](err); ok {
		e = answered
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		e.Message = "no answer came in time"
	} else if sending, ok := errors.AsType[*url.Error](err); ok {
		e.Message = sending.Err.Error()
	}
	if key, _ := t.key(); key != "" {
		e.Message = strings.ReplaceAll(e.Message, key, "[key]")
	}
	words := strings.FieldsFunc(mask.Secrets(e.Message), func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) })
	e.Message = fmt.Sprintf("%.*s", limit, strings.Join(words, " "))
	return e
}

// post sends JSON to a path under a base URL, and decodes the answer.
func post[Out, In any](ctx context.Context, web *http.Client, base, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(base, "/")+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	r.Header.Set("Content-Type", "application/json")
	resp, err := web.Do(r)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&out); err != nil {
		return out, fmt.Errorf("the answer cannot be read: %w", err)
	}
	return out, nil
}

// errNoTurn is for a success that is not a model's, as from a wrong URL.
var errNoTurn = errors.New("the answer holds no turn of the model: check the model's url and provider")
