package hub

import (
	"context"
	"errors"
	"slices"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// A batch is one team's part of one commit.
type batch struct {
	store.Change
	save bool // take a snapshot, even if none is due
	done chan struct{}
	err  error
}

// wait returns the outcome of the batch, which may be nil. A commit is short and
// its outcome is the caller's answer, so this cannot be cancelled.
func (b *batch) wait() error {
	if b == nil {
		return nil
	}
	<-b.done
	return b.err
}

// batchLocked returns a team's open batch, starting one if need be.
func (h *Hub) batchLocked(ts *teamState) (*batch, error) {
	if ts.open != nil {
		return ts.open, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case <-h.stopped:
		return nil, fault.New(fault.Unavailable, "the hub is stopping")
	default:
	}
	ts.open = &batch{Change: store.Change{Team: ts.name, Epoch: ts.epoch}, done: make(chan struct{})}
	ts.last = ts.open
	h.dirty = append(h.dirty, ts)
	sleep.Wake(h.wakeCommitter)
	return ts.open, nil
}

// pauseAfterFailure is how long writes are refused outright after a failed commit,
// so that a full disk does not cost a reload for every call.
const pauseAfterFailure = time.Second

func (h *Hub) writable() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.writeErr != nil && time.Now().Before(h.retryAt) {
		return h.writeErr
	}
	return nil
}

func (h *Hub) commitLoop(ctx context.Context) {
	for stopping := false; !stopping; {
		select {
		case <-h.wakeCommitter:
		case <-ctx.Done():
			stopping = true
		}
		h.commit(context.WithoutCancel(ctx))
	}
}

// commit stores the open batches of all teams in one transaction.
func (h *Hub) commit(ctx context.Context) {
	h.mu.Lock()
	dirty := h.dirty
	h.dirty = nil
	h.mu.Unlock()

	var (
		states  []*teamState
		batches []*batch
		changes []*store.Change
	)
	for _, ts := range dirty {
		if b := h.seal(ts); b != nil {
			states = append(states, ts)
			batches = append(batches, b)
			changes = append(changes, &b.Change)
		}
	}
	if len(changes) == 0 {
		return
	}
	err := h.store.Commit(ctx, changes...)
	if err != nil && !errors.Is(err, store.ErrMoved) && !errors.Is(err, store.ErrUnsure) {
		h.opts.Logger.Error("commit failed", "error", err)
		err = fault.New(fault.Unavailable,
			"the hub cannot write to its database, so nothing was stored; try again later: %w", err)
		h.mu.Lock()
		h.writeErr = err
		h.retryAt = time.Now().Add(pauseAfterFailure)
		h.mu.Unlock()
	}
	for i, b := range batches {
		states[i].finish(b, err)
		if err == nil && !b.Empty() && h.opts.OnCommit != nil {
			h.opts.OnCommit(b.Team, b.Events)
		}
	}
}

// seal closes a team's open batch, adding a snapshot if one is due.
func (h *Hub) seal(ts *teamState) *batch {
	// A snapshot costs in proportion to the team, so a larger team takes them less
	// often. Both the cost for each event and the replay at start stay bounded.
	const leastEvents, itemsPerEvent = 10_000, 2
	ts.mu.Lock()
	defer ts.mu.Unlock()
	b := ts.open
	ts.open = nil
	if b == nil || ts.team == nil {
		return b
	}
	// The last snapshot may hold what is being forgotten.
	forgets := slices.ContainsFunc(b.Events, func(e team.Event) bool { return e.Kind == team.Forgot })
	unsaved := int(ts.team.Seq() - ts.saved)
	due := unsaved >= leastEvents && unsaved >= ts.team.Size()/itemsPerEvent
	if b.save || forgets || due {
		snapshot, err := ts.team.Snapshot()
		if err != nil {
			h.opts.Logger.Error("snapshot failed", "team", ts.name, "error", err)
			return b
		}
		b.Snapshot = snapshot
		b.SnapshotSeq = ts.team.Seq()
		ts.saved = ts.team.Seq()
		if ts.team.AwaitsVerdicts() { // upkeep loads only the teams that are listed with an unsaved event
			b.SnapshotSeq--
		}
	}
	return b
}

// finish tells those who wait for a batch how its commit went.
func (ts *teamState) finish(b *batch, err error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	b.err = err
	close(b.done)
	if err != nil {
		if next := ts.open; next != nil { // it builds on what has failed
			next.err = err
			if errors.Is(err, store.ErrUnsure) {
				next.err = store.ErrMoved // this one was never sent
			}
			close(next.done)
		}
		ts.team = nil
		ts.open = nil
		ts.last = nil
		return
	}
	if ts.last == b {
		ts.last = nil
	}
	if b.Erase {
		ts.erased++
	}
	if !b.Empty() {
		ts.notifyLocked()
	}
}
