package team

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/mask"
)

// Merges are the checkouts of a [View], and how their work merges.
type Merges struct {
	Checkouts []CheckoutView
	Conflicts []ConflictView
	Unlisted  int // conflicts past the limit of a view
	Shared    []SharedView
}

// maxViewed bounds a view's conflicts, and its shared files.
const maxViewed = 300

// A CheckoutView is a checkout, or the trunk.
type CheckoutView struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Trunk bool   `json:"trunk,omitempty"`
	Quiet bool   `json:"quiet,omitempty"`
}

// A ConflictView is a conflict without its lines.
type ConflictView struct {
	ID        string        `json:"id"`
	File      string        `json:"file"`
	Kind      conflict.Kind `json:"kind"`
	Generated bool          `json:"generated,omitempty"`
	Sides     [2]SideView   `json:"sides"`
	Yields    int           `json:"yields"`
	Changed   time.Time     `json:"changed,omitzero"`  // when either side last did
	Neglect   string        `json:"neglect,omitempty"` // why it needs a person, if it does
}

// A SideView is one side of a [ConflictView].
type SideView struct {
	Checkout string `json:"checkout"`
	Name     string `json:"name"`
	Path     string `json:"path"`
	Deleted  bool   `json:"deleted,omitempty"`
	Agents   []Name `json:"agents,omitempty"` // who answers for it
}

// A SharedView is a file that several checkouts have changed in ways that merge.
type SharedView struct {
	File      string   `json:"file"`
	Checkouts []string `json:"checkouts"`
}

// Patience is how long a conflict's file may go unchanged before it needs a person,
// although an agent that should yield is at work.
const Patience = 10 * time.Minute

func (t *Team) viewMerges() (m Merges) {
	for _, c := range t.conflicts.sorted() {
		switch now := t.audible(c); {
		case now == nil:
		case len(m.Conflicts) == maxViewed:
			m.Unlisted++
		default:
			m.Conflicts = append(m.Conflicts, t.viewConflict(c, now))
		}
	}
	listed, shared := make(map[string]bool), make(map[string][]int) // by root; the indexes of a file's entries
	for _, repository := range slices.Sorted(maps.Keys(t.conflicts.surveys)) {
		s := t.conflicts.surveys[repository]
		if s.trunk != "" && !listed[conflict.Trunk] {
			m.Checkouts, listed[conflict.Trunk] = append(m.Checkouts, CheckoutView{ID: conflict.Trunk, Name: s.trunk, Trunk: true}), true
		}
		for _, root := range slices.Sorted(maps.Keys(s.checkouts)) {
			// Its own station describes it, unless that has not been heard from.
			c, home := s.checkouts[root], t.conflicts.surveys[s.home(root)]
			if (home == s || home == nil) && !listed[root] && !t.abandoned(c) {
				m.Checkouts, listed[root] = append(m.Checkouts, CheckoutView{ID: root, Name: label(root, c.Name), Quiet: c.Quiet}), true
			}
		}
		for _, f := range firstN(s.shared, maxViewed) {
			m.share(SharedView{f.File, t.audibleRoots(s, f)}, shared)
		}
	}
	return m
}

// share lists a file, as one with what other stations have said of the same checkouts.
func (m *Merges) share(f SharedView, entries map[string][]int) {
	if len(f.Checkouts) < 2 {
		return
	}
	for _, i := range entries[f.File] {
		if all := &m.Shared[i].Checkouts; slices.ContainsFunc(f.Checkouts, func(root string) bool { return slices.Contains(*all, root) }) {
			*all = slices.Compact(slices.Sorted(slices.Values(append(*all, f.Checkouts...))))
			return
		}
	}
	entries[f.File], m.Shared = append(entries[f.File], len(m.Shared)), append(m.Shared, f)
}

// audibleRoots returns the checkouts of a shared file that may be spoken of.
func (t *Team) audibleRoots(s *survey, f conflict.Shared) []string {
	return slices.DeleteFunc(slices.Clone(f.Checkouts), func(root string) bool { return s.checkouts[root].Quiet || t.abandoned(s.checkouts[root]) })
}

func (t *Team) viewConflict(c *Conflict, now *conflict.Conflict) ConflictView {
	v := ConflictView{ID: c.ID, File: c.File, Kind: now.Kind, Generated: now.Generated, Yields: c.Yields}
	var yielders []*agent
	for i, side := range now.Sides {
		p := t.party(side, c.Sides[i].By)
		names := namesOf(p.agents)
		slices.Sort(names) // their order of recency would change with every call
		v.Sides[i] = SideView{side.Checkout, label(side.Checkout, side.Name), side.Path, side.Deleted, firstN(names, crowd)}
		if side.Changed.After(v.Changed) {
			v.Changed = side.Changed
		}
		if i == c.Yields {
			yielders = p.agents
		}
	}
	switch name := v.Sides[c.Yields].Name; {
	case now.Generated: // a tool mends it
	case len(yielders) == 0:
		v.Neglect = name + " should yield, and no agent works there."
	case !slices.ContainsFunc(yielders, func(a *agent) bool { return a.State == Busy }):
		v.Neglect = name + " should yield, and every agent there is idle."
	case !v.Changed.IsZero() && t.now.Sub(v.Changed) > Patience:
		v.Neglect = name + " should yield, and neither side has changed the file lately."
	}
	return v
}

// ConflictLines are what may be shown of the two sides of a conflict.
type ConflictLines struct {
	Hunks  [2][]HunkView `json:"hunks"`
	Secret bool          `json:"secret,omitempty"` // the file looks like one, so there are only the lines' numbers
}

// A HunkView is a [conflict.Hunk] with its secrets masked.
type HunkView struct {
	Start int      `json:"start"`
	End   int      `json:"end"`
	Lines []string `json:"lines,omitempty"`
	Base  []string `json:"base,omitempty"`
}

// ConflictLines returns the lines of a conflict, and whether it stands.
func (t *Team) ConflictLines(id string, at time.Time) (ConflictLines, bool) {
	t.now = at
	c := t.conflicts.byID[id]
	if c == nil || t.audible(c) == nil {
		return ConflictLines{}, false
	}
	now := t.audible(c)
	paths := pathsOf(now)
	lines := ConflictLines{Hunks: [2][]HunkView{{}, {}}, Secret: slices.ContainsFunc(paths, mask.SecretFile)}
	for i, side := range now.Sides {
		for _, h := range side.Hunks {
			lines.Hunks[i] = append(lines.Hunks[i], HunkView{h.Start, h.End, mask.Lines(h.Lines, paths...), mask.Lines(h.Base, paths...)})
		}
	}
	return lines, true
}
