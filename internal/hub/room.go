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

// A room holds one team. Its lock comes before the hub's.
type room struct {
	name string

	mu      sync.Mutex
	team    *rules.Team // nil until it is loaded, and after a failed commit
	term    store.Epoch // in which it was loaded
	saved   team.Seq    // where its snapshot ends
	open    *batch      // gathering events
	last    *batch      // the latest that is not yet stored
	used    time.Time
	erased  int           // how often the team has been forgotten
	shut    chan struct{} // while the team is being moved or replaced; then closed
	changed chan struct{} // if anyone is waiting, closed by the next change
}

// enter returns the named team's room, locked and loaded.
func (h *Hub) enter(ctx context.Context, name string) (*room, error) {
	r, err := h.room(name)
	if err != nil {
		return nil, err
	}
	if err := h.lockLed(ctx, r); err != nil {
		return nil, err
	}
	if r.used = time.Now(); r.team != nil {
		return r, nil
	}
	// A caller in a hurry must not abandon a load that the next one needs too.
	if r.team, r.saved, err = h.store.Load(context.WithoutCancel(ctx), name, h.opts.Rules); err != nil {
		r.mu.Unlock()
		return nil, fault.New(fault.Unavailable, "load team %s: %w", name, err)
	}
	if h.replica != nil && h.opts.OnTake != nil && r.team.Seq() > 0 {
		h.opts.OnTake(name)
	}
	return r, nil
}

func (h *Hub) room(name string) (*room, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.rooms[name]; r != nil {
		return r, nil
	}
	if err := team.CheckName(name); err != nil {
		return nil, err
	}
	if len(h.rooms) >= MaxTeams {
		return nil, fault.New(fault.Limit, "the hub is at its limit of %d teams", MaxTeams)
	}
	h.rooms[name] = &room{name: name}
	return h.rooms[name], nil
}

// decide lets f change a team, and queues its events. It returns the batch that
// must be stored before anything that f saw is told to anyone, or nil.
func (h *Hub) decide(ctx context.Context, name string, f func(*rules.Team) []team.Event) (*batch, error) {
	r, err := h.enter(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.mu.Unlock()
	if err := h.decideLocked(r, f); err != nil {
		return nil, err
	}
	return h.vouchLocked(r)
}

func (h *Hub) decideLocked(r *room, f func(*rules.Team) []team.Event) error {
	if err := h.writable(); err != nil {
		return err
	}
	if events := f(r.team); len(events) > 0 {
		b, err := h.batchLocked(r)
		if err != nil {
			r.team = nil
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
		r, err := h.enter(ctx, name)
		if err != nil {
			return err
		}
		b, err := h.look(r, f)
		if err != nil {
			return err
		}
		if b.wait() == nil || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// look runs f in a room that has been entered, and leaves it.
func (h *Hub) look(r *room, f func(*rules.Team)) (*batch, error) {
	defer r.mu.Unlock()
	f(r.team)
	return h.vouchLocked(r)
}

// watch returns a channel that the room's next change closes, and how often the
// team has been forgotten so far.
func (r *room) watch() (changed <-chan struct{}, erased int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed, r.erased
}

// announceLocked tells those who watch the room to look again.
func (r *room) announceLocked() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}
