package conflict

import (
	"cmp"

	"huddle/internal/conflict/generated"
)

// A trial merges two works, or one path of them, as far as is needed to find their
// conflicts. Sides are numbered 0 and 1, so that 1-s is the other of s.
type trial struct {
	*reader
	*layout
	sides [2]*work
	found finding
}

// mergeAt returns what comes of merging two works at one path.
func (r *reader) mergeAt(sides [2]*work, l *layout, path string) finding {
	t := trial{reader: r, layout: l, sides: sides}
	if !l.base.unrelated() && t.isContested(path) {
		t.mergePath(path)
	}
	return t.found
}

// isContested reports whether both sides differ from the base at a path, at least one
// of them by a change of its own.
func (t *trial) isContested(path string) bool {
	for s, w := range t.sides {
		if _, own := w.Files[path]; own {
			return t.changed(t.base, t.sides[1-s], path) && t.changed(t.base, w, path)
		}
	}
	return false
}

// mergePath merges a contested path, following it to wherever it was moved.
func (t *trial) mergePath(path string) {
	base := t.inherited(t.base, path)
	file := path
	var at, merged [2]string // where each side has the file, and where it would put it
	var versions [2]Version
	var unsure Reason // set if a side that lacks the file may have moved it
	for s, w := range t.sides {
		at[s] = cmp.Or(t.renames[s].moved[path], path)
		versions[s] = t.file(w, at[s])
		if merged[s] = cmp.Or(t.carried[s][at[s]], at[s]); merged[s] != path {
			file = merged[s]
		}
		if !versions[s].IsFile() {
			unsure = cmp.Or(unsure, t.renames[s].unsure)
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
	case !base.IsFile() && t.movedBoth[path]:
		// It is merged under its old path.
	default:
		t.mergeVersions(file, at, base, versions)
	}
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
	t.found.conflicts = append(t.found.conflicts, c)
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
		v := t.file(w, at[s])
		d, skipped := t.skipDiff(base, v)
		if !skipped {
			d = t.diff(base, v)
		}
		c.Sides[s].Hunks, c.Generated = Quote(d.hunks), c.Generated || d.generated
	}
	t.report(c, at)
}

// share records a file that merges, if both sides' changes are their own.
func (t *trial) share(file string, at [2]string) {
	_, first := t.sides[0].Files[at[0]]
	_, second := t.sides[1].Files[at[1]]
	if first && second && !t.landed(at) {
		t.found.shared = append(t.found.shared, file)
	}
}

func (t *trial) landed(at [2]string) bool {
	return t.sides[0].landed[at[0]] || t.sides[1].landed[at[1]]
}
