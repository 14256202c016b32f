package link

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server"
	"huddle/internal/server/api"
)

// maxForwarded bounds a request that is forwarded, in bytes.
const maxForwarded = 1 << 20

// Forward is the [server.Forwarder] for this link's team. It proxies the dashboard's requests
// to the team's hub. Any other is served here, and reaches the hub through [Link.Invoke].
func (l *Link) Forward(r *http.Request, route server.Route) (http.Handler, error) {
	if member.From(r.Context()).Access == member.Member {
		return nil, fault.New(fault.Refused, "team %s is on another hub: join that one", l.Binding.Handle)
	}
	if route.Proxy != server.ProxyAlways {
		return nil, nil
	}
	return http.HandlerFunc(l.forward), nil
}

func (l *Link) forward(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxForwarded))
	if err != nil {
		server.Fail(w, fault.New(fault.Invalid, "read the request: %w", err))
		return
	}
	body = l.Filter.request(body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	ctx, release, err := l.reach(r.Context())
	if err != nil {
		server.Fail(w, err)
		return
	}
	defer release()
	// A hub may be right to take its time, so the sender judges whether it is there.
	check := time.AfterFunc(time.Second, l.checkHub)
	defer check.Stop()
	proxy := httputil.ReverseProxy{
		Transport:     l.transport,
		Rewrite:       l.readdress,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(l.log.Handler(), slog.LevelDebug),
		ModifyResponse: func(resp *http.Response) error {
			check.Stop()
			if resp.StatusCode == http.StatusUnauthorized {
				return api.ErrBadToken
			}
			// It is served under this machine's origin, where it may be data and no more.
			resp.Header = only(resp.Header, "Content-Type", "Content-Encoding", "Cache-Control", "Retry-After")
			resp.Header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
			resp.Header.Set("X-Content-Type-Options", "nosniff")
			resp.Body, resp.ContentLength = l.Filter.files.restoreJSON(resp.Body), -1
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if ctx.Err() == nil {
				l.mu.Lock()
				l.failedLocked(err)
				l.mu.Unlock()
			}
			server.Fail(w, l.explain(err))
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

// reach is [Link.Connected] for a caller who would rather hear of an outage than wait it out.
func (l *Link) reach(ctx context.Context) (_ context.Context, release func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	if err := l.catchUp(waiting); err != nil {
		return nil, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, release = l.untilOutageLocked(ctx)
	return ctx, release, nil
}

// readdress sends a request to the hub as this member, without the local caller's
// token, cookies or any other header that could say something of this machine.
func (l *Link) readdress(r *httputil.ProxyRequest) {
	base, _ := url.Parse(l.Binding.URL) // huddle join has checked it
	r.SetURL(base)
	r.Out.Header = only(r.In.Header, "Content-Type", "Accept", "Last-Event-Id")
	r.Out.Header.Set("Authorization", "Bearer "+l.Binding.Token)
	r.Out.Header.Set(member.TeamHeader, l.Binding.Team)
}

func only(h http.Header, names ...string) http.Header {
	kept := make(http.Header)
	for _, name := range names {
		if values := h.Values(name); values != nil {
			kept[name] = values
		}
	}
	return kept
}
