package alerts

import (
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
)

// Hold refuses an edit that would create a serious conflict with the trunk or with an agent at work, once
// for each region. A hold promises that the same edit will go through, so that
// is never held again, whoever has written there since.
func (conflictKind) Hold(st *state.State, a *state.Agent, c *team.Call) (Held, bool) {
	var views []state.ConflictView
	for i := range c.Attempts {
		if v, ok := holdsEdit(st, a, &c.Attempts[i]); ok {
			views = append(views, v)
		}
	}
	views = withoutRepeats(st, views)
	if len(views) == 0 {
		return Held{}, false
	}
	alert, text := holdAlert(a, views, c.Attempts[0].Edit)
	return Held{Alert: alert, Text: text}, true
}

// withoutRepeats drops the conflicts with branches of another clone that only have their parents' lines.
func withoutRepeats(st *state.State, views []state.ConflictView) []state.ConflictView {
	byID := make(map[string]*conflict.Conflict, len(views))
	for _, v := range views {
		byID[conflicts.ID(v.Conflict)] = v.Conflict
	}
	attempted := func(id string) *conflict.Conflict { return byID[id] }
	return slices.DeleteFunc(views, func(v state.ConflictView) bool {
		return v.CrossClone && st.Conflicts.RepeatsParent(v.Conflict, attempted)
	})
}

// holdsEdit reports whether an attempt is a reason to hold its edit. It does not matter if the last survey
// shows a side as quiet: the station makes no attempt for such a side, and its survey may be on its way.
func holdsEdit(st *state.State, a *state.Agent, at *team.Attempt) (state.ConflictView, bool) {
	s := st.Conflicts.Surveys[a.Place(a.Repository)]
	if s == nil || !at.MayHold() || st.Repeats(a, *at) {
		return state.ConflictView{}, false
	}
	c, _ := s.Placed(at.Conflict)
	side := slices.IndexFunc(c.Sides[:], func(s conflict.Side) bool { return s.Checkout == a.Place(at.Checkout) })
	if side < 0 || st.HeldFor(a, conflicts.ID(c), c.WorstRegions()) {
		return state.ConflictView{}, false
	}
	other := st.Party(c.Sides[1-side], nil).Without(a)
	view := state.ConflictView{Conflict: c, Side: side, Other: other, CrossClone: s.CrossClone(c)}
	view.Stacking = st.StackingOf(c.Sides[side].Checkout, other.Checkout)
	view.MergesNow = !st.Conflicts.AnyBetween(c.Sides[side].Checkout, other.Checkout)
	return view, other.IsTrunk() || len(other.Agents) > 0 && !view.IsParent
}
