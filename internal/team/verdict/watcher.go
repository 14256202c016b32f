package verdict

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/state"
)

// maxWatches bounds an agent's alerts that await a verdict. Past it, the oldest is judged on what has been
// seen so far.
const maxWatches = 32

// A Watcher follows a team's delivered alerts until each has its verdict.
type Watcher struct {
	state      *state.State
	criteriaOf func(team.AlertKind) Criteria

	watched map[*state.Agent]bool // the agents with alerts that await verdicts
	decided map[*state.Agent]bool // those with a verdict that is yet to be recorded
}

// NewWatcher returns a Watcher of a team, which judges each kind of alert by its criteria.
func NewWatcher(st *state.State, criteriaOf func(team.AlertKind) Criteria) *Watcher {
	return &Watcher{
		state:      st,
		criteriaOf: criteriaOf,
		watched:    make(map[*state.Agent]bool),
		decided:    make(map[*state.Agent]bool),
	}
}

// Restore resumes watching an agent that has been read from a snapshot.
func (w *Watcher) Restore(a *state.Agent) {
	if len(a.Watches) > 0 {
		w.watched[a] = true
	}
}

// Waiting reports whether a delivered alert has yet to be judged.
func (w *Watcher) Waiting() bool { return len(w.watched) > 0 }

// Apply takes an event as evidence, before it changes anything else. The event's agent is a, or nil if it
// has none. For an agent with no alert to judge it costs next to nothing.
func (w *Watcher) Apply(a *state.Agent, e *team.Event) {
	var said Words
	if a != nil && len(a.LeasedWatches)+len(a.Watches) > 0 {
		if saysSomething(e) {
			said = WordsOf(e.Text)
		}
		for _, watch := range a.LeasedWatches {
			w.caseOf(a, watch).weigh(e, said)
		}
	}
	switch e.Kind {
	case team.Delivered:
		w.start(a, e)
	case team.Judged:
		if a != nil { // a model may refine a verdict after its agent has been removed
			w.stop(a, e.Judgement.Alert)
		}
		return
	case team.Conflicted, team.Resolved, team.TicketTaken, team.TicketClosed, team.TicketRouted, team.Forgot:
		for other := range w.watched { // these concern others than their own agent
			w.weigh(other, e, nil)
		}
		return
	default:
	}
	if a != nil && len(a.Watches) > 0 {
		w.weigh(a, e, said)
	}
}

// WeighCall takes as evidence the parts of a call that leave no event.
func (w *Watcher) WeighCall(a *state.Agent, call *team.Call) {
	w.watchLeased(a)
	for _, watch := range a.Watches {
		if c := w.caseOf(a, watch); w.overdue(watch, w.state.Now) {
			c.Conclude()
		} else {
			c.criteria.WeighCall(c, call)
		}
	}
	w.markIfDecided(a)
}

// ConcludeOverdue decides the cases whose time is up.
func (w *Watcher) ConcludeOverdue() {
	for a := range w.watched {
		for _, watch := range a.Watches {
			if w.overdue(watch, w.state.Now) {
				w.caseOf(a, watch).Conclude()
			}
		}
		w.markIfDecided(a)
	}
}

// TakeVerdicts returns the events that record the verdicts reached since it was last called, in a fixed order.
func (w *Watcher) TakeVerdicts() (events []team.Event) {
	if len(w.decided) == 0 {
		return nil
	}
	byName := func(a, b *state.Agent) int { return cmp.Compare(a.Name, b.Name) }
	for _, a := range slices.SortedFunc(maps.Keys(w.decided), byName) {
		for _, watch := range a.Watches {
			if watch.Verdict == "" {
				continue
			}
			events = append(events, team.Event{Kind: team.Judged, Agent: a.Name, Judgement: &team.Judgement{
				Alert: watch.Alert, Kind: watch.Kind, Delivered: watch.Delivered,
				Verdict: watch.Verdict, Grounds: watch.Grounds,
			}})
		}
	}
	clear(w.decided)
	return events
}

func (w *Watcher) caseOf(a *state.Agent, watch *state.Watch) Case {
	return Case{Watch: watch, State: w.state, Agent: a, criteria: w.criteriaOf(watch.Kind)}
}

// weigh takes an event as evidence for each of an agent's watches.
func (w *Watcher) weigh(a *state.Agent, e *team.Event, said Words) {
	for i, watch := range a.Watches {
		if c := w.caseOf(a, watch); w.overdue(watch, e.At) || len(a.Watches)-i > maxWatches {
			c.Conclude()
		} else {
			c.weigh(e, said)
		}
	}
	w.markIfDecided(a)
}

func (w *Watcher) overdue(watch *state.Watch, now time.Time) bool {
	return now.UnixMilli()-watch.Delivered.UnixMilli() >= min(team.VerdictWindow, w.state.TTL).Milliseconds()
}

func (w *Watcher) markIfDecided(a *state.Agent) {
	if slices.ContainsFunc(a.Watches, func(watch *state.Watch) bool { return watch.Verdict != "" }) {
		w.decided[a] = true
	}
}

// start applies a [team.Delivered] event, while its alerts are still queued.
func (w *Watcher) start(a *state.Agent, e *team.Event) {
	for _, q := range a.Queue {
		if !slices.Contains(e.Seqs, q.Seq) {
			continue
		}
		watch := w.newWatch(a, q, e.At)
		if q.LeasedWatch != nil && q.LeasedWatch.Verdict == team.ActedOn {
			watch.Decide(team.ActedOn, q.LeasedWatch.Grounds)
		} else if a.State == team.Gone {
			watch.Decide(team.Unclear, "went before it could act")
		}
		a.Watches = append(a.Watches, watch)
		w.watched[a] = true
		w.state.Stats.CountDelivery(q.Kind, e.At, e.SaidOf(q.Seq).Tokens)
	}
}

// stop ends the watch on an alert whose verdict has been recorded.
func (w *Watcher) stop(a *state.Agent, alert team.Seq) {
	a.Watches = slices.DeleteFunc(a.Watches, func(watch *state.Watch) bool { return watch.Alert == alert })
	if len(a.Watches) == 0 {
		a.Watches = nil
		delete(w.watched, a)
	}
}

func (w *Watcher) newWatch(a *state.Agent, q *state.Queued, delivered time.Time) *state.Watch {
	watch := &state.Watch{Alert: q.Seq, Kind: q.Kind, Delivered: delivered, With: q.With, Target: q.Target, ID: q.ID}
	c := w.caseOf(a, watch)
	c.Contacted = slices.ContainsFunc(a.Queue, func(p *state.Queued) bool { return p != q && c.isContact(&p.Alert) })
	c.criteria.Ask(c, &q.Alert)
	return watch
}

// watchLeased watches the alerts that a caller has been handed and whose receipt is still on its way, so
// that an agent which acts at once gets the credit. Like leases, these watches are not stored.
func (w *Watcher) watchLeased(a *state.Agent) {
	a.LeasedWatches = nil
	for _, q := range a.Queue {
		if !q.LeasedUntil.After(w.state.Now) {
			q.LeasedWatch = nil
			continue
		}
		if q.LeasedWatch == nil {
			q.LeasedWatch = w.newWatch(a, q, w.state.Now)
		}
		a.LeasedWatches = append(a.LeasedWatches, q.LeasedWatch)
	}
}
