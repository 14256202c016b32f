package conflict

import (
	"cmp"
	"maps"
	"slices"
)

// A layout says where a pair's files go in a merge, and holds the conflicts that come of
// their places rather than of their contents. It never changes.
type layout struct {
	finding
	base    *ancestor
	renames [2]renames // each side's
	// carried holds, for each side, where its new files go because the other side
	// has moved their folder.
	carried   [2]map[string]string
	movedBoth map[string]bool // the paths to which both sides moved one file
}

// isPlain reports whether an edit to a file leaves the layout as it is, provided that the
// other side has not changed that file.
func (l *layout) isPlain() bool {
	return len(l.conflicts)+len(l.renames[0].wanted)+len(l.renames[1].wanted) == 0
}

// layOut returns the layout of two works, and the paths whose findings are out of date.
// Last is their layout before the changed paths changed, or nil.
func (r *reader) layOut(sides [2]*work, last *layout, changed []string) (next *layout, stale []string) {
	t := trial{reader: r, layout: &layout{}, sides: sides}
	previous := cmp.Or(last, &layout{})
	if t.base = previous.base; t.base == nil {
		t.base = r.ancestor(sides[0].Head, sides[1].Head)
	}
	if t.base.unrelated() {
		t.uncompared = []Uncompared{{Checkouts: []string{sides[0].Checkout, sides[1].Checkout}, Reason: Unrelated}}
		return t.layout, nil
	}

	near := [2]overlap{t.overlap(0), t.overlap(1)}
	orphaned := [2]orphans{t.orphans(0, near[0].alone), t.orphans(1, near[1].alone)}
	contested := t.contestedAmong(slices.Concat(near[0].alone, near[1].alone))
	for s := range sides {
		t.renames[s] = t.findRenames(s, t.wanted(s, contested, orphaned[1-s]), previous.renames[s], changed)
	}
	t.movedBoth = commonTargets(t.renames[0].moved, t.renames[1].moved)
	for s := range sides {
		t.checkOrphans(s, orphaned[s])
		for _, path := range near[s].alone {
			t.checkFolders(s, path)
		}
	}
	for _, dir := range sortedSet(slices.Concat(near[0].folders, near[1].folders)) {
		t.checkSequence(dir)
	}
	t.conflicts = distinct(t.found.conflicts)
	t.uncompared = t.found.uncompared

	stale = slices.Clone(changed)
	if last == nil || !t.sameRoutes(last) {
		stale = slices.Concat(stale, contested, near[0].both)
	}
	for s := range sides {
		stale = append(stale, t.renames[s].differences(previous.renames[s], changed)...)
	}
	return t.layout, stale
}

// sameRoutes reports whether two layouts differ at most in which files were renamed.
func (l *layout) sameRoutes(other *layout) bool {
	for s := range l.renames {
		if !maps.Equal(l.carried[s], other.carried[s]) || l.renames[s].unsure != other.renames[s].unsure {
			return false
		}
	}
	return true
}

// An overlap is the part of a side's Files that lies in the top folder, or in folders where
// the other side has changed something too. No other file of the side can conflict, except
// by way of a rename.
type overlap struct {
	folders []string
	both    []string // the paths at which both sides' Files have a file
	alone   []string // the rest
}

func (t *trial) overlap(s int) (o overlap) {
	w, other := t.sides[s], t.sides[1-s]
	var visit func(dir string, gone bool)
	visit = func(dir string, gone bool) {
		o.folders = append(o.folders, dir)
		for _, path := range w.folders[dir].files {
			if other.Files[path].IsFile() && w.Files[path].IsFile() {
				o.both = append(o.both, path)
			} else {
				o.alone = append(o.alone, path)
			}
		}
		for _, sub := range w.folders[dir].subfolders {
			// Everything counts under a folder that the other side has done away with.
			if gone || t.touches(other, sub) {
				visit(sub, gone || !t.hasFolder(other, sub))
			}
		}
	}
	visit("", false)
	return o
}

// touches reports whether w may differ from the base at or under a path.
func (t *trial) touches(w *work, path string) bool {
	if _, own := w.Files[path]; own || w.folders[path] != nil || len(t.base.others) > 0 {
		return true
	}
	return !t.base.is(w.Fork) && t.version(w.Fork, path) != t.version(t.base.commit, path)
}

// contestedAmong returns, in order, those of the paths that are contested.
func (t *trial) contestedAmong(paths []string) []string {
	return sortedSet(slices.DeleteFunc(paths, func(path string) bool { return !t.isContested(path) }))
}

// wanted returns the files whose renames by side s the merge depends on: the contested
// ones that it lacks, and those that were beside the other side's orphans.
func (t *trial) wanted(s int, contested []string, orphaned orphans) (paths []string) {
	for _, path := range contested {
		if !t.file(t.sides[s], path).IsFile() {
			paths = append(paths, path)
		}
	}
	for folder := range orphaned {
		for _, c := range t.appendChanges(nil, t.base.commit, "", folder) {
			paths = append(paths, c.Path)
		}
	}
	return sortedSet(paths)
}

// findRenames returns side s's renames, without a search if the last one's result holds.
func (t *trial) findRenames(s int, wanted []string, last renames, changed []string) renames {
	if len(wanted) == 0 {
		return renames{}
	}
	sways := func(path string) bool { return t.sways(last, t.base.commit, t.sides[s], path) }
	if slices.Equal(wanted, last.wanted) && !slices.ContainsFunc(changed, sways) {
		return last
	}
	return t.searchRenames(t.base.commit, t.sides[s], wanted)
}

// commonTargets returns the paths to which two sides have moved the same file.
func commonTargets(a, b map[string]string) map[string]bool {
	targets := map[string]bool{}
	for from, to := range a {
		if b[from] == to {
			targets[to] = true
		}
	}
	return targets
}
