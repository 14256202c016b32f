package daemon

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"golang.org/x/sync/errgroup"

	"huddle/internal/bridge"
	"huddle/internal/hub"
	"huddle/internal/hub/cluster"
	"huddle/internal/rpc"
	"huddle/internal/server"
)

// homeIDFile, in the state folder, tells a replica's runs from other replicas'.
const homeIDFile = "replica-id"

// joinCluster makes the hub one of the replicas of its database, if that is shared.
func (d *daemon) joinCluster(ctx context.Context) error {
	replica := d.db.Replica()
	if replica == nil {
		return nil
	}
	tokens, err := d.tokens()
	if err != nil {
		return err
	}
	id, err := d.Home.Token(homeIDFile)
	if err != nil {
		return err
	}
	home := sha256.Sum256([]byte(id)) // or it would look like a token to whoever reads the database
	c, err := cluster.Join(ctx, replica, d.hub, cluster.Options{
		Logger: d.Logger, Listen: d.Config.ReplicaAddr, Advertise: d.Config.ReplicaAdvertise,
		Home: hex.EncodeToString(home[:12]), Owner: tokens.Owner, Bridge: tokens.Bridge, MCP: tokens.MCP,
	})
	if err != nil {
		return err
	}
	d.cluster = c
	d.teams.own = c.Teams()
	d.teams.reapOwn = c.Reap
	d.teams.toLeader = c.Forward
	return nil
}

func (d *daemon) leaveCluster() {
	if d.cluster != nil {
		d.cluster.Close()
	}
}

// serveCluster extends the health check and the tokens to the other replicas, if there can
// be any, and serves their requests until ctx ends.
func (d *daemon) serveCluster(ctx context.Context, g *errgroup.Group, routes *server.Routes, tokens *server.Tokens) {
	if d.cluster == nil {
		return
	}
	routes.Health = d.db.Replica().Err
	tokens.Shared = d.cluster.Access
	handler := d.cluster.Handler(*routes, d.members.Refresh)
	g.Go(func() error { return d.serveHTTP(ctx, d.cluster.Listener(), handler) })
	g.Go(func() error {
		d.cluster.Run(ctx, d.adopt)
		return nil
	})
	d.cluster.RefreshOthers(ctx)
}

// tasks returns the connection to the bridge of all the replicas, or of this hub alone.
func (d *daemon) tasks() rpc.Conn {
	if d.cluster == nil {
		return rpc.RedactTasks(rpc.BridgeHandlers(d.gateway), d.filters.Of)
	}
	return rpc.RedactTasks(d.cluster.Tasks(d.gateway), d.filters.Of)
}

// bridge is [daemon.tasks] for the protocol adapters.
func (d *daemon) bridge() bridge.Service { return rpc.Bridge{Conn: d.tasks()} }

// refreshReplicas has a change of the members' tokens hold on the other replicas.
func (d *daemon) refreshReplicas(ctx context.Context) {
	if d.cluster != nil {
		d.cluster.RefreshOthers(ctx)
	}
}

// otherTeams is [hub.Options.Others].
func (d *daemon) otherTeams(ctx context.Context) []hub.OtherTeam { return d.cluster.Others(ctx) }
