package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// upkeepLoop expires what is stale, unloads idle teams and prunes old activity.
func (h *Hub) upkeepLoop(ctx context.Context) {
	const firstPrune, pruneEvery = time.Minute, 6 * time.Hour
	sweep := time.NewTicker(min(max(h.opts.Rules.IntentTTL/4, 100*time.Millisecond), time.Minute))
	defer sweep.Stop()
	prune := time.NewTimer(firstPrune)
	defer prune.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-sweep.C:
			h.eachLoaded(func(t *rules.Team) []team.Event { return t.Sweep(time.Now()) })
			h.unloadIdle()
			h.work.Sweep(time.Now())
		case <-prune.C:
			if err := h.prune(ctx); err != nil && ctx.Err() == nil {
				h.opts.Logger.Error("pruning failed", "error", err)
			}
			prune.Reset(pruneEvery)
		}
	}
}

// Reap is [rules.Team.Reap], for every team in memory.
func (h *Hub) Reap(gone func(team.Profile) bool) {
	h.eachLoaded(func(t *rules.Team) []team.Event { return t.Reap(gone, time.Now()) })
}

func (h *Hub) allStates() []*teamState {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.states))
}

// eachLoaded lets f change each team that is in memory. What cannot be stored
// now is left for the next round.
func (h *Hub) eachLoaded(f func(*rules.Team) []team.Event) {
	for _, ts := range h.allStates() {
		ts.mu.Lock()
		if h.loadedLocked(ts) {
			_ = h.decideLocked(ts, f)
		}
		ts.mu.Unlock()
	}
}

func (h *Hub) unloadIdle() {
	for _, ts := range h.allStates() {
		ts.mu.Lock()
		idle := ts.last == nil && time.Since(ts.used) > time.Hour
		if ts.team != nil && idle && ts.team.Empty() {
			ts.team = nil
		}
		ts.mu.Unlock()
	}
}

// prune deletes activity that is past retention. Only what a snapshot covers can
// go, so each team is brought up to date and saved first.
func (h *Hub) prune(ctx context.Context) error {
	teams, err := h.store.Teams(ctx)
	if err != nil {
		return err
	}
	for _, l := range teams {
		if l.Unsaved > 0 {
			if err := h.save(ctx, l.Name); errors.Is(err, store.ErrMoved) {
				continue // its leader sees to it
			} else if err != nil {
				return err
			}
		}
		if err := h.store.Prune(ctx, l.Name, time.Now().Add(-team.Retention)); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) save(ctx context.Context, name string) error {
	ts, err := h.lockTeam(ctx, name)
	if err != nil {
		return err
	}
	b, err := h.batchLocked(ts)
	if err == nil {
		b.save = true
		b.Events = append(b.Events, ts.team.Sweep(time.Now())...)
	}
	ts.mu.Unlock()
	if err != nil {
		return err
	}
	return b.wait()
}
