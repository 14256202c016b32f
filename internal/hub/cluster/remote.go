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
	"huddle/internal/rpc"
	"huddle/internal/server/api"
)

// A remote is another replica, with the connections to it.
type remote struct {
	addr      string
	transport *http.Transport
	client    *api.Client

	alive context.Context // ends when it has gone, so that nobody waits for one that hangs
	end   context.CancelFunc
}

// connOr returns the connection to a replica, or local if that is nil and so is this one.
func (r *remote) connOr(local rpc.Conn) rpc.Conn {
	if r == nil {
		return local
	}
	return r.client
}

// errUnreached is in the error of a request that another replica cannot have seen.
var errUnreached = errors.New("cannot reach another replica")

// remoteOf returns the replica of an entry.
func (c *Cluster) remoteOf(e store.ReplicaEntry) *remote {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.remotes[e.ID]; r != nil {
		return r
	}
	r := &remote{addr: e.Addr, transport: c.transportTo(e)}
	r.client = api.NewRemoteClient("https://"+e.Addr, callerTransport{r.transport}, "")
	r.alive, r.end = context.WithCancel(context.Background())
	c.remotes[e.ID] = r
	return r
}

// transportTo returns a transport that trusts only the certificate in a replica's entry.
func (c *Cluster) transportTo(e store.ReplicaEntry) *http.Transport {
	const (
		connectTimeout     = 3 * time.Second
		maxIdleConnections = 512
	)
	pinned := x509.NewCertPool()
	if certificate, err := x509.ParseCertificate(e.Certificate); err == nil { // otherwise nothing is trusted
		pinned.AddCert(certificate)
	}
	dialer := tls.Dialer{
		NetDialer: &net.Dialer{Timeout: connectTimeout, Control: setUserTimeout},
		Config: &tls.Config{
			MinVersion:   tls.VersionTLS13,
			ServerName:   serverName,
			RootCAs:      pinned,
			Certificates: []tls.Certificate{c.certificate},
		},
	}
	return &http.Transport{
		DialTLSContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, addr)
			if err != nil {
				return nil, fault.New(fault.Unavailable,
					"%w (if this lasts, give it a --replica-addr that the others can reach): %w", errUnreached, err)
			}
			return conn, nil
		},
		MaxIdleConnsPerHost: maxIdleConnections,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
}

// keepRemotes drops the connections to all but the live replicas, and ends the calls on them.
func (c *Cluster) keepRemotes(live []store.ReplicaEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, r := range c.remotes {
		if !slices.ContainsFunc(live, func(e store.ReplicaEntry) bool { return e.ID == id }) {
			r.end()
			r.transport.CloseIdleConnections()
			delete(c.remotes, id)
		}
	}
}

// findRemote returns the live replica that matches, as last heard, or nil.
func (c *Cluster) findRemote(matches func(store.ReplicaEntry) bool) *remote {
	for _, e := range c.replica.Entries() {
		if serves(e) && matches(e) && e.ID != c.replica.ID() {
			return c.remoteOf(e)
		}
	}
	return nil
}

// findRemoteFresh is [Cluster.findRemote], and lists the replicas anew before it gives up.
func (c *Cluster) findRemoteFresh(ctx context.Context, matches func(store.ReplicaEntry) bool) *remote {
	if r := c.findRemote(matches); r != nil || c.replica.Refresh(ctx) != nil {
		return r
	}
	return c.findRemote(matches)
}

// eachRemote calls do for all the other live replicas at once, and waits. It is for
// what can be done without one that is slow.
func (c *Cluster) eachRemote(ctx context.Context, do func(context.Context, store.ReplicaEntry, *remote) error) error {
	const timeout = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var (
		all  sync.WaitGroup
		live = c.live()
		errs = make([]error, len(live))
	)
	for i, e := range live {
		if e.ID != c.replica.ID() {
			all.Go(func() {
				if err := do(ctx, e, c.remoteOf(e)); err != nil {
					errs[i] = fmt.Errorf("replica at %s: %w", e.Addr, err)
				}
			})
		}
	}
	all.Wait()
	return errors.Join(errs...)
}
