package server

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Local returns the handler for the local socket, whose folder's mode admits
// only the owner.
func (rt Routes) Local() http.Handler { return guard{Routes: rt}.mux() }

// Admitted returns the handler for requests that another replica's guard has admitted
// already, and whose context holds their identity. forward takes the place of [Routes.Forward].
func (rt Routes) Admitted(forward Forwarder) http.Handler {
	rt.Forward = forward
	rt.Meter = nil // the other replica has counted them
	return guard{Routes: rt, admitted: true}.mux()
}

// Loopback returns the handler for a TCP listener on a loopback address. Any
// program on the machine can reach that, and so can any page in a browser.
func (rt Routes) Loopback(tokens Tokens) http.Handler {
	mux := guard{Routes: rt, tokens: &tokens}.mux()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := url.URL{Host: r.Host}
		switch origin := r.Header.Get("Origin"); {
		case !IsLoopback(host.Hostname()): // DNS rebinding
			http.Error(
				w,
				"foreign Host: address the hub as 127.0.0.1 or localhost or, if a proxy is in front of it, "+
					"run it with --behind-proxy",
				http.StatusForbidden,
			)
		case origin != "" && !isLoopbackOrigin(origin, schemeOf(r), host.Port()):
			refuseOrigin(w)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// Exposed returns the handler for a listener that other machines reach: over TLS,
// or through a proxy that serves TLS. Its callers know it by the public URL, which
// is a scheme and a host; "" means https and whatever host they name.
func (rt Routes) Exposed(tokens Tokens, public string) http.Handler {
	tokens.Open = false
	mux := guard{Routes: rt, tokens: &tokens, exposed: true}.mux()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		base := cmp.Or(public, "https://"+r.Host)
		_, host, _ := strings.Cut(base, "://")
		// A page that has rebound its name holds no token. Health checks, and replicas
		// that pass a request on, use addresses of their own.
		trusted := r.Header.Get("Authorization") != "" || r.URL.Path == pathHealth
		switch origin := r.Header.Get("Origin"); {
		case !trusted && !sameHostname(r.Host, host):
			http.Error(w, "foreign Host: address the hub as "+base+", and have any proxy pass the Host header on",
				http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, base):
			refuseOrigin(w)
		default:
			w.Header().Set("X-Accel-Buffering", "no") // or nginx holds streams back
			mux.ServeHTTP(w, r.WithContext(WithBaseURL(r.Context(), base)))
		}
	})
}

type baseKey struct{}

// WithBaseURL returns a context for a request whose [BaseURL] is known.
func WithBaseURL(ctx context.Context, base string) context.Context {
	return context.WithValue(ctx, baseKey{}, base)
}

// BaseURL returns the hub's URL as the maker of a request knows it, with no path.
func BaseURL(r *http.Request) string {
	base, _ := r.Context().Value(baseKey{}).(string)
	return cmp.Or(base, schemeOf(r)+"://"+r.Host)
}

func schemeOf(r *http.Request) string {
	if r.TLS != nil {
		return "https"
	}
	return "http"
}

func refuseOrigin(w http.ResponseWriter) {
	http.Error(w, "foreign Origin: other web pages may not call the hub", http.StatusForbidden)
}

// sameHostname ignores ports, which proxies often drop.
func sameHostname(a, b string) bool {
	return strings.EqualFold((&url.URL{Host: a}).Hostname(), (&url.URL{Host: b}).Hostname())
}

// IsLoopback reports whether a host name or address is this machine's own.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return (err == nil && addr.IsLoopback()) || strings.EqualFold(host, "localhost")
}

func isLoopbackOrigin(origin, scheme, port string) bool {
	hostPort, ok := strings.CutPrefix(origin, scheme+"://")
	host, originPort, err := net.SplitHostPort(hostPort)
	return ok && err == nil && IsLoopback(host) && originPort == port
}
