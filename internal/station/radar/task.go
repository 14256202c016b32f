package radar

import (
	"context"

	"huddle/internal/fault"
)

// runAndPublish runs a task in the background, and publishes a report when it is done. It waits for both until
// ctx ends. The task itself is cancelled only by closing the Radar.
func runAndPublish[T any](ctx context.Context, r *Radar, task func(context.Context) (T, error)) (T, error) {
	return runQuery(ctx, r, func(ctx context.Context) (T, error) {
		defer r.publish()
		return task(ctx)
	})
}

// runQuery is like [runAndPublish], but returns the task's result without waiting for the report,
// which thousands of unrelated files can delay. It waits only if the latest report lacks a checkout.
func runQuery[T any](ctx context.Context, r *Radar, task func(context.Context) (T, error)) (T, error) {
	var zero, result T
	done := make(chan error, 1)
	r.closeMu.RLock()
	if r.ctx.Err() != nil {
		done <- fault.New(fault.Unavailable, "%s is no longer followed", r.commonDir)
	} else {
		r.tasks.Go(func() {
			var err error
			result, err = task(r.ctx)
			if r.reportLacksCheckout() {
				r.publish()
			}
			done <- err
			r.publish()
		})
	}
	r.closeMu.RUnlock()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// reportLacksCheckout reports whether the engine compares a checkout that the latest report omits or
// shows as unsettled. The hub cannot hold an edit in a checkout until it has been told of it.
func (r *Radar) reportLacksCheckout() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.Report()
	for root, wt := range r.worktrees {
		if c, ok := report.Checkout(root); wt.included() && !wt.unsettled() && (!ok || c.Unsettled) {
			return true
		}
	}
	return false
}
