package view

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
)

// maxViewed bounds a view's conflicts, and its shared files.
const maxViewed = 300

// NeglectTimeout is how long a conflict's file may go unchanged before it needs a person,
// although an agent that should yield is at work.
const NeglectTimeout = 10 * time.Minute

func viewMerges(st *state.State) (m team.Merges) {
	for _, c := range st.Conflicts.Sorted() {
		switch now := st.Reportable(c); {
		case now == nil, c.InOneCheckout():
		case len(m.Conflicts) == maxViewed:
			m.Unlisted++
		default:
			m.Conflicts = append(m.Conflicts, viewConflict(st, c, now))
		}
	}
	listed := make(map[string]bool)
	shared := make(map[string][]int) // by root; the indexes of a file's entries
	for _, repository := range slices.Sorted(maps.Keys(st.Conflicts.Surveys)) {
		s := st.Conflicts.Surveys[repository]
		if s.Trunk != "" && !listed[conflict.Trunk] {
			m.Checkouts = append(m.Checkouts, team.CheckoutView{ID: conflict.Trunk, Name: s.Trunk, Trunk: true})
			listed[conflict.Trunk] = true
		}
		for _, root := range slices.Sorted(maps.Keys(s.Checkouts)) {
			// Its own station describes it, unless that has not been heard from.
			c := s.Checkouts[root]
			home := st.Conflicts.Surveys[s.RepositoryOf(root)]
			if (home == s || home == nil) && !listed[root] && !st.Abandoned(c) {
				m.Checkouts = append(
					m.Checkouts,
					team.CheckoutView{ID: root, Name: team.CheckoutLabel(root, c.Name), Quiet: c.Quiet},
				)
				listed[root] = true
			}
		}
		for _, f := range bounded.First(s.Shared, maxViewed) {
			addShared(&m, team.SharedView{File: f.File, Checkouts: st.ReportableRoots(s, f)}, shared)
		}
	}
	return m
}

// addShared lists a file, as one with what other stations have said of the same checkouts.
func addShared(m *team.Merges, f team.SharedView, entries map[string][]int) {
	if len(f.Checkouts) < 2 {
		return
	}
	for _, i := range entries[f.File] {
		if all := &m.Shared[i].Checkouts; slices.ContainsFunc(
			f.Checkouts,
			func(root string) bool { return slices.Contains(*all, root) },
		) {
			*all = slices.Compact(slices.Sorted(slices.Values(append(*all, f.Checkouts...))))
			return
		}
	}
	entries[f.File] = append(entries[f.File], len(m.Shared))
	m.Shared = append(m.Shared, f)
}

func viewConflict(st *state.State, c *team.Conflict, now *conflict.Conflict) team.ConflictView {
	v := team.ConflictView{ID: c.ID, File: c.File, Kind: now.Kind, Generated: now.Generated, Yields: c.Yields}
	v.Easy = now.Easy()
	v.Minor = c.Minor
	v.Break = now.Kind.IsBreak()
	v.Definition = mask.Secrets(now.Definition.Name)
	var yielders []*state.Agent
	for i, side := range now.Sides {
		p := st.Party(side, c.Sides[i].By)
		names := state.NamesOf(p.Agents)
		slices.Sort(names) // their order of recency would change with every call
		v.Sides[i] = team.SideView{
			Checkout: side.Checkout,
			Name:     team.CheckoutLabel(side.Checkout, side.Name),
			Path:     side.Path,
			Deleted:  side.Deleted,
			Agents:   bounded.First(names, state.MaxOthers),
		}
		v.Sides[i].Reformats = side.Reformats
		if side.Changed.After(v.Changed) {
			v.Changed = side.Changed
		}
		if i == c.Yields {
			yielders = p.Agents
		}
	}
	duty := v.Sides[c.Yields].Name + " should yield"
	if v.Break {
		duty = v.Sides[c.Yields].Name + " should mend it"
	}
	switch {
	case now.Generated: // a tool mends it
	case c.Minor: // nobody has to yield
	case len(yielders) == 0:
		v.Neglect = duty + ", and no agent works there."
	case !slices.ContainsFunc(yielders, func(a *state.Agent) bool { return a.State == team.Busy }):
		v.Neglect = duty + ", and every agent there is idle."
	case !v.Changed.IsZero() && st.Now.Sub(v.Changed) > NeglectTimeout:
		v.Neglect = duty + ", and neither side has changed the file lately."
	}
	return v
}

// ConflictLines returns the lines of a conflict, and whether it stands.
func ConflictLines(st *state.State, id string) (team.ConflictLines, bool) {
	c := st.Conflicts.ByID[id]
	if c == nil || st.Reportable(c) == nil {
		return team.ConflictLines{}, false
	}
	return Lines(st.Reportable(c)), true
}

// Lines returns what may be shown of a conflict's lines.
func Lines(c *conflict.Conflict) team.ConflictLines {
	paths := conflicts.Paths(c)
	lines := team.ConflictLines{
		Paired:  c.Kind == conflict.Content || c.Kind == conflict.AddAdd,
		Omitted: c.Omitted,
		Secret:  slices.ContainsFunc(paths, mask.SecretFile),
	}
	switch d := c.Definition; c.Kind {
	case conflict.Broken:
		lines.Definition = &team.DefinitionView{
			Side: c.Definer(), NewName: mask.Secrets(d.NewName), Parameters: d.Call != nil,
		}
	case conflict.FailingTests:
		lines.Tests = &team.TestsView{Command: mask.Secrets(c.Tests.Command), Output: mask.Secrets(c.Tests.Output)}
	default:
	}
	for i, side := range c.Sides {
		for _, h := range side.Hunks {
			lines.Hunks[i] = append(lines.Hunks[i], team.HunkView{
				Start: h.Start,
				End:   h.End,
				Lines: mask.Lines(h.Lines, paths...),
				Base:  mask.Lines(h.Base, paths...),
			})
		}
	}
	return lines
}
