package web

import (
	"context"
	"crypto/sha256"
	"net/http"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/server"
)

// A SessionStore records who is signed in, by the hashes of their sessions' tokens.
type SessionStore interface {
	AddDashboardSession(ctx context.Context, hash []byte, expires time.Time) error
	HasDashboardSession(ctx context.Context, hash []byte) (bool, error)
	DeleteDashboardSession(ctx context.Context, hash []byte) error

	// TokensChanged returns a channel that is closed when a session or a token may have ended.
	TokensChanged() <-chan struct{}
}

// sessionHash returns the key under which the store has a session. The store never
// has the session itself.
func sessionHash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// signOut ends the session that the request was made with.
func (d *Dashboard) signOut(ctx context.Context, r request[none]) (none, error) {
	// The person may close the page at once.
	return none{}, d.opts.Store.DeleteDashboardSession(context.WithoutCancel(ctx), sessionHash(r.token))
}

// CheckSession is [server.Routes.CheckSession]. It refuses a session that has been
// signed out, and ends a stream when its session is. Other requests pass unchanged.
func (d *Dashboard) CheckSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := bearer(r)
		if !d.opensAsSession(token, r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		hash := sessionHash(token)
		changed := d.opts.Store.TokensChanged()
		switch found, err := d.opts.Store.HasDashboardSession(r.Context(), hash); {
		case err != nil: // not a 401, which would make the page drop a session that may be good
			server.Fail(w, fault.New(fault.Unavailable, "%w", err))
		case !found:
			http.Error(w, "this session has ended: sign in again with huddle ui", http.StatusUnauthorized)
		case r.URL.Path == APIPath+liveRoute:
			ctx, cancel := context.WithCancel(r.Context())
			var watcher sync.WaitGroup
			defer watcher.Wait()
			defer cancel()
			watcher.Go(func() {
				d.awaitSignOut(ctx, hash, changed)
				cancel()
			})
			next.ServeHTTP(w, r.WithContext(ctx))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// opensAsSession reports whether a token is a signed session that is good for a path.
func (d *Dashboard) opensAsSession(token, path string) bool {
	needed := d.permissions[path]
	if needed < mayRead {
		return false
	}
	p, ok := d.verify(token)
	return ok && p.allows(needed)
}

// awaitSignOut returns when ctx ends, or when the store cannot confirm the session.
func (d *Dashboard) awaitSignOut(ctx context.Context, hash []byte, changed <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
		changed = d.opts.Store.TokensChanged()
		if found, err := d.opts.Store.HasDashboardSession(ctx, hash); err != nil || !found {
			return
		}
	}
}
