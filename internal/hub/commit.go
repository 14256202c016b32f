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

// batchLocked returns the room's open batch, starting one if need be.
func (h *Hub) batchLocked(r *room) (*batch, error) {
	if r.open != nil {
		return r.open, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case <-h.stopped:
		return nil, fault.New(fault.Unavailable, "the hub is stopping")
	default:
	}
	r.open = &batch{Change: store.Change{Team: r.name, Epoch: r.term}, done: make(chan struct{})}
	r.last, h.dirty = r.open, append(h.dirty, r)
	sleep.Wake(h.kick)
	return r.open, nil
}

// restAfterFailure is how long writes are refused outright after a failed commit,
// so that a full disk does not cost a reload for every call.
const restAfterFailure = time.Second

func (h *Hub) writable() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.down != nil && time.Now().Before(h.retry) {
		return h.down
	}
	return nil
}

func (h *Hub) commitLoop(ctx context.Context) {
	for stopping := false; !stopping; {
		select {
		case <-h.kick:
		case <-ctx.Done():
			stopping = true
		}
		h.commit(context.WithoutCancel(ctx))
	}
}

// commit stores the open batches of all rooms in one transaction.
func (h *Hub) commit(ctx context.Context) {
	h.mu.Lock()
	dirty := h.dirty
	h.dirty = nil
	h.mu.Unlock()

	var (
		rooms   []*room
		batches []*batch
		changes []*store.Change
	)
	for _, r := range dirty {
		if b := h.seal(r); b != nil {
			rooms, batches, changes = append(rooms, r), append(batches, b), append(changes, &b.Change)
		}
	}
	if len(changes) == 0 {
		return
	}
	err := h.store.Commit(ctx, changes...)
	if err != nil && !errors.Is(err, store.ErrMoved) && !errors.Is(err, store.ErrUnsure) {
		h.opts.Logger.Error("commit failed", "error", err)
		err = fault.New(fault.Unavailable, "the hub cannot write to its database, so nothing was stored; try again later: %w", err)
		h.mu.Lock()
		h.down, h.retry = err, time.Now().Add(restAfterFailure)
		h.mu.Unlock()
	}
	for i, b := range batches {
		rooms[i].conclude(b, err)
		if err == nil && !b.Empty() && h.opts.OnCommit != nil {
			h.opts.OnCommit(b.Team, b.Events)
		}
	}
}

// seal closes a room's open batch, adding a snapshot if one is due.
func (h *Hub) seal(r *room) *batch {
	// A snapshot costs in proportion to the team, so a larger team takes them less
	// often. Both the cost for each event and the replay at start stay bounded.
	const leastEvents, thingsPerEvent = 10_000, 2
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.open
	if r.open = nil; b == nil || r.team == nil {
		return b
	}
	forgets := slices.ContainsFunc(b.Events, func(e team.Event) bool { return e.Kind == team.Forgot }) // the last snapshot may hold what is forgotten
	if unsaved := int(r.team.Seq() - r.saved); b.save || forgets || unsaved >= leastEvents && unsaved >= r.team.Size()/thingsPerEvent {
		snapshot, err := r.team.Snapshot()
		if err != nil {
			h.opts.Logger.Error("snapshot failed", "team", r.name, "error", err)
			return b
		}
		b.Snapshot, b.SnapshotSeq, r.saved = snapshot, r.team.Seq(), r.team.Seq()
		if r.team.AwaitsVerdicts() { // upkeep loads only the teams that are listed with an unsaved event
			b.SnapshotSeq--
		}
	}
	return b
}

// conclude tells those who wait for a batch how its commit went.
func (r *room) conclude(b *batch, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b.err = err
	close(b.done)
	if err != nil {
		if next := r.open; next != nil { // it builds on what has failed
			if next.err = err; errors.Is(err, store.ErrUnsure) {
				next.err = store.ErrMoved // this one was never sent
			}
			close(next.done)
		}
		r.team, r.open, r.last = nil, nil, nil
		return
	}
	if r.last == b {
		r.last = nil
	}
	if b.Erase {
		r.erased++
	}
	if !b.Empty() {
		r.announceLocked()
	}
}
