package conflict

import (
	"slices"

	"huddle/internal/conflict/merge"
	"huddle/internal/conflict/outline"
)

// mergeVersions merges two sides' versions of a file, which they have at the
// given paths.
func (m *merger) mergeVersions(file string, at [2]string, base Version, v [2]Version) {
	modesClash := clash(base.Mode, v[0].Mode, v[1].Mode)
	typesDiffer := v[0].Mode != v[1].Mode && (!v[0].IsRegular() || !v[1].IsRegular())
	switch {
	case v[0] == base || v[1] == base:
	case modesClash || typesDiffer:
		m.report(Conflict{File: file, Kind: FileType}, at)
		return
	case clash(base.ID, v[0].ID, v[1].ID):
		misses := m.misses
		if c, ok := m.mergeLines(at, base, v); ok {
			c.File = file
			m.report(c, at)
			return
		}
		// Two new files are judged by their hashes if need be.
		if m.misses > misses && base.IsFile() {
			m.skip(file, at, m.missed)
			return
		}
	}
	m.share(file, at)
}

// clash reports whether two sides changed a value to different things.
func clash[T comparable](base, a, b T) bool { return a != b && a != base && b != base }

// mergeLines returns the conflict between two changed contents, if they have one.
func (m *merger) mergeLines(at [2]string, base Version, v [2]Version) (Conflict, bool) {
	driver := max(m.sides[0].Files.Get(at[0]).Driver, m.sides[1].Files.Get(at[1]).Driver)
	if driver == Whole {
		return Conflict{Kind: Binary}, true
	}
	a, skippedA := m.skipDiff(base, v[0])
	b, skippedB := m.skipDiff(base, v[1])
	if !skippedA && !skippedB {
		a, b = m.diff(base, v[0]), m.diff(base, v[1])
	}
	unread := (skippedA || skippedB) && !a.opaque && !b.opaque
	if unread || (a.missing || b.missing) && !base.IsFile() {
		// Two new files with different hashes conflict, whatever they hold, unless one is empty.
		c := Conflict{Kind: AddAdd, Generated: a.generated || b.generated}
		return c, driver != Union && !isEmpty(v[0].ID) && !isEmpty(v[1].ID)
	}
	if a.opaque || b.opaque {
		return Conflict{Kind: Binary}, !a.missing && !b.missing
	}
	conflicts := merge.Conflicts(a.hunks, b.hunks)
	if driver == Union || len(conflicts) == 0 {
		return Conflict{}, false
	}
	return m.describeLines(at, base, conflicts, [2]diff{a, b}), true
}

// describeLines returns the conflict of a file in which two diffs conflict by line.
func (m *merger) describeLines(at [2]string, base Version, conflicts []merge.Conflict, diffs [2]diff) Conflict {
	c := Conflict{Kind: Content, Generated: diffs[0].generated || diffs[1].generated}
	if !base.IsFile() {
		c.Kind = AddAdd
	}
	graded := grade(at[0], conflicts, diffs)
	for s, d := range diffs {
		c.Inherited = c.Inherited || m.inherits(s) && m.fromTrunk(s, at[s], base, hunksOf(graded, s))
		changesNesting := d.renests && outline.NestsByIndent(at[s])
		canUndo := c.Kind == Content && m.sides[s].Checkout != Trunk
		c.Sides[s].Reformats = d.reformats && !changesNesting && canUndo
	}
	m.found.hard = hardRegions(graded)
	isOld := func(g gradedRegion) bool { return g.Severity == Hard && touchesAny(g.Region, m.oldHard) }
	c.quoteRegions(newQuoter(m.quotesWhole), slices.DeleteFunc(graded, isOld))
	return c
}

// fromTrunk reports whether side s has all of the hunks from its fork, and none
// by a change of its own.
func (m *merger) fromTrunk(s int, path string, base Version, hunks []merge.Hunk) bool {
	w := m.sides[s]
	forked := m.version(w.Fork, path).AsFile()
	if forked == base || !forked.IsFile() {
		return false
	}
	return !slices.ContainsFunc(m.diff(forked, m.file(w, path)).hunks, func(own merge.Hunk) bool {
		return slices.ContainsFunc(hunks, func(h merge.Hunk) bool { return h.New.Touches(own.New) })
	})
}

// trimInsertion narrows two insertions at one place, such as two new files, to
// where they differ.
func trimInsertion(r merge.Region) merge.Region {
	if len(r.Base.Lines) > 0 {
		return r
	}
	a, b := r.Ours.Lines, r.Theirs.Lines
	for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
		a, b = a[1:], b[1:]
		r.Ours.Start++
		r.Theirs.Start++
	}
	for len(a) > 1 && len(b) > 1 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	r.Ours.Lines = a
	r.Theirs.Lines = b
	return r
}
