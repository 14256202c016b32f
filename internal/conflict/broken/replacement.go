package broken

import (
	"context"
	"slices"

	"huddle/internal/conflict/symbols"
)

// This file works out what has become of a removed definition.

// A replacement is the definition that a removed one was renamed to. It is zero if there is none.
type replacement struct {
	symbols.Placed
	file *change
}

// hasMoved reports whether the definer has added a definition with the lost one's name. If that was plainly renamed,
// a namesake with another owner is only that.
func (e *examination) hasMoved(ctx context.Context) bool {
	same := func(d symbols.Placed) bool {
		isCopy := symbols.SameBody(e.old, d)
		return d.Name == e.old.Name && (d.Owner == e.old.Owner || isCopy || e.replacement.file == nil)
	}
	return slices.ContainsFunc(e.files, func(file *change) bool {
		return slices.ContainsFunc(e.diffOf(ctx, e.definer, file).Added, same)
	})
}

// findReplacement returns the added definition that is most like the lost one, if any is enough like it.
func (e *examination) findReplacement(ctx context.Context) replacement {
	home, diff := e.file, e.file.diff
	if moved := e.movedTo(ctx, e.file); moved != nil {
		home = moved
		diff = new(symbols.Compare(definitionsOf(diff.Removed), definitionsOf(e.diffOf(ctx, e.definer, moved).Added)))
	}
	if added, ok := diff.Replacement(e.old.Definition); ok {
		return replacement{added, home}
	}
	for _, file := range e.files {
		for _, added := range e.diffOf(ctx, e.definer, file).Added {
			if added.Owner == e.old.Owner && symbols.SameBody(e.old, added) {
				return replacement{added, file}
			}
		}
	}
	return replacement{}
}

func definitionsOf(placed []symbols.Placed) (all []symbols.Definition) {
	for _, p := range placed {
		all = append(all, p.Definition)
	}
	return all
}

// movedTo returns the new file that a deleted one has become, or nil if there is none. That is the one with the most
// words in common with it, if those are enough.
func (e *examination) movedTo(ctx context.Context, deleted *change) (best *change) {
	if deleted.new != "" {
		return nil
	}
	words := e.filter(ctx, e.definer, deleted, "", deleted.old)
	highest := 0.6
	for _, file := range e.files {
		if file.old != "" {
			continue
		}
		if similarity := words.similarity(e.allWords(ctx, e.definer, file)); similarity > highest {
			best, highest = file, similarity
		}
	}
	return best
}
