package team

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// A Survey is what merging the checkouts of one repository shows now. Each one
// replaces the last, and its contents must not be changed afterwards.
type Survey struct {
	Member     string    // stamped by the adapter; "" for the owner
	Sent       time.Time // by the station's clock, as its other times are
	Repository string
	Trunk      string // its name
	Ignoring   string // changes with the settings that leave files and checkouts out; "" if there are none
	Checkouts  []Checkout
	Conflicts  []conflict.Conflict
	Shared     []conflict.Shared
	Uncompared []conflict.Uncompared
	Submodules []string  `json:",omitempty"` // their paths, in any of the checkouts
	Landed     []Awaited // those that have now reached the trunk
	Post       *Post     // set if it may be overtaken on its way by a later one
}

// A Checkout is one working tree in a [Survey].
type Checkout struct {
	Root, Name string
	ID         string   // stays the same when it is moved; "" if it is of another clone
	Quiet      bool     // it is paused or in mid-merge: its conflicts are neither news nor over
	Changed    []string // the paths of its work that has not landed, sorted
	LastChange time.Time

	// Revision is that of its work as other clones have it, and 0 if they do not.
	// Withheld are the paths of it whose contents they are not given, sorted.
	Revision int64
	Withheld []string
	Remote   *Remote // set if it is of another clone, which only Root then stands for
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
	Trunk    string   `json:"trunk,omitempty"` // set if it conflicts with commits there that it lacks
}

// A survey is the latest [Survey] of a repository, with everything under its [place].
// It is not stored, and so neither are the lines that it quotes: a station sends
// another whenever it reaches the hub anew.
type survey struct {
	member, repository, trunk string
	ignoring                  string

	post *Post
	at   time.Time
	slow time.Duration // how far the station's clock is behind the hub's

	places     map[string]string // by the station's name for each checkout
	checkouts  map[string]Checkout
	conflicts  map[string]*conflict.Conflict // by id
	order      []*conflict.Conflict          // the same, as they were given
	shared     []conflict.Shared
	uncompared []conflict.Uncompared
	submodules []string
}

// An ending is a conflict as it was last seen. A stash or a switch of branch
// ends one only for a while.
type ending struct {
	lines  [2]string // each side's [digest]
	yields int
	at     time.Time
}

func digests(c *conflict.Conflict) [2]string { return [2]string{digest(c, 0), digest(c, 1)} }

// Survey records the conflicts that have arisen or are over, and returns what
// agents wait to see land. Each agent hears of a conflict when it next calls.
func (t *Team) Survey(s Survey, now time.Time) (awaited []Awaited, events []Event) {
	b, next := &t.conflicts, s.index()
	if last := b.surveys[next.repository]; last != nil && s.Post.behind(last.post) {
		return nil, nil
	}
	if next.at, next.post = now, s.Post; !s.Sent.IsZero() {
		next.slow = now.Sub(s.Sent)
	}
	maps.DeleteFunc(b.endings, func(_ string, e ending) bool { return now.Sub(e.at) > t.ttl })
	events = t.decide(now, func() {
		t.followMoves(next)
		last := cmp.Or(b.surveys[next.repository], &survey{})
		b.keep(next)
		if s.Member == "" {
			t.private.addSurvey(s)
		}
		for _, c := range next.order {
			if id := idOf(c); b.byID[id] == nil && !next.crosses(c) {
				t.record(c, Conflict{ID: id, Repository: next.repository}, last, next)
			}
		}
		over := t.cross(last, next)
		for id, c := range b.byID {
			if !c.crosses() && c.Repository == next.repository && next.conflicts[id] == nil && next.compared(c) {
				over = append(over, c)
			}
		}
		t.resolve(t.dropIgnored(over, last, next), last)
		t.fallBack(last, next)
		for _, w := range s.Landed {
			t.land(w, next)
		}
	})
	for a := range t.present {
		if a.place(a.Repository) == next.repository {
			for _, w := range a.Awaits {
				w.Checkout, w.From = next.local(w.Checkout), next.local(w.From)
				awaited = append(awaited, w)
			}
		}
	}
	return awaited, events
}

// land tells an agent of the survey's repository that work which it awaits has landed.
func (t *Team) land(w Awaited, s *survey) {
	a := t.agent(w.Agent)
	if a == nil || a.place(a.Repository) != s.repository {
		return
	}
	for _, own := range slices.Clone(a.Awaits) {
		// The station has no name for a checkout that it no longer sees.
		if w.Checkout, w.From = own.Checkout, own.From; w == own {
			t.raise(a, Alert{Kind: Cleared, Target: target.Target(w.Path), Text: s.trunk, Landed: &own})
		}
	}
}

// record stores a conflict that is new, given a record with its id and repositories.
func (t *Team) record(c *conflict.Conflict, record Conflict, last, next *survey) {
	record.File, record.Kind, record.Since = c.File, c.Kind, t.seq
	witnesses := [2]*survey{last, last}
	for i, side := range c.Sides {
		home := record.Sides[i].Repository
		if home != "" && home != next.repository {
			witnesses[i] = cmp.Or(t.conflicts.surveys[home], &survey{})
		} else if last.checkouts == nil {
			witnesses[i] = &survey{slow: next.slow}
		}
		record.Sides[i] = Side{
			Checkout: side.Checkout, Name: label(side.Checkout, side.Name), By: namesOf(t.changers(side)), Repository: home,
		}
		record.Sides[i].ID = cmp.Or(next.checkouts[side.Checkout].ID, witnesses[i].checkouts[side.Checkout].ID)
		if side.Path != c.File {
			record.Sides[i].Path = side.Path
		}
	}
	record.Yields, record.Resumed = t.conflicts.blame(c, witnesses)
	t.emit(Event{Kind: Conflicted, ID: record.ID, Conflict: &record})
}

// blame returns the side that made a conflict that is new since each side's station
// gave a survey, and whether it is only an earlier one come back. The trunk never
// yields. Otherwise it is the side that came to the file last or, if both were there,
// changed it last by the hub's clock.
func (b *conflictbook) blame(c *conflict.Conflict, before [2]*survey) (side int, resumed bool) {
	e, ended := b.endings[idOf(c)]
	if ended && e.lines == digests(c) {
		return e.yields, true
	}
	had := func(i int) bool { return before[i].checkouts[c.Sides[i].Checkout].Has(c.Sides[i].Path) }
	first := func(i int) bool { return had(i) && !had(1-i) && before[1-i].checkouts != nil }
	changed := func(i int) time.Time { return c.Sides[i].Changed.Add(before[i].slow) }
	if c.Sides[0].Checkout == conflict.Trunk || first(0) || !first(1) && !changed(0).After(changed(1)) {
		return 1, false
	}
	return 0, false
}

// resolve ends conflicts, and tells those who had heard of them.
func (t *Team) resolve(over []*Conflict, last *survey) {
	if len(over) == 0 {
		return
	}
	b := &t.conflicts
	seen := func(c *Conflict) *conflict.Conflict {
		if x := b.crossings[c.ID]; x != nil {
			return x.seen
		}
		return last.conflicts[c.ID]
	}
	slices.SortFunc(over, byFile)
	standing := b.standing()
	for _, a := range t.roll() {
		var ended []Ended
		for _, c := range over {
			if k := a.Knows[c.ID]; k.Heard && standing[checkoutFile{c.Sides[k.Side].Checkout, c.File}] < crowd {
				ended = append(ended, t.ended(a, c, k.Side, seen(c)))
			}
		}
		if len(ended) > 0 {
			t.raise(a, Alert{Kind: Cleared, Target: target.Target(ended[0].File), Ended: ended})
		}
	}
	for _, c := range over {
		if was := seen(c); was != nil {
			b.endings[c.ID] = ending{digests(was), c.Yields, t.now}
		}
		t.emitResolved(c)
	}
}

func (t *Team) emitResolved(c *Conflict) {
	t.emit(Event{Kind: Resolved, ID: c.ID, Conflict: &Conflict{File: c.File, Sides: [2]Side{{Name: c.Sides[0].Name}, {Name: c.Sides[1].Name}}}})
}

// ended describes the end of a conflict to the agent on one side. It was last seen
// as given, or not at all since the hub started.
func (t *Team) ended(a *agent, c *Conflict, side int, seen *conflict.Conflict) Ended {
	theirs := conflict.Side{Checkout: c.Sides[1-side].Checkout, Name: c.Sides[1-side].Name, Path: c.File}
	if seen != nil {
		theirs = seen.Sides[1-side]
	}
	rival := t.party(theirs, c.Sides[1-side].By).without(a)
	e := Ended{ID: c.ID, File: c.File, Checkout: c.Sides[side].Checkout, With: rival.name(), Trunk: t.conflicts.outrun(c, side)}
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

// A checkoutFile is a file in one checkout.
type checkoutFile struct{ checkout, file string }

// standing counts the conflicts that are still shown, in each file of each checkout.
func (b *conflictbook) standing() map[checkoutFile]int {
	counts := make(map[checkoutFile]int)
	for _, c := range b.byID {
		if shown, _ := b.shown(c); shown != nil {
			counts[checkoutFile{c.Sides[0].Checkout, c.File}]++
			counts[checkoutFile{c.Sides[1].Checkout, c.File}]++
		}
	}
	return counts
}

func (s *survey) quiet(a, b string) bool { return s.checkouts[a].Quiet || s.checkouts[b].Quiet }
