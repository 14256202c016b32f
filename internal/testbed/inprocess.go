package testbed

import (
	"net/http"
	"net/http/httptest"
)

// InProcess is an [http.RoundTripper] that calls a handler directly. It uses no socket, so
// it works under testing/synctest, whose clock stands still while a goroutine waits on one.
type InProcess struct{ Handler http.Handler }

// RoundTrip returns the response once the handler has written all of it.
func (p InProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	recorder := httptest.NewRecorder()
	p.Handler.ServeHTTP(recorder, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
