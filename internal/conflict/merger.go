package conflict

import (
	"cmp"

	"huddle/internal/conflict/generated"
)

// A merger merges two works, or one path of them, as far as is needed to find their conflicts. Sides
// are numbered 0 and 1, so the opposite of side s is 1-s.
type merger struct {
	*reader
	*layout
	sides [2]*work
	found finding

	oldHard []Region // the hard regions to leave out of a conflict, when an edit is tried
}

// mergeAt merges two works at one path.
func (r *reader) mergeAt(sides [2]*work, l *layout, path string) finding {
	return r.mergeBeyond(sides, l, path, nil)
}

// mergeBeyond is [reader.mergeAt], but leaves out the hard regions that touch one of oldHard.
func (r *reader) mergeBeyond(sides [2]*work, l *layout, path string, oldHard []Region) finding {
	m := merger{reader: r, layout: l, sides: sides, oldHard: oldHard}
	if !l.base.unrelated() && m.isContested(path) {
		m.mergePath(path)
	}
	return m.found
}

// isContested reports whether both sides differ from the base at a path, at least one
// of them by a change of its own.
func (m *merger) isContested(path string) bool {
	for s, w := range m.sides {
		if w.Files.Has(path) {
			return m.changed(m.base, m.sides[1-s], path) && m.changed(m.base, w, path)
		}
	}
	return false
}

// mergePath merges a contested path, following it to wherever it was moved.
func (m *merger) mergePath(path string) {
	base := m.baseVersion(m.base, path)
	file := path
	var at, merged [2]string // where each side has the file, and where it would put it
	var versions [2]Version
	var incomplete Reason // set if a side that lacks the file may have moved it
	for s, w := range m.sides {
		at[s] = cmp.Or(m.renames[s].moved[path], path)
		versions[s] = m.file(w, at[s])
		merged[s] = cmp.Or(m.relocated[s][at[s]], at[s])
		if merged[s] != path {
			file = merged[s]
		}
		if !versions[s].IsFile() {
			incomplete = cmp.Or(incomplete, m.renames[s].incomplete)
		}
	}
	switch {
	case incomplete != "":
		m.skip(path, at, incomplete)
	case !versions[0].IsFile() && !versions[1].IsFile():
		m.share(path, at)
	case !versions[0].IsFile() || !versions[1].IsFile():
		kind := ModifyDelete
		if file != path {
			kind = Rename
		}
		m.reportChanges(kind, file, at, base)
	case merged[0] != merged[1] && at[0] != path && at[1] != path:
		m.reportChanges(Rename, path, at, base)
	case !base.IsFile() && m.movedBoth[path]:
		// It is merged under its old path.
	default:
		m.mergeVersions(file, at, base, versions)
	}
}

// report records a conflict, unless a side's part in it has landed.
func (m *merger) report(c Conflict, at [2]string) {
	if m.landed(at) {
		return
	}
	c.Generated = c.Generated || generated.Name(c.File)
	for s, w := range m.sides {
		file, own := w.Files.Lookup(at[s])
		if !own {
			file.Changed = w.Time
			c.Inherited = c.Inherited || m.inherits(s)
		}
		c.Generated = c.Generated || file.Generated
		c.Sides[s] = Side{
			Checkout: w.Checkout, Name: w.Name,
			Path: at[s], Deleted: !m.file(w, at[s]).IsFile(),
			Changed: file.Changed, Hunks: c.Sides[s].Hunks, Reformats: c.Sides[s].Reformats,
		}
		c.Inherited = c.Inherited || m.fromParent(s, &c)
	}
	m.found.conflicts = append(m.found.conflicts, c)
}

// inherits reports whether side s is a checkout that may have commits of the
// trunk that the other lacks.
func (m *merger) inherits(s int) bool {
	return m.sides[0].Checkout != Trunk && m.sides[s].Fork != m.sides[1-s].Fork
}

// reportChanges records a conflict that quotes all that each side changed.
func (m *merger) reportChanges(kind Kind, file string, at [2]string, base Version) {
	c := Conflict{File: file, Kind: kind}
	q := newQuoter(m.quotesWhole)
	for s, w := range m.sides {
		v := m.file(w, at[s])
		d, skipped := m.skipDiff(base, v)
		if !skipped {
			d = m.diff(base, v)
		}
		c.Sides[s].Hunks = q.quote(d.hunks)
		c.Generated = c.Generated || d.generated
	}
	c.Omitted = q.omitted
	m.report(c, at)
}

// share records a file that merges cleanly, if both sides have changed it themselves.
func (m *merger) share(file string, at [2]string) {
	first := m.sides[0].Files.Has(at[0])
	second := m.sides[1].Files.Has(at[1])
	if first && second && !m.landed(at) {
		m.found.shared = append(m.found.shared, file)
	}
}

func (m *merger) landed(at [2]string) bool {
	return m.sides[0].landed[at[0]] || m.sides[1].landed[at[1]]
}
