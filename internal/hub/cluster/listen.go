package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
)

// serverName is the name in every replica's certificate. What tells them apart is
// that each is trusted only as the one in its own entry.
const serverName = "replica.huddle.invalid"

// newCertificate makes one for this run. Its key never leaves memory, and its dates
// are wide so that no two machines' clocks need agree.
func newCertificate() (tls.Certificate, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		DNSNames: []string{serverName}, KeyUsage: x509.KeyUsageDigitalSignature,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, err
}

// Listener admits only the other replicas.
func (c *Cluster) Listener() net.Listener { return c.listener }

// listen opens the listener, and returns the address to give the others.
func (c *Cluster) listen(ctx context.Context, opts Options) (string, error) {
	for _, addr := range []string{opts.Listen, opts.Advertise} {
		if _, _, err := net.SplitHostPort(addr); addr != "" && err != nil {
			return "", fault.New(fault.Invalid, "the replica's address %q must be HOST:PORT, such as 10.0.0.5:7478",
				addr)
		}
	}
	own, err := c.replica.LocalAddr(ctx)
	if err != nil {
		return "", err
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(opts.Listen, net.JoinHostPort(own.String(), "0")))
	if err != nil {
		return "", fault.New(fault.Unavailable,
			"listen for the other replicas: %w; choose another address with --replica-addr", err)
	}
	c.listener = tls.NewListener(l, &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{c.certificate}, SessionTicketsDisabled: true,
		ClientAuth: tls.RequireAnyClientCert, VerifyConnection: c.admit,
	})
	at := l.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		return cmp.Or(opts.Advertise, net.JoinHostPort(own.String(), strconv.Itoa(at.Port))), nil
	}
	return cmp.Or(opts.Advertise, at.String()), nil
}

// admit accepts the certificate of a live replica, even one that has only just joined.
func (c *Cluster) admit(state tls.ConnectionState) error {
	known := func() bool {
		return slices.ContainsFunc(c.replica.Entries(), func(e store.ReplicaEntry) bool {
			return !e.Gone && bytes.Equal(e.Certificate, state.PeerCertificates[0].Raw)
		})
	}
	if known() || c.replica.Refresh(context.Background()) == nil && known() {
		return nil
	}
	return errors.New("its certificate is not a replica's")
}
