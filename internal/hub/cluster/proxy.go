package cluster

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"sync/atomic"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/server"
)

// Forward is a [server.Forwarder] that has the leader of a request's team serve it.
func (c *Cluster) Forward(_ *http.Request, route server.Route, teamName string) (http.Handler, error) {
	if route.Proxy == server.ProxyNever {
		return nil, nil // its operations find the leader one by one
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := c.serveOnLeader(w, r, route, teamName); err != nil {
			server.Fail(w, err)
		}
	}), nil
}

// serveOnLeader has a team's leader answer a request. If it fails, nothing has been written.
func (c *Cluster) serveOnLeader(w http.ResponseWriter, r *http.Request, route server.Route, teamName string) error {
	body, err := newReplayBody(r)
	if err != nil {
		return fault.New(fault.Invalid, "read the request: %w", err)
	}
	findLeader := c.leaderOf(teamName)
	return c.route(r.Context(), routedCall{
		find: func(ctx context.Context, fresh bool) (*remote, error) {
			return findLeader(ctx, fresh || body.stream != nil) // a streamed body has only one try
		},
		do: func(ctx context.Context, leader *remote) error {
			r := r.WithContext(ctx)
			r.Body = body.open()
			if leader == nil {
				return c.serve(w, r, route, teamName)
			}
			return c.proxy(w, r, route, leader)
		},
		final: func(error) bool { return body.spent.Load() },
	})
}

// proxy has another replica answer a request, and relays the response as it comes. If
// the caller hangs up, so does it.
func (c *Cluster) proxy(w http.ResponseWriter, r *http.Request, route server.Route, to *remote) (failure error) {
	proxy := httputil.ReverseProxy{
		Transport: to.transport,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme = "https"
			p.Out.URL.Host = to.addr
			p.Out.Header.Set(proxiedHeader, encodeIdentity(r.Context(), server.BaseURL(r)))
		},
		ModifyResponse: func(resp *http.Response) error {
			if resp.StatusCode == http.StatusMisdirectedRequest {
				return store.ErrMoved
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
		ErrorLog:     slog.NewLogLogger(c.log.Handler(), slog.LevelDebug),
	}
	proxy.ServeHTTP(w, r)
	switch {
	case failure == nil || nothingDone(failure):
		return failure
	case route.Repeatable || r.Method == http.MethodGet:
		return fault.New(fault.Unavailable, "lost the replica that leads the team: %w", failure)
	}
	return fault.New(fault.Internal, "lost the replica that leads the team, so this may or may not have been done: "+
		"look before you repeat it (%w)", failure)
}

// A replayBody is a request's body, kept for more than one try. One that is long, or of
// unknown length, is streamed, and is spent once any of it has been read.
type replayBody struct {
	whole  []byte
	stream io.Reader
	spent  atomic.Bool
}

func newReplayBody(r *http.Request) (*replayBody, error) {
	const maxKept = 1 << 20
	if r.ContentLength < 0 || r.ContentLength > maxKept {
		return &replayBody{stream: r.Body}, nil
	}
	whole, err := io.ReadAll(r.Body)
	return &replayBody{whole: whole}, err
}

func (b *replayBody) open() io.ReadCloser {
	if b.stream != nil {
		return io.NopCloser(b)
	}
	return io.NopCloser(bytes.NewReader(b.whole))
}

func (b *replayBody) Read(p []byte) (int, error) {
	b.spent.Store(true)
	return b.stream.Read(p)
}
