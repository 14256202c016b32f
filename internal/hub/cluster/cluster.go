// Package cluster makes one hub of the replicas that share a PostgreSQL database.
//
// One replica at a time leads a team, and decides for it as a lone hub would. Any replica
// takes any request. If the operation is [rpc.Spec.Relayed], or is called from within the
// process, that replica calls the leader itself, and repeats the call if its spec allows.
// Other requests that are of a team it proxies whole. A task stays with the replica that
// started it, wherever its team goes.
//
// A request that has been proxied is never proxied again, and a call from another replica
// leads to none, so nothing can loop.
package cluster

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
	"huddle/internal/rpc"
)

// Options configure a [Cluster].
type Options struct {
	Logger *slog.Logger

	// Listen is the HOST:PORT at which to hear the other replicas. By default the host
	// is the one from which the database is reached, and the port is any.
	Listen string

	// Advertise is the HOST:PORT at which they reach that listener, if it is another.
	Advertise string

	// Home is the same for every run from one state folder, whose own tokens follow.
	Home               string
	Owner, Bridge, MCP string
}

// A Cluster is one replica's view of them all. It is safe for concurrent use.
type Cluster struct {
	replica     *store.Replica
	hub         *hub.Hub
	local       rpc.Conn // to hub
	home        string
	log         *slog.Logger
	certificate tls.Certificate
	listener    net.Listener

	// awaitDatabase is [store.Replica.Await].
	awaitDatabase func(context.Context) error

	leaders sync.Map   // the last known epoch of each team that is led elsewhere
	moving  sync.Mutex // held while teams are being gathered here, or rebalanced

	mu      sync.Mutex
	remotes map[int64]*remote
	uses    map[string]*teamUse // by team
}

// Join adds a hub to its store's replicas. The caller serves
// [Cluster.Handler] on [Cluster.Listener], and closes the cluster before the hub.
func Join(ctx context.Context, replica *store.Replica, h *hub.Hub, opts Options) (_ *Cluster, err error) {
	c := &Cluster{
		replica:       replica,
		awaitDatabase: replica.Await,
		hub:           h,
		local:         rpc.ToHub(h),
		home:          opts.Home,
		log:           opts.Logger,
		remotes:       make(map[int64]*remote),
		uses:          make(map[string]*teamUse),
	}
	if c.certificate, err = newCertificate(); err != nil {
		return nil, err
	}
	addr, err := c.listen(ctx, opts)
	if err != nil {
		return nil, err
	}
	err = replica.Announce(ctx, store.ReplicaInfo{
		Home: opts.Home, Addr: addr, Certificate: c.certificate.Certificate[0],
		Owner: digest(opts.Owner), Bridge: digest(opts.Bridge), MCP: digest(opts.MCP),
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close stops listening, and ends what is still on its way to other replicas.
func (c *Cluster) Close() {
	c.listener.Close()
	c.keepRemotes(nil)
}

func digest(token string) []byte {
	sum := member.HashToken(token)
	return sum[:]
}

// Access returns what a token is good for as one of any replica's own.
func (c *Cluster) Access(token string) member.Access {
	sum := digest(token)
	is := func(want []byte) bool { return subtle.ConstantTimeCompare(sum, want) == 1 }
	for _, e := range c.replica.Entries() {
		switch {
		case is(e.Owner):
			return member.Owner
		case is(e.Bridge):
			return member.BridgeToken
		case is(e.MCP):
			return member.ToolsToken
		}
	}
	return member.Anonymous
}

// Run looks after the cluster until ctx ends, and then hands this replica's teams to
// the others. It calls adopt whenever a task may have been left without a runner.
func (c *Cluster) Run(ctx context.Context, adopt func(context.Context) error) {
	rebalance := time.NewTicker(rebalanceInterval)
	defer rebalance.Stop()
	var (
		adopted []store.Epoch // of the live replicas, when tasks were last adopted
		lastErr error
	)
	for {
		changed := c.replica.Changed()
		if now := c.replica.Err(); now != nil && (lastErr == nil || now.Error() != lastErr.Error()) {
			c.log.Warn("out of touch with the database; requests wait for it", "error", now)
			lastErr = now
		} else if now == nil && lastErr != nil {
			c.log.Info("the database is back")
			lastErr = nil
		}
		live := c.live()
		c.keepRemotes(live)
		if epochs := epochsOf(live); lastErr == nil && !slices.Equal(epochs, adopted) && adopt(ctx) == nil {
			adopted = epochs
		}
		select {
		case <-changed:
		case <-rebalance.C:
			c.rebalance(ctx)
		case <-ctx.Done():
			c.leave(context.WithoutCancel(ctx))
			return
		}
	}
}

// live returns the replicas that serve, with this one.
func (c *Cluster) live() []store.ReplicaEntry {
	return slices.DeleteFunc(slices.Clone(c.replica.Entries()), func(e store.ReplicaEntry) bool { return !serves(e) })
}

func serves(e store.ReplicaEntry) bool { return !e.Gone && e.Addr != "" }

func epochsOf(entries []store.ReplicaEntry) []store.Epoch {
	epochs := make([]store.Epoch, len(entries))
	for i, e := range entries {
		epochs[i] = e.Epoch
	}
	return epochs
}
