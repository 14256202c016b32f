package cluster

import (
	"context"
	"slices"
	"sync"

	"huddle/internal/hub/store"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// stamp marks an agent that this replica's own station has seen, whose process and
// checkout mean nothing on another replica's machine.
func (c *Cluster) stamp(ctx context.Context, p team.Profile) team.Profile {
	if p.Member == "" && (p.Process != "" || p.Repository != "") && !called(ctx) {
		p.Replica = c.home
	}
	return p
}

// Reap is [hub.Hub.Reap] for the agents of this replica's station, wherever their
// teams are led. A replica that is slow is left for the next time.
func (c *Cluster) Reap(gone func(team.Profile) bool) {
	c.hub.Reap(func(p team.Profile) bool { return (p.Replica == "" || p.Replica == c.home) && gone(p) })
	var judging sync.Mutex // gone need not be safe for concurrent use
	_ = c.eachFellow(context.Background(), func(ctx context.Context, _ store.ReplicaEntry, f *fellow) error {
		profiles, err := api.Ask[[]team.Profile](ctx, f.client, pathProfiles, c.home)
		judging.Lock()
		profiles = slices.DeleteFunc(profiles, func(p team.Profile) bool { return !gone(p) })
		judging.Unlock()
		if len(profiles) > 0 {
			_, err = api.Ask[none](ctx, f.client, pathBury, profiles)
		}
		return err
	})
}

// profiles returns those of the agents here that a replica's station has seen.
func (c *Cluster) profiles(_ context.Context, home string) (found []team.Profile, _ error) {
	c.hub.Reap(func(p team.Profile) bool {
		if p.Replica == home {
			found = append(found, p)
		}
		return false
	})
	return found, nil
}

func (c *Cluster) bury(_ context.Context, gone []team.Profile) (none, error) {
	c.hub.Reap(func(p team.Profile) bool { return slices.Contains(gone, p) })
	return none{}, nil
}
