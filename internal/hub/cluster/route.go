package cluster

import (
	"context"
	"errors"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/retry"
)

// A locator returns the replica on which something is to be done, or nil for this one. With
// fresh, it asks the database and not its memory. [store.ErrMoved] means that there is no
// such replica just now.
type locator func(ctx context.Context, fresh bool) (*remote, error)

// A routedCall is something to be done on one particular replica, which may change.
type routedCall struct {
	find locator

	// do is given what find returned.
	do func(context.Context, *remote) error

	// final, if set, reports whether a failure must be returned even if it might pass.
	final func(error) bool

	// longRunning means that do may take any time, so the time-out starts when it fails.
	longRunning bool
}

// route makes a call, and tries again for [store.WaitTimeout] while its replica is unavailable.
func (c *Cluster) route(ctx context.Context, call routedCall) error {
	backoff := retry.Backoff{First: 2 * time.Millisecond, Max: 200 * time.Millisecond}
	deadline := time.Now().Add(store.WaitTimeout)
	for failures := 0; ; failures++ {
		// Out of touch with the database, a replica does not hear of revoked tokens.
		if err := c.awaitDatabase(ctx); err != nil {
			return err
		}
		to, err := call.find(ctx, failures > 0 || fromReplica(ctx))
		if err == nil && to != nil && fromReplica(ctx) {
			return store.ErrMoved // the replica that called will look again
		}
		if err == nil {
			began := time.Now()
			err = attempt(ctx, to, call.do)
			if err != nil && call.final != nil && call.final(err) {
				return err
			}
			if call.longRunning && time.Since(began) > time.Second {
				deadline = time.Now().Add(store.WaitTimeout)
			}
		}
		worthRepeating := fault.KindOf(err) == fault.Unavailable && time.Now().Before(deadline)
		if !worthRepeating || !backoff.Wait(ctx, failures) {
			return err
		}
	}
}

// attempt runs do, and ends it if the replica that it is on goes away.
func attempt(ctx context.Context, to *remote, do func(context.Context, *remote) error) error {
	if to == nil {
		return do(ctx, nil)
	}
	ctx, release := within(ctx, to.alive)
	defer release()
	return do(ctx, to)
}

// within returns a context that also ends with another.
func within(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// nothingDone reports whether an error shows that a call had no effect.
func nothingDone(err error) bool {
	return errors.Is(err, store.ErrMoved) || errors.Is(err, errUnreached)
}

// leaderOf locates the replica that leads a team.
func (c *Cluster) leaderOf(teamName string) locator {
	return func(ctx context.Context, fresh bool) (*remote, error) {
		if c.hub.Leads(teamName) {
			return nil, nil
		}
		if epoch, ok := c.leaders.Load(teamName); ok && !fresh {
			if leader := c.findRemote(hasEpoch(epoch.(store.Epoch))); leader != nil {
				return leader, nil
			}
		}
		epoch, err := c.hub.Lead(ctx, teamName)
		if own, _ := c.replica.Session(); err != nil || epoch == own {
			c.leaders.Delete(teamName)
			return nil, err
		}
		c.leaders.Store(teamName, epoch)
		if leader := c.findRemoteFresh(ctx, hasEpoch(epoch)); leader != nil {
			return leader, nil
		}
		return nil, store.ErrMoved
	}
}

func hasEpoch(epoch store.Epoch) func(store.ReplicaEntry) bool {
	return func(e store.ReplicaEntry) bool { return e.Epoch == epoch }
}
