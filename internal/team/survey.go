package team

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/target"
)

// A Survey is what merging the checkouts of one repository shows now. Each one
// replaces the last, and its contents must not be changed afterwards.
type Survey struct {
	Repository string
	Trunk      string // its name
	Checkouts  []Checkout
	Conflicts  []conflict.Conflict
	Shared     []conflict.Shared
	Landed     []Awaited // those that have now reached the trunk
	Post       *Post     // set if it may be overtaken on its way by a later one
}

// A Checkout is one working tree in a [Survey].
type Checkout struct {
	Root, Name string
	Quiet      bool     // it is paused or in mid-merge: its conflicts are neither news nor over
	Changed    []string // the paths of its work that has not landed, sorted
	LastChange time.Time
}

// Has reports whether the checkout has work on a file that has not landed.
func (c Checkout) Has(path string) bool {
	_, found := slices.BinarySearch(c.Changed, path)
	return found
}

// Ended is a conflict that is over.
type Ended struct {
	ID       string   `json:"id"`
	File     string   `json:"file"`
	Checkout string   `json:"checkout"`        // the recipient's side
	With     string   `json:"with"`            // whose work it was with, ready to print
	Await    *Awaited `json:"await,omitempty"` // set if the recipient gave way unasked
}

// A survey is the latest [Survey] of a repository. It is not stored, and so
// neither are the lines that it quotes: a station sends another when it starts.
type survey struct {
	Survey
	checkouts map[string]Checkout
	conflicts map[string]*conflict.Conflict // by id
	endings   map[string]ending             // of the last while, by id
}

// An ending is a conflict as it was last seen. A stash or a switch of branch
// ends one only for a while.
type ending struct {
	*conflict.Conflict
	yields int
	at     time.Time
}

// Survey records the conflicts that have arisen or are over, and returns what
// agents wait to see land. Each agent hears of a conflict when it next calls.
func (t *Team) Survey(s Survey, now time.Time) (awaited []Awaited, events []Event) {
	last := t.conflicts.surveys[s.Repository]
	if last == nil {
		last = &survey{endings: make(map[string]ending)}
	}
	if s.Post.behind(last.Post) {
		return nil, nil
	}
	next := &survey{s, make(map[string]Checkout, len(s.Checkouts)), make(map[string]*conflict.Conflict, len(s.Conflicts)), last.endings}
	for _, c := range s.Checkouts {
		next.checkouts[c.Root] = c
	}
	maps.DeleteFunc(next.endings, func(_ string, e ending) bool { return now.Sub(e.at) > t.ttl })
	t.conflicts.surveys[s.Repository] = next
	events = t.decide(now, func() {
		t.record(last, next)
		t.resolve(last, next)
		for _, w := range s.Landed {
			if a := t.agent(w.Agent); a != nil && slices.Contains(a.Awaits, w) {
				t.raise(a, Alert{Kind: Cleared, Target: target.Target(w.Path), Text: s.Trunk, Landed: &w})
			}
		}
	})
	for a := range t.present {
		if a.Repository == s.Repository {
			awaited = append(awaited, a.Awaits...)
		}
	}
	return awaited, events
}

// record indexes a survey's conflicts, and stores those that are new.
func (t *Team) record(last, next *survey) {
	for i := range next.Conflicts {
		c := &next.Conflicts[i]
		if c.Inherited { // it is really one side's conflict with the trunk
			continue
		}
		id := idOf(c)
		if next.conflicts[id] != nil {
			continue
		}
		if next.conflicts[id] = c; t.conflicts.byID[id] != nil {
			continue
		}
		record := &Conflict{ID: id, Repository: next.Repository, File: c.File, Kind: c.Kind, Since: t.seq}
		record.Yields, record.Resumed = last.blame(id, c)
		for i, side := range c.Sides {
			record.Sides[i] = Side{side.Checkout, side.Name, namesOf(t.changers(side))}
		}
		t.emit(Event{Kind: Conflicted, ID: id, Conflict: record})
	}
}

// blame returns the side that made a conflict that is new since this survey, and
// whether it is only an earlier one come back. The trunk never yields. Otherwise it
// is the side that came to the file last or, if both were there, changed it last.
func (s *survey) blame(id string, c *conflict.Conflict) (side int, resumed bool) {
	same := func(i int) bool { return digest(s.endings[id].Conflict, i) == digest(c, i) }
	if e, ok := s.endings[id]; ok && same(0) && same(1) {
		return e.yields, true
	}
	first := func(i int) bool {
		own, other := c.Sides[i], c.Sides[1-i]
		return s.checkouts[own.Checkout].Has(own.Path) && !s.checkouts[other.Checkout].Has(other.Path)
	}
	if c.Sides[0].Checkout == conflict.Trunk || first(0) || !first(1) && !c.Sides[0].Changed.After(c.Sides[1].Changed) {
		return 1, false
	}
	return 0, false
}

// resolve ends the conflicts that a survey no longer shows, and tells those who
// had heard of them.
func (t *Team) resolve(last, next *survey) {
	var over []*Conflict
	for id, c := range t.conflicts.byID {
		if c.Repository == next.Repository && next.conflicts[id] == nil && !next.quiet(c.Sides[0].Checkout, c.Sides[1].Checkout) {
			over = append(over, c)
		}
	}
	if len(over) == 0 {
		return
	}
	slices.SortFunc(over, byFile)
	for _, a := range t.roll() {
		var ended []Ended
		for _, c := range over {
			if k := a.Knows[c.ID]; k.Heard && next.standing(t.conflicts.byCheckout[c.Sides[k.Side].Checkout], c.File) < crowd {
				ended = append(ended, t.ended(a, c, k.Side, last.conflicts[c.ID]))
			}
		}
		if len(ended) > 0 {
			t.raise(a, Alert{Kind: Cleared, Target: target.Target(ended[0].File), Ended: ended})
		}
	}
	for _, c := range over {
		if seen := last.conflicts[c.ID]; seen != nil {
			next.endings[c.ID] = ending{seen, c.Yields, t.now}
		}
		t.emit(Event{Kind: Resolved, ID: c.ID, Conflict: &Conflict{File: c.File, Sides: [2]Side{{Name: c.Sides[0].Name}, {Name: c.Sides[1].Name}}}})
	}
}

// ended describes the end of a conflict to the agent on one side. It was last seen
// as given, or not at all since the hub started.
func (t *Team) ended(a *agent, c *Conflict, side int, seen *conflict.Conflict) Ended {
	theirs := conflict.Side{Checkout: c.Sides[1-side].Checkout, Name: c.Sides[1-side].Name, Path: c.File}
	if seen != nil {
		theirs = seen.Sides[1-side]
	}
	rival := t.party(theirs, c.Sides[1-side].By).without(a)
	e := Ended{ID: c.ID, File: c.File, Checkout: c.Sides[side].Checkout, With: rival.name()}
	if seen != nil && c.Yields != side && rival.seen && len(rival.agents) > 0 && a.changed(c.File) > rival.agents[0].changed(theirs.Path) {
		e.Await = view{seen, side, rival}.await(a)
	}
	return e
}

// changed returns when the agent was last seen to change a file.
func (a *agent) changed(path string) stamp {
	if c := a.claims[target.File(path).Key()]; c != nil {
		return c.Changed
	}
	return 0
}

// standing counts those of some conflicts that are in a file and that the survey shows.
func (s *survey) standing(conflicts map[string]*Conflict, file string) (n int) {
	for id, c := range conflicts {
		if c.File == file && s.conflicts[id] != nil {
			n++
		}
	}
	return n
}

func (s *survey) quiet(a, b string) bool { return s.checkouts[a].Quiet || s.checkouts[b].Quiet }
