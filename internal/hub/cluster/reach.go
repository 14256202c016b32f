package cluster

import (
	"context"
	"errors"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/sleep"
)

// A mission is something to be done on one particular replica, which may change.
type mission struct {
	// find returns that replica, or nil for this one. With sure, it asks the database
	// and not its memory. [store.ErrMoved] means that there is none just now.
	find func(ctx context.Context, sure bool) (*fellow, error)

	// do is given what find returned.
	do func(context.Context, *fellow) error

	// final, if set, reports whether a failure that might pass must stand all the same.
	final func(error) bool

	lasting bool // it may take any time, so patience begins when it fails
}

// carry does a mission, and tries again for [store.WaitTimeout] while it is unavailable.
func (c *Cluster) carry(ctx context.Context, m mission) error {
	const firstPause, longestPause = 2 * time.Millisecond, 200 * time.Millisecond
	deadline := time.Now().Add(store.WaitTimeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		// Out of touch with the database, a replica does not hear of revoked tokens.
		if err := c.replica.Await(ctx); err != nil {
			return err
		}
		f, err := m.find(ctx, pause > firstPause || called(ctx))
		switch began := time.Now(); {
		case err != nil:
		case f != nil && called(ctx):
			return store.ErrMoved // its caller will look again
		default:
			if err = attempt(ctx, f, m.do); err != nil && m.final != nil && m.final(err) {
				return err
			}
			if m.lasting && time.Since(began) > time.Second {
				deadline = time.Now().Add(store.WaitTimeout)
			}
		}
		if fault.KindOf(err) != fault.Unavailable || time.Now().After(deadline) {
			return err
		}
		if !sleep.For(ctx, pause) {
			return err
		}
	}
}

func attempt(ctx context.Context, f *fellow, do func(context.Context, *fellow) error) error {
	if f == nil {
		return do(ctx, nil)
	}
	ctx, release := within(ctx, f.life)
	defer release()
	return do(ctx, f)
}

// within returns a context that also ends with another.
func within(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() { stop(); cancel() }
}

// untouched reports whether an error shows that nothing was done.
func untouched(err error) bool { return errors.Is(err, store.ErrMoved) || errors.Is(err, errUnreached) }

// leaderOf returns the [mission.find] of a team's leader.
func (c *Cluster) leaderOf(teamName string) func(context.Context, bool) (*fellow, error) {
	return func(ctx context.Context, sure bool) (*fellow, error) {
		if c.hub.Leads(teamName) {
			return nil, nil
		}
		if term, ok := c.leaders.Load(teamName); ok && !sure {
			if f := c.findFellow(inTerm(term.(store.Epoch))); f != nil {
				return f, nil
			}
		}
		term, err := c.hub.Lead(ctx, teamName)
		if own, _ := c.replica.Session(); err != nil || term == own {
			c.leaders.Delete(teamName)
			return nil, err
		}
		c.leaders.Store(teamName, term)
		if f := c.seekFellow(ctx, inTerm(term)); f != nil {
			return f, nil
		}
		return nil, store.ErrMoved
	}
}

func inTerm(term store.Epoch) func(store.ReplicaEntry) bool {
	return func(e store.ReplicaEntry) bool { return e.Epoch == term }
}
