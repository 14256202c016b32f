package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/server/api"
)

// A fellow is another replica.
type fellow struct {
	addr      string
	transport *http.Transport
	client    *api.Client

	life context.Context // ends when it has gone, so that nobody waits for one that hangs
	end  context.CancelFunc
}

// errUnreached is in the error of a request that a fellow cannot have seen.
var errUnreached = errors.New("cannot reach another replica")

// fellowOf returns the replica of an entry.
func (c *Cluster) fellowOf(e store.ReplicaEntry) *fellow {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.fellows[e.ID]; f != nil {
		return f
	}
	const connectLimit, idleConnections = 3 * time.Second, 512
	pinned := x509.NewCertPool()
	if certificate, err := x509.ParseCertificate(e.Certificate); err == nil { // otherwise nothing is trusted
		pinned.AddCert(certificate)
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: connectLimit, Control: boundSilence}, Config: &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: serverName, RootCAs: pinned, Certificates: []tls.Certificate{c.certificate},
	}}
	f := &fellow{addr: e.Addr, transport: &http.Transport{
		DialTLSContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, addr)
			if err != nil {
				return nil, fault.New(fault.Unavailable, "%w (if this lasts, give it a --replica-addr that the others can reach): %w", errUnreached, err)
			}
			return conn, nil
		},
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute, DisableCompression: true,
	}}
	f.client = api.NewRemoteClient("https://"+e.Addr, f.transport, "")
	f.life, f.end = context.WithCancel(context.Background())
	c.fellows[e.ID] = f
	return f
}

// keepFellows lets go of all but the live ones.
func (c *Cluster) keepFellows(live []store.ReplicaEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, f := range c.fellows {
		if !slices.ContainsFunc(live, func(e store.ReplicaEntry) bool { return e.ID == id }) {
			f.end()
			f.transport.CloseIdleConnections()
			delete(c.fellows, id)
		}
	}
}

// findFellow returns the live replica that matches, as last heard, or nil.
func (c *Cluster) findFellow(matches func(store.ReplicaEntry) bool) *fellow {
	for _, e := range c.replica.Entries() {
		if serves(e) && matches(e) && e.ID != c.replica.ID() {
			return c.fellowOf(e)
		}
	}
	return nil
}

// seekFellow is [Cluster.findFellow], and lists the replicas anew before it gives up.
func (c *Cluster) seekFellow(ctx context.Context, matches func(store.ReplicaEntry) bool) *fellow {
	if f := c.findFellow(matches); f != nil || c.replica.Refresh(ctx) != nil {
		return f
	}
	return c.findFellow(matches)
}

// eachFellow calls do for all the other live replicas at once, and waits. It is for
// what can be done without one that is slow.
func (c *Cluster) eachFellow(ctx context.Context, do func(context.Context, store.ReplicaEntry, *fellow) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var (
		all  sync.WaitGroup
		live = c.live()
		errs = make([]error, len(live))
	)
	for i, e := range live {
		if e.ID != c.replica.ID() {
			all.Go(func() {
				if err := do(ctx, e, c.fellowOf(e)); err != nil {
					errs[i] = fmt.Errorf("replica at %s: %w", e.Addr, err)
				}
			})
		}
	}
	all.Wait()
	return errors.Join(errs...)
}
