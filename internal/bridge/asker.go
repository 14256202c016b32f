package bridge

import (
	"context"
	"errors"
	"sync"
	"time"

	"huddle/internal/sleep"
)

// ErrWithdrawn is the cause with which an [Asker] ends a question that no longer needs an answer.
var ErrWithdrawn = errors.New("the request was answered elsewhere, or withdrawn")

// An Asker puts one task's permission requests to whoever decides them. It does not hold up the task's
// events, since someone else may answer first or the peer may withdraw the request.
// Its methods are not safe for concurrent use.
type Asker struct {
	Service Service
	By      Caller

	// Decide asks about the permission that a task waits for. It must return once ctx ends.
	Decide func(ctx context.Context, t Task) (allow bool)

	withdraw context.CancelCauseFunc
	asking   sync.WaitGroup
}

// Update takes the task's new status. It withdraws the question that is open, if any, and starts to ask
// about the permission that the task now waits for, if any.
func (a *Asker) Update(ctx context.Context, t Task) {
	const retryDelay = time.Second
	a.Stop()
	if t.Permission == nil {
		return
	}
	ctx, a.withdraw = context.WithCancelCause(ctx)
	a.asking.Go(func() {
		allow := a.Decide(ctx, t)
		// While the task is followed its request stands, so the answer must get through.
		for ctx.Err() == nil && Answer(ctx, a.Service, a.By, t, allow) != nil {
			sleep.For(ctx, retryDelay)
		}
	})
}

// Stop withdraws the question that is open, if any, and waits for Decide to return.
func (a *Asker) Stop() {
	if a.withdraw != nil {
		a.withdraw(ErrWithdrawn)
		a.asking.Wait()
	}
}
