package rules

import (
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// findOverlap tells both sides of each collision of a claim that has just
// become active.
func (t *Team) findOverlap(c *state.Claim) {
	// Each other agent is dealt with once, by its narrowest claim. Its wider
	// ones are marked as said along with that.
	var (
		order []*state.Agent
		by    = make(map[*state.Agent][]*state.Claim)
	)
	for _, d := range t.state.Overlapping(c) {
		if by[d.Agent] == nil {
			order = append(order, d.Agent)
		}
		by[d.Agent] = append(by[d.Agent], d)
	}
	var mine []*team.Alert // one for each subject
	for _, other := range order {
		d := by[other][0]
		about := state.OverlapSubject(c, d)
		var wider []target.Target
		for _, e := range by[other][1:] {
			if s := state.OverlapSubject(c, e); s.Key() != about.Key() {
				wider = append(wider, s)
			}
		}
		many := len(order) > state.MaxOthers
		if shouldHear(other, c.Agent, about, many) {
			t.raise(
				other,
				team.Alert{
					Kind:   team.Overlap,
					With:   []team.Name{c.Agent.Name},
					Target: about,
					Detail: team.OverlapDetail{Own: d.Target, Wider: wider},
				},
			)
		}
		if !shouldHear(c.Agent, other, about, many) {
			continue
		}
		if i := slices.IndexFunc(mine, func(al *team.Alert) bool { return al.Target.Key() == about.Key() }); i < 0 {
			mine = append(
				mine,
				&team.Alert{
					Kind:   team.Overlap,
					With:   []team.Name{other.Name},
					Target: about,
					Detail: team.OverlapDetail{Own: c.Target, Wider: wider},
				},
			)
		} else if len(mine[i].With) < state.MaxOthers {
			mine[i].With = append(mine[i].With, other.Name)
		}
	}
	for _, al := range mine {
		t.raise(c.Agent, *al)
	}
}

func shouldHear(a *state.Agent, of *state.Agent, about target.Target, many bool) bool {
	told := a.Told[state.OverlapTopic(about)]
	return !slices.Contains(told, of.Period) && (!many || len(told) == 0)
}

// findWithheldOverlaps tells of the overlaps in the files that a survey is the first to withhold.
// When they were touched, they were still expected to be merged.
func (t *Team) findWithheldOverlaps(last, next *conflicts.Survey) {
	for _, root := range slices.Sorted(maps.Keys(next.Checkouts)) {
		for _, file := range next.Checkouts[root].Withheld {
			if _, known := slices.BinarySearch(last.Checkouts[root].Withheld, file); known || !next.Owns(root) {
				continue
			}
			for _, a := range t.state.Changers(conflict.Side{Checkout: root, Path: file}) {
				if c := a.Claims[target.File(file).Key()]; c != nil && t.state.Live(a) {
					t.findOverlap(c)
				}
			}
		}
	}
}
