package conflict

import (
	"slices"
	"strings"
	"time"
)

// A sequenceKey is the key that two numbered entries of one folder must not share. A file and a folder may
// have the same number: 02-images/ can go with 02-intro.md.
type sequenceKey struct {
	number   string // without leading zeros
	isFolder bool
}

// A numberedEntry is a file or folder whose name starts with a number.
type numberedEntry struct {
	sequenceKey
	path  string
	title string
	// isSequence is set if the name alone shows the number to be one of a sequence, as in
	// 002-login and unlike in 404-page.
	isSequence bool
}

// checkSequence reports the new files, and the new folders, to which the two sides have
// given the same number in one folder. Git merges them, and leaves it to the tool that
// reads the folder to fail.
func (m *merger) checkSequence(dir string) {
	own := [2][]numberedEntry{m.sides[0].numberedIn(dir), m.sides[1].numberedIn(dir)}
	if len(own[0])+len(own[1]) == 0 {
		return
	}
	others := m.addedOnlyBy(1, dir, own[1])
	inBase := bySequenceKey(m.numberedIn(m.base.commit, dir))
	if len(others) == 0 {
		return
	}
	continued := false // the base has numbered folders here already
	for s := range inBase {
		continued = continued || s.isFolder
	}
	othersByKey := bySequenceKey(others)
	for _, entry := range m.addedOnlyBy(0, dir, own[0]) {
		differs := func(other numberedEntry) bool { return other.title != entry.title }
		i := slices.IndexFunc(othersByKey[entry.sequenceKey], differs)
		if i < 0 || slices.ContainsFunc(inBase[entry.sequenceKey], differs) {
			continue // if the base has the number, numbers here are not meant to be unique
		}
		duplicate := othersByKey[entry.sequenceKey][i]
		if !entry.isFolder || continued || entry.isSequence || duplicate.isSequence {
			at := [2]string{m.firstFile(m.sides[0], entry.path), m.firstFile(m.sides[1], duplicate.path)}
			m.reportChanges(Sequence, entry.path, at, Version{})
		}
	}
}

// numberedIn returns the numbered entries of a folder that w's Files have changed.
func (w *work) numberedIn(dir string) (found []numberedEntry) {
	if in := w.folders[dir]; in != nil {
		for _, path := range in.files {
			found = appendNumbered(found, path, false)
		}
		for _, path := range in.subfolders {
			found = appendNumbered(found, path, true)
		}
	}
	return found
}

// numberedIn returns the numbered entries of a commit's folder.
func (r *reader) numberedIn(c Commit, dir string) (found []numberedEntry) {
	for _, entry := range r.list(c, dir) {
		found = appendNumbered(found, join(dir, entry.Name), entry.Mode == Folder)
	}
	return found
}

// addedOnlyBy returns, in order, the numbered entries of a folder that side s has, and that
// neither the base nor the other side has. Own are those that its Files have changed.
func (m *merger) addedOnlyBy(s int, dir string, own []numberedEntry) []numberedEntry {
	w, other := m.sides[s], m.sides[1-s]
	if !m.base.is(w.Fork) {
		own = slices.Concat(own, m.numberedIn(w.Fork, dir))
	}
	added := slices.DeleteFunc(own, func(n numberedEntry) bool {
		if n.isFolder {
			inBase := m.version(m.base.commit, n.path).Mode == Folder
			return inBase || !m.hasFolder(w, n.path) || m.hasFolder(other, n.path)
		}
		return !m.file(w, n.path).IsFile() || m.file(other, n.path).IsFile() || m.baseVersion(m.base, n.path).IsFile()
	})
	slices.SortFunc(added, func(a, b numberedEntry) int { return strings.Compare(a.path, b.path) })
	return slices.Compact(added)
}

// firstFile returns path if w has a file there, or else its first file under path. A
// conflict's side names a file, by which it is known who made it and when it has landed.
func (r *reader) firstFile(w *work, path string) string {
	if r.file(w, path).IsFile() {
		return path
	}
	var children []string
	if in := w.folders[path]; in != nil {
		children = slices.Concat(in.files, in.subfolders)
	}
	for _, entry := range r.list(w.Fork, path) {
		children = append(children, join(path, entry.Name))
	}
	for _, child := range sortedSet(children) {
		if file := r.firstFile(w, child); file != "" {
			return file
		}
	}
	return ""
}

func bySequenceKey(entries []numberedEntry) map[sequenceKey][]numberedEntry {
	groups := map[sequenceKey][]numberedEntry{}
	for _, n := range entries {
		groups[n.sequenceKey] = append(groups[n.sequenceKey], n)
	}
	return groups
}

// appendNumbered adds an entry if its name is numbered, as are 0007_add_users.up.sql,
// V2.1__users.sql, adr-012-use-sqlite.md and 002-login. A date is not a number.
func appendNumbered(found []numberedEntry, path string, isFolder bool) []numberedEntry {
	const timestampDigits = len("20060102150405")
	_, whole := split(path)
	name := trimMarker(whole)
	if name == "" || name[0] < '0' || name[0] > '9' {
		return found
	}
	prefix := name[:len(name)-len(strings.TrimLeft(name, "0123456789._-"))]
	end := strings.LastIndexAny(prefix, "_-")
	if end < 0 {
		return found
	}
	number := strings.TrimRight(prefix[:end], "_-")
	marked := name != whole
	if isDate(number, time.DateOnly) || isFolder && !marked && isFolderLabel(number) {
		return found
	}
	title := name[end+1:]
	if !isFolder {
		title, _, _ = strings.Cut(title, ".")
	}
	return append(found, numberedEntry{
		sequenceKey: sequenceKey{strings.TrimLeft(number, "0"), isFolder},
		path:        path,
		title:       title,
		isSequence:  marked || number[0] == '0' || len(number) >= timestampDigits,
	})
}

// trimMarker removes the letters that some tools put before a number.
func trimMarker(name string) string {
	switch {
	case len(name) > 4 && (strings.EqualFold(name[:4], "adr-") || strings.EqualFold(name[:4], "rfc-")):
		return name[4:]
	case strings.HasPrefix(name, "V") && strings.Contains(name, "__"):
		return name[1:]
	}
	return name
}

// isFolderLabel reports whether the number of a folder is a version, day, month or year.
// Many folders share one of those, as do 1.2.0-beta and 1.2.0-rc, or 2026-q1 and 2026-q2.
func isFolderLabel(number string) bool {
	return strings.Contains(number, ".") || isDate(number, "2006_01_02", "20060102", "2006-01", "2006_01", "2006")
}

func isDate(number string, layouts ...string) bool {
	const firstYear, lastYear = 1970, 2099
	return slices.ContainsFunc(layouts, func(layout string) bool {
		date, err := time.Parse(layout, number)
		return err == nil && date.Year() >= firstYear && date.Year() <= lastYear
	})
}
