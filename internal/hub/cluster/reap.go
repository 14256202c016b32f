package cluster

import (
	"context"
	"slices"
	"sync"

	"huddle/internal/hub/store"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// markOwn marks an agent that this replica's own station has seen, whose process and
// checkout mean nothing on another replica's machine.
func (c *Cluster) markOwn(ctx context.Context, p team.Profile) team.Profile {
	seenByStation := p.Process != "" || p.Repository != ""
	if p.Member == "" && seenByStation && !fromReplica(ctx) {
		p.Replica = c.home
	}
	return p
}

// Reap is [hub.Hub.Reap] for the agents of this replica's station, wherever their
// teams are led. A replica that is slow is left for the next time.
func (c *Cluster) Reap(gone func(team.Profile) bool) {
	c.hub.Reap(func(p team.Profile) bool { return (p.Replica == "" || p.Replica == c.home) && gone(p) })
	var mu sync.Mutex // gone need not be safe for concurrent use
	_ = c.eachRemote(context.Background(), func(ctx context.Context, _ store.ReplicaEntry, r *remote) error {
		profiles, err := opProfiles.Do(ctx, r.client, c.home)
		mu.Lock()
		profiles = slices.DeleteFunc(profiles, func(p team.Profile) bool { return !gone(p) })
		mu.Unlock()
		if len(profiles) > 0 {
			_, err = opReap.Do(ctx, r.client, profiles)
		}
		return err
	})
}

// profilesOf returns those of the agents here that a replica's station has seen.
func (c *Cluster) profilesOf(_ context.Context, _, home string) (found []team.Profile, _ error) {
	c.hub.Reap(func(p team.Profile) bool {
		if p.Replica == home {
			found = append(found, p)
		}
		return false
	})
	return found, nil
}

func (c *Cluster) reapProfiles(_ context.Context, _ string, gone []team.Profile) (rpc.None, error) {
	c.hub.Reap(func(p team.Profile) bool { return slices.Contains(gone, p) })
	return rpc.None{}, nil
}
