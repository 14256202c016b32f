package team

import (
	"slices"

	"huddle/internal/team/target"
)

// A Stake is an agent's part in a conflict.
type Stake struct {
	ID    string   `json:"id"`
	Side  int      `json:"side"`
	Lines string   `json:"lines,omitempty"` // in a hold, the digest of what it would write
	Await *Awaited `json:"await,omitempty"` // set if it yields to another checkout
}

// knowledge is what an agent has been given of a conflict.
type knowledge struct {
	Side  int  `json:"side"`
	Heard bool `json:"heard,omitempty"` // so its end is news
}

const generatedTopic = "generated"

// findConflicts tells an agent of the conflicts that it answers for and does not
// know of. A file is one alert, and many files at once are one too.
func (t *Team) findConflicts(a *agent) {
	const separate = 3
	unknown := t.unknownConflicts(a)
	if len(unknown) == 0 {
		return
	}
	aware := t.awarenessOf(a)
	var (
		alerts    []Alert
		known     = Alert{Kind: ConflictAlert, Known: true}
		generated = Alert{Kind: ConflictAlert, Generated: true, Known: len(a.Told[generatedTopic]) > 0}
	)
	for _, c := range unknown {
		v, ok := t.ownView(a, c)
		if !ok {
			continue
		}
		s, file := Stake{ID: c.ID, Side: v.side}, target.Target(c.File)
		if t.knowsEnough(a, aware, c, v) {
			known.Stakes = append(known.Stakes, s)
			continue
		}
		if c.Yields == v.side {
			s.Await = v.await(a)
		}
		switch last := len(alerts) - 1; {
		case v.Generated:
			generated.Target, generated.Stakes = file, append(generated.Stakes, s)
		case last == separate || last >= 0 && alerts[last].Target == file:
			alerts[last].Stakes = append(alerts[last].Stakes, s)
		default:
			alerts = append(alerts, Alert{Kind: ConflictAlert, Target: file, With: namesOf(firstN(v.rival.agents, 1)), Stakes: []Stake{s}})
		}
	}
	for _, alert := range append(alerts, known, generated) {
		if len(alert.Stakes) > 0 {
			t.raise(a, alert)
		}
	}
}

// unknownConflicts returns those in the checkouts where an agent has been lately
// that it has not been told of.
func (t *Team) unknownConflicts(a *agent) (found []*Conflict) {
	if len(t.conflicts.byID) == 0 || a.Checkout == "" {
		return nil
	}
	roots := []string{a.Checkout}
	for _, c := range a.latest {
		if c.Checkout != "" && !slices.Contains(roots, c.Checkout) {
			roots = append(roots, c.Checkout)
		}
	}
	for _, root := range roots {
		for id, c := range t.conflicts.byCheckout[a.place(root)] {
			if _, known := a.Knows[id]; !known {
				found = append(found, c)
			}
		}
	}
	slices.SortFunc(found, byFile)
	return slices.Compact(found)
}

// ownView returns a conflict from the side that an agent answers for, if there is
// one. Of two, it is the one that should yield.
func (t *Team) ownView(a *agent, c *Conflict) (view, bool) {
	now := t.audible(c)
	for _, side := range []int{c.Yields, 1 - c.Yields} {
		if now != nil && slices.Contains(t.party(now.Sides[side], c.Sides[side].By).agents, a) {
			return t.view(a, c, side)
		}
	}
	return view{}, false
}

// An awareness indexes what an agent knows of conflicts, so that thousands of new ones
// are each checked against it in constant time.
type awareness struct {
	knownInFile  map[string]int  // how many conflicts it knows of, by file
	unheardEnded map[string]bool // by id, the conflicts whose end it has yet to hear of
}

func (t *Team) awarenessOf(a *agent) awareness {
	aware := awareness{make(map[string]int), make(map[string]bool)}
	for id := range a.Knows {
		if c := t.conflicts.byID[id]; c != nil {
			aware.knownInFile[c.File]++
		}
	}
	for _, q := range a.Queue {
		for _, e := range q.Ended {
			aware.unheardEnded[e.ID] = true
		}
	}
	return aware
}

// knowsEnough reports whether to tell an agent of a new conflict would be noise:
// it has repeated the edit that was held, or never heard that the conflict had
// ended, or is not to yield and knows of a crowd in that file.
func (t *Team) knowsEnough(a *agent, aware awareness, c *Conflict, v view) bool {
	if v.Generated {
		return false
	}
	if lines, ok := t.held(a, c.ID); ok && c.Yields == v.side && lines == digest(v.Conflict, v.side) {
		return true
	}
	if c.Resumed && aware.unheardEnded[c.ID] {
		return true
	}
	return c.Yields != v.side && aware.knownInFile[c.File] >= crowd
}

// noteConflict applies the raising of an alert about conflicts.
func (a *agent) noteConflict(al *Alert) {
	if al.Landed != nil {
		a.Awaits = slices.DeleteFunc(a.Awaits, func(w Awaited) bool { return w == *al.Landed })
	}
	if al.Generated && !al.Known {
		a.tell(generatedTopic, 0)
	}
	if al.Held || len(al.Stakes) == 0 {
		return
	}
	if a.Knows == nil {
		a.Knows = make(map[string]knowledge)
	}
	for _, s := range al.Stakes {
		a.Knows[s.ID] = knowledge{s.Side, al.Known && !al.Generated}
	}
}

// settleConflict applies the delivery or dropping of an alert about conflicts.
func (a *agent) settleConflict(al *Alert, e Event) {
	if e.Kind == Dropped { // what was never said is still news
		for _, s := range al.Stakes {
			if !al.Held && !a.Knows[s.ID].Heard {
				delete(a.Knows, s.ID)
			}
		}
		return
	}
	for _, s := range al.Stakes {
		if _, stands := a.Knows[s.ID]; al.Held {
			a.noteHeld(s, e.At)
		} else if stands && !al.Generated {
			a.Knows[s.ID] = knowledge{s.Side, true}
		}
		a.expect(s.Await)
	}
	for _, ended := range al.Ended {
		a.expect(ended.Await)
	}
}
