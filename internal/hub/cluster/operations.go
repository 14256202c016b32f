package cluster

import (
	"context"
	"errors"
	"sync"

	"huddle/internal/hub"
	"huddle/internal/hub/store"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// The operations that only replicas ask of each other. They are served on the replicas' own
// listener alone, where a certificate takes the place of an access level.
var (
	opRefresh    = &rpc.Op[rpc.None, rpc.None]{Spec: rpc.Spec{Path: "/replica/refresh"}}
	opHandOver   = &rpc.Op[handOverRequest, rpc.None]{Spec: rpc.Spec{Path: "/replica/yield"}}
	opHeadcounts = &rpc.Op[rpc.None, []hub.OtherTeam]{Spec: rpc.Spec{Path: "/replica/headcounts"}}
	opProfiles   = &rpc.Op[string, []team.Profile]{Spec: rpc.Spec{Path: "/replica/profiles"}}
	opReap       = &rpc.Op[[]team.Profile, rpc.None]{Spec: rpc.Spec{Path: "/replica/bury"}}
)

type handOverRequest struct {
	Team string      `json:"team"`
	To   store.Epoch `json:"to"`
}

// handlers returns those of the replicas' own operations. readTokens reads the members' tokens again.
func (c *Cluster) handlers(readTokens func(context.Context) error) *rpc.Mux {
	m := new(rpc.Mux)
	opRefresh.Handle(m, func(ctx context.Context, _ string, _ rpc.None) (rpc.None, error) {
		return rpc.None{}, errors.Join(c.replica.Refresh(ctx), readTokens(ctx))
	})
	opHandOver.Handle(m, func(ctx context.Context, _ string, r handOverRequest) (rpc.None, error) {
		_, err := c.handOver(ctx, r.Team, r.To, true)
		return rpc.None{}, err
	})
	opHeadcounts.Handle(m, func(context.Context, string, rpc.None) ([]hub.OtherTeam, error) {
		return c.hub.Headcounts(), nil
	})
	opProfiles.Handle(m, c.profilesOf)
	opReap.Handle(m, c.reapProfiles)
	return m
}

// refresh has a replica read the list of replicas and the members' tokens again.
func (r *remote) refresh(ctx context.Context) error {
	_, err := opRefresh.Do(ctx, r.client, rpc.None{})
	return err
}

// RefreshOthers has the other replicas read their entries and the members' tokens, and waits,
// so that a change holds everywhere by the time that it is reported. One that is slow hears
// from the database instead.
func (c *Cluster) RefreshOthers(ctx context.Context) {
	err := c.eachRemote(ctx, func(ctx context.Context, _ store.ReplicaEntry, r *remote) error { return r.refresh(ctx) })
	if err != nil {
		c.log.Warn("not every replica answers", "error", err)
	}
}

// Others is [hub.Options.Others]. It leaves out a replica that is slow.
func (c *Cluster) Others(ctx context.Context) (teams []hub.OtherTeam) {
	var mu sync.Mutex
	_ = c.eachRemote(ctx, func(ctx context.Context, _ store.ReplicaEntry, r *remote) error {
		some, err := opHeadcounts.Do(ctx, r.client, rpc.None{})
		mu.Lock()
		defer mu.Unlock()
		teams = append(teams, some...)
		return err
	})
	return teams
}
