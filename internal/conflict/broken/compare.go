package broken

import (
	"context"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/conflict/symbols"
)

// maxBreaks is the most that are reported in one direction. A side that has more has to be rebased in any case.
const maxBreaks = 100

// A comparison finds where one side uses what another has changed. The two may be the same.
type comparison struct {
	*reader
	definer, user *side
	searches      int // how many it has needed

	lastUsages, usages map[usageKey]usage // those that the last comparison needed, and this one
}

// breaks returns the breaks of the comparison. It keeps those of the last ones whose files cannot be read now.
func (c *comparison) breaks(ctx context.Context, last []conflict.Conflict) (found []conflict.Conflict) {
	c.load(ctx, c.definer)
	if len(c.definer.losing) > 0 || len(last) > 0 {
		c.load(ctx, c.user)
	}
	for _, file := range c.definer.losing {
		for _, l := range lossesIn(file) {
			if len(found) < maxBreaks && c.user.err == nil {
				found = append(found, c.breaksOf(ctx, l, c.user.inLanguage(file.language))...)
			}
		}
	}
	found = found[:min(len(found), maxBreaks)]
	for _, old := range last {
		unknown := c.user.cannotRead(old.File) || c.definer.cannotRead(old.Sides[old.Definer()].Path)
		same := func(b conflict.Conflict) bool { return conflict.Compare(&b, &old) == 0 }
		if unknown && !slices.ContainsFunc(found, same) {
			found = append(found, old)
		}
	}
	return found
}

// breaksOf returns a break for each of the user's files that has gained a use which a loss breaks.
func (c *comparison) breaksOf(ctx context.Context, l loss, users []*change) (found []conflict.Conflict) {
	var usages []usage
	word := wordOf(l.old.Name)
	for _, file := range users {
		if c.canBreak(l, file) && c.addedWords(ctx, c.user, file).mayHold(word) {
			if u := c.usageOf(ctx, l, file, users); len(u.uses) > 0 {
				usages = append(usages, u)
			}
		}
	}
	if len(usages) == 0 || c.userDefines(ctx, l, users) {
		return nil
	}
	e, ok := c.examine(ctx, l)
	for _, u := range usages {
		if ok && e.confirms(ctx, u) {
			found = append(found, e.conflict(u))
		}
	}
	return found
}

// canBreak reports whether a use in one of the user's files counts. Within one checkout, nobody can tell who
// wrote which line of one file.
func (c *comparison) canBreak(l loss, file *change) bool {
	return !c.user.Landed[file.path] && (c.definer != c.user || file != l.file)
}

// userDefines reports whether the user has itself added, removed or changed a definition with a loss's name.
func (c *comparison) userDefines(ctx context.Context, l loss, users []*change) bool {
	if c.user == c.definer {
		return false
	}
	named := func(d symbols.Placed) bool { return l.file.language.Rivals(&d.Definition, &l.old.Definition) }
	return slices.ContainsFunc(users, func(file *change) bool {
		if file.old == "" && !c.addedWords(ctx, c.user, file).mayHold(wordOf(l.old.Name)) {
			return false
		}
		d := c.diffOf(ctx, c.user, file)
		return slices.ContainsFunc(d.Added, named) || slices.ContainsFunc(d.Removed, named) ||
			slices.ContainsFunc(d.Changed, func(change symbols.Change) bool { return change.Old.Name == l.old.Name })
	})
}
