package conflict

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"huddle/internal/conflict/merge"
)

// A Parent is the work that a stacked branch builds on. It is zero for a branch that starts at the trunk.
type Parent struct {
	Checkout string // the parent's, or [Trunk] once the parent has landed as other commits
	Base     Commit // the newest of the parent's commits that the branch has
	Replaced bool   // Checkout has other commits in place of Base, as after an amend, a rebase or a squash

	Name string // of its branch; "" if that has been deleted and is not known
	Onto string // if Replaced, what to rebase onto: a branch, or its commit if the name is not [ShellSafe]
}

// RebaseCommand returns the command that moves a branch's own work off the commits that its parent has
// replaced, or "" if there are none.
func (p Parent) RebaseCommand() string {
	const shortHash = 12
	if !p.Replaced || !ShellSafe(p.Onto) || !ShellSafe(string(p.Base)) {
		return ""
	}
	return fmt.Sprintf("git rebase --onto %s %.*s --autostash", p.Onto, shortHash, p.Base)
}

// ShellSafe reports whether a revision can be put in a command as it is.
func ShellSafe(revision string) bool {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./+", r)
	}
	return revision != "" && revision[0] != '-' && !strings.ContainsFunc(revision, special)
}

// fromParent reports whether side s has its part in a conflict only because it is stacked on another branch.
func (m *merger) fromParent(s int, c *Conflict) bool {
	w := m.sides[s]
	if w.Parent.Base == "" {
		return false
	}
	side := c.Sides[s]
	parents := m.version(w.Parent.Base, side.Path).AsFile()
	own := m.file(w, side.Path)
	switch {
	case parents == m.version(w.Fork, side.Path).AsFile():
		return false
	case w.Parent.Replaced && w.Parent.Checkout == m.sides[1-s].Checkout:
		return true // two versions of the parent's change meet, until the branch is rebased
	case own == parents:
		return true
	case c.Kind != Content || len(side.Hunks) == 0 || len(side.Hunks) == MaxHunks:
		return false // not all of the conflict's lines are known
	}
	d := m.diff(parents, own)
	return !d.opaque && !slices.ContainsFunc(d.hunks, func(change merge.Hunk) bool {
		return slices.ContainsFunc(side.Hunks, func(h Hunk) bool { return h.meets(change.New) })
	})
}

// meets reports whether a span of the side's file is among the hunk's lines. An empty span, where lines
// were removed, also counts if it is next to them.
func (h Hunk) meets(span merge.Span) bool {
	if len(span.Lines) == 0 {
		return h.Start-1 <= span.Start && span.Start <= h.End
	}
	return h.Start <= span.End() && span.Start < h.End
}
