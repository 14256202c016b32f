package rules

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/conflicts"
)

// A conflict is recorded between two places. When a branch leaves its worktree or gets another, its conflicts
// therefore end at one place and arise at the next. This file keeps that from being news to anyone.

// A branchConflict identifies a conflict by its subject and the names of its sides, in order.
type branchConflict struct {
	subject conflicts.Subject
	names   [2]string
}

func branchConflictOf(c *team.Conflict, a, b string) branchConflict {
	return branchConflict{subject: conflicts.RecordedSubject(c), names: [2]string{min(a, b), max(a, b)}}
}

// A surveyChange is the step from one survey of a repository to the next.
type surveyChange struct {
	last, next *conflicts.Survey
	vanished   map[branchConflict]*team.Conflict // the recorded conflicts that next does not show
	continued  map[string]bool                   // by id, those of them that go on at another place
}

func (t *Team) newSurveyChange(last, next *conflicts.Survey) *surveyChange {
	change := &surveyChange{
		last:      last,
		next:      next,
		vanished:  make(map[branchConflict]*team.Conflict),
		continued: make(map[string]bool),
	}
	for id, c := range t.state.Conflicts.ByID {
		repositories := []string{c.Repository, c.Sides[0].Repository, c.Sides[1].Repository}
		if next.Conflicts[id] == nil && slices.Contains(repositories, next.Repository) {
			change.vanished[branchConflictOf(c, change.lastName(c.Sides[0]), change.lastName(c.Sides[1]))] = c
		}
	}
	return change
}

// lastName returns what a side was last called, since its branch may have changed after it was recorded.
func (s *surveyChange) lastName(side team.Side) string {
	last, known := s.last.Checkouts[side.Checkout]
	if !known || last.Quiet { // one that is caught in the middle of its removal goes by its folder's name
		return side.Name
	}
	return team.CheckoutLabel(side.Checkout, last.Name)
}

// inherit gives a new record the authors and the yielding side of the conflict that it continues. It returns
// that conflict, or nil if there is none, and the index that each of its sides has in the new record.
func (s *surveyChange) inherit(record *team.Conflict) (old *team.Conflict, sides [2]int) {
	old = s.vanished[branchConflictOf(record, record.Sides[0].Name, record.Sides[1].Name)]
	if old == nil {
		return nil, sides
	}
	sides = [2]int{0, 1}
	if s.lastName(old.Sides[0]) != record.Sides[0].Name {
		sides = [2]int{1, 0}
	}
	for from, to := range sides {
		if len(record.Sides[to].By) == 0 {
			record.Sides[to].By = old.Sides[from].By
		}
	}
	record.Yields = sides[old.Yields]
	s.continued[old.ID] = true
	return old, sides
}

// passOnKnowledge has the agents that had heard of a conflict know of the one that continues it.
func (t *Team) passOnKnowledge(old, record *team.Conflict, sides [2]int) {
	for _, a := range t.state.SortedAgents() {
		if known := a.Knows[old.ID]; known.Heard {
			detail := team.ConflictDetail{Parts: []team.ConflictPart{{ID: record.ID, Side: sides[known.Side]}}}
			t.emitRaised(a, team.Alert{Kind: team.ConflictAlert, Known: true, Detail: detail})
		}
	}
}

// dropUncleared ends, without telling anyone, those of some conflicts whose sides still would not merge.
// It returns the others, which have cleared.
func (t *Team) dropUncleared(over []*team.Conflict, s *surveyChange) (cleared []*team.Conflict) {
	slices.SortFunc(over, conflicts.Compare)
	for _, c := range over {
		lapsed := func(side team.Side) bool { return s.expired(side.Checkout) || s.leftToParent(c, side) }
		if s.continued[c.ID] || slices.ContainsFunc(c.Sides[:], lapsed) {
			t.emitResolved(c)
		} else {
			cleared = append(cleared, c)
		}
	}
	return cleared
}

// expired reports whether a checkout is a branch that its station has stopped comparing for its age.
func (s *surveyChange) expired(root string) bool {
	const clockSlack = 10 * time.Minute // the station's clock decides
	c := s.last.Checkouts[root]
	_, listed := s.next.Checkouts[root]
	return c.NoWorktree && !listed && s.next.At.Sub(c.LastChange) > team.Abandonment-clockSlack
}

// leftToParent reports whether a side is a stacked branch whose conflict now counts as its parent's, or
// cannot be judged until the branch is rebased.
func (s *surveyChange) leftToParent(c *team.Conflict, side team.Side) bool {
	now := s.next.Checkouts[side.Checkout]
	inherited := now.Parent.Base != "" && s.next.Inherited[c.ID]
	return inherited || now.Parent.Replaced && s.next.Inherited[conflicts.TrunkID(side.Checkout, c.File)]
}
