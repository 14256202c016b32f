package trace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// A server is where spans go. If it is Phoenix, it also has a REST API.
type server struct {
	base   string
	client *http.Client
}

// do makes a request, and returns the body of a success. Any other answer is a [*responseError].
func (s *server) do(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, error) {
	const maxAnswer = 16 << 20
	req, err := http.NewRequestWithContext(ctx, method, s.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil || resp.StatusCode/100 == 2 {
		return answer, err
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 12) // about an hour at most
	return nil, &responseError{
		status:     resp.StatusCode,
		retryAfter: time.Duration(seconds) * time.Second,
		body:       string(answer),
	}
}

// A responseError is a response that has an error status, or an unexpected body.
type responseError struct {
	status     int
	retryAfter time.Duration
	body       string
}

func (r *responseError) Error() string {
	return fmt.Sprintf("the trace server answered %d %s: %.200q", r.status, http.StatusText(r.status), r.body)
}

// statusOf returns the HTTP status behind an error, or 0 if there was no answer.
func statusOf(err error) int {
	if r, ok := errors.AsType[*responseError](err); ok {
		return r.status
	}
	return 0
}

// retryAfterOf returns how long the server asked to be left alone, or 0.
func retryAfterOf(err error) time.Duration {
	if r, ok := errors.AsType[*responseError](err); ok {
		return r.retryAfter
	}
	return 0
}
