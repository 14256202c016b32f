package forward

import (
	"context"
	"errors"
	"sync"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
	"huddle/internal/sleep"
)

// A turn is one prompt, and its task on the other gateway.
type turn struct {
	*conversation
	out bridge.Listener

	task  bridge.Task
	heard int // the number of its last event that has been passed on

	withdraw context.CancelFunc // of the permission request that stands, if any
	asking   sync.WaitGroup
}

func (t *turn) run(ctx context.Context, prompt []bridge.Part) (bridge.Result, error) {
	before, err := t.submit(ctx, prompt)
	if err == nil {
		err = t.follow(ctx)
	}
	if err != nil && t.task.ID != "" {
		stopping, cancel := peerkit.Stopping(ctx)
		defer cancel()
		if canceled, err := t.gateway.Cancel(stopping, t.by, t.task.ID); err == nil { // the link may be what failed
			t.task = canceled
		}
	}
	result := bridge.Result{NeedsInput: err == nil && t.task.Asks(), Usage: since(before, t.task.Usage)}
	switch {
	case err != nil && ctx.Err() != nil:
		return result, ctx.Err()
	case err != nil:
		return result, t.lost(err)
	case t.task.State == bridge.Failed:
		return result, fault.New(fault.Unavailable, "%s", t.task.Cause)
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
	if t.begun.Load() {
		last, err := t.lastTask(ctx)
		if err == nil && last.Asks() {
			r.Task, before = last.ID, last.Usage
			_, t.heard, err = t.gateway.Task(ctx, t.by, last.ID)
		}
		if err != nil {
			return before, err
		}
	}
	// A task whose id was lost to a cancel would run on, so this is given a moment more.
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(peerkit.StopWait, cancel) })()
	if t.task, err = t.gateway.Submit(patient, t.by, r); err == nil {
		t.begun.Store(true)
	}
	return before, err
}

// follow passes the task's events on until its turn is over. A stream that breaks,
// as proxies break a silent one, is taken up again if the gateway still answers.
func (t *turn) follow(ctx context.Context) error {
	const pause, patience = 200 * time.Millisecond, 5 * time.Second
	defer t.stopAsking()
	for {
		err := t.gateway.Events(ctx, t.by, t.task.ID, t.heard, true, func(e bridge.Event) error { return t.hear(ctx, e) })
		if err == nil || errors.Is(err, errRests) {
			return nil
		}
		if !sleep.For(ctx, pause) {
			return err
		}
		probing, cancel := context.WithTimeout(ctx, patience)
		_, _, gone := t.gateway.Task(probing, t.by, t.task.ID)
		if cancel(); gone != nil || fault.KindOf(err) != fault.Unavailable {
			return err
		}
	}
}

var errRests = errors.New("the turn is over")

func (t *turn) hear(ctx context.Context, e bridge.Event) error {
	t.heard = e.Seq
	if e.Update != nil {
		t.out.Update(*e.Update)
	}
	if e.Status == nil {
		return nil
	}
	t.stopAsking()
	if t.task = *e.Status; t.task.TurnEnded() {
		return errRests
	}
	if t.task.Permission != nil {
		t.ask(ctx, t.task)
	}
	return nil
}

// ask puts a permission request to the caller, while the events go on: the peer may
// withdraw it, or the link fail.
func (t *turn) ask(ctx context.Context, shown bridge.Task) {
	standing, withdraw := context.WithCancel(ctx)
	t.withdraw = withdraw
	t.asking.Go(func() {
		allow := t.out.Permit(standing, *shown.Permission)
		// While the task is followed its request stands, so the answer must get through.
		for standing.Err() == nil && bridge.Answer(standing, t.gateway, t.by, shown, allow) != nil {
			sleep.For(standing, time.Second)
		}
	})
}

func (t *turn) stopAsking() {
	if t.withdraw != nil {
		t.withdraw()
		t.asking.Wait()
	}
}

// since returns what a task has used since an earlier turn of it.
func since(before, now bridge.Usage) bridge.Usage {
	return bridge.Usage{
		InputTokens:  minus(now.InputTokens, before.InputTokens),
		OutputTokens: minus(now.OutputTokens, before.OutputTokens),
		CostUSD:      minus(now.CostUSD, before.CostUSD),
	}
}

func minus[T int64 | float64](a, b *T) *T {
	if a == nil || b == nil {
		return a
	}
	return new(*a - *b)
}
