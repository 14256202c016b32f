package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
	"huddle/internal/server"
	"huddle/internal/server/api"
)

// passageHeader marks a request as passed on. It means something only on the
// replicas' own listener.
const passageHeader = "Huddle-Passage"

// A passage is what the first replica's guard found out about a request.
type passage struct {
	member.Identity
	Access member.Access `json:"standing"`
	Base   string        `json:"base"` // [server.BaseURL]
}

// Elsewhere returns the [server.Routes.Elsewhere] of routes. local serves the same
// routes, here, for the identity in a request's context.
func (c *Cluster) Elsewhere(local http.Handler) func(*http.Request, string) (http.Handler, error) {
	return func(r *http.Request, teamName string) (http.Handler, error) {
		if api.Switched(r) || strings.TrimSuffix(r.URL.Path, "/") == "/mcp" {
			return nil, nil // its calls find the leader one by one
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := c.route(w, r, teamName, local); err != nil {
				server.Fail(w, err)
			}
		}), nil
	}
}

// route has a team's leader answer a request. If it fails, nothing has been written.
func (c *Cluster) route(w http.ResponseWriter, r *http.Request, teamName string, local http.Handler) error {
	body, err := newReplay(r)
	if err != nil {
		return fault.New(fault.Invalid, "read the request: %w", err)
	}
	find := c.leaderOf(teamName)
	return c.carry(r.Context(), mission{
		find: func(ctx context.Context, sure bool) (*fellow, error) { return find(ctx, sure || body.stream != nil) },
		do: func(ctx context.Context, f *fellow) error {
			r := r.WithContext(ctx)
			if r.Body = body.open(); f == nil {
				return c.serve(w, r, teamName, local)
			}
			return c.pass(w, r, f)
		},
		final: func(error) bool { return body.spent.Load() },
	})
}

// pass has another replica answer a request, and relays the response as it comes. If
// the caller hangs up, so does it.
func (c *Cluster) pass(w http.ResponseWriter, r *http.Request, to *fellow) (failure error) {
	id := member.From(r.Context())
	stamp, _ := json.Marshal(passage{id, id.Access, server.BaseURL(r)}) // a passage always encodes
	proxy := httputil.ReverseProxy{
		Transport: to.transport,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host = "https", to.addr
			p.Out.Header.Set(passageHeader, string(stamp))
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
	case failure == nil || untouched(failure):
		return failure
	case api.Repeatable(r):
		return fault.New(fault.Unavailable, "lost the replica that leads the team: %w", failure)
	}
	return fault.New(fault.Internal, "lost the replica that leads the team, so this may or may not have been done: look before you repeat it (%w)", failure)
}

// A replay is a request's body, for more than one try. One that is long, or of
// unknown length, is streamed, and is spent once any of it has been read.
type replay struct {
	whole  []byte
	stream io.Reader
	spent  atomic.Bool
}

func newReplay(r *http.Request) (b *replay, err error) {
	const longest = 1 << 20
	if r.ContentLength < 0 || r.ContentLength > longest {
		return &replay{stream: r.Body}, nil
	}
	b = new(replay)
	b.whole, err = io.ReadAll(r.Body)
	return b, err
}

func (b *replay) open() io.ReadCloser {
	if b.stream != nil {
		return io.NopCloser(b)
	}
	return io.NopCloser(bytes.NewReader(b.whole))
}

func (b *replay) Read(p []byte) (int, error) {
	b.spent.Store(true)
	return b.stream.Read(p)
}

type calledKey struct{}

// called reports whether a context is that of another replica's call.
func called(ctx context.Context) bool { return ctx.Value(calledKey{}) != nil }

// Handler returns the handler for [Cluster.Listener]. local is as for
// [Cluster.Elsewhere], and refresh reads the members' tokens again.
func (c *Cluster) Handler(local http.Handler, refresh func(context.Context) error) http.Handler {
	own := c.ownRoutes(local, refresh)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stamp := r.Header.Get(passageHeader)
		if stamp == "" { // replicas trust each other as they do the owner
			ctx := member.With(context.WithValue(r.Context(), calledKey{}, true), member.Identity{Access: member.Owner})
			own.ServeHTTP(w, r.WithContext(ctx))
			return
		}
		var p passage
		err := json.Unmarshal([]byte(stamp), &p)
		if err == nil {
			p.Identity.Access = p.Access
			if p.Access == member.Member || r.Header.Get(member.TeamHeader) != "" {
				r.Header.Set(member.TeamHeader, p.Team)
			}
			_, err = c.hub.Lead(r.Context(), p.Team)
		}
		if err == nil {
			err = c.serve(w, r.WithContext(server.WithBaseURL(member.With(r.Context(), p.Identity), p.Base)), p.Team, local)
		}
		switch {
		case fault.KindOf(err) == fault.Unavailable:
			w.WriteHeader(http.StatusMisdirectedRequest)
		case err != nil:
			server.Fail(w, err)
		}
	})
}
