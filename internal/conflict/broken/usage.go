package broken

import (
	"context"

	"huddle/internal/conflict/symbols"
)

// A loss is a definition that the definer has removed, or that no longer takes some number of arguments.
type loss struct {
	file    *change
	old     symbols.Placed
	changed *symbols.Definition // what it is now; nil if it is gone

	receivers []symbols.Receiver // of its type; set only while one of the user's files is read
}

// A usage is the uses in one file that a loss breaks, and that are new.
type usage struct {
	file       *change
	source     symbols.Source
	uses       []symbols.Use
	likelihood symbols.Likelihood // of the most likely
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

func (l loss) matcher(in, home symbols.Source) *symbols.Matcher {
	m := symbols.NewMatcher(in, &l.old.Definition, home)
	m.Receivers = l.receivers
	return m
}

// brokenUses returns the uses in a file that may refer to a lost definition and that no longer work, with the
// likelihood of the most likely. Home is the file that had the definition.
func (l loss) brokenUses(in, home symbols.Source) (uses []symbols.Use, best symbols.Likelihood) {
	matcher := l.matcher(in, home)
	for _, u := range in.Uses {
		if likelihood := matcher.Match(u); likelihood != symbols.No && l.breaks(u) {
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

// A usageKey holds all that a [usage] depends on. A *change stands for its two versions.
type usageKey struct {
	home, file  *change
	theirs      *change // the definer's change to the user's file, if any
	owner, name string
	deletions   uint64 // a hash of the user's deleted files, if the file is new
}

// usageOf returns the new uses that a loss breaks in one of the user's files. It works that out only if the last
// comparison has not, so that an edit does not pay again for the files beside it.
func (c *comparison) usageOf(ctx context.Context, l loss, file *change, users []*change) usage {
	key := usageKey{home: l.file, file: file, theirs: c.definer.files[file.path], owner: l.old.Owner, name: l.old.Name}
	// A new file is set against the deleted ones, since it may be one of them moved.
	earlier := []*change{file}
	for _, other := range users {
		if file.old == "" && other.new == "" {
			earlier = append(earlier, other)
			key.deletions += symbols.Hash(string(other.old))
		}
	}
	u, known := c.lastUsages[key]
	if !known {
		l.receivers = c.updatedReceivers(ctx, l, key.theirs)
		u = c.newUses(ctx, l, file, earlier)
	}
	c.usages[key] = u
	return u
}

// updatedReceivers returns the receivers on which the definer has switched to a renamed member's new name, in one of
// its files. A new use beside those is of the same member, however common its name.
func (c *comparison) updatedReceivers(ctx context.Context, l loss, theirs *change) []symbols.Receiver {
	if theirs == nil || l.old.Owner == "" {
		return nil
	}
	next, isRenamed := l.file.diff.Replacement(l.old.Definition)
	if !isRenamed {
		return nil
	}
	before, errBefore := c.scan(ctx, theirs.path, theirs.old)
	after, errAfter := c.scan(ctx, theirs.path, theirs.new)
	if errBefore != nil || errAfter != nil {
		return nil
	}
	return symbols.UpdatedReceivers(before.File, after.File, l.old.Name, next.Name)
}

// newUses returns the uses that a loss breaks in a file, if that has more of them than the old versions of some
// files had. Otherwise it returns the zero usage.
func (c *comparison) newUses(ctx context.Context, l loss, file *change, earlier []*change) usage {
	u := usage{file: file}
	home, ok := c.home(ctx, l)
	scan := func() (err error) {
		u.source, err = c.scan(ctx, file.path, file.new)
		return err
	}
	if !ok || !c.user.try(file, scan) {
		return usage{}
	}
	now, _ := l.brokenUses(u.source, home)
	if len(now) == 0 {
		return usage{}
	}
	oldLines, err := c.linesWithUses(ctx, l, home, earlier)
	if err != nil || len(now) <= len(oldLines) {
		return usage{}
	}
	unmatched := map[string]int{}
	for _, line := range oldLines {
		unmatched[line]++
	}
	matcher := l.matcher(u.source, home)
	for _, use := range now {
		line := u.source.Line(int(use.Line))
		if unmatched[line]--; unmatched[line] < 0 {
			u.uses = append(u.uses, use)
			u.likelihood = max(u.likelihood, matcher.Match(use))
		}
	}
	return u
}

// linesWithUses returns the line of each use that a loss breaks in the old versions of some files.
func (c *comparison) linesWithUses(
	ctx context.Context,
	l loss,
	home symbols.Source,
	files []*change,
) ([]string, error) {
	var lines []string
	for _, file := range files {
		source, err := c.scan(ctx, file.path, file.old)
		if err != nil {
			return nil, err
		}
		uses, _ := l.brokenUses(source, home)
		for _, use := range uses {
			lines = append(lines, source.Line(int(use.Line)))
		}
	}
	return lines, nil
}
