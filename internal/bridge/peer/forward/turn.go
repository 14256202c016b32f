package forward

import (
	"context"
	"errors"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
	"huddle/internal/sleep"
)

const (
	reconnectDelay = 200 * time.Millisecond // after a stream of events breaks
	probeTimeout   = 5 * time.Second        // for learning whether the gateway still answers
)

// A turn is one prompt, and its task on the other gateway.
type turn struct {
	*conversation
	out bridge.Listener

	task    bridge.Task
	lastSeq int // the number of its last event that has been passed on
}

func (t *turn) run(ctx context.Context, prompt []bridge.Part) (bridge.Result, error) {
	before, err := t.submit(ctx, prompt)
	if err == nil {
		err = t.follow(ctx)
	}
	if err != nil && t.task.ID != "" {
		stopping, cancel := peerkit.Stopping(ctx)
		defer cancel()
		// This may fail too, if the link is what failed.
		if canceled, err := t.gateway.Cancel(stopping, t.by, t.task.ID); err == nil {
			t.task = canceled
		}
	}
	result := bridge.Result{NeedsInput: err == nil && t.task.Asks(), Usage: t.task.Usage.Minus(before)}
	switch {
	case err != nil && ctx.Err() != nil:
		return result, ctx.Err()
	case err != nil:
		return result, t.wrapError(err)
	case t.task.State == bridge.Failed:
		err := fault.New(fault.Unavailable, "%s", t.task.Cause)
		if t.task.RefusedReadOnly {
			err = &bridge.ReadOnlyError{Err: err}
		}
		return result, err
	case t.task.State == bridge.Canceled:
		return result, fault.New(fault.Unavailable, "the task was canceled on %s", t.where)
	}
	return result, nil
}

// submit starts a task or answers the one that has asked a question, and returns
// what that had used until now.
func (t *turn) submit(ctx context.Context, prompt []bridge.Part) (before bridge.Usage, err error) {
	r := t.request
	r.Prompt = prompt
	r.Forwards = bridge.TaskIn(ctx)
	if t.started.Load() {
		last, err := t.lastTask(ctx)
		if err == nil && last.Asks() {
			r.Task = last.ID
			before = last.Usage
			_, t.lastSeq, err = t.gateway.Task(ctx, t.by, last.ID)
		}
		if err != nil {
			return before, err
		}
	}
	// A task whose id was lost to a cancel would run on, so this is given a moment more.
	submitCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(peerkit.StopWait, cancel) })()
	if t.task, err = t.gateway.Submit(submitCtx, t.by, r); err == nil {
		t.started.Store(true)
	}
	return before, err
}

// follow passes the task's events on until its turn is over. A stream that breaks,
// as proxies break a silent one, is taken up again if the gateway still answers.
func (t *turn) follow(ctx context.Context) error {
	asker := bridge.Asker{Service: t.gateway, By: t.by, Decide: func(ctx context.Context, shown bridge.Task) bool {
		return t.out.Permit(ctx, *shown.Permission)
	}}
	defer asker.Stop()
	onEvent := func(e bridge.Event) error { return t.handle(ctx, e, &asker) }
	for {
		err := t.gateway.Events(ctx, t.by, t.task.ID, t.lastSeq, true, onEvent)
		if err == nil || errors.Is(err, errTurnEnded) {
			return nil
		}
		if !sleep.For(ctx, reconnectDelay) {
			return err
		}
		probing, cancel := context.WithTimeout(ctx, probeTimeout)
		_, _, probeErr := t.gateway.Task(probing, t.by, t.task.ID)
		cancel()
		if probeErr != nil || fault.KindOf(err) != fault.Unavailable {
			return err
		}
	}
}

var errTurnEnded = errors.New("the turn is over")

func (t *turn) handle(ctx context.Context, e bridge.Event, asker *bridge.Asker) error {
	t.lastSeq = e.Seq
	if e.Update != nil {
		t.out.Update(*e.Update)
	}
	if e.Status == nil {
		return nil
	}
	asker.Update(ctx, *e.Status)
	t.task = *e.Status
	if t.task.TurnEnded() {
		return errTurnEnded
	}
	return nil
}
