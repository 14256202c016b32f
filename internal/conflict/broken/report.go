package broken

import (
	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/conflict/symbols"
)

// conflict describes a usage that the loss breaks.
func (e *examination) conflict(u usage) conflict.Conflict {
	c := conflict.Conflict{File: u.file.path, Kind: conflict.Broken}
	c.Definition.Name = e.old.Name
	c.Sides = [2]conflict.Side{e.definer.describe(e.file), e.user.describe(u.file)}
	c.Sides[0].Defines = true
	c.Sides[1].Hunks = quoteUses(u)

	change := merge.Hunk{Old: lineOf(e.before, e.old.Line), New: merge.Span{Start: e.old.Line - 1}}
	switch next := e.replacement; {
	case e.changed != nil:
		passes := int(u.uses[0].Arguments)
		c.Definition.Call = &conflict.Call{Passes: passes, Takes: e.changed.Nearest(passes)}
		change.New = lineOf(e.now, e.changed.Line)
	case next.file == e.file:
		c.Definition.NewName = next.Name
		change.New = lineOf(e.now, next.Line)
	case next.file != nil:
		c.Definition.NewName = next.Name
		c.Definition.NewPath = next.file.path
	}
	c.Sides[0].Hunks = conflict.Quote([]merge.Hunk{change})
	if c.Sides[0].Checkout > c.Sides[1].Checkout {
		c.Swap()
	}
	return c
}

// quoteUses returns a hunk for each line that has a new use.
func quoteUses(u usage) []conflict.Hunk {
	var hunks []merge.Hunk
	for i, use := range u.uses {
		if len(hunks) < conflict.MaxHunks && (i == 0 || use.Line != u.uses[i-1].Line) {
			hunks = append(hunks, merge.Hunk{New: lineOf(u.source, int(use.Line))})
		}
	}
	return conflict.Quote(hunks)
}

// lineOf returns one line of a file, counted from 1.
func lineOf(source symbols.Source, number int) merge.Span {
	return merge.Span{Start: number - 1, Lines: []string{source.Line(number)}}
}
