package playbook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/worktree"
	"huddle/internal/sleep"
)

const (
	// haltPollInterval is how soon a running agent is stopped after a halt.
	haltPollInterval = time.Second
	haltConfirmDelay = 100 * time.Millisecond
)

// An interruptionError is why a run was ended from outside.
type interruptionError struct {
	outcome rules.Outcome
	why     string
}

func (e interruptionError) Error() string { return e.why }

func timedOut(limit time.Duration) error {
	return interruptionError{rules.TimedOut, fmt.Sprintf("it did not end within %v", limit)}
}

// WatchRun returns when the run in dir must stop, with the reason: a halt, or its time limit. It returns nil when
// ctx ends, and at once if dir is no run's worktree. The hub calls it for each peer that it starts, so that a run
// stops even if its scheduler has been killed.
func WatchRun(ctx context.Context, dir string, opts Options) error {
	r, running := worktree.RunIn(dir)
	if !running {
		return nil
	}
	return newPlaybook(dir, opts).watch(ctx, r, r.Deadline)
}

// watch returns when a halt covers a run, or a deadline that is not zero has passed. It returns nil when ctx ends.
func (pb *Playbook) watch(ctx context.Context, r rules.Run, deadline time.Time) error {
	checked := ""
	for sleep.For(ctx, haltPollInterval) {
		if version := pb.version(); version != checked {
			checked = version
			// An editor or git may be in the middle of writing the files, so a halt has to be seen twice.
			if pb.checkNotHalted(r) != nil && sleep.For(ctx, haltConfirmDelay) {
				if err := pb.checkNotHalted(r); err != nil {
					return err
				}
			}
		}
		if !deadline.IsZero() && pb.opts.Now().After(deadline) { // timers stand still while a laptop sleeps
			return timedOut(deadline.Sub(r.Started) - time.Second)
		}
	}
	return nil
}

// watched returns a context that ends when [Playbook.watch] has a reason, and a function that ends the watch.
func (pb *Playbook) watched(ctx context.Context, r rules.Run, deadline time.Time) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stop(pb.watch(ctx, r, deadline))
	}()
	return ctx, func() {
		stop(nil)
		<-ended
	}
}

// checkNotHalted returns an [interruptionError] if a halt covers a run.
func (pb *Playbook) checkNotHalted(r rules.Run) error {
	b := pb.read()
	a, _ := b.Agent(r.Agent) // if its file has gone, it is still halted by name
	a.Name = r.Agent
	if h, halted := b.Halted(a, r.Product); halted {
		return interruptionError{rules.Stopped, h.String()}
	}
	return nil
}

// isInterruption reports whether something failed only because it was stopped.
func isInterruption(ctx context.Context, err error) bool {
	_, interrupted := errors.AsType[interruptionError](err)
	return interrupted || ctx.Err() != nil
}
