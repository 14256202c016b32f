package hub

import (
	"context"

	"huddle/internal/hub/store"
)

// Lead returns the term of the replica that leads a team. That is this one, if no
// other did.
func (h *Hub) Lead(ctx context.Context, teamName string) (store.Epoch, error) {
	if _, err := h.room(teamName); err != nil {
		return 0, err
	}
	return h.replica.Lead(ctx, teamName)
}

// Leads reports whether a team is this hub's now. A lone hub leads every team.
func (h *Hub) Leads(teamName string) bool {
	_, ok := h.replica.Epoch(teamName)
	return ok
}

// lockLed locks a room once it is open, if this hub leads its team or can take it.
func (h *Hub) lockLed(ctx context.Context, r *room) error {
	for {
		// Like a load, taking the team is not abandoned for a caller that has gone: it
		// may have come to give alerts back.
		if _, err := h.replica.Lead(context.WithoutCancel(ctx), r.name); err != nil {
			return err
		}
		r.mu.Lock()
		term, leads := h.replica.Epoch(r.name)
		shut, last := r.shut, r.last
		if shut == nil && leads && (term == r.term || last == nil) {
			if term != r.term {
				r.team, r.term = nil, term
			}
			return nil
		}
		r.mu.Unlock()
		switch {
		case shut != nil:
			select {
			case <-shut:
			case <-ctx.Done():
				return ctx.Err()
			}
		case !leads:
			return store.ErrMoved
		default:
			_ = last.wait() // it is of an earlier term, and its end clears the room
		}
	}
}

// loadedLocked reports whether a room has a team that may be changed. It lets go of
// one that this hub has lost.
func (h *Hub) loadedLocked(r *room) bool {
	if term, leads := h.replica.Epoch(r.name); !leads || term != r.term {
		r.team = nil
	}
	return r.team != nil && r.shut == nil
}

// vouchLocked returns the batch that must be stored before what has just been seen
// of a team is told, or nil. A replica may have lost the team and not heard yet, so
// it always needs one, even if that is empty.
func (h *Hub) vouchLocked(r *room) (*batch, error) {
	if h.replica == nil {
		return r.last, nil
	}
	return h.batchLocked(r)
}

// vacate shuts a room, waits for what has been decided in it to be stored, and lets
// go of its team. Calls wait until the caller reopens it.
func (h *Hub) vacate(ctx context.Context, name string) (*room, error) {
	r, err := h.room(name)
	if err == nil {
		err = h.lockLed(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	r.shut = make(chan struct{})
	last := r.last
	r.mu.Unlock()
	_ = last.wait() // its own callers are told
	r.mu.Lock()
	defer r.mu.Unlock()
	r.team = nil
	return r, nil
}

// reopen undoes [Hub.vacate]. replaced says that the team's log has begun anew.
func (r *room) reopen(replaced bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if replaced {
		r.erased++
	}
	close(r.shut)
	r.shut = nil
	r.announceLocked()
}

// HandOver makes a team another replica's. No call fails for it but with [store.ErrMoved].
func (h *Hub) HandOver(ctx context.Context, teamName string, to store.Epoch) error {
	r, err := h.vacate(ctx, teamName)
	if err != nil {
		return err
	}
	defer r.reopen(false)
	return h.replica.HandOver(ctx, teamName, to)
}
