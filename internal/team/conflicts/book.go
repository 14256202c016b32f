// Package conflicts keeps a team's merge conflicts, and the stations' surveys that show them. It knows
// checkouts, and nothing of agents.
package conflicts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// A Book holds the conflicts that stand, and the latest surveys, which show their lines.
type Book struct {
	ByID       map[string]*team.Conflict
	ByCheckout map[string]map[string]*team.Conflict
	Surveys    map[string]*Survey     // by repository
	CrossClone map[string]*CrossClone // by id
	Endings    map[string]Ending      // of the last while, by id
}

// NewBook returns an empty Book.
func NewBook() Book {
	return Book{
		ByID: make(map[string]*team.Conflict), ByCheckout: make(map[string]map[string]*team.Conflict),
		Surveys: make(map[string]*Survey), CrossClone: make(map[string]*CrossClone), Endings: make(map[string]Ending),
	}
}

// Add records a conflict.
func (b *Book) Add(c *team.Conflict) {
	b.ByID[c.ID] = c
	for _, side := range c.Sides {
		if b.ByCheckout[side.Checkout] == nil {
			b.ByCheckout[side.Checkout] = make(map[string]*team.Conflict)
		}
		b.ByCheckout[side.Checkout][c.ID] = c
	}
}

// Sorted returns the conflicts in the order of [Compare].
func (b *Book) Sorted() []*team.Conflict { return slices.SortedFunc(maps.Values(b.ByID), Compare) }

// Compare orders conflicts by file, and then by their sides.
func Compare(c, d *team.Conflict) int {
	return cmp.Or(
		cmp.Compare(c.File, d.File),
		cmp.Compare(c.Sides[0].Checkout, d.Sides[0].Checkout),
		cmp.Compare(c.Sides[1].Checkout, d.Sides[1].Checkout),
		cmp.Compare(c.Definition, d.Definition),
	)
}

// WithTrunk reports whether a checkout's file has a serious conflict with the trunk.
func (b *Book) WithTrunk(checkout, file string) bool {
	return b.IsSerious(TrunkID(checkout, file))
}

// MovedToTrunk reports whether a checkout has a serious conflict about a subject with the trunk.
func (b *Book) MovedToTrunk(checkout string, s Subject) bool {
	return b.IsSerious(s.ID(conflict.Trunk, checkout))
}

// Breaks returns the breaks that a checkout has in a file, over any definition.
func (b *Book) Breaks(checkout, file string) (found []*team.Conflict) {
	for _, c := range b.ByCheckout[checkout] {
		if c.Kind.IsBreak() && c.File == file {
			found = append(found, c)
		}
	}
	return found
}

// AnyBetween reports whether a checkout has any merge conflict, even a minor one, with another or with the trunk.
func (b *Book) AnyBetween(checkout, other string) bool {
	for _, c := range b.ByCheckout[checkout] {
		if !c.Kind.IsBreak() && (c.Sides[0].Checkout == other || c.Sides[1].Checkout == other) {
			return true
		}
	}
	return false
}

// HasSurveyFrom reports whether a member's station has reported a repository.
func (b *Book) HasSurveyFrom(member string) bool {
	for _, s := range b.Surveys {
		if s.member == member {
			return true
		}
	}
	return false
}

// IsSerious reports whether the conflict with an id stands, and is not minor.
func (b *Book) IsSerious(id string) bool { return b.ByID[id] != nil && !b.ByID[id].Minor }

// Shown returns a conflict as the surveys show it, or nil if they do not, and its
// sides as their own stations describe them.
func (b *Book) Shown(c *team.Conflict) (now *conflict.Conflict, sides [2]team.Checkout) {
	for i, side := range c.Sides {
		if s := b.Surveys[cmp.Or(side.Repository, c.Repository)]; s != nil {
			now = s.Conflicts[c.ID]
			sides[i] = s.Checkouts[side.Checkout]
		}
	}
	if x := b.CrossClone[c.ID]; x != nil && x.Reportable {
		return x.LastSeen, sides
	} else if c.CrossClone() {
		return nil, sides
	}
	return now, sides
}

// AddSurvey keeps a survey, and drops members' surveys that are old or too many.
func (b *Book) AddSurvey(next *Survey) {
	b.Surveys[next.Repository] = next
	expired := func(_ string, s *Survey) bool { return s.member != "" && next.At.Sub(s.At) > ForgetAfter }
	maps.DeleteFunc(b.Surveys, expired)
	own := slices.Collect(maps.Values(b.Surveys))
	own = slices.DeleteFunc(own, func(s *Survey) bool { return s.member != next.member || s == next })
	if next.member != "" && len(own) >= team.MaxSurveys {
		delete(b.Surveys, slices.MinFunc(own, func(r, s *Survey) int { return r.At.Compare(s.At) }).Repository)
	}
}

// A CheckoutFile is a file in one checkout.
type CheckoutFile struct{ Checkout, File string }

// CountByFile counts the serious merge conflicts that are still shown, in each file of each checkout.
func (b *Book) CountByFile() map[CheckoutFile]int {
	counts := make(map[CheckoutFile]int)
	for _, c := range b.ByID {
		if shown, _ := b.Shown(c); shown != nil && shown.Serious() && !shown.Kind.IsBreak() {
			counts[CheckoutFile{c.Sides[0].Checkout, c.File}]++
			counts[CheckoutFile{c.Sides[1].Checkout, c.File}]++
		}
	}
	return counts
}

// An Ending is a conflict as it was just before it ended. It is kept for a while, because a stash or a switch
// of branch ends a conflict only until the work comes back.
type Ending struct {
	Lines  [2]string // each side's [Digest]
	Yields int
	At     time.Time
}

// WhoYields returns the side that should yield in a new conflict, given each side's previous survey, and
// whether it is only an earlier conflict that has come back. The trunk never yields. Otherwise it is the side
// that came to the file last or, if both were there, the one that changed it last by the hub's clock.
func (b *Book) WhoYields(c *conflict.Conflict, before [2]*Survey) (side int, resumed bool) {
	for child, side := range c.Sides {
		if b.StackedOn(side.Checkout, c.Sides[1-child].Checkout) {
			return child, false // a parent never yields to its child
		}
	}
	e, ended := b.Endings[ID(c)]
	if ended && e.Lines == Digests(c) {
		return e.Yields, true
	}
	had := func(i int) bool { return before[i].Checkouts[c.Sides[i].Checkout].Has(c.Sides[i].Path) }
	known := func(i int) bool { return before[i].Checkouts != nil && !before[i].Unread(c.Sides[i].Checkout) }
	first := func(i int) bool { return had(i) && !had(1-i) && known(1-i) }
	changed := func(i int) time.Time { return c.Sides[i].Changed.Add(before[i].ClockLag) }
	if c.Sides[0].Checkout == conflict.Trunk || first(0) || !first(1) && !changed(0).After(changed(1)) {
		return 1, false
	}
	return 0, false
}

// Remove drops a conflict that is over.
func (b *Book) Remove(id string) {
	for _, side := range b.ByID[id].Sides {
		delete(b.ByCheckout[side.Checkout], id)
		if len(b.ByCheckout[side.Checkout]) == 0 {
			delete(b.ByCheckout, side.Checkout)
		}
	}
	delete(b.ByID, id)
}
