package rules

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/state"
)

// Sweep frees what has expired, and reroutes the tickets whose agents have gone. The rules read the clock
// themselves, so a late sweep costs only memory.
func (t *Team) Sweep(now time.Time) []team.Event {
	return t.decide(now, func() {
		t.watcher.ConcludeOverdue()
		t.emitVerdicts() // before any agent is removed
		// Lapsing is a pass over the agent's claims; slack makes it rare.
		cutoff := t.state.Cutoff()
		slack := team.Stamp(t.state.TTL.Milliseconds() / 10)
		for _, name := range slices.Sorted(maps.Keys(t.state.Agents)) {
			a := t.state.Agents[name]
			t.expire(a)
			switch {
			case a.State == team.Gone && now.Sub(a.Seen) > team.Retention && !alerts.HasMail(a):
				t.emit(team.Event{Kind: team.Removed, Agent: a.Name})
			case t.state.HasExpiredTouch(a, cutoff-slack):
				t.lapse(a)
			}
		}
		t.reroute()
	})
}

// expire records that a quiet agent's intent has expired, or that the agent has gone.
func (t *Team) expire(a *state.Agent) {
	switch {
	case a.State == team.Gone || t.state.Live(a):
	case !t.state.Reachable(a):
		t.emit(team.Event{Kind: team.Became, Agent: a.Name, State: team.Gone})
	default:
		kept := t.state.OutlastingTargets(a, team.StampOf(t.state.Now))
		if a.Intent.Text != "" || len(a.Claims) > len(kept) {
			t.emit(team.Event{Kind: team.Expired, Agent: a.Name, Targets: kept})
		}
	}
}

// lapse drops the agent's touches that have expired.
func (t *Team) lapse(a *state.Agent) {
	cutoff := t.state.Cutoff()
	kept := t.state.OutlastingTargets(a, cutoff)
	t.emit(team.Event{Kind: team.Lapsed, Agent: a.Name, Before: new(cutoff.Time().UTC()), Targets: kept})
}

// Reap records that the agents whose profiles match have gone. A station calls it when it finds them dead.
func (t *Team) Reap(gone func(team.Profile) bool, now time.Time) []team.Event {
	return t.decide(now, func() {
		for _, a := range t.state.SortedAgents() {
			if a.State != team.Gone && gone(a.Profile) {
				t.leave(a)
			}
		}
	})
}
