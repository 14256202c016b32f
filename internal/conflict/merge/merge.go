package merge

import (
	"iter"
	"slices"
	"strings"
)

// A Region is a span of a base text, and what two sides have in its place.
type Region struct{ Base, Ours, Theirs Span }

// Includes reports whether whole, a result of [Diff], makes every change that
// part makes to the same base, so that merging part in would add nothing.
func Includes(whole, part []Hunk) bool {
	for r := range regions(part, whole) {
		if len(r.ours) > 0 && !r.agreed() {
			return false
		}
	}
	return true
}

// Merge returns base with the changes of both sides, and conflict markers
// around both sides' lines wherever they conflict.
func Merge(base, ours, theirs []byte) []byte {
	return mergeWith(base, ours, theirs, func(r region) string {
		return "<<<<<<<\n" + strings.Join(
			r.Ours.Lines,
			"",
		) + "=======\n" + strings.Join(
			r.Theirs.Lines,
			"",
		) + ">>>>>>>\n"
	})
}

// mergeWith returns base with the changes of both sides, and what resolve returns wherever they conflict.
func mergeWith(base, ours, theirs []byte, resolve func(region) string) []byte {
	lines := split(base)
	done := 0
	var out []string
	for r := range regions(Diff(base, ours), Diff(base, theirs)) {
		out = append(out, lines[done:r.Base.Start]...)
		done = r.Base.End()
		switch {
		case r.conflicts():
			out = append(out, resolve(r))
		case len(r.ours) > 0:
			out = append(out, r.Ours.Lines...)
		default:
			out = append(out, r.Theirs.Lines...)
		}
	}
	return []byte(strings.Join(append(out, lines[done:]...), ""))
}

// A region is a [Region] that is covered by hunks that overlap or touch.
type region struct {
	Region
	ours, theirs []Hunk // each side's changes in it
}

func (r region) agreed() bool { return slices.Equal(r.Ours.Lines, r.Theirs.Lines) }

func (r region) conflicts() bool { return len(r.ours) > 0 && len(r.theirs) > 0 && !r.agreed() }

func regions(ours, theirs []Hunk) iter.Seq[region] {
	return func(yield func(region) bool) {
		a, b := cursor{rest: ours}, cursor{rest: theirs}
		for len(a.rest)+len(b.rest) > 0 {
			first := a.rest
			if len(first) == 0 || len(b.rest) > 0 && b.rest[0].Old.Start < first[0].Old.Start {
				first = b.rest
			}
			base := Span{Start: first[0].Old.Start}
			for grew := true; grew; {
				grew = a.take(&base) || b.take(&base)
			}
			r := region{ours: a.rest[:a.taken], theirs: b.rest[:b.taken]}
			r.Base, r.Ours, r.Theirs = base, a.apply(base), b.apply(base)
			if !yield(r) {
				return
			}
		}
	}
}

// A cursor walks through one side's hunks, a region at a time.
type cursor struct {
	rest  []Hunk // those not yet applied
	taken int    // how many of them are in the current region
	shift int    // lines gained through those applied
}

// take adds the next hunk to the region if it touches base, which grows to
// cover it.
func (c *cursor) take(base *Span) bool {
	if c.taken == len(c.rest) || !c.rest[c.taken].Old.Touches(*base) {
		return false
	}
	if old := c.rest[c.taken].Old; old.End() > base.End() {
		base.Lines = append(base.Lines, old.Lines[base.End()-old.Start:]...)
	}
	c.taken++
	return true
}

// apply returns this side's version of base, and moves on to the next region.
func (c *cursor) apply(base Span) Span {
	out, done := Span{Start: base.Start + c.shift}, 0
	for _, h := range c.rest[:c.taken] {
		out.Lines = append(append(out.Lines, base.Lines[done:h.Old.Start-base.Start]...), h.New.Lines...)
		done = h.Old.End() - base.Start
	}
	out.Lines = append(out.Lines, base.Lines[done:]...)
	c.rest, c.taken, c.shift = c.rest[c.taken:], 0, out.End()-base.End()
	return out
}
