package team

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// VerdictWindow is how long an agent has to act on an alert, unless the intent TTL
// is shorter. The next sweep after that gives the verdict.
const VerdictWindow = 15 * time.Minute

// maxWatches bounds an agent's alerts that await a verdict. Past it, the oldest is
// judged on what has been seen so far.
const maxWatches = 32

// A demand is what an alert asks of its agent, as far as the hub could see it done.
// An alert that makes none can be acted on, but not ignored.
type demand string

const (
	toMove   demand = "move"   // off a target that another is changing, or agree who goes first
	toAgree  demand = "agree"  // who does the work that both are on
	toYield  demand = "yield"  // in a conflict
	toRework demand = "rework" // an edit that was held
	toReread demand = "reread" // a file that has changed
	toTake   demand = "take"   // a ticket
	toAnswer demand = "answer" // a question
	toLook   demand = "look"   // at the files that a note is about
)

// A watch is a delivered alert that awaits its verdict. It is part of a snapshot, and
// holds nobody's words.
type watch struct {
	Alert     Seq             `json:"alert"`
	Kind      AlertKind       `json:"kind"`
	Delivered time.Time       `json:"delivered"`
	Demand    demand          `json:"demand,omitempty"`
	With      []Name          `json:"with,omitempty"`
	Target    target.Target   `json:"target,omitempty"`
	ID        string          `json:"id,omitempty"`        // of a note or ticket
	Theirs    Seq             `json:"theirs,omitempty"`    // the other's intent, in a duplicate
	Done      []target.Target `json:"done,omitempty"`      // the files of their work, if that is finished
	Conflicts []string        `json:"conflicts,omitempty"` // those that have not cleared
	Checkout  string          `json:"checkout,omitempty"`  // the agent's side of them

	// What has happened since.
	On        int  `json:"on,omitempty"`        // changes that the agent made to the alert's subject
	Elsewhere int  `json:"elsewhere,omitempty"` // and to other things
	Contacted bool `json:"contacted,omitempty"` // the other party wrote to it, and may have told it to go on

	// These are set once the verdict is plain, until the end of that decision.
	Verdict Verdict `json:"verdict,omitempty"`
	Grounds string  `json:"grounds,omitempty"`
}

// rule gives the verdict, unless one has been given.
func (w *watch) rule(v Verdict, grounds string) {
	if w.Verdict == "" {
		w.Verdict, w.Grounds = v, grounds
	}
}

// follow applies an event to the alerts that await verdicts, before it changes
// anything else. For an agent that has none it does next to nothing.
func (t *Team) follow(a *agent, e *Event) {
	var said wording
	if a != nil && len(a.early)+len(a.Watches) > 0 {
		if e.Kind == Sent || e.Kind == TicketOpened || e.Kind == Shared {
			said = wordingOf(e.Text)
		}
		for _, w := range a.early {
			t.weighEvent(a, w, e, said)
		}
	}
	switch e.Kind {
	case Delivered:
		t.startWatches(a, e)
	case Judged:
		if a == nil { // a model may refine a verdict after its agent has been removed
			return
		}
		a.Watches = slices.DeleteFunc(a.Watches, func(w *watch) bool { return w.Alert == e.Judgement.Alert })
		if len(a.Watches) == 0 {
			a.Watches = nil
			delete(t.verdicts.watched, a)
		}
		return
	case Conflicted, Resolved, TicketTaken, TicketClosed, TicketRouted, Forgot: // these concern others than their agent
		for b := range t.verdicts.watched {
			t.show(b, e, nil)
		}
		return
	default:
	}
	if a != nil && len(a.Watches) > 0 {
		t.show(a, e, said)
	}
}

// show weighs an event as evidence for each of an agent's watches.
func (t *Team) show(a *agent, e *Event, said wording) {
	for i, w := range a.Watches {
		if t.overdue(w, e.At) || len(a.Watches)-i > maxWatches {
			t.conclude(a, w)
		} else {
			t.weighEvent(a, w, e, said)
		}
	}
	t.verdicts.markIfPlain(a)
}

func (t *Team) overdue(w *watch, now time.Time) bool {
	return now.UnixMilli()-w.Delivered.UnixMilli() >= min(VerdictWindow, t.ttl).Milliseconds()
}

func (book *verdictbook) markIfPlain(a *agent) {
	if slices.ContainsFunc(a.Watches, func(w *watch) bool { return w.Verdict != "" }) {
		book.plain[a] = true
	}
}

// pronounce ends a decision by recording the verdicts that it has made plain.
func (t *Team) pronounce() {
	if len(t.verdicts.plain) == 0 {
		return
	}
	for _, a := range slices.SortedFunc(maps.Keys(t.verdicts.plain), func(a, b *agent) int { return cmp.Compare(a.Name, b.Name) }) {
		for _, w := range slices.Clone(a.Watches) {
			if w.Verdict != "" {
				t.emit(Event{Kind: Judged, Agent: a.Name, Judgement: &Judgement{
					Alert: w.Alert, Kind: w.Kind, Delivered: w.Delivered, Verdict: w.Verdict, Grounds: w.Grounds,
				}})
			}
		}
	}
	clear(t.verdicts.plain)
}

// Judge gives their verdicts to the alerts whose time is up, as [Team.Sweep] does.
func (t *Team) Judge(now time.Time) []Event { return t.decide(now, t.concludeOverdue) }

// AwaitsVerdicts reports whether a delivered alert has yet to be judged.
func (t *Team) AwaitsVerdicts() bool { return len(t.verdicts.watched) > 0 }

func (t *Team) concludeOverdue() {
	for a := range t.verdicts.watched {
		for _, w := range a.Watches {
			if t.overdue(w, t.now) {
				t.conclude(a, w)
			}
		}
		t.verdicts.markIfPlain(a)
	}
}

// startWatches applies a [Delivered] event, while its alerts are still queued.
func (t *Team) startWatches(a *agent, e *Event) {
	for _, q := range a.Queue {
		if !slices.Contains(e.Seqs, q.Seq) {
			continue
		}
		w := t.newWatch(a, q, e.At)
		if q.early != nil && q.early.Verdict == ActedOn {
			w.rule(ActedOn, q.early.Grounds)
		} else if a.State == Gone {
			w.rule(Unclear, "went before it could act")
		}
		a.Watches, t.verdicts.watched[a] = append(a.Watches, w), true
		t.verdicts.bucket(e.At, q.Kind).add(Counts{Sent: 1, Tokens: e.SaidOf(q.Seq).Tokens})
	}
}

func (t *Team) newWatch(a *agent, q *queued, delivered time.Time) *watch {
	w := &watch{Alert: q.Seq, Kind: q.Kind, Delivered: delivered, With: q.With, Target: q.Target, ID: q.ID}
	w.Contacted = slices.ContainsFunc(a.Queue, func(p *queued) bool { return p != q && w.isContact(&p.Alert) })
	t.setDemand(a, &q.Alert, w)
	return w
}

// watchLeased watches the alerts that a caller has been handed and whose receipt is
// still on its way, so that one that acts at once has the credit. Like leases, these
// watches are not stored.
func (t *Team) watchLeased(a *agent) {
	a.early = nil
	for _, q := range a.Queue {
		if !q.leasedUntil.After(t.now) {
			q.early = nil
			continue
		}
		if q.early == nil {
			q.early = t.newWatch(a, q, t.now)
		}
		a.early = append(a.early, q.early)
	}
}

// isContact reports whether an alert is a word from the watch's other party, about
// something that the two have to agree on.
func (w *watch) isContact(al *Alert) bool {
	return al.Kind == MessageAlert && w.Kind != MessageAlert && al.Via == "" && slices.Contains(w.With, al.With[0])
}

// setDemand works out what an alert asks, and rules at once on one that leaves
// nothing to see.
func (t *Team) setDemand(a *agent, al *Alert, w *watch) {
	switch {
	case al.Landed != nil, al.Change != nil && al.Change.Trunk != "":
		w.rule(Unclear, "was advised to rebase or merge, which the hub does not see")
	case al.Kind == Cleared, al.Generated, al.Closing, al.Outcome != nil, al.Change != nil && al.Change.Deleted:
		w.rule(Unclear, "was asked for nothing")
	case al.Kind == Overlap:
		w.Demand = toMove
	case al.Kind == Duplicate:
		if w.Demand, w.Theirs = toAgree, t.theirIntent(w); al.Done != nil {
			w.Done = al.Done.Changed
		}
	case al.Kind == StaleAlert:
		w.Demand = toReread
	case al.Kind == ConflictAlert:
		t.demandOfConflict(al, w)
	case al.Kind == TicketAlert:
		if k := t.tickets.get(al.ID); k != nil && k.Status == open && !k.To.is(Everyone) {
			w.Demand = toTake
		}
	case al.Kind == MessageAlert: // the person may be answered in the agent's own terminal
		if al.Via == "" && !al.With[0].IsPerson() && isQuestion(al.Text) {
			w.Demand = toAnswer
		}
	case al.Kind == Context: // whether it heeds a note on what it is already at cannot be seen
		files := t.filesOfNote(al.ID)
		if len(files) > 0 && !slices.ContainsFunc(files, func(file target.Target) bool { return t.hasClaim(a, file) }) {
			w.Demand = toLook
		}
	}
}

func isQuestion(text string) bool {
	return strings.Contains(text+" ", "? ") || strings.Contains(text, "?\n") || strings.Contains(text, "？")
}

func (t *Team) demandOfConflict(al *Alert, w *watch) {
	for _, s := range al.Stakes {
		c := t.conflicts.byID[s.ID]
		if al.Held {
			w.Demand, w.Conflicts = toRework, append(w.Conflicts, s.ID)
		} else if c != nil {
			// With nobody on the other side, it is only told that someone will have to merge.
			yields := c.Yields == s.Side && (len(al.With) > 0 || c.Sides[1-s.Side].Checkout == conflict.Trunk || c.Kind == conflict.Sequence)
			if yields && w.Demand == "" {
				w.Demand, w.Conflicts = toYield, nil // those in which it may carry on are not its to clear
			}
			if yields || w.Demand == "" {
				w.Conflicts, w.Checkout = append(w.Conflicts, s.ID), c.Sides[s.Side].Checkout
			}
		}
	}
	// The end of each conflict searches this list, and a formatter can make thousands.
	const maxWatched = 100
	w.Conflicts = firstN(w.Conflicts, maxWatched)
}

// theirIntent returns the id of the intent that a watch's other party has now, or 0.
func (t *Team) theirIntent(w *watch) Seq {
	for _, name := range firstN(w.With, 1) {
		if b := t.agent(name); b != nil {
			return b.Intent.ID
		}
	}
	return 0
}

func (t *Team) filesOfNote(id string) []target.Target {
	n := t.notes.byID[id]
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.targets), func(name target.Target) bool { return !name.IsPath() })
}

func (t *Team) hasClaim(a *agent, on target.Target) bool {
	for c := range t.claims.Overlapping(on) {
		if c.agent == a {
			return true
		}
	}
	return false
}
