package cluster

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"huddle/internal/hub"
	"huddle/internal/hub/store"
	"huddle/internal/server/api"
)

// What only replicas ask of each other.
const (
	pathRefresh    = "/replica/refresh"
	pathProfiles   = "/replica/profiles"
	pathBury       = "/replica/bury"
	pathYield      = "/replica/yield"
	pathHeadcounts = "/replica/headcounts"
)

type (
	none struct{}

	yielding struct {
		Team string      `json:"team"`
		To   store.Epoch `json:"to"`
	}
)

func (c *Cluster) ownRoutes(rest http.Handler, refresh func(context.Context) error) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", rest)
	mux.Handle(pathRefresh, api.Answer(func(ctx context.Context, _ none) (none, error) {
		return none{}, errors.Join(c.replica.Refresh(ctx), refresh(ctx))
	}))
	mux.Handle(pathYield, api.Answer(func(ctx context.Context, y yielding) (none, error) {
		_, err := c.handOver(ctx, y.Team, y.To, true)
		return none{}, err
	}))
	mux.Handle(pathHeadcounts, api.Answer(func(context.Context, none) ([]hub.OtherTeam, error) { return c.hub.Headcounts(), nil }))
	mux.Handle(pathProfiles, api.Answer(c.profiles))
	mux.Handle(pathBury, api.Answer(c.bury))
	return mux
}

func (f *fellow) refresh(ctx context.Context) error {
	_, err := api.Ask[none](ctx, f.client, pathRefresh, none{})
	return err
}

func (f *fellow) yield(ctx context.Context, y yielding) error {
	_, err := api.Ask[none](ctx, f.client, pathYield, y)
	return err
}

// Tell has the other replicas read their entries and the members' tokens, and waits, so
// that a change holds everywhere by the time that it is reported. One that is slow
// hears from the database instead.
func (c *Cluster) Tell(ctx context.Context) {
	if err := c.eachFellow(ctx, func(ctx context.Context, _ store.ReplicaEntry, f *fellow) error { return f.refresh(ctx) }); err != nil {
		c.log.Warn("not every replica answers", "error", err)
	}
}

// Others is [hub.Options.Others]. It leaves out a replica that is slow.
func (c *Cluster) Others(ctx context.Context) (teams []hub.OtherTeam) {
	var mu sync.Mutex
	_ = c.eachFellow(ctx, func(ctx context.Context, _ store.ReplicaEntry, f *fellow) error {
		some, err := api.Ask[[]hub.OtherTeam](ctx, f.client, pathHeadcounts, none{})
		mu.Lock()
		defer mu.Unlock()
		teams = append(teams, some...)
		return err
	})
	return teams
}
