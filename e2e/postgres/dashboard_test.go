//go:build e2e && unix

package postgres

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"

	"huddle/e2e/browser"
	"huddle/internal/testbed/huddletest"
)

// newTLSFleet starts two replicas that serve TLS, behind a proxy that serves it too and takes them in turn.
// All have the one certificate, which it returns with the file that holds it.
func newTLSFleet(t *testing.T) (_ *fleet, _ *x509.Certificate, certFile string) {
	t.Helper()
	f := &fleet{t: t, db: newDatabase(t)}
	var turn atomic.Int64
	forward := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(p *httputil.ProxyRequest) {
		f.mu.Lock()
		defer f.mu.Unlock()
		p.SetURL(&url.URL{Scheme: "https", Host: f.serving[int(turn.Add(1))%len(f.serving)].hub.Addr})
		p.Out.Host = p.In.Host
	}}
	proxy := httptest.NewUnstartedServer(forward)
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	forward.Transport = proxy.Client().Transport
	f.url = proxy.URL

	key, err := x509.MarshalPKCS8PrivateKey(proxy.TLS.Certificates[0].PrivateKey)
	check(t, err)
	serveTLS := func(r *replica) {
		certFile = filepath.Join(r.Home, "cert.pem")
		keyFile := filepath.Join(r.Home, "key.pem")
		r.Write(certFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
		r.Write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
		r.Setenv("HUDDLE_TLS_CERT", certFile)
		r.Setenv("HUDDLE_TLS_KEY", keyFile)
		r.Setenv("HUDDLE_BEHIND_PROXY", "true")
		r.Setenv("HUDDLE_PUBLIC_URL", f.url)
	}
	f.add(serveTLS)
	f.add(serveTLS)
	return f, proxy.Certificate(), certFile
}

func TestTheDashboardThroughTLSAndReplicas(t *testing.T) {
	t.Parallel()
	f, certificate, certFile := newTLSFleet(t)
	leader, other := f.replicas[0], f.replicas[1]
	openTicket := func(r *replica, text string) {
		t.Helper()
		r.Run(r.Home, "huddle", "tickets", "open", "--team", "shop", "--to", "ann/person", text)
	}
	leader.Run(leader.Home, "huddle", "tickets", "--team", "shop") // whoever is asked first leads
	m := huddletest.New(t)
	ann := &huddletest.Laptop{Machine: m, Root: m.Repo("shop", map[string]string{"README": "Hello\n"}), URL: f.url}
	ann.Join(leader.Run(leader.Home, "huddle", "token", "create", "ann", "--team", "shop"), "--ca", certFile)
	newLink := func() string { return huddletest.JSON[struct{ URL string }](m, ann.Root, "ui", "--remote")[0].URL }

	b := &browser.Browser{Trusted: []*x509.Certificate{certificate}}
	t.Cleanup(b.Close)
	link := newLink()
	phone := b.Open(t, link)
	phone.See(".tools", "ann")
	phone.Await("location.origin === %s && isSecureContext", f.url)
	tablet := b.Open(t, link)
	tablet.See("[role=alert]", "That link has been used")
	tablet.Go(newLink())
	openTicket(other, "Which region?")
	tablet.See(".need", "Which region?")
	phone.Type(".need textarea", "Europe\r")
	tablet.Miss(".need", "Which region?")

	// To sign out ends that one session. The other outlasts the replica that made it.
	tablet.Click("button", "Sign out")
	tablet.See("[role=alert]", "You have signed out")
	f.withdraw(leader)
	leader.hub.Kill()
	openTicket(other, "Which port?")
	phone.See(".need", "Which port?")

	// The token is revoked on a replica that the page's stream does not pass through.
	f.start(leader)
	leader.Run(leader.Home, "huddle", "token", "revoke", "ann")
	phone.See("h1", "Sign in from your terminal")
	phone.Miss("body", "Which port?")
}
