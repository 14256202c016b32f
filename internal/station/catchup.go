package station

import (
	"context"
	"sync"
	"time"
)

// slowDivisor divides [HookRequest.GitTimeout] for a checkout that git cannot read within all of it. The
// shorter wait is still enough to learn that nothing has changed, where the file system says so.
const slowDivisor = 10

// readTimes measures how long each checkout takes to read. It is safe for concurrent use.
type readTimes struct {
	mu     sync.Mutex
	byRoot map[string]time.Duration
}

// record averages the time of a read with the earlier ones, so that one slow read is soon forgotten.
func (r *readTimes) record(root string, took time.Duration) {
	const limit = 1024 // removed checkouts would otherwise pile up
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRoot == nil || len(r.byRoot) >= limit {
		r.byRoot = make(map[string]time.Duration)
	}
	r.byRoot[root] = (r.byRoot[root] + took) / 2
}

// wait returns how long a hook should wait for a checkout to be read. That is its whole time-out,
// unless git has lately needed more than that.
func (r *readTimes) wait(root string, timeout time.Duration) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRoot[root] > timeout {
		return timeout / slowDivisor
	}
	return timeout
}

// catchUp has the radar read what has changed in the agent's checkout, and waits for at most the given
// time. The read goes on, and is timed, even if the hook gives up.
func (h *hookCall) catchUp(ctx context.Context, wait time.Duration) {
	r := h.repository
	root := h.Checkout.Root
	done := make(chan struct{})
	r.station.start(func() {
		defer close(done)
		began := time.Now()
		//nolint:contextcheck // The read outlasts the hook.
		_ = r.radar().CatchUp(r.station.ctx, root) // the radar logs what it cannot read
		r.readTimes.record(root, time.Since(began))
	})
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(wait):
	}
}

// afterShell reads what a shell command has changed. It waits in full if the checkout had a conflict,
// because a command that stashes and pops must not be answered from a read taken between the two.
func (h *hookCall) afterShell(ctx context.Context, ran shellCommand) {
	wait := h.GitTimeout
	if !ran.hasConflict {
		wait = h.repository.readTimes.wait(h.Checkout.Root, h.GitTimeout)
	}
	h.catchUp(ctx, wait)
}

// beforeTurnEnd reads the checkout once more, since no later hook would tell the agent
// of a conflict that its last command has made.
func (h *hookCall) beforeTurnEnd(ctx context.Context) {
	h.catchUp(ctx, h.GitTimeout)
	_ = h.repository.report(ctx, false) // report logs its own errors
}
