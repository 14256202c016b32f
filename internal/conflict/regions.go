package conflict

import (
	"cmp"
	"slices"

	"huddle/internal/conflict/merge"
	"huddle/internal/conflict/outline"
)

// A Severity says how much care a [Region] needs. A greater one needs more.
type Severity uint8

// The severities.
const (
	Separate      Severity = iota + 1 // easy: the sides add lines, or change different statements, prose or imports
	SameStatement                     // easy: they change different words of one statement or signature
	Hard                              // they change the same words
)

// A Region is a run of lines in which two sides conflict. It holds no text, so it is known even where
// the lines are withheld.
type Region struct {
	// Start and End count the lines of the common base that come before the region, and before its end.
	// Unlike a side's own line numbers, they stay the same while that side edits elsewhere.
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Severity Severity `json:"severity"`
}

// Touches reports whether two regions of one base overlap or are adjacent.
func (r Region) Touches(other Region) bool { return r.Start <= other.End && other.Start <= r.End }

// A gradedRegion is a [Region] with what is needed to quote it.
type gradedRegion struct {
	Region
	lines    merge.Region
	function string
}

// grade gives each conflict between two diffs of a file its severity and its function.
func grade(file string, conflicts []merge.Conflict, diffs [2]diff) []gradedRegion {
	prose := outline.IsProse(file)
	graded := make([]gradedRegion, len(conflicts))
	for i, c := range conflicts {
		places := [2]outline.Place{diffs[0].placeAt(c.Base.Start), diffs[1].placeAt(c.Base.Start)}
		g := gradedRegion{
			Region: Region{Start: c.Base.Start, End: c.Base.End(), Severity: Separate},
			lines:  trimInsertion(c.Region),
		}
		switch {
		case !c.Easy:
			g.Severity = Hard
		case !prose && inOneStatement(c, places):
			g.Severity = SameStatement
		}
		if !prose {
			g.function = cmp.Or(diffs[0].functionIn(c.Base), diffs[1].functionIn(c.Base))
		}
		graded[i] = g
	}
	return graded
}

// inOneStatement reports whether both sides of an easy conflict change one statement, given where each starts.
func inOneStatement(c merge.Conflict, places [2]outline.Place) bool {
	if places[0].Import && places[1].Import {
		return false
	}
	sameParentheses := places[0].Statement != 0 && places[0].Statement == places[1].Statement
	return sameParentheses || slices.ContainsFunc(c.SharedLines, outline.IsStatement)
}

// placeAt returns the place of the first hunk that starts at or after a line of the base. There must be one.
func (d diff) placeAt(line int) outline.Place {
	return d.places[d.firstHunkFrom(line)]
}

func (d diff) firstHunkFrom(line int) int {
	i, _ := slices.BinarySearchFunc(d.hunks, line, func(h merge.Hunk, line int) int { return h.Old.Start - line })
	return i
}

// functionIn returns the first function that holds one of the hunks in a span of the base, or "".
func (d diff) functionIn(base merge.Span) string {
	for _, p := range d.places[d.firstHunkFrom(base.Start):d.firstHunkFrom(base.End()+1)] {
		if p.Function != "" {
			return p.Function
		}
	}
	return ""
}

// hardRegions returns the regions that are hard, in order.
func hardRegions(graded []gradedRegion) (hard []Region) {
	for _, g := range graded {
		if g.Severity == Hard {
			hard = append(hard, g.Region)
		}
	}
	return hard
}

// touchesAny reports whether a region touches one of the others, which are in order.
func touchesAny(r Region, others []Region) bool {
	i, _ := slices.BinarySearchFunc(others, r.Start, func(other Region, start int) int { return other.End - start })
	return i < len(others) && others[i].Touches(r)
}

// quoteRegions fills in a conflict's regions and hunks. If there are too many, it keeps the most severe.
func (c *Conflict) quoteRegions(q *quoter, graded []gradedRegion) {
	graded = slices.Clone(graded)
	slices.SortStableFunc(graded, func(a, b gradedRegion) int { return cmp.Compare(b.Severity, a.Severity) })
	graded = graded[:q.room(len(graded))]
	slices.SortFunc(graded, func(a, b gradedRegion) int { return a.Start - b.Start })
	for i, g := range graded {
		graded[i].lines = q.focus(g.lines)
	}
	for s := range c.Sides {
		c.Sides[s].Hunks = q.quote(hunksOf(graded, s))
		for i, g := range graded {
			c.Sides[s].Hunks[i].Function = g.function
		}
	}
	c.Omitted = q.omitted
	if c.Kind == Content { // two new files conflict as a whole
		for _, g := range graded {
			c.Regions = append(c.Regions, g.Region)
		}
	}
}

// hunksOf returns side s's change in each region.
func hunksOf(graded []gradedRegion, s int) []merge.Hunk {
	hunks := make([]merge.Hunk, len(graded))
	for i, g := range graded {
		hunks[i] = merge.Hunk{Old: g.lines.Base, New: [2]merge.Span{g.lines.Ours, g.lines.Theirs}[s]}
	}
	return hunks
}

// Severity returns that of the conflict's most severe region. A conflict that has no regions is hard.
func (c *Conflict) Severity() Severity {
	if len(c.Regions) == 0 {
		return Hard
	}
	return slices.MaxFunc(c.Regions, func(a, b Region) int { return cmp.Compare(a.Severity, b.Severity) }).Severity
}

// Easy reports whether both sides' changes to the file can be combined, as [merge.Combine] does.
func (c *Conflict) Easy() bool { return c.Severity() < Hard }

// OnlyFormat reports whether a checkout's part in the conflict is only a change of format, which it
// can undo and make again later at no cost.
func (c *Conflict) OnlyFormat() bool { return c.Sides[0].Reformats || c.Sides[1].Reformats }

// Serious reports whether one side's work must give way to the other's, or be resolved by hand.
func (c *Conflict) Serious() bool { return !c.Easy() && !c.OnlyFormat() }

// WorstRegions returns the regions that have the conflict's severity.
func (c *Conflict) WorstRegions() []Region {
	worst := c.Severity()
	return slices.DeleteFunc(slices.Clone(c.Regions), func(r Region) bool { return r.Severity < worst })
}

// WorstHunks returns a side's hunks in the regions that have the conflict's severity.
func (c *Conflict) WorstHunks(side int) (hunks []Hunk) {
	worst := c.Severity()
	for i, h := range c.Sides[side].Hunks {
		if i >= len(c.Regions) || c.Regions[i].Severity == worst {
			hunks = append(hunks, h)
		}
	}
	return hunks
}
