package conflict

import (
	"slices"

	"huddle/internal/conflict/merge"
)

// mergeVersions merges two sides' versions of a file, which they have at the
// given paths.
func (t *trial) mergeVersions(file string, at [2]string, base Version, v [2]Version) {
	modesClash := clash(base.Mode, v[0].Mode, v[1].Mode)
	typesDiffer := v[0].Mode != v[1].Mode && (!v[0].IsRegular() || !v[1].IsRegular())
	switch {
	case v[0] == base || v[1] == base:
	case modesClash || typesDiffer:
		t.report(Conflict{File: file, Kind: FileType}, at)
		return
	case clash(base.ID, v[0].ID, v[1].ID):
		misses := t.misses
		if c, ok := t.mergeLines(at, base, v); ok {
			c.File = file
			t.report(c, at)
			return
		}
		// Two new files are judged by their hashes if need be.
		if t.misses > misses && base.IsFile() {
			t.skip(file, at, t.missed)
			return
		}
	}
	t.share(file, at)
}

// clash reports whether two sides changed a value to different things.
func clash[T comparable](base, a, b T) bool { return a != b && a != base && b != base }

// mergeLines returns the conflict between two changed contents, if they have one.
func (t *trial) mergeLines(at [2]string, base Version, v [2]Version) (Conflict, bool) {
	driver := max(t.sides[0].Files[at[0]].Driver, t.sides[1].Files[at[1]].Driver)
	if driver == Whole {
		return Conflict{Kind: Binary}, true
	}
	a, skippedA := t.skipDiff(base, v[0])
	b, skippedB := t.skipDiff(base, v[1])
	if !skippedA && !skippedB {
		a, b = t.diff(base, v[0]), t.diff(base, v[1])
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
	regions := merge.Conflicts(a.hunks, b.hunks)
	if driver == Union || len(regions) == 0 {
		return Conflict{}, false
	}

	c := Conflict{Kind: Content, Generated: a.generated || b.generated}
	if !base.IsFile() {
		c.Kind = AddAdd
	}
	var hunks [2][]merge.Hunk
	for _, r := range regions {
		r = trimInsertion(r)
		hunks[0] = append(hunks[0], merge.Hunk{Old: r.Base, New: r.Ours})
		hunks[1] = append(hunks[1], merge.Hunk{Old: r.Base, New: r.Theirs})
	}
	for s := range t.sides {
		c.Sides[s].Hunks = Quote(hunks[s])
		c.Inherited = c.Inherited || t.inherits(s) && t.fromTrunk(s, at[s], base, hunks[s])
	}
	return c, true
}

// fromTrunk reports whether side s has all of the hunks from its fork, and none
// by a change of its own.
func (t *trial) fromTrunk(s int, path string, base Version, hunks []merge.Hunk) bool {
	w := t.sides[s]
	forked := t.version(w.Fork, path).AsFile()
	if forked == base || !forked.IsFile() {
		return false
	}
	return !slices.ContainsFunc(t.diff(forked, t.file(w, path)).hunks, func(own merge.Hunk) bool {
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
	r.Ours.Lines, r.Theirs.Lines = a, b
	return r
}
