package hub

import (
	"context"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// A teamState holds one team in memory, with its writes that are not yet stored. Its lock is
// taken before the hub's.
type teamState struct {
	name string

	mu        sync.Mutex
	team      *rules.Team // nil until it is loaded, and after a failed commit
	epoch     store.Epoch // the epoch in which it was loaded
	saved     team.Seq    // where its snapshot ends
	open      *batch      // the batch that is gathering events
	last      *batch      // the latest batch that is not yet stored
	used      time.Time
	erased    int           // how often the team has been forgotten
	suspended chan struct{} // set while the team is being moved or replaced; closed when that ends
	changed   chan struct{} // if anyone is waiting, closed by the next change
}

// lockTeam returns the named team's state, loaded. The caller unlocks it.
func (h *Hub) lockTeam(ctx context.Context, name string) (*teamState, error) {
	ts, err := h.stateOf(name)
	if err != nil {
		return nil, err
	}
	if err := h.lockAsLeader(ctx, ts); err != nil {
		return nil, err
	}
	ts.used = time.Now()
	if ts.team != nil {
		return ts, nil
	}
	// A caller in a hurry must not abandon a load that the next one needs too.
	if ts.team, ts.saved, err = h.store.Load(context.WithoutCancel(ctx), name, h.opts.Rules); err != nil {
		ts.mu.Unlock()
		return nil, fault.New(fault.Unavailable, "load team %s: %w", name, err)
	}
	if h.replica != nil && h.opts.OnTake != nil && ts.team.Seq() > 0 {
		h.opts.OnTake(name)
	}
	return ts, nil
}

// stateOf returns the named team's state, which may not be loaded.
func (h *Hub) stateOf(name string) (*teamState, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ts := h.states[name]; ts != nil {
		return ts, nil
	}
	if err := team.CheckName(name); err != nil {
		return nil, err
	}
	if len(h.states) >= MaxTeams {
		return nil, fault.New(fault.Limit, "the hub is at its limit of %d teams", MaxTeams)
	}
	h.states[name] = &teamState{name: name}
	return h.states[name], nil
}

// decide lets f change a team, and queues its events. It returns the batch that
// must be stored before anything that f saw is told to anyone, or nil.
func (h *Hub) decide(ctx context.Context, name string, f func(*rules.Team) []team.Event) (*batch, error) {
	ts, err := h.lockTeam(ctx, name)
	if err != nil {
		return nil, err
	}
	defer ts.mu.Unlock()
	if err := h.decideLocked(ts, f); err != nil {
		return nil, err
	}
	return h.confirmingBatchLocked(ts)
}

func (h *Hub) decideLocked(ts *teamState, f func(*rules.Team) []team.Event) error {
	if err := h.writable(); err != nil {
		return err
	}
	if events := f(ts.team); len(events) > 0 {
		b, err := h.batchLocked(ts)
		if err != nil {
			ts.team = nil
			return err
		}
		b.Events = append(b.Events, events...)
	}
	return nil
}

// update is [Hub.decide], and waits for the batch.
func (h *Hub) update(ctx context.Context, name string, f func(*rules.Team) []team.Event) error {
	b, err := h.decide(ctx, name, f)
	if err != nil {
		return err
	}
	return b.wait()
}

// view lets f look at a team, again if what it saw then fails to be stored.
func (h *Hub) view(ctx context.Context, name string, f func(*rules.Team)) error {
	for {
		ts, err := h.lockTeam(ctx, name)
		if err != nil {
			return err
		}
		b, err := h.readAndUnlock(ts, f)
		if err != nil {
			return err
		}
		if b.wait() == nil || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// readAndUnlock runs f on a team that is locked, and unlocks it.
func (h *Hub) readAndUnlock(ts *teamState, f func(*rules.Team)) (*batch, error) {
	defer ts.mu.Unlock()
	f(ts.team)
	return h.confirmingBatchLocked(ts)
}

// watch returns a channel that the team's next change closes, and how often the
// team has been forgotten so far.
func (ts *teamState) watch() (changed <-chan struct{}, erased int) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.changed == nil {
		ts.changed = make(chan struct{})
	}
	return ts.changed, ts.erased
}

// notifyLocked tells those who watch the team to look again.
func (ts *teamState) notifyLocked() {
	if ts.changed != nil {
		close(ts.changed)
		ts.changed = nil
	}
}
