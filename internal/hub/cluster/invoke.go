package cluster

import (
	"context"
	"errors"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// Teams returns a [rpc.Conn] that carries any operation of a team to the replica that leads it.
func (c *Cluster) Teams() rpc.Conn {
	m := &rpc.Mux{Next: rpc.ConnFunc(func(ctx context.Context, r rpc.Request) error {
		return c.invoke(ctx, r, c.leaderOf(r.Team()), c.local)
	})}
	rpc.Call.Handle(m, c.call)
	return m
}

// invoke carries out a request on the replica that find returns, which local stands for if
// it is this one. The request's spec decides whether a failed try is repeated.
func (c *Cluster) invoke(ctx context.Context, r rpc.Request, find locator, local rpc.Conn) error {
	spec := r.Spec()
	if spec.Reports {
		ctx = context.WithoutCancel(ctx)
	}
	stream, isStream := r.(rpc.StreamRequest)
	longRunning := isStream || spec.Blocks
	err := c.route(ctx, routedCall{
		find:        find,
		longRunning: longRunning,
		do: func(try context.Context, to *remote) error {
			if spec.Blocks && !isStream { // nothing else would end the wait if this replica lost its teams
				_, session := c.replica.Session()
				var release context.CancelFunc
				try, release = within(try, session)
				defer release()
			}
			err := to.connOr(local).Invoke(try, r)
			interrupted := err != nil && try.Err() != nil && ctx.Err() == nil
			if longRunning && interrupted {
				return store.ErrMoved
			}
			return err
		},
		final: func(err error) bool {
			if isStream && !stream.Restartable() {
				return true
			}
			return !spec.Repeatable && !nothingDone(err)
		},
	})
	if err != nil && longRunning && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// call is [rpc.Call], which takes effect once however often it has to be made. It differs from
// other operations in that a call can be repeated only under an id, which a local one may lack.
func (c *Cluster) call(ctx context.Context, teamName string, r rpc.CallRequest) (team.Reply, error) {
	r.Call.Who.Profile = c.markOwn(ctx, r.Call.Who.Profile)
	repeatable := r.Call.ID != "" || r.Call.Reads()
	var (
		reply  team.Reply
		unsure bool // a try may have been stored
	)
	do := func(ctx context.Context, to *remote) (err error) {
		if to != nil && r.Call.ID == "" {
			if _, err := r.Call.Clean(); err != nil { // here, since JSON would replace what is not UTF-8
				return err
			}
			if err := rpc.Call.Prepare(&r); err != nil { // here, so that every try has the same id
				return err
			}
		}
		reply, err = rpc.Call.DoFor(ctx, to.connOr(c.local), teamName, r)
		failedRemotely := to != nil && err != nil
		unsure = unsure || failedRemotely || errors.Is(err, store.ErrUnsure)
		return err
	}
	err := c.route(ctx, routedCall{find: c.leaderOf(teamName), do: do})
	if !unsure || fault.KindOf(err) != fault.Unavailable {
		return reply, err
	}
	// The last try's error may say that nothing was stored, which need not hold of the first.
	if ctx.Err() == nil {
		c.log.Warn("gave a call up", "team", teamName, "error", err)
	}
	kind := fault.Internal
	if repeatable {
		kind = fault.Unavailable
	}
	return team.Reply{}, fault.New(kind, "the hub lost touch with its database or with the team's replica, "+
		"so this may or may not have been stored: look before you repeat it")
}
