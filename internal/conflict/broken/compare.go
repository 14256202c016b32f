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
}

// A loss is a definition that the definer has removed, or that no longer takes some number of arguments.
type loss struct {
	file    *change
	old     symbols.Placed
	changed *symbols.Definition // what it is now; nil if it is gone
}

// A usage is the uses in one file that a loss breaks, and that are new.
type usage struct {
	file       *change
	source     symbols.Source
	uses       []symbols.Use
	likelihood symbols.Likelihood // of the most likely
}

// breaks returns the breaks of the comparison. It keeps those of the last ones whose files cannot be read now.
func (c *comparison) breaks(ctx context.Context, last []conflict.Conflict) (found []conflict.Conflict) {
	c.load(ctx, c.definer)
	if len(c.definer.losing) > 0 || len(last) > 0 {
		c.load(ctx, c.user)
	}
	for _, file := range c.definer.losing {
		users := c.user.inLanguage(file.language)
		for _, l := range lossesIn(file) {
			if len(found) < maxBreaks && c.user.err == nil {
				found = append(found, c.breaksOf(ctx, l, users)...)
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

func lossesIn(file *change) (losses []loss) {
	for _, d := range file.diff.Removed {
		losses = append(losses, loss{file: file, old: d})
	}
	for _, d := range file.diff.Changed {
		losses = append(losses, loss{file: file, old: symbols.Placed{Definition: d.Old}, changed: &d.New})
	}
	return losses
}

// breaksOf returns a break for each of the user's files that has gained a use which a loss breaks.
func (c *comparison) breaksOf(ctx context.Context, l loss, users []*change) (found []conflict.Conflict) {
	var usages []usage
	word := wordOf(l.old.Name)
	for _, file := range users {
		if c.canBreak(l, file) && c.addedWords(ctx, c.user, file).mayHold(word) {
			if u := c.newUses(ctx, l, file, users); len(u.uses) > 0 {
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

// breaks reports whether the loss breaks a use that refers to it.
func (l loss) breaks(u symbols.Use) bool {
	switch {
	case u.IsDefaultImport(): // it goes by the file's name, and not by the definition's
		return l.file.new == ""
	case l.changed != nil:
		return l.old.Takes(u) && !l.changed.Takes(u)
	}
	return true
}

// brokenUses returns the uses in a file that may refer to a lost definition and that no longer work, with the
// likelihood of the most likely. Home is the file that had the definition.
func (l loss) brokenUses(in, home symbols.Source) (uses []symbols.Use, best symbols.Likelihood) {
	for _, u := range in.Uses {
		if u.Name != l.old.Name || !l.breaks(u) {
			continue
		}
		if likelihood := symbols.Match(u, in, &l.old.Definition, home); likelihood != symbols.No {
			uses = append(uses, u)
			best = max(best, likelihood)
		}
	}
	return uses, best
}

// home returns the file that had a lost definition, as it was, and whether it can be read.
func (c *comparison) home(ctx context.Context, l loss) (home symbols.Source, ok bool) {
	ok = c.definer.try(l.file, func() (err error) {
		home, err = c.scan(ctx, l.file.path, l.file.old)
		return err
	})
	home.Project = c.project(ctx, c.definer.from, l.file)
	return home, ok
}

// newUses returns the uses that a loss breaks in one of the user's files, if that has more of them than it had.
// A new file is set against the user's deleted files, since it may be one of them moved.
func (c *comparison) newUses(ctx context.Context, l loss, file *change, users []*change) usage {
	u := usage{file: file}
	home, ok := c.home(ctx, l)
	scan := func() (err error) {
		u.source, err = c.scan(ctx, file.path, file.new)
		return err
	}
	if !ok || !c.user.try(file, scan) {
		return u
	}
	now, _ := l.brokenUses(u.source, home)
	oldLines := map[string]int{}
	had := 0
	for _, before := range users {
		if len(now) == 0 || before != file && (file.old != "" || before.new != "") {
			continue
		}
		source, err := c.scan(ctx, before.path, before.old)
		if err != nil {
			return u
		}
		uses, _ := l.brokenUses(source, home)
		had += len(uses)
		for _, use := range uses {
			oldLines[source.Line(int(use.Line))]++
		}
	}
	if len(now) <= had {
		return u
	}
	for _, use := range now {
		line := u.source.Line(int(use.Line))
		if oldLines[line]--; oldLines[line] < 0 {
			u.uses = append(u.uses, use)
			u.likelihood = max(u.likelihood, symbols.Match(use, u.source, &l.old.Definition, home))
		}
	}
	return u
}
