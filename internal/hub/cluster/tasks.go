package cluster

import (
	"context"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
	"huddle/internal/rpc"
)

// Tasks returns a [rpc.Conn] to the bridge of all the replicas, given this one's. A local
// caller's task starts here. Any other starts on its team's leader, where the team's peers
// are offered and its contexts are warm. From then on it is found wherever it runs.
func (c *Cluster) Tasks(g *bridge.Gateway) rpc.Conn {
	local := rpc.BridgeHandlers(g)
	return rpc.ConnFunc(func(ctx context.Context, r rpc.Request) error {
		find := thisReplica
		switch task := r.Task(); {
		case task.ID != "":
			find = c.runnerOf(g, task.ID)
		case !task.Stored:
			find = c.starterOf(ctx, task.By)
		}
		return c.invoke(ctx, r, find, local)
	})
}

func thisReplica(context.Context, bool) (*remote, error) { return nil, nil }

// starterOf locates the replica that starts a caller's tasks.
func (c *Cluster) starterOf(ctx context.Context, by bridge.Caller) locator {
	if id := member.From(ctx); id.Access == member.Member {
		by.Team = id.Team
	}
	if by.Local || by.Team == "" || fromReplica(ctx) {
		return thisReplica
	}
	return c.leaderOf(by.Team)
}

// runnerOf locates the replica that runs a task. Any can answer for one that is final.
func (c *Cluster) runnerOf(g *bridge.Gateway, id string) locator {
	return func(ctx context.Context, _ bool) (*remote, error) {
		if g.Runs(id) {
			return nil, nil
		}
		runner, err := c.replica.Runner(ctx, id)
		if err != nil {
			return nil, fault.New(fault.Unavailable, "find task %s: %w", id, err)
		}
		if runner == 0 {
			return nil, nil
		}
		if to := c.findRemoteFresh(ctx, func(e store.ReplicaEntry) bool { return e.ID == runner }); to != nil {
			return to, nil
		}
		_ = g.Adopt(ctx) // the next try finds out how that went
		return nil, store.ErrMoved
	}
}
