package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

// ParseURL returns a hub's base URL from what a person typed. Plain HTTP would show
// the token to the network, so it is only for loopback, or a network that is trusted.
func ParseURL(typed string, trusted bool) (string, error) {
	typed = strings.TrimSpace(typed)
	if !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	switch { // no error repeats what was typed, which may hold a token
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", fault.New(fault.Invalid,
			"the hub's URL must look like https://hub.example.com or https://10.0.0.5:7477")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "" || len(tokensIn(typed)) > 0:
		return "", fault.New(fault.Invalid, "give only the hub's address in the URL: the token goes on standard input")
	case u.Scheme == "http" && !trusted && !server.IsLoopback(u.Hostname()):
		return "", fault.New(
			fault.Invalid,
			"plain http would show the token and your work to the network: use https or, "+
				"on a network that you trust, such as a VPN, add --trusted-network",
		)
	}
	// The URL that people have to hand is often the one in an MCP config.
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/mcp")
	return u.Scheme + "://" + strings.ToLower(u.Host) + path, nil
}

// newTransport returns one that keeps its connections, and notices when one has died.
func newTransport(b enrol.Binding) *http.Transport {
	t := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: requestTimeout}).DialContext,
		TLSHandshakeTimeout: requestTimeout,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 3 * requestTimeout, PingTimeout: requestTimeout},
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     5 * time.Minute,
	}
	if strings.HasPrefix(b.URL, "https:") { // a proxy then carries bytes that it cannot read
		t.Proxy = http.ProxyFromEnvironment
	}
	if b.CA != "" {
		t.TLSClientConfig.RootCAs = x509.NewCertPool()
		t.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(b.CA))
	}
	return t
}

// ReadAuthority returns the certificates in a PEM file, without any key beside them.
func ReadAuthority(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, 4<<20))
	if err != nil {
		return "", fault.New(fault.Invalid, "read the file given to --ca: %w", err)
	}
	var certificates []byte
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	if certificates == nil {
		return "", fault.New(fault.Invalid,
			"the file given to --ca holds no certificate: it must be PEM, with a line BEGIN CERTIFICATE")
	}
	return string(certificates), nil
}

// Check asks a binding's hub whose its token is, and returns the binding with that
// member and team. It sends nothing else.
func Check(ctx context.Context, b enrol.Binding) (enrol.Binding, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	transport := newTransport(b)
	defer transport.CloseIdleConnections()
	hub := api.NewRemoteClient(b.URL, noRedirects{transport}, b.Token)
	self, err := api.GetSelf.Do(ctx, hub, rpc.None{})
	if err == nil {
		_, err = api.SendBundle.DoFor(ctx, hub, self.Team, api.Bundle{})
	}
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case errors.Is(err, api.ErrBadToken):
		return b, fault.New(fault.NotFound,
			"the hub at %s does not know this token: it may be mistyped or revoked, or for another hub", b.URL)
	case unknownCA:
		return b, fault.New(
			fault.Unavailable,
			"the certificate of %s is from an authority that this machine does not know: "+
				"name that authority's certificate with --ca",
			b.URL,
		)
	case errors.Is(err, http.ErrSchemeMismatch):
		return b, fault.New(
			fault.Unavailable,
			"%s answers in plain http: if the hub is on this machine or a network that you trust, "+
				"give its URL with http://",
			b.URL,
		)
	case fault.KindOf(err) == fault.Invalid:
		return b, fault.New(fault.Unavailable, "%s", incompatible(b, err))
	case fault.KindOf(err) == fault.Refused:
		return b, fault.New(fault.NotFound,
			"%w; a member's token comes from huddle token create NAME, on the hub's machine", err)
	case err != nil:
		return b, fault.New(fault.Unavailable, "cannot reach a hub at %s: %s", b.URL, cause(err))
	case self.Name == "":
		return b, fault.New(
			fault.Invalid,
			"that is the token of the hub's owner, which should stay on its machine: "+
				"make one there with huddle token create NAME",
		)
	}
	b.Team, b.Member = self.Team, self.Name
	return b, cmp.Or(team.CheckName(b.Team), team.CheckMember(b.Member)) // so that they are safe to print
}

// noRedirects turns a redirect, which is never followed, into an error that says so.
type noRedirects struct{ *http.Transport }

func (t noRedirects) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.Transport.RoundTrip(r)
	if err != nil || resp.StatusCode/100 != 3 {
		return resp, err
	}
	resp.Body.Close()
	return nil, fault.New(fault.Unavailable,
		"it redirects to %.200q, and a token follows no redirect; if that is the hub, join it by its own URL",
		resp.Header.Get("Location"))
}
