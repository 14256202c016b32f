package trace

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// A transport gives each request the key, as it is then.
type transport struct {
	next   http.RoundTripper
	key    func() (string, error)
	header string
}

// A reception is how a request was answered, which OpenTelemetry's exporter does not tell.
type reception struct {
	status     int // 0 if it was not
	retryAfter time.Duration
}

type receptionKey struct{}

// listening returns a context whose last request's answer is noted.
func listening(ctx context.Context) (context.Context, *reception) {
	r := new(reception)
	return context.WithValue(ctx, receptionKey{}, r), r
}

// RoundTrip implements [http.RoundTripper].
func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	key, err := t.key()
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	switch req = req.Clone(req.Context()); {
	case key == "":
	case t.header == "":
		req.Header.Set("Authorization", "Bearer "+key)
	default:
		req.Header.Set(t.header, key)
	}
	resp, err := t.next.RoundTrip(req)
	if r, ok := req.Context().Value(receptionKey{}).(*reception); ok && err == nil {
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 12) // about an hour at most
		*r = reception{resp.StatusCode, time.Duration(seconds) * time.Second}
	}
	return resp, err
}
