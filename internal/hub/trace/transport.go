package trace

import "net/http"

// A transport gives each request the key, as it is then.
type transport struct {
	next   http.RoundTripper
	key    func() (string, error)
	header string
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
	req = req.Clone(req.Context())
	switch {
	case key == "":
	case t.header == "":
		req.Header.Set("Authorization", "Bearer "+key)
	default:
		req.Header.Set(t.header, key)
	}
	return t.next.RoundTrip(req)
}
