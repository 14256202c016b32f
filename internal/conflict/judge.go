package conflict

import (
	"cmp"
	"slices"

	"huddle/internal/generated"
)

// A trial merges two works, as far as is needed to find their conflicts. Sides
// are numbered 0 and 1, so that 1-s is the other of s.
type trial struct {
	*reader
	ruling
	sides [2]*work
	moved [2]map[string]string // each side's renames, by old path
	// unsure holds, for each side, why its search for renames may have missed one.
	unsure [2]Reason
	// carried holds, for each side, where its new files go because the other side
	// has moved their folder.
	carried [2]map[string]string
}

// judge returns the ruling on two works. It reuses base if their heads have
// not moved.
func (r *reader) judge(a, b *work, base *ancestor) ruling {
	if base == nil || base.heads != [2]Commit{a.Head, b.Head} {
		base = r.ancestor(a.Head, b.Head)
	}
	if base.unrelated() {
		return ruling{uncompared: []Uncompared{{Checkouts: []string{a.Checkout, b.Checkout}, Reason: Unrelated}}}
	}
	t := trial{reader: r, ruling: ruling{base: base}, sides: [2]*work{a, b}}
	contested := t.contested()
	orphaned := [2]orphans{t.orphans(0), t.orphans(1)}
	for s := range t.sides {
		t.findRenames(s, contested, orphaned[1-s])
	}
	for s := range t.sides {
		t.checkOrphans(s, orphaned[s])
	}
	for _, path := range contested {
		t.mergePath(path)
	}
	for s, w := range t.sides {
		for path, file := range w.Files {
			if file.IsFile() {
				t.checkFolders(s, path)
				t.checkSequence(s, path)
			}
		}
	}
	// Several paths can lead to one conflict; the first of them stands for all.
	slices.SortFunc(t.conflicts, func(a, b Conflict) int {
		if order := compare(a, b); order != 0 {
			return order
		}
		return slices.Compare([]string{a.Sides[0].Path, a.Sides[1].Path}, []string{b.Sides[0].Path, b.Sides[1].Path})
	})
	t.conflicts = slices.CompactFunc(t.conflicts, func(a, b Conflict) bool { return compare(a, b) == 0 })
	return t.ruling
}

// contested returns the paths at which both sides differ from the base.
func (t *trial) contested() []string {
	var paths []string
	for s, w := range t.sides {
		for path := range w.Files {
			if t.changed(t.base, t.sides[1-s], path) && t.changed(t.base, w, path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// findRenames looks for side s's renames of the files that the merge depends
// on: the contested ones, and those that were beside the other side's orphans.
func (t *trial) findRenames(s int, contested []string, orphaned orphans) {
	var wanted []string
	for _, path := range contested {
		if !t.file(t.sides[s], path).IsFile() {
			wanted = append(wanted, path)
		}
	}
	for folder := range orphaned {
		for _, c := range t.appendChanges(nil, t.base.commit, "", folder) {
			wanted = append(wanted, c.Path)
		}
	}
	if len(wanted) > 0 {
		misses := t.misses
		t.moved[s], t.renamed = t.renames(t.base.commit, t.sides[s], wanted), true
		if t.misses > misses {
			t.unsure[s] = t.missed
		}
	}
}

// mergePath merges a contested path, following it to wherever it was moved.
func (t *trial) mergePath(path string) {
	base := t.inherited(t.base, path)
	file := path
	var at, merged [2]string // where each side has the file, and where it would put it
	var versions [2]Version
	var unsure Reason // set if a side that lacks the file may have moved it
	for s, w := range t.sides {
		at[s] = cmp.Or(t.moved[s][path], path)
		versions[s] = t.file(w, at[s])
		if merged[s] = cmp.Or(t.carried[s][at[s]], at[s]); merged[s] != path {
			file = merged[s]
		}
		if !versions[s].IsFile() {
			unsure = cmp.Or(unsure, t.unsure[s])
		}
	}
	switch {
	case unsure != "":
		t.skip(path, at, unsure)
	case !versions[0].IsFile() && !versions[1].IsFile():
		t.share(path, at)
	case !versions[0].IsFile() || !versions[1].IsFile():
		kind := ModifyDelete
		if file != path {
			kind = Rename
		}
		t.reportChanges(kind, file, at, base)
	case merged[0] != merged[1] && at[0] != path && at[1] != path:
		t.reportChanges(Rename, path, at, base)
	case !base.IsFile() && t.bothMovedTo(path):
		// It is merged under its old path.
	default:
		t.mergeVersions(file, at, base, versions)
	}
}

func (t *trial) bothMovedTo(path string) bool {
	for from, to := range t.moved[0] {
		if to == path && t.moved[1][from] == path {
			return true
		}
	}
	return false
}

// report records a conflict, unless a side's part in it has landed.
func (t *trial) report(c Conflict, at [2]string) {
	if t.landed(at) {
		return
	}
	c.Generated = c.Generated || generated.Name(c.File)
	for s, w := range t.sides {
		file, own := w.Files[at[s]]
		if !own {
			file.Changed = w.Time
			c.Inherited = c.Inherited || t.inherits(s)
		}
		c.Generated = c.Generated || file.Generated
		c.Sides[s] = Side{
			Checkout: w.Checkout, Name: w.Name,
			Path: at[s], Deleted: !t.file(w, at[s]).IsFile(),
			Changed: file.Changed, Hunks: c.Sides[s].Hunks,
		}
	}
	t.conflicts = append(t.conflicts, c)
}

// inherits reports whether side s is a checkout that may have commits of the
// trunk that the other lacks.
func (t *trial) inherits(s int) bool {
	return t.sides[0].Checkout != Trunk && t.sides[s].Fork != t.sides[1-s].Fork
}

// reportChanges records a conflict that quotes all that each side changed.
func (t *trial) reportChanges(kind Kind, file string, at [2]string, base Version) {
	c := Conflict{File: file, Kind: kind}
	for s, w := range t.sides {
		d := t.diff(base, t.file(w, at[s]))
		c.Sides[s].Hunks, c.Generated = Quote(d.hunks), c.Generated || d.generated
	}
	t.report(c, at)
}

// share records a file that merges, if both sides' changes are their own.
func (t *trial) share(file string, at [2]string) {
	_, first := t.sides[0].Files[at[0]]
	_, second := t.sides[1].Files[at[1]]
	if first && second && !t.landed(at) {
		t.shared = append(t.shared, file)
	}
}

func (t *trial) landed(at [2]string) bool {
	return t.sides[0].landed[at[0]] || t.sides[1].landed[at[1]]
}
