package bridge

import (
	"context"

	"huddle/internal/fault"
)

// Events implements [Service].
func (g *Gateway) Events(
	ctx context.Context,
	by Caller,
	id string,
	after int,
	follow bool,
	use func(Event) error,
) error {
	r, err := g.find(ctx, by, id)
	if err != nil {
		return err
	}
	if follow {
		r.addFollowers(1)
		defer r.addFollowers(-1)
	}
	_, end := r.view()
	after = max(after, 0)
	for {
		if follow {
			hasNews := func() bool { return r.visibleSeq > after || r.visible.State.Final() }
			if err := r.await(ctx, hasNews); err != nil {
				return err
			}
			_, end = r.view()
		}
		if after >= end {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		events, err := g.read(ctx, r, after)
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Seq > end {
				break
			}
			if err := use(e); err != nil {
				return err
			}
			after = e.Seq
		}
	}
}

// read returns at least one event that follows the given one: from memory if the
// reader has kept up, else from the store.
func (g *Gateway) read(ctx context.Context, r *run, after int) ([]Event, error) {
	r.mu.Lock()
	events := r.afterLocked(after)
	unstored := after >= r.stored
	r.mu.Unlock()
	if len(events) > 0 && (unstored || events[0].Seq == after+1) {
		return events, nil
	}
	events, err := g.store.TaskEvents(ctx, r.id, after)
	if err == nil && len(events) == 0 {
		err = fault.New(fault.NotFound, "task %s has been deleted", r.id)
	}
	return events, err
}

// addFollowers counts the readers that follow the task, which keep a permission request open.
func (r *run) addFollowers(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followers += n
	if r.answer != nil {
		r.broadcastLocked()
	}
}
