package station

import (
	"context"
	"sync"
	"time"
)

// slowShare is the part of [HookRequest.Patience] that a hook spends on a checkout that
// git cannot read within all of it. That is enough to learn that nothing has changed, where
// the file system says so.
const slowShare = 10

// readTimes measures how long each checkout takes to read. It is safe for concurrent use.
type readTimes struct {
	mu     sync.Mutex
	byRoot map[string]time.Duration
}

// record averages a reading's time with the earlier ones, so that one slow reading is soon forgotten.
func (r *readTimes) record(root string, took time.Duration) {
	const most = 1024 // removed checkouts would otherwise pile up
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRoot == nil || len(r.byRoot) >= most {
		r.byRoot = make(map[string]time.Duration)
	}
	r.byRoot[root] = (r.byRoot[root] + took) / 2
}

// wait returns how long a hook should wait for a reading: for as long as git takes, unless
// git has lately taken longer than the hook has.
func (r *readTimes) wait(root string, patience time.Duration) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRoot[root] > patience {
		return patience / slowShare
	}
	return patience
}

// catchUp has the radar find out what has changed in the agent's checkout, and waits for
// that no longer than given. The reading goes on, and is timed, even if the hook leaves.
func (t *turn) catchUp(ctx context.Context, wait time.Duration) {
	r, root := t.repository, t.Checkout.Root
	done := make(chan struct{})
	r.station.start(func() {
		defer close(done)
		began := time.Now()
		//nolint:contextcheck // The reading outlasts the hook.
		_ = r.radar().CatchUp(r.station.ctx, root) // the radar logs what it cannot read
		r.readTimes.record(root, time.Since(began))
	})
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(wait):
	}
}

// afterShell finds out what a shell command has changed. It always waits if there was a
// conflict: a command that stashes and pops must not be answered from a reading taken
// between the two.
func (t *turn) afterShell(ctx context.Context, ran command) {
	wait := t.Patience
	if !ran.contested {
		wait = t.repository.readTimes.wait(t.Checkout.Root, t.Patience)
	}
	t.catchUp(ctx, wait)
}

// beforeTurnEnd reads the checkout once more, since no later hook would tell the agent
// of a conflict that its last command has made.
func (t *turn) beforeTurnEnd(ctx context.Context) {
	t.catchUp(ctx, t.Patience)
	_ = t.repository.report(ctx, false) // it has been logged
}
