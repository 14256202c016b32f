package team

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// An Attempt is a conflict that an edit in a checkout would create.
type Attempt struct {
	Checkout string            `json:"checkout"`
	Conflict conflict.Conflict `json:"conflict"`
}

// Warning words an attempt for a station whose hub is out of reach. Who is on the other
// side, and who should yield, only the hub can say. It is "" for what would hold no edit.
func (at Attempt) Warning() string {
	c := at.Conflict
	if c.Generated || c.Inherited {
		return ""
	}
	rival := party{Side: c.Sides[0]}
	if rival.Checkout == at.Checkout {
		rival.Side = c.Sides[1]
	}
	return fmt.Sprintf("[%s] This edit conflicts with %s in %s. The team's hub is out of reach, so it goes ahead: huddle conflicts --diff shows the lines.",
		ConflictAlert, rival.name(), Show(c.File))
}

// HoldMemory is how long after an edit was held the agent may repeat it.
const HoldMemory = 15 * time.Minute

// A heldEdit is one that an agent has been refused.
type heldEdit struct {
	At    time.Time `json:"at"`
	Lines string    `json:"lines"` // their digest
}

// hold refuses, once, an edit that would create a conflict with the trunk or with
// an agent at work. It reports whether it did.
func (t *Team) hold(a *agent, attempts []Attempt, reply *Reply) bool {
	var views []view
	for i := range attempts {
		if v, ok := t.holds(a, &attempts[i]); ok {
			views = append(views, v)
		}
	}
	if len(views) == 0 {
		return false
	}
	first := views[0]
	alert := Alert{Kind: ConflictAlert, Target: target.Target(first.File), With: namesOf(firstN(first.rival.agents, 1)), Held: true}
	for _, v := range views {
		alert.Stakes = append(alert.Stakes, Stake{idOf(v.Conflict), v.side, digest(v.Conflict, v.side), v.await(a)})
	}
	t.emit(Event{Kind: Raised, Agent: a.Name, Alert: &alert})
	q := a.Queue[len(a.Queue)-1]
	q.leasedUntil = t.now.Add(LeaseTime)
	reply.Receipt = Receipt{Agent: a.Name, Alerts: []Seq{q.Seq}}
	reply.Hold = fmt.Sprintf("[%s] %s%s Huddle held the edit, so nothing was written. %s If it has to be as it is, repeat it and it goes through.",
		ConflictAlert, first.account(a, "this edit"), besides(views), first.advice(true))
	q.said = reply.Hold
	return true
}

// holds reports whether an attempt is a reason to hold its edit.
func (t *Team) holds(a *agent, at *Attempt) (view, bool) {
	s := t.conflicts.surveys[a.place(a.Repository)]
	if s == nil {
		return view{}, false
	}
	c, _ := s.placed(at.Conflict)
	side := slices.IndexFunc(c.Sides[:], func(s conflict.Side) bool { return s.Checkout == a.place(at.Checkout) })
	if _, again := t.held(a, idOf(c)); again || side < 0 || c.Generated || c.Inherited || s.quiet(c.Sides[0].Checkout, c.Sides[1].Checkout) {
		return view{}, false
	}
	rival := t.party(c.Sides[1-side], nil).without(a)
	return view{c, side, rival}, rival.isTrunk() || len(rival.agents) > 0
}

// held returns the digest of the lines that the agent was lately refused for a
// conflict, and whether there are any.
func (t *Team) held(a *agent, id string) (lines string, ok bool) {
	h, ok := a.Held[id]
	return h.Lines, ok && t.now.Sub(h.At) < HoldMemory
}

// noteHeld applies the delivery of a hold.
func (a *agent) noteHeld(s Stake, at time.Time) {
	if a.Held == nil {
		a.Held = make(map[string]heldEdit)
	}
	maps.DeleteFunc(a.Held, func(_ string, h heldEdit) bool { return at.Sub(h.At) >= HoldMemory })
	a.Held[s.ID] = heldEdit{at, s.Lines}
}
