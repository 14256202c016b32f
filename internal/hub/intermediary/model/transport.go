package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"huddle/internal/mask"
)

// A transport adds the key to each request, and nothing else handles the key. It turns every
// response other than a success into an [*Error], so the key never follows a redirect.
type transport struct {
	base   http.RoundTripper
	config Config
}

func newTransport(config Config) *transport {
	base := config.Transport
	if base == nil {
		base = http.DefaultTransport.(*http.Transport).Clone()
	}
	return &transport{base: base, config: config}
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
	name := "Authorization"
	value := "Bearer " + key
	if t.config.Provider == Anthropic {
		name = "X-Api-Key"
		value = key
		h.Set("Anthropic-Version", "2023-06-01")
	}
	h.Del(name)
	if key != "" {
		h.Set(name, value)
	}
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
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(base, "/")+path,
		bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	r.Header.Set("Content-Type", "application/json")
	resp, err := web.Do(r)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return out, unreadable(err)
	}
	if p := errorBodyIn(answer); p != nil {
		return out, p.asError()
	}
	if err := json.Unmarshal(answer, &out); err != nil {
		return out, unreadable(err)
	}
	return out, nil
}

// encode returns the JSON of a value that always has one: strings, or what was decoded from JSON.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
