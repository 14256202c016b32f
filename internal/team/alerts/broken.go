package alerts

import (
	"cmp"
	"fmt"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// brokenKind tells an agent that its work and other work would not work once merged: one side uses a definition
// that the other has changed, or the two fail the tests together. The team records such a break as a conflict, so
// this kind is ranked, remembered, judged and cleared as [conflictKind] is. Its wording is in broken_text.go.
type brokenKind struct{ conflictKind }

func isBreak(c *team.Conflict) bool { return c.Kind.IsBreak() }

// Hold refuses no edit. A rename takes several edits, and only their result shows whether anything breaks.
func (brokenKind) Hold(*state.State, *state.Agent, *team.Call) (Held, bool) { return Held{}, false }

// Detect finds the breaks that an agent answers for and does not know of. It gives one alert for each other
// side and cause, since one rename can break many files.
func (brokenKind) Detect(st *state.State, a *state.Agent, _ *team.Call) (found []Found) {
	type cause struct {
		other string
		kind  conflict.Kind
		known bool
	}
	var groups []*conflictGroup
	byCause := make(map[cause]*conflictGroup)
	for _, c := range unknownConflicts(st, a) {
		if !isBreak(c) {
			continue
		}
		v, ok := ownView(st, a, c)
		if !ok || v.IsParent { // it is for the child to mend
			continue
		}
		key := cause{v.Other.Checkout, c.Kind, c.Resumed && awarenessOf(st, a).unheardEnded[c.ID]}
		if byCause[key] == nil {
			byCause[key] = newConflictGroup(v, team.ConflictDetail{})
			byCause[key].known = key.known
			groups = append(groups, byCause[key])
		}
		byCause[key].add(c, v, nil)
	}
	return alertsFor(a, team.Broken, groups)
}

// Text words the breaks of an alert that still stand, leading with one that the agent should mend.
func (brokenKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	var own, others []state.ConflictView
	for _, part := range conflictOf(&q.Alert).Parts {
		c := st.Conflicts.ByID[part.ID]
		if c == nil || q.Seq <= c.Since {
			continue
		}
		switch v, ok := st.ConflictFrom(a, c, part.Side); {
		case !ok:
		case c.Yields == part.Side:
			own = append(own, v)
		default:
			others = append(others, v)
		}
	}
	views := slices.Concat(own, others)
	if len(views) == 0 {
		return ""
	}
	first := &views[0]
	first.MergesNow = !st.Conflicts.AnyBetween(first.Sides[first.Side].Checkout, first.Other.Checkout)
	if first.Kind == conflict.FailingTests {
		return failingTestsText(*first, a, len(own) > 0)
	}
	return brokenUseText(views, a, len(own) > 0)
}

func (brokenKind) Outdated(*team.Alert) string {
	return "the break had been mended, or a checkout was paused or in mid-merge"
}

func (brokenKind) Reason(al *team.Alert) team.Reason {
	other := cmp.Or(quote.Few(al.With), "the trunk or a checkout with no agent")
	if al.Target == "" {
		return because("failing-tests", "its work and that of "+other+" each pass the tests, and their merge fails")
	}
	const format = "of its work and that of %s, one changes a definition and the other adds a use of it in %s"
	return because("broken-use", fmt.Sprintf(format, other, quote.Name(al.Target)))
}

func (brokenKind) Headline(al *team.Alert) string {
	return "was warned that its work breaks" + cmp.Or(withOthers(al), " with other work") + inTarget(al)
}

// StoredText leaves out the names, lines and test output, which belong to a checkout and are never stored.
func (brokenKind) StoredText(text string) string { return quote.Strip(text) }
