package team

import (
	"cmp"
	"slices"
	"time"
)

// Bounds on one reply.
const (
	MaxAlerts = 5

	// maxAlertBytes keeps a reply under the size at which clients cut what a
	// hook says. The first alert is always carried, except beside a briefing.
	maxAlertBytes = 8_000
)

// LeaseTime is how long the alerts of a reply wait to be settled.
const LeaseTime = 10 * time.Second

// deliver leases the most urgent of an agent's alerts to a reply, and drops
// those that are out of date.
func (t *Team) deliver(a *agent, c Call, reply *Reply) {
	carry := c.Carry
	if len(a.Queue) == 0 || carry == CarryNone {
		return
	}
	due := slices.DeleteFunc(slices.Clone(a.Queue), func(q *queued) bool {
		return q.leasedUntil.After(t.now) || !t.carries(carry, c.Who, a, q)
	})
	slices.SortStableFunc(due, func(p, q *queued) int { return cmp.Compare(p.rank(), q.rank()) })
	var (
		stale   []Seq
		size    int
		carried = make(map[string]bool) // by text: alerts on one subject read alike, and are said once
	)
	if c.Brief {
		size = len(reply.Answer)
	}
	for _, q := range due {
		if q.Kind == MessageAlert && reply.Waiting > 0 { // never out of date, so not worth wording
			reply.Waiting++
			continue
		}
		text := t.text(a, q)
		fits, repeat := carried[text]
		switch {
		case text == "":
			stale = append(stale, q.Seq)
			continue
		case repeat && q.Kind != MessageAlert:
			q.said = ""
		case reply.Waiting == 0 && len(reply.Alerts) < MaxAlerts && (size == 0 || size+len(text) <= maxAlertBytes):
			fits, size, reply.Alerts = true, size+len(text), append(reply.Alerts, text)
			q.said = text
		default:
			fits = false
			reply.Waiting++
		}
		if carried[text] = fits; fits {
			q.leasedUntil = t.now.Add(LeaseTime)
			reply.Receipt = Receipt{Agent: a.Name, Alerts: append(reply.Receipt.Alerts, q.Seq), Woke: carry != CarryAll}
		}
	}
	if len(stale) > 0 {
		t.emit(Event{Kind: Dropped, Agent: a.Name, Seqs: stale})
	}
}

// Settle ends a lease: the alerts were carried to the agent, or else are due
// again at once.
func (t *Team) Settle(r Receipt, carried bool, now time.Time) []Event {
	return t.decide(now, func() {
		a := t.agent(r.Agent)
		if a == nil || r.Member != "" && r.Member != a.Member {
			return
		}
		e := Event{Kind: Delivered, Agent: a.Name, Woke: r.Woke}
		for _, q := range a.Queue {
			if slices.Contains(r.Alerts, q.Seq) {
				if q.leasedUntil.IsZero() { // the lease was before a restart
					q.said = t.text(a, q)
				}
				q.leasedUntil, e.Seqs, e.Said = time.Time{}, append(e.Seqs, q.Seq), append(e.Said, q.record())
			}
		}
		if carried && len(e.Seqs) > 0 {
			t.emit(e)
		} else if r.Woke && len(e.Seqs) > 0 && a.State == Busy { // the turn that they were to start never did
			t.emit(Event{Kind: Became, Agent: a.Name, State: Idle})
		}
	})
}

// A wake is one turn that an agent took because of another.
type wake struct {
	By Name      `json:"by"`
	At time.Time `json:"at"`
}

// One agent may start or prolong another's turn MaxWakes times in WakeWindow, so
// that two cannot keep each other going. Later messages wait for the next turn.
const (
	MaxWakes     = 3
	WakeWindow   = 10 * time.Minute
	maxWakesKept = 64
)

func (t *Team) carries(carry Carry, who Who, a *agent, q *queued) bool {
	switch {
	case carry == CarryAll:
		return true
	case carry == CarryAddressed && t.asksToYield(&q.Alert):
		return true
	case !q.addressed(), carry == CarryWaking && !q.Urgent && (q.Kind != MessageAlert || q.Via != ""):
		return false
	case carry == CarryWaking && !t.mayWake(who, a, q):
		return false
	case q.With[0] == Person, q.With[0] == PersonOf(a.Member):
		return true
	}
	var times []time.Time // the alerts of one reply are one wake
	for _, w := range a.Wakes {
		if w.By == q.With[0] && t.now.Sub(w.At) < WakeWindow {
			times = append(times, w.At)
		}
	}
	return len(slices.CompactFunc(times, time.Time.Equal)) < MaxWakes
}

// asksToYield reports whether an alert tells its agent of a conflict that is its own to
// mend. An agent should not end its turn without having heard of one.
func (t *Team) asksToYield(al *Alert) bool {
	return !al.Held && !al.Generated && slices.ContainsFunc(al.Stakes, func(s Stake) bool {
		c := t.conflicts.byID[s.ID]
		return c != nil && c.Yields == s.Side
	})
}

// Wakeable reports whether the agent is idle and, if so, whether a call with
// [CarryWaking] would get it an alert.
func (t *Team) Wakeable(who Who, now time.Time) (idle, due bool) {
	t.now = now
	a := t.find(who)
	if a == nil || a.State != Idle {
		return false, false
	}
	return true, slices.ContainsFunc(a.Queue, func(q *queued) bool {
		return !q.leasedUntil.After(now) && t.carries(CarryWaking, who, a, q) && t.text(a, q) != ""
	})
}
