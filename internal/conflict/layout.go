package conflict

import (
	"cmp"
	"maps"
	"slices"
)

// A layout says where a pair's files end up in a merge, after renames. It also holds the conflicts
// that are about paths rather than contents. It never changes.
type layout struct {
	finding
	base    *ancestor
	renames [2]renames // each side's
	// carried holds, for each side, where its new files go because the other side
	// has moved their folder.
	relocated [2]map[string]string
	movedBoth map[string]bool // the paths to which both sides moved one file
}

// survivesEdits reports whether an edit to a file leaves the layout as it is, provided that the
// other side has not changed that file.
func (l *layout) survivesEdits() bool {
	return len(l.conflicts)+len(l.renames[0].wanted)+len(l.renames[1].wanted) == 0
}

// computeLayout returns the layout of two works, and the paths whose findings are out of date. Last is their
// previous layout, or nil, and changed are the paths that have changed since.
func (r *reader) computeLayout(sides [2]*work, last *layout, changed []string) (next *layout, stale []string) {
	m := merger{reader: r, layout: &layout{}, sides: sides}
	previous := cmp.Or(last, &layout{})
	m.base = previous.base
	if m.base == nil {
		m.base = r.ancestor(sides[0].Head, sides[1].Head)
	}
	if m.base.unrelated() {
		m.uncompared = []Uncompared{{Checkouts: []string{sides[0].Checkout, sides[1].Checkout}, Reason: Unrelated}}
		return m.layout, nil
	}

	near := [2]overlap{m.overlap(0), m.overlap(1)}
	orphaned := [2]orphans{m.orphans(0, near[0].alone), m.orphans(1, near[1].alone)}
	contested := m.contestedAmong(slices.Concat(near[0].alone, near[1].alone))
	for s := range sides {
		m.renames[s] = m.findRenames(s, m.wanted(s, contested, orphaned[1-s]), previous.renames[s], changed)
	}
	m.movedBoth = commonTargets(m.renames[0].moved, m.renames[1].moved)
	for s := range sides {
		m.checkOrphans(s, orphaned[s])
		for _, path := range near[s].alone {
			m.checkFolders(s, path)
		}
	}
	for _, dir := range sortedSet(slices.Concat(near[0].folders, near[1].folders)) {
		m.checkSequence(dir)
	}
	m.conflicts = distinct(m.found.conflicts)
	m.uncompared = m.found.uncompared

	stale = slices.Clone(changed)
	if last == nil || !m.sameFolderMoves(last) {
		stale = slices.Concat(stale, contested, near[0].both)
	}
	for s := range sides {
		stale = append(stale, m.renames[s].differences(previous.renames[s], changed)...)
	}
	return m.layout, stale
}

// sameFolderMoves reports whether two layouts differ at most in which files were renamed.
func (l *layout) sameFolderMoves(other *layout) bool {
	for s := range l.renames {
		if !maps.Equal(l.relocated[s], other.relocated[s]) || l.renames[s].incomplete != other.renames[s].incomplete {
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

func (m *merger) overlap(s int) (o overlap) {
	w, other := m.sides[s], m.sides[1-s]
	var visit func(dir string, gone bool)
	visit = func(dir string, gone bool) {
		o.folders = append(o.folders, dir)
		for _, path := range w.folders[dir].files {
			if other.Files.Get(path).IsFile() && w.Files.Get(path).IsFile() {
				o.both = append(o.both, path)
			} else {
				o.alone = append(o.alone, path)
			}
		}
		for _, sub := range w.folders[dir].subfolders {
			// Everything counts under a folder that the other side has removed.
			if gone || m.touches(other, sub) {
				visit(sub, gone || !m.hasFolder(other, sub))
			}
		}
	}
	visit("", false)
	return o
}

// touches reports whether w may differ from the base at or under a path.
func (m *merger) touches(w *work, path string) bool {
	if w.Files.Has(path) || w.folders[path] != nil || len(m.base.others) > 0 {
		return true
	}
	return !m.base.is(w.Fork) && m.version(w.Fork, path) != m.version(m.base.commit, path)
}

// contestedAmong returns, in order, those of the paths that are contested.
func (m *merger) contestedAmong(paths []string) []string {
	return sortedSet(slices.DeleteFunc(paths, func(path string) bool { return !m.isContested(path) }))
}

// wanted returns the files whose renames by side s the merge depends on: the contested
// ones that it lacks, and those that were beside the other side's orphans.
func (m *merger) wanted(s int, contested []string, orphaned orphans) (paths []string) {
	for _, path := range contested {
		if !m.file(m.sides[s], path).IsFile() {
			paths = append(paths, path)
		}
	}
	for folder := range orphaned {
		for _, c := range m.appendChanges(nil, m.base.commit, "", folder) {
			paths = append(paths, c.Path)
		}
	}
	return sortedSet(paths)
}

// findRenames returns side s's renames. It reuses the last search's result if no change can have
// affected it.
func (m *merger) findRenames(s int, wanted []string, last renames, changed []string) renames {
	if len(wanted) == 0 {
		return renames{}
	}
	affectsRenames := func(path string) bool { return m.affectsRenames(last, m.base.commit, m.sides[s], path) }
	if slices.Equal(wanted, last.wanted) && !slices.ContainsFunc(changed, affectsRenames) {
		return last
	}
	return m.searchRenames(m.base.commit, m.sides[s], wanted)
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
