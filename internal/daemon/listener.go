package daemon

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/server"
	"huddle/internal/server/certificate"
)

// A listenerConfig says how the hub serves its TCP address.
type listenerConfig struct {
	exposed bool // other machines reach it, directly or through a proxy
	proxied bool
	public  string                // its URL, if that was given
	certs   *certificate.Reloader // nil without TLS
	drain   time.Duration
}

// newListenerConfig refuses the settings under which a token would cross a network in the
// clear, or a stranger could come in without one.
func newListenerConfig(c config.Config, noAuth bool, log *slog.Logger) (lc listenerConfig, err error) {
	host, _, err := net.SplitHostPort(c.Addr)
	lc = listenerConfig{
		exposed: c.BehindProxy || !server.IsLoopback(host),
		proxied: c.BehindProxy,
		drain:   c.Drain.Duration,
	}
	switch {
	case err != nil:
		return listenerConfig{}, fault.New(fault.Invalid, "the address %q must be HOST:PORT, such as %s", c.Addr,
			config.DefaultAddr)
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return listenerConfig{}, fault.New(fault.Invalid, "TLS needs both --tls-cert and --tls-key")
	case lc.exposed && noAuth:
		return listenerConfig{}, fault.New(
			fault.Invalid,
			"--no-auth is for loopback only, with no proxy: leave it out, "+
				"and give each member a token with huddle token create",
		)
	case lc.exposed && c.TLSCert == "" && !c.BehindProxy:
		return listenerConfig{}, fault.New(
			fault.Invalid,
			"%q is not a loopback address, and tokens must not cross a network in the clear: "+
				"serve TLS with --tls-cert and --tls-key or, if a proxy in front of the hub does that, "+
				"add --behind-proxy --public-url https://HOST",
			c.Addr,
		)
	case !lc.exposed && c.PublicURL != "":
		return listenerConfig{}, fault.New(fault.Invalid,
			"a hub on loopback has a public URL only through a proxy: add --behind-proxy")
	}
	if lc.public, err = origin(c.PublicURL); err != nil {
		return listenerConfig{}, err
	}
	if c.BehindProxy {
		const proxyDrain = 2 * time.Second
		lc.drain = cmp.Or(lc.drain, proxyDrain)
	}
	if c.TLSCert != "" {
		lc.certs, err = certificate.Load(c.TLSCert, c.TLSKey, log)
	}
	return lc, err
}

// origin returns a URL, which may be "", as a browser writes it in Origin.
func origin(raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(raw), "/"))
	if err != nil || !isOrigin(u) {
		return "", fault.New(fault.Invalid,
			"the public URL must be a scheme and a host with no path, such as https://huddle.example.com")
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort), nil
}

// isOrigin reports whether a URL is an HTTP scheme and a host, and no more.
func isOrigin(u *url.URL) bool {
	isHTTP := u.Scheme == "https" || u.Scheme == "http"
	hasMore := u.User != nil || u.Path != "" || u.RawQuery != "" || u.Fragment != ""
	return isHTTP && u.Hostname() != "" && !hasMore
}

// url returns where callers find a hub that listens at addr, or "" if only its
// proxy knows.
func (lc listenerConfig) url(addr string) string {
	switch {
	case lc.public != "" || lc.proxied:
		return lc.public
	case lc.certs == nil:
		return "http://" + addr
	}
	if at, err := netip.ParseAddrPort(addr); err == nil && at.Addr().IsUnspecified() {
		_, port, _ := net.SplitHostPort(addr)
		addr = net.JoinHostPort(lc.certs.Host(), port)
	}
	return "https://" + addr
}

func (lc listenerConfig) handler(routes server.Routes, tokens server.Tokens) http.Handler {
	if lc.exposed {
		return routes.Exposed(tokens, lc.public)
	}
	return routes.Loopback(tokens)
}

// secure returns the listener, serving TLS if there is a certificate.
func (lc listenerConfig) secure(l net.Listener) net.Listener {
	if lc.certs == nil {
		return l
	}
	return tls.NewListener(l, &tls.Config{GetCertificate: lc.certs.Get, NextProtos: []string{"h2", "http/1.1"}})
}
