package conflicts

import (
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// ForgetAfter is how long a member's survey lasts, and how long a conflict between
// clones is kept while no station can say whether it still stands.
const ForgetAfter = 24 * time.Hour

// A CrossClone is a conflict between two clones that is recorded, or that a survey shows. Each clone's station
// judges it, from its own work and its latest copy of the other's. It is not stored.
type CrossClone struct {
	team.Conflict // its Yields is not used

	LastSeen   *conflict.Conflict // as it was last shown
	Reportable bool
	decided    bool      // the stations disagree, and the better informed has had its way
	Judged     time.Time // when a station last could say
}

// TrackCrossClone adds a [CrossClone] for each conflict between clones that is recorded, or that a
// survey shows, and that has none yet.
func (b *Book) TrackCrossClone(next *Survey, now time.Time) {
	for id, c := range b.ByID {
		if c.CrossClone() && b.CrossClone[id] == nil {
			b.CrossClone[id] = &CrossClone{Conflict: *c, Judged: now}
		}
	}
	for id, c := range next.Conflicts {
		if next.CrossClone(c) && b.CrossClone[id] == nil {
			x := &CrossClone{Conflict: team.Conflict{ID: id, File: c.File, Kind: c.Kind}}
			for i, side := range c.Sides {
				x.Sides[i] = team.Side{Checkout: side.Checkout, Repository: next.RepositoryOf(side.Checkout)}
			}
			b.CrossClone[id] = x
		}
	}
}

// An Opinion is what one station says of a conflict between clones.
type Opinion struct {
	Shows   *conflict.Conflict // nil if the two sides merge
	current bool               // it knows all that the other station does
	guessed bool
}

// Regrades reports whether a station that knows all of both sides' work finds a recorded conflict to have
// turned from minor to serious, or back, and no such station disagrees.
func Regrades(record *team.Conflict, opinions []Opinion) (regrades bool) {
	for _, o := range opinions {
		if o.current && o.Shows != nil {
			if o.Shows.Serious() != record.Minor {
				return false
			}
			regrades = true
		}
	}
	return regrades
}

// Opinions returns those of the two stations that can judge a conflict between clones, a current one
// first, and whether a side's own station says that it is no more.
func (b *Book) Opinions(x *CrossClone) (found []Opinion, gone bool) {
	var sees [2][2]team.Checkout // by station, and then by side
	for i, side := range x.Sides {
		if s := b.Surveys[side.Repository]; s != nil {
			sees[i] = [2]team.Checkout{s.Checkouts[x.Sides[0].Checkout], s.Checkouts[x.Sides[1].Checkout]}
			if own := sees[i][i]; own.Root == "" || own.Remote != nil {
				return nil, true
			}
		}
	}
	for i := range x.Sides {
		if own := sees[i][i]; own.Root != "" && !own.Shared() {
			return nil, false
		}
		if o, ok := b.opinion(x, i, sees); ok {
			found = append(found, o)
		}
	}
	if len(found) == 2 && !found[0].current {
		slices.Reverse(found)
	}
	return found, false
}

// opinion returns what the station of side i says of a conflict, if it can judge it. Sees holds each
// station's view of each side.
func (b *Book) opinion(x *CrossClone, i int, sees [2][2]team.Checkout) (Opinion, bool) {
	own, other := sees[i][i], sees[i][1-i]
	if other.Remote == nil || !other.Shared() {
		return Opinion{}, false
	}
	s := b.Surveys[x.Sides[i].Repository]
	compared := s.Compared(&x.Conflict) || s.withdrew(&x.Conflict)
	merged := compared && !own.Withholds(x.File) && !other.Withholds(x.File)
	if x.Kind == conflict.Broken { // the other station may see it in an untracked file, so it must be heard too
		merged = merged && (b.HasSurveys(x) || !s.StillChanges(&x.Conflict))
	}
	if s.Conflicts[x.ID] == nil && !merged {
		return Opinion{}, false
	}
	latest := sees[1-i][1-i]
	current := own.Revision >= sees[1-i][i].Revision && other.Revision >= latest.Revision
	surveyIsDue := latest.Root != "" && other.Revision > latest.Revision
	// Only the other station can say whether it has dropped its change, or has begun to ignore the file.
	endedByOther := s.Conflicts[x.ID] == nil && s.StillChanges(&x.Conflict)
	if surveyIsDue && (other.Remote.Guessed || endedByOther) {
		current = false // the other station knows more, and its survey is on the way
	}
	return Opinion{Shows: b.ownConflict(s, x.ID), current: current, guessed: other.Remote.Guessed}, true
}

// HasSurveys reports whether both stations of a conflict between clones have sent a survey.
func (b *Book) HasSurveys(x *CrossClone) bool {
	return b.Surveys[x.Sides[0].Repository] != nil && b.Surveys[x.Sides[1].Repository] != nil
}

// ownConflict returns the conflict that a survey shows under an id, unless that is really a parent branch's.
func (b *Book) ownConflict(s *Survey, id string) *conflict.Conflict {
	shown := func(id string) *conflict.Conflict { return s.Conflicts[id] }
	if c := shown(id); c != nil && !b.RepeatsParent(c, shown) {
		return c
	}
	return nil
}

// Stands reports whether a conflict between clones stands, given whether it did. Whatever cannot be
// told stays as it was, so a partition neither makes a conflict nor clears one.
func (x *CrossClone) Stands(opinions []Opinion, stood bool) bool {
	if len(opinions) == 0 {
		return stood
	}
	first := opinions[0]
	second := opinions[len(opinions)-1]
	agree := (first.Shows != nil) == (second.Shows != nil)
	switch {
	case agree && (first.current || len(opinions) == 2):
		x.decided = false
		return first.Shows != nil
	case first.current && second.current:
		// They have the same work before them, so one knows more of the history: it has
		// the other's commits, or has seen the work land.
		x.decided = true
		if x.Kind == conflict.Broken && first.guessed == second.guessed {
			return true // only one can read the untracked files that show it
		}
		return first.guessed != second.guessed && first.guessed == (first.Shows == nil)
	case first.current && !x.decided:
		// Only once, or each edit would let its own station overrule the other.
		x.decided = true
		return first.Shows != nil
	}
	return stood
}

// TrunkAhead returns the name of a trunk with which one side of a conflict between clones
// conflicts in that file, if only the other side's station has that trunk yet.
func (b *Book) TrunkAhead(c *team.Conflict, side int) string {
	if s := b.Surveys[c.Sides[1-side].Repository]; c.CrossClone() && s != nil {
		if r := s.Checkouts[c.Sides[side].Checkout].Remote; r != nil && slices.Contains(r.Behind, c.File) {
			return s.Trunk
		}
	}
	return ""
}

// HasLeft reports whether one side of a conflict is in a clone that has left the team, whose last survey
// is then empty.
func (b *Book) HasLeft(c *team.Conflict, side int) bool {
	s := b.Surveys[c.Sides[side].Repository]
	return c.CrossClone() && s != nil && len(s.Checkouts) == 0
}
