package hub

import (
	"context"

	"huddle/internal/hub/store"
)

// Lead returns the epoch of the replica that leads a team. That is this one, if no
// other did.
func (h *Hub) Lead(ctx context.Context, teamName string) (store.Epoch, error) {
	if _, err := h.stateOf(teamName); err != nil {
		return 0, err
	}
	return h.replica.Lead(ctx, teamName)
}

// Leads reports whether a team is this hub's now. A lone hub leads every team.
func (h *Hub) Leads(teamName string) bool {
	_, ok := h.replica.Epoch(teamName)
	return ok
}

// lockAsLeader locks a team's state, if this hub leads the team or can take it. It waits while the
// team is being moved or replaced.
func (h *Hub) lockAsLeader(ctx context.Context, ts *teamState) error {
	for {
		// Like a load, taking the team is not abandoned for a caller that has gone: it
		// may have come to give alerts back.
		if _, err := h.replica.Lead(context.WithoutCancel(ctx), ts.name); err != nil {
			return err
		}
		ts.mu.Lock()
		epoch, leads := h.replica.Epoch(ts.name)
		suspended, last := ts.suspended, ts.last
		writingInOldEpoch := epoch != ts.epoch && last != nil
		if suspended == nil && leads && !writingInOldEpoch {
			if epoch != ts.epoch {
				ts.team = nil
				ts.epoch = epoch
			}
			return nil
		}
		ts.mu.Unlock()
		switch {
		case suspended != nil:
			select {
			case <-suspended:
			case <-ctx.Done():
				return ctx.Err()
			}
		case !leads:
			return store.ErrMoved
		default:
			_ = last.wait() // it is of an earlier epoch, and its end unloads the team
		}
	}
}

// loadedLocked reports whether a team is loaded and may be changed. It lets go of
// one that this hub has lost.
func (h *Hub) loadedLocked(ts *teamState) bool {
	if epoch, leads := h.replica.Epoch(ts.name); !leads || epoch != ts.epoch {
		ts.team = nil
	}
	return ts.team != nil && ts.suspended == nil
}

// confirmingBatchLocked returns the batch that must be stored before what has just been seen
// of a team is told, or nil. A replica may have lost the team and not heard yet, so
// it always needs one, even if that is empty.
func (h *Hub) confirmingBatchLocked(ts *teamState) (*batch, error) {
	if h.replica == nil {
		return ts.last, nil
	}
	return h.batchLocked(ts)
}

// suspend blocks a team's calls, waits for what has been decided to be stored, and unloads the
// team. The calls wait until the caller resumes it.
func (h *Hub) suspend(ctx context.Context, name string) (*teamState, error) {
	ts, err := h.stateOf(name)
	if err == nil {
		err = h.lockAsLeader(ctx, ts)
	}
	if err != nil {
		return nil, err
	}
	ts.suspended = make(chan struct{})
	last := ts.last
	ts.mu.Unlock()
	_ = last.wait() // its own callers are told
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.team = nil
	return ts, nil
}

// resume undoes [Hub.suspend]. replaced says that the team's log has begun anew.
func (ts *teamState) resume(replaced bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if replaced {
		ts.erased++
	}
	close(ts.suspended)
	ts.suspended = nil
	ts.notifyLocked()
}

// HandOver makes a team another replica's. No call fails for it but with [store.ErrMoved].
func (h *Hub) HandOver(ctx context.Context, teamName string, to store.Epoch) error {
	ts, err := h.suspend(ctx, teamName)
	if err != nil {
		return err
	}
	defer ts.resume(false)
	return h.replica.HandOver(ctx, teamName, to)
}
