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

// A door is the terms on which the hub serves its TCP address.
type door struct {
	exposed bool // other machines reach it, directly or through a proxy
	proxied bool
	public  string                // its URL, if that was given
	keeper  *certificate.Reloader // nil without TLS
	drain   time.Duration
}

// newDoor refuses the settings under which a token would cross a network in the
// clear, or a stranger could come in without one.
func newDoor(c config.Config, noAuth bool, log *slog.Logger) (d door, err error) {
	host, _, err := net.SplitHostPort(c.Addr)
	d = door{exposed: c.BehindProxy || !server.IsLoopback(host), proxied: c.BehindProxy, drain: c.Drain.Duration}
	switch {
	case err != nil:
		return door{}, fault.New(fault.Invalid, "the address %q must be HOST:PORT, such as %s", c.Addr, config.DefaultAddr)
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return door{}, fault.New(fault.Invalid, "TLS needs both --tls-cert and --tls-key")
	case d.exposed && noAuth:
		return door{}, fault.New(fault.Invalid, "--no-auth is for loopback only, with no proxy: leave it out, and give each member a token with huddle token create")
	case d.exposed && c.TLSCert == "" && !c.BehindProxy:
		return door{}, fault.New(fault.Invalid, "%q is not a loopback address, and tokens must not cross a network in the clear: "+
			"serve TLS with --tls-cert and --tls-key or, if a proxy in front of the hub does that, add --behind-proxy --public-url https://HOST", c.Addr)
	case !d.exposed && c.PublicURL != "":
		return door{}, fault.New(fault.Invalid, "a hub on loopback has a public URL only through a proxy: add --behind-proxy")
	}
	if d.public, err = origin(c.PublicURL); err != nil {
		return door{}, err
	}
	if c.BehindProxy {
		d.drain = cmp.Or(d.drain, 2*time.Second)
	}
	if c.TLSCert != "" {
		d.keeper, err = certificate.Load(c.TLSCert, c.TLSKey, log)
	}
	return d, err
}

// origin returns a URL, which may be "", as a browser writes it in Origin.
func origin(raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(raw), "/"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.Path+u.RawQuery+u.Fragment != "" {
		return "", fault.New(fault.Invalid, "the public URL must be a scheme and a host with no path, such as https://huddle.example.com")
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual), nil
}

// url returns where callers find a hub that listens at addr, or "" if only its
// proxy knows.
func (d door) url(addr string) string {
	switch {
	case d.public != "" || d.proxied:
		return d.public
	case d.keeper == nil:
		return "http://" + addr
	}
	if at, err := netip.ParseAddrPort(addr); err == nil && at.Addr().IsUnspecified() {
		_, port, _ := net.SplitHostPort(addr)
		addr = net.JoinHostPort(d.keeper.Host(), port)
	}
	return "https://" + addr
}

func (d door) handler(routes server.Routes, tokens server.Tokens) http.Handler {
	if d.exposed {
		return routes.Exposed(tokens, d.public)
	}
	return routes.Loopback(tokens)
}

// secure returns the listener, serving TLS if the door does.
func (d door) secure(l net.Listener) net.Listener {
	if d.keeper == nil {
		return l
	}
	return tls.NewListener(l, &tls.Config{GetCertificate: d.keeper.Get, NextProtos: []string{"h2", "http/1.1"}})
}
