package team

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// forgetAfter is how long a member's survey lasts, and how long a conflict between
// clones is kept while no station can say whether it still stands.
const forgetAfter = 24 * time.Hour

// A Remote says which checkout of another clone a [Checkout] stands for.
type Remote struct {
	Member, Repository, Checkout string // as its own station names them

	Guessed bool     // it builds on commits that the surveying station lacks
	Behind  []string // the files in which it conflicts with that station's trunk
}

// A crossing is a conflict between two clones, which stands or which a survey shows.
// Each clone's station judges it, from its own work and the last that it has of the
// other's. A crossing is not stored.
type crossing struct {
	Conflict // its verdict is not used

	seen    *conflict.Conflict // as it was last shown
	audible bool
	decided bool      // the stations disagree, and the better informed has had its way
	judged  time.Time // when a station last could say
}

// An opinion is one station's on a crossing.
type opinion struct {
	shows   *conflict.Conflict // nil if the two sides merge
	current bool               // it knows all that the other station does
	guessed bool
}

// crosses reports whether the conflict is between two clones.
func (c *Conflict) crosses() bool { return c.Sides[0].Repository != "" }

// cross weighs the crossings after a survey, and records those that have arisen. It
// returns the conflicts that are over.
func (t *Team) cross(last, next *survey) (over []*Conflict) {
	b := &t.conflicts
	for id, c := range b.byID {
		if c.crosses() && b.crossings[id] == nil {
			b.crossings[id] = &crossing{Conflict: *c, judged: t.now}
		}
	}
	for id, c := range next.conflicts {
		if next.crosses(c) && b.crossings[id] == nil {
			x := &crossing{Conflict: Conflict{ID: id, File: c.File}}
			for i, side := range c.Sides {
				x.Sides[i] = Side{Checkout: side.Checkout, Repository: next.home(side.Checkout)}
			}
			b.crossings[id] = x
		}
	}
	for _, x := range slices.SortedFunc(maps.Values(b.crossings), func(x, y *crossing) int { return byFile(&x.Conflict, &y.Conflict) }) {
		record := b.byID[x.ID]
		opinions, gone := b.opinions(x)
		stands := !gone && x.weigh(opinions, record != nil)
		i := slices.IndexFunc(opinions, func(o opinion) bool { return o.shows != nil })
		if x.audible = stands && i >= 0; x.audible {
			x.seen = opinions[i].shows
		}
		if len(opinions) > 0 {
			x.judged = t.now
		}
		switch {
		case stands && record == nil:
			t.record(x.seen, x.Conflict, last, next)
			x.Conflict = *b.byID[x.ID]
		case !stands && record != nil:
			over = append(over, record)
		case stands && t.now.Sub(x.judged) > forgetAfter: // nobody is told that it has cleared
			t.emitResolved(record)
		case !stands && i < 0:
			delete(b.crossings, x.ID)
		}
	}
	return over
}

// crosses reports whether a side of the conflict is in another clone.
func (s *survey) crosses(c *conflict.Conflict) bool {
	return s.checkouts[c.Sides[0].Checkout].Remote != nil || s.checkouts[c.Sides[1].Checkout].Remote != nil
}

// opinions returns those of the two stations that can judge a crossing, a current one
// first, and whether a side's own station says that it is no more.
func (b *conflictbook) opinions(x *crossing) (found []opinion, gone bool) {
	var sees [2][2]Checkout // by station, and then by side
	for i, side := range x.Sides {
		if s := b.surveys[side.Repository]; s != nil {
			sees[i] = [2]Checkout{s.checkouts[x.Sides[0].Checkout], s.checkouts[x.Sides[1].Checkout]}
			if own := sees[i][i]; own.Root == "" || own.Remote != nil {
				return nil, true
			}
		}
	}
	for i, side := range x.Sides {
		own, other := sees[i][i], sees[i][1-i]
		if own.Root != "" && !own.shared() {
			return nil, false
		}
		if other.Remote == nil || !other.shared() {
			continue
		}
		s := b.surveys[side.Repository]
		compared := s.compared(&x.Conflict) || s.withdrew(&x.Conflict)
		merged := compared && !own.withholds(x.File) && !other.withholds(x.File)
		if s.conflicts[x.ID] == nil && !merged {
			continue
		}
		current := own.Revision >= sees[1-i][i].Revision && other.Revision >= sees[1-i][1-i].Revision
		if latest := sees[1-i][1-i]; other.Remote.Guessed && latest.Root != "" && other.Revision > latest.Revision {
			current = false // the other station knows more, and its survey is on the way
		}
		found = append(found, opinion{s.conflicts[x.ID], current, other.Remote.Guessed})
	}
	if len(found) == 2 && !found[0].current {
		slices.Reverse(found)
	}
	return found, false
}

// shared reports whether other clones have the checkout's work.
func (c Checkout) shared() bool { return c.Revision > 0 && !c.Quiet }

// withholds reports whether other clones cannot merge the checkout's version of a file.
func (c Checkout) withholds(file string) bool {
	_, withheld := slices.BinarySearch(c.Withheld, file)
	return withheld
}

// weigh reports whether a crossing stands, given whether it did. Whatever cannot be
// told stays as it was, so a partition neither makes a conflict nor clears one.
func (x *crossing) weigh(opinions []opinion, stood bool) bool {
	if len(opinions) == 0 {
		return stood
	}
	first, second := opinions[0], opinions[len(opinions)-1]
	agree := (first.shows != nil) == (second.shows != nil)
	switch {
	case agree && (first.current || len(opinions) == 2):
		x.decided = false
		return first.shows != nil
	case first.current && second.current:
		// They have the same work before them, so one knows more of the history: it has
		// the other's commits, or has seen the work land.
		x.decided = true
		return first.guessed != second.guessed && first.guessed == (first.shows == nil)
	case first.current && !x.decided:
		// Only once, or each edit would let its own station overrule the other.
		x.decided = true
		return first.shows != nil
	}
	return stood
}

// outrun returns the name of a trunk with which one side of a conflict between clones
// conflicts in that file, if only the other side's station has that trunk yet.
func (b *conflictbook) outrun(c *Conflict, side int) string {
	if s := b.surveys[c.Sides[1-side].Repository]; c.crosses() && s != nil {
		if r := s.checkouts[c.Sides[side].Checkout].Remote; r != nil && slices.Contains(r.Behind, c.File) {
			return s.trunk
		}
	}
	return ""
}

// merged reports whether a station merges the checkouts of two claims in different
// clones, and every file that the claims have in common.
func (b *conflictbook) merged(c, d *claim) (merged bool) {
	common := func(file string) bool {
		return c.Target.Overlaps(target.File(file)) && d.Target.Overlaps(target.File(file))
	}
	for _, pair := range [][2]*claim{{c, d}, {d, c}} {
		s := b.surveys[pair[0].agent.place(pair[0].agent.Repository)]
		if s == nil {
			continue
		}
		own, other := s.checkouts[pair[0].root()], s.checkouts[pair[1].root()]
		if own.Revision == 0 && !own.Quiet || slices.ContainsFunc(own.Withheld, common) {
			return false
		}
		merged = merged || other.Remote != nil
	}
	return merged
}

// root returns the place of the checkout that the claim is in.
func (c *claim) root() string { return c.agent.place(cmp.Or(c.Checkout, c.agent.Checkout)) }

// fallBack tells of the overlaps in the files that a survey is the first to withhold.
// When they were touched, they were still expected to be merged.
func (t *Team) fallBack(last, next *survey) {
	for _, root := range slices.Sorted(maps.Keys(next.checkouts)) {
		for _, file := range next.checkouts[root].Withheld {
			if _, known := slices.BinarySearch(last.checkouts[root].Withheld, file); known || !next.owns(root) {
				continue
			}
			for _, a := range t.changers(conflict.Side{Checkout: root, Path: file}) {
				if c := a.claims[target.File(file).Key()]; c != nil && t.live(a) {
					t.findOverlap(c)
				}
			}
		}
	}
}

// keep files a survey, and drops those of members that are old or too many.
func (b *conflictbook) keep(next *survey) {
	b.surveys[next.repository] = next
	maps.DeleteFunc(b.surveys, func(_ string, s *survey) bool { return s.member != "" && next.at.Sub(s.at) > forgetAfter })
	own := slices.DeleteFunc(slices.Collect(maps.Values(b.surveys)), func(s *survey) bool { return s.member != next.member || s == next })
	if next.member != "" && len(own) >= maxSurveys {
		delete(b.surveys, slices.MinFunc(own, func(r, s *survey) int { return r.at.Compare(s.at) }).repository)
	}
}
