package cluster

import (
	"context"
	"crypto/rand"
	"errors"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/store"
	"huddle/internal/hub/worksync"
	"huddle/internal/team"
)

var _ hub.Teams = (*Cluster)(nil)

// hubOf returns a client of a fellow's hub or, for nil, this replica's own.
func (c *Cluster) hubOf(f *fellow) hub.Teams {
	if f == nil {
		return c.hub
	}
	return f.client
}

// ask calls a method that is safe to repeat, on the replica that leads the team.
func ask[In, Out any](ctx context.Context, c *Cluster, method func(hub.Teams, context.Context, string, In) (Out, error), teamName string, in In) (out Out, err error) {
	err = c.carry(ctx, mission{find: c.leaderOf(teamName), do: func(ctx context.Context, f *fellow) (err error) {
		out, err = method(c.hubOf(f), ctx, teamName, in)
		return err
	}})
	return out, err
}

// Call is [hub.Hub.Call]. It takes effect once, however often it has to be made.
func (c *Cluster) Call(ctx context.Context, teamName string, call team.Call) (reply team.Reply, err error) {
	call.Who.Profile = c.stamp(ctx, call.Who.Profile)
	repeatable, unsure := call.ID != "" || call.Reads(), false
	err = c.carry(ctx, mission{find: c.leaderOf(teamName), do: func(ctx context.Context, f *fellow) (err error) {
		if f != nil && call.ID == "" {
			if _, err := call.Clean(); err != nil { // here, since JSON would replace what is not UTF-8
				return err
			}
			call.ID = rand.Text()[:12]
		}
		reply, err = c.hubOf(f).Call(ctx, teamName, call)
		unsure = unsure || errors.Is(err, store.ErrUnsure) || f != nil && err != nil
		return err
	}})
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
	return team.Reply{}, fault.New(kind, "the hub lost touch with its database or with the team's replica, so this may or may not have been stored: look before you repeat it")
}

// Settle is [hub.Hub.Settle]. It is done even for a caller that has gone.
func (c *Cluster) Settle(ctx context.Context, teamName string, r team.Receipt, carried bool) error {
	return c.carry(context.WithoutCancel(ctx), mission{find: c.leaderOf(teamName), do: func(ctx context.Context, f *fellow) error {
		return c.hubOf(f).Settle(ctx, teamName, r, carried)
	}})
}

// AwaitWake is [hub.Hub.AwaitWake]. It follows the team from leader to leader.
func (c *Cluster) AwaitWake(ctx context.Context, teamName string, who team.Who) (due bool, err error) {
	err = c.carry(ctx, mission{find: c.leaderOf(teamName), lasting: true, do: func(ctx context.Context, f *fellow) (err error) {
		_, session := c.replica.Session()
		bounded, release := within(ctx, session)
		defer release()
		if due, err = c.hubOf(f).AwaitWake(bounded, teamName, who); err != nil && bounded.Err() != nil {
			return store.ErrMoved
		}
		return err
	}})
	if err != nil && ctx.Err() != nil {
		return false, ctx.Err()
	}
	return due, err
}

// Survey is [hub.Hub.Survey].
func (c *Cluster) Survey(ctx context.Context, teamName string, s team.Survey) ([]team.Awaited, error) {
	return ask(ctx, c, hub.Teams.Survey, teamName, s)
}

// Identify is [hub.Hub.Identify].
func (c *Cluster) Identify(ctx context.Context, teamName string, who team.Who) (team.Who, error) {
	return ask(ctx, c, hub.Teams.Identify, teamName, who)
}

// Status is [hub.Hub.Status].
func (c *Cluster) Status(ctx context.Context, teamName string) (hub.Status, error) {
	return ask(ctx, c, func(l hub.Teams, ctx context.Context, teamName string, _ struct{}) (hub.Status, error) {
		return l.Status(ctx, teamName)
	}, teamName, struct{}{})
}

// Publish is [hub.Hub.Publish].
func (c *Cluster) Publish(ctx context.Context, teamName string, u worksync.Update) ([]conflict.ID, error) {
	return ask(ctx, c, hub.Teams.Publish, teamName, u)
}

// Follow is [hub.Hub.Follow]. Once it has sent anything, it fails when the team moves,
// since the station must then start afresh.
func (c *Cluster) Follow(ctx context.Context, teamName string, s worksync.Subscription, send func(worksync.News) error) error {
	begun := false
	return c.carry(ctx, mission{find: c.leaderOf(teamName), final: func(error) bool { return begun }, do: func(ctx context.Context, f *fellow) error {
		return c.hubOf(f).Follow(ctx, teamName, s, func(n worksync.News) error {
			begun = true
			return send(n)
		})
	}})
}
