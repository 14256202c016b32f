package cluster

import (
	"context"
	"errors"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
)

// Tasks is the bridge of all the replicas. A local caller's task starts here; any
// other starts on its team's leader, where the team's peers are offered and its
// contexts are warm. From then on it is found wherever it runs.
type Tasks struct {
	c       *Cluster
	gateway *bridge.Gateway
}

var _ bridge.Service = Tasks{}

// Tasks returns the bridge of all the replicas, given this one's.
func (c *Cluster) Tasks(g *bridge.Gateway) Tasks { return Tasks{c, g} }

func (t Tasks) serviceOf(f *fellow) bridge.Service {
	if f == nil {
		return t.gateway
	}
	return f.client
}

// starterOf returns the [mission.find] of the replica that starts a caller's tasks.
func (t Tasks) starterOf(ctx context.Context, by bridge.Caller) func(context.Context, bool) (*fellow, error) {
	if id := member.From(ctx); id.Access == member.Member {
		by.Team = id.Team
	}
	if by.Local || by.Team == "" || called(ctx) {
		return func(context.Context, bool) (*fellow, error) { return nil, nil }
	}
	return t.c.leaderOf(by.Team)
}

// runnerOf returns the [mission.find] of the replica that runs a task. Any can answer
// for one that is final.
func (t Tasks) runnerOf(id string) func(context.Context, bool) (*fellow, error) {
	return func(ctx context.Context, _ bool) (*fellow, error) {
		if t.gateway.Runs(id) {
			return nil, nil
		}
		runner, err := t.c.replica.Runner(ctx, id)
		if err != nil {
			return nil, fault.New(fault.Unavailable, "find task %s: %w", id, err)
		}
		if runner == 0 {
			return nil, nil
		}
		if f := t.c.seekFellow(ctx, func(e store.ReplicaEntry) bool { return e.ID == runner }); f != nil {
			return f, nil
		}
		_ = t.gateway.Adopt(ctx) // the next try finds out how that went
		return nil, store.ErrMoved
	}
}

// Peers implements [bridge.Service].
func (t Tasks) Peers(ctx context.Context, by bridge.Caller) (peers []bridge.PeerInfo, err error) {
	err = t.c.carry(ctx, mission{find: t.starterOf(ctx, by), do: func(ctx context.Context, f *fellow) (err error) {
		peers, err = t.serviceOf(f).Peers(ctx, by)
		return err
	}})
	return peers, err
}

// Submit implements [bridge.Service]. It is repeated only if it cannot have been heard.
func (t Tasks) Submit(ctx context.Context, by bridge.Caller, r bridge.Request) (task bridge.Task, err error) {
	m := mission{find: t.starterOf(ctx, by), final: func(err error) bool { return !untouched(err) }}
	if r.Task != "" {
		m.find = t.runnerOf(r.Task)
	}
	m.do = func(ctx context.Context, f *fellow) (err error) {
		if f != nil && r.Env == nil {
			r.Env = map[string]string{} // or the client would lend this replica's variables
		}
		task, err = t.serviceOf(f).Submit(ctx, by, r)
		return err
	}
	err = t.c.carry(ctx, m)
	return task, err
}

// Task implements [bridge.Service].
func (t Tasks) Task(ctx context.Context, by bridge.Caller, id string) (task bridge.Task, events int, err error) {
	err = t.c.carry(ctx, mission{find: t.runnerOf(id), do: func(ctx context.Context, f *fellow) (err error) {
		task, events, err = t.serviceOf(f).Task(ctx, by, id)
		return err
	}})
	return task, events, err
}

// Tasks implements [bridge.Service].
func (t Tasks) Tasks(ctx context.Context, by bridge.Caller, q bridge.Query) (bridge.Page, error) {
	if err := t.c.replica.Await(ctx); err != nil {
		return bridge.Page{}, err
	}
	return t.gateway.Tasks(ctx, by, q)
}

// Events implements [bridge.Service]. If the task's replica is lost, the events go
// on from the one that adopts it.
func (t Tasks) Events(ctx context.Context, by bridge.Caller, id string, after int, follow bool, use func(bridge.Event) error) error {
	var refusal error
	return t.c.carry(ctx, mission{
		find: t.runnerOf(id), lasting: true, final: func(error) bool { return refusal != nil },
		do: func(attempt context.Context, f *fellow) error {
			err := t.serviceOf(f).Events(attempt, by, id, after, follow, func(e bridge.Event) error {
				after, refusal = e.Seq, use(e)
				return refusal
			})
			if errors.Is(err, context.Canceled) && ctx.Err() == nil && refusal == nil {
				return store.ErrMoved
			}
			return err
		},
	})
}

// Permit implements [bridge.Service].
func (t Tasks) Permit(ctx context.Context, by bridge.Caller, id string, allow bool) error {
	return t.PermitAsked(ctx, by, id, time.Time{}, allow)
}

// PermitAsked implements [bridge.Service]. It is not repeated, lest it answer the next request.
func (t Tasks) PermitAsked(ctx context.Context, by bridge.Caller, id string, asked time.Time, allow bool) error {
	return t.c.carry(ctx, mission{
		find: t.runnerOf(id), final: func(err error) bool { return !untouched(err) },
		do: func(ctx context.Context, f *fellow) error {
			return t.serviceOf(f).PermitAsked(ctx, by, id, asked, allow)
		},
	})
}

// Cancel implements [bridge.Service].
func (t Tasks) Cancel(ctx context.Context, by bridge.Caller, id string) (task bridge.Task, err error) {
	err = t.c.carry(ctx, mission{find: t.runnerOf(id), do: func(ctx context.Context, f *fellow) (err error) {
		task, err = t.serviceOf(f).Cancel(ctx, by, id)
		return err
	}})
	return task, err
}
