package web

import (
	"context"
	"fmt"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/land/job"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// Advances runs the person's attempts to advance a product, one at a time for each team, and keeps the
// latest with its output. An attempt goes on if its page is closed. It is safe for concurrent use.
type Advances struct {
	ctx   context.Context
	tasks sync.WaitGroup

	mu     sync.Mutex
	latest map[string]*advance // by team
}

// NewAdvances returns Advances whose attempts are stopped when ctx ends. The caller then calls [Advances.Wait].
func NewAdvances(ctx context.Context) *Advances {
	return &Advances{ctx: ctx, latest: make(map[string]*advance)}
}

// Wait waits for the attempts to end.
func (as *Advances) Wait() {
	as.mu.Lock() // an attempt that is being started has then been counted
	defer as.mu.Unlock()
	as.tasks.Wait()
}

// An advance is one attempt.
type advance struct {
	product string
	started time.Time
	stop    context.CancelFunc
	output  job.Output

	done  chan struct{} // closed when it has ended and its state is set
	state job.State
}

// An advanceStatus is an attempt as a page shows it.
type advanceStatus struct {
	job.Status
	Product string `json:"product"`
}

func (a *advance) status() advanceStatus {
	state := job.Running
	select {
	case <-a.done:
		state = a.state
	default:
	}
	return advanceStatus{job.Status{Started: a.started, State: state, Output: a.output.String()}, a.product}
}

// start begins an attempt. After is the start of the latest one that the person was shown, or zero, so that
// a repeated request runs nothing twice. Ended is called before any page can see that it has ended.
func (as *Advances) start(
	teamName string, pb *playbook.Playbook, product string, after time.Time, ended func(),
) error {
	as.mu.Lock()
	defer as.mu.Unlock()
	switch last := as.latest[teamName]; {
	case as.ctx.Err() != nil:
		return errStopped()
	case last == nil:
	case last.status().State == job.Running:
		return fault.New(fault.Refused, "the gates of %s are still being checked", last.product)
	case !last.started.Equal(after):
		return fault.New(fault.Refused, "the gates of %s have just been checked: look at the result", last.product)
	}
	ctx, stop := context.WithCancel(as.ctx)
	a := &advance{product: product, started: time.Now(), stop: stop, done: make(chan struct{})}
	as.latest[teamName] = a
	as.tasks.Go(func() {
		defer close(a.done)
		defer stop()
		a.state = a.run(ctx, pb)
		ended()
	})
	return nil
}

// run tries the gates, and ends the output with the outcome.
func (a *advance) run(ctx context.Context, pb *playbook.Playbook) job.State {
	step, err := pb.WithGateOutput(&a.output).Advance(ctx, rules.Person, a.product)
	switch {
	case err != nil && ctx.Err() != nil:
		return job.Stopped
	case err != nil:
		fmt.Fprintln(&a.output, err)
		return job.Failed
	}
	fmt.Fprintln(&a.output, step)
	if !step.Moved {
		return job.Refused
	}
	return job.Done
}

// stop ends the attempt that started at a time, if it is still running.
func (as *Advances) stop(teamName string, started time.Time) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if a := as.latest[teamName]; a != nil && a.started.Equal(started) {
		a.stop()
	}
}

// status returns a team's latest attempt, or nil if there has been none since the hub started.
func (as *Advances) status(teamName string) *advanceStatus {
	as.mu.Lock()
	a := as.latest[teamName]
	as.mu.Unlock()
	if a == nil {
		return nil
	}
	return new(a.status())
}
