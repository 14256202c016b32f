package rules

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/state"
)

// raise queues an alert, unless it is withheld for the model to decide.
func (t *Team) raise(a *state.Agent, al team.Alert) {
	if al.Why != nil && al.Why.Threshold > 0 {
		al.Why.Strictness = t.state.Strictness(al.Kind)
	}
	if !t.withhold(a, al) {
		t.emitRaised(a, al)
	}
}

// emitRaised queues an alert. The rules may fill only half of a queue, so that they
// never crowd out a message.
func (t *Team) emitRaised(a *state.Agent, al team.Alert) {
	if alerts.IsAddressed(al.Kind) || roomForRules(a) {
		t.emit(team.Event{Kind: team.Raised, Agent: a.Name, Alert: &al})
	}
}

func roomForRules(a *state.Agent) bool {
	ruled := len(a.Queue)
	if ruled >= team.MaxQueue/2 && ruled < team.MaxQueue { // a flood of messages must not silence them
		ruled = len(slices.DeleteFunc(slices.Clone(a.Queue), alerts.Addressed))
	}
	return ruled < team.MaxQueue/2
}

// deliver leases the most urgent of an agent's alerts to a reply, and drops
// those that are out of date.
func (t *Team) deliver(a *state.Agent, c team.Call, reply *team.Reply) {
	carry := c.Carry
	if len(a.Queue) == 0 || carry == team.CarryNone {
		return
	}
	due := slices.DeleteFunc(slices.Clone(a.Queue), func(q *state.Queued) bool {
		return q.LeasedUntil.After(t.state.Now) || !carries(t.state, carry, c.Who, a, q)
	})
	slices.SortStableFunc(due, alerts.Compare)
	var (
		stale   []team.Seq
		size    int
		carried = make(map[string]bool) // by text: alerts on one subject read alike, and are said once
	)
	if c.Brief {
		size = len(reply.Answer)
	}
	for _, q := range due {
		if alerts.IsDistinct(q.Kind) && reply.Waiting > 0 { // never out of date, so not worth wording
			reply.Waiting++
			continue
		}
		text := alerts.Text(t.state, a, q)
		fits, repeat := carried[text]
		switch {
		case text == "":
			stale = append(stale, q.Seq)
			continue
		case repeat && !alerts.IsDistinct(q.Kind):
			q.Said = ""
		case reply.Waiting == 0 && hasRoom(reply, size, text):
			fits = true
			size += len(text)
			if alerts.FromUser(t.state, a, &q.Alert) {
				reply.FromUser = append(reply.FromUser, len(reply.Alerts))
			}
			reply.AddAlert(text, team.DetailOf[team.MessageDetail](&q.Alert).Outcome)
			q.Said = text
		default:
			fits = false
			reply.Waiting++
		}
		carried[text] = fits
		if fits {
			q.LeasedUntil = t.state.Now.Add(team.LeaseTime)
			reply.Receipt = team.Receipt{
				Agent:  a.Name,
				Alerts: append(reply.Receipt.Alerts, q.Seq),
				Woke:   carry != team.CarryAll,
			}
		}
	}
	if len(stale) > 0 {
		t.emit(team.Event{Kind: team.Dropped, Agent: a.Name, Seqs: stale})
	}
}

// Settle ends a lease: the alerts were carried to the agent, or else are due
// again at once.
func (t *Team) Settle(r team.Receipt, carried bool, now time.Time) []team.Event {
	return t.decide(now, func() {
		a := t.state.Agent(r.Agent)
		if a == nil || r.Member != "" && r.Member != a.Member {
			return
		}
		e := team.Event{Kind: team.Delivered, Agent: a.Name, Woke: r.Woke}
		for _, q := range a.Queue {
			if slices.Contains(r.Alerts, q.Seq) {
				if q.LeasedUntil.IsZero() { // the lease was before a restart
					q.Said = alerts.Text(t.state, a, q)
				}
				q.LeasedUntil = time.Time{}
				e.Seqs = append(e.Seqs, q.Seq)
				e.Said = append(e.Said, alerts.Said(q))
			}
		}
		if carried && len(e.Seqs) > 0 {
			t.emit(e)
		} else if r.Woke && len(e.Seqs) > 0 && a.State == team.Busy { // the turn that they were to start never did
			t.emit(team.Event{Kind: team.Became, Agent: a.Name, State: team.Idle})
		}
	})
}

// Wakeable reports whether the agent is idle and, if so, whether a call with
// [team.CarryWaking] would get it an alert.
func (t *Team) Wakeable(who team.Who, now time.Time) (idle, due bool) {
	t.state.Now = now
	a := t.state.Find(who)
	if a == nil || a.State != team.Idle {
		return false, false
	}
	return true, slices.ContainsFunc(a.Queue, func(q *state.Queued) bool {
		leased := q.LeasedUntil.After(now)
		return !leased && carries(t.state, team.CarryWaking, who, a, q) && alerts.Text(t.state, a, q) != ""
	})
}

// carries reports whether the reply to a call that can carry only certain alerts should carry this one.
func carries(st *state.State, carry team.Carry, who team.Who, a *state.Agent, q *state.Queued) bool {
	if carry == team.CarryAll {
		return true
	}
	needed := alerts.ProlongsTurn
	if carry == team.CarryWaking {
		needed = alerts.StartsTurn
	}
	switch {
	case alerts.Of(q.Kind).Interrupts(st, &q.Alert) < needed:
		return false
	case !alerts.Addressed(q): // the limits below are on senders
		return true
	case carry == team.CarryWaking && !mayWake(st, who, a, q):
		return false
	}
	sender := q.With[0]
	if sender == team.Person || a.HasUser(sender) {
		return true
	}
	var times []time.Time // the alerts of one reply are one wake
	for _, w := range a.Wakes {
		if w.By == sender && st.Now.Sub(w.At) < team.WakeWindow {
			times = append(times, w.At)
		}
	}
	return len(slices.CompactFunc(times, time.Time.Equal)) < team.MaxWakes
}

// hasRoom reports whether a reply that holds so many bytes can take another alert.
func hasRoom(reply *team.Reply, size int, text string) bool {
	return len(reply.Alerts) < team.MaxAlerts && (size == 0 || size+len(text) <= team.MaxAlertBytes)
}
