package daemon

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"golang.org/x/sync/errgroup"

	"huddle/internal/bridge"
	"huddle/internal/hub"
	"huddle/internal/hub/cluster"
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
	d.cluster, d.teams.own = c, c
	return nil
}

func (d *daemon) leaveCluster() {
	if d.cluster != nil {
		d.cluster.Close()
	}
}

// serveCluster has the routes and tokens take in the other replicas, if there can be
// any, and serves those until ctx ends.
func (d *daemon) serveCluster(ctx context.Context, g *errgroup.Group, routes *server.Routes, tokens *server.Tokens) {
	if d.cluster == nil {
		return
	}
	routes.Trouble, tokens.Shared = d.db.Replica().Err, d.cluster.Access
	local := routes.Admitted()
	d.teams.toLeader = d.cluster.Elsewhere(local)
	g.Go(func() error { return d.serveHTTP(ctx, d.cluster.Listener(), d.cluster.Handler(local, d.roll.Refresh)) })
	g.Go(func() error { d.cluster.Run(ctx, d.adopt); return nil })
	d.cluster.Tell(ctx)
}

// tasks returns the bridge as callers see it: that of all the replicas, or this one's.
func (d *daemon) tasks() bridge.Service {
	if d.cluster == nil {
		return memberTasks{d.gateway, d.filters.Of}
	}
	return memberTasks{d.cluster.Tasks(d.gateway), d.filters.Of}
}

// tellReplicas has a change of the members' tokens hold on the other replicas.
func (d *daemon) tellReplicas(ctx context.Context) {
	if d.cluster != nil {
		d.cluster.Tell(ctx)
	}
}

// otherTeams is [hub.Options.Others].
func (d *daemon) otherTeams(ctx context.Context) []hub.OtherTeam { return d.cluster.Others(ctx) }
