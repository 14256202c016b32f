package team

import (
	"maps"
	"slices"
	"time"
)

// Sweep frees what has expired and finds new hands for abandoned tickets. The
// rules go by the clock themselves, so a late sweep costs only memory.
func (t *Team) Sweep(now time.Time) []Event {
	return t.decide(now, func() {
		t.concludeOverdue()
		t.pronounce() // before any agent is removed
		// Lapsing is a pass over the agent's claims; slack makes it rare.
		horizon, slack := t.horizon(), stamp(t.ttl.Milliseconds()/10)
		for _, name := range slices.Sorted(maps.Keys(t.agents)) {
			a := t.agents[name]
			t.expire(a)
			switch {
			case a.State == Gone && now.Sub(a.Seen) > Retention && !a.hasMail():
				t.emit(Event{Kind: Removed, Agent: a.Name})
			case a.touchedBefore(horizon - slack):
				t.emit(Event{Kind: Lapsed, Agent: a.Name, Before: new(horizon.time().UTC())})
			}
		}
		t.reroute()
	})
}

// expire records what the clock has done to a quiet agent.
func (t *Team) expire(a *agent) {
	switch {
	case a.State == Gone || t.live(a):
	case !t.reachable(a):
		t.emit(Event{Kind: Became, Agent: a.Name, State: Gone})
	case a.Intent.Text != "" || len(a.claims) > 0:
		t.emit(Event{Kind: Expired, Agent: a.Name})
	}
}

func (a *agent) touchedBefore(horizon stamp) bool {
	for _, c := range a.claims {
		if at := c.touched(); at > 0 && at <= horizon {
			return true
		}
	}
	return false
}

// Bury records that the agents that a station has found to be gone are so.
func (t *Team) Bury(gone func(Profile) bool, now time.Time) []Event {
	return t.decide(now, func() {
		for _, a := range t.roll() {
			if a.State != Gone && gone(a.Profile) {
				t.leave(a)
			}
		}
	})
}

// Deserted reports whether every agent has gone.
func (t *Team) Deserted() bool { return len(t.present) == 0 }
