package conflict

import (
	"slices"
	"strings"
	"time"
)

// A serial is what two numbered entries of one folder must not share. A file and a folder
// may: 02-images/ can go with 02-intro.md.
type serial struct {
	number   string // without leading zeros
	isFolder bool
}

// A numbered is a file or folder whose name starts with a number.
type numbered struct {
	serial
	path  string
	title string
	// evident is set if the name alone shows the number to be one of a sequence, as in
	// 002-login and unlike in 404-page.
	evident bool
}

// checkSequence reports the new files, and the new folders, to which the two sides have
// given the same number in one folder. Git merges them, and leaves it to the tool that
// reads the folder to fail.
func (t *trial) checkSequence(dir string) {
	own := [2][]numbered{t.sides[0].numberedIn(dir), t.sides[1].numberedIn(dir)}
	if len(own[0])+len(own[1]) == 0 {
		return
	}
	rivals, inBase := t.addedOnlyBy(1, dir, own[1]), bySerial(t.numberedIn(t.base.commit, dir))
	if len(rivals) == 0 {
		return
	}
	continued := false // the base has numbered folders here already
	for s := range inBase {
		continued = continued || s.isFolder
	}
	rivalsOf := bySerial(rivals)
	for _, entry := range t.addedOnlyBy(0, dir, own[0]) {
		differs := func(other numbered) bool { return other.title != entry.title }
		i := slices.IndexFunc(rivalsOf[entry.serial], differs)
		if i < 0 || slices.ContainsFunc(inBase[entry.serial], differs) {
			continue // if the base has the number, numbers here are not meant to be unique
		}
		rival := rivalsOf[entry.serial][i]
		if !entry.isFolder || continued || entry.evident || rival.evident {
			at := [2]string{t.firstFile(t.sides[0], entry.path), t.firstFile(t.sides[1], rival.path)}
			t.reportChanges(Sequence, entry.path, at, Version{})
		}
	}
}

// numberedIn returns the numbered entries of a folder that w's Files have changed.
func (w *work) numberedIn(dir string) (found []numbered) {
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
func (r *reader) numberedIn(c Commit, dir string) (found []numbered) {
	for _, entry := range r.list(c, dir) {
		found = appendNumbered(found, join(dir, entry.Name), entry.Mode == Folder)
	}
	return found
}

// addedOnlyBy returns, in order, the numbered entries of a folder that side s has, and that
// neither the base nor the other side has. Own are those that its Files have changed.
func (t *trial) addedOnlyBy(s int, dir string, own []numbered) []numbered {
	w, other := t.sides[s], t.sides[1-s]
	if !t.base.is(w.Fork) {
		own = slices.Concat(own, t.numberedIn(w.Fork, dir))
	}
	added := slices.DeleteFunc(own, func(n numbered) bool {
		if n.isFolder {
			inBase := t.version(t.base.commit, n.path).Mode == Folder
			return inBase || !t.hasFolder(w, n.path) || t.hasFolder(other, n.path)
		}
		return !t.file(w, n.path).IsFile() || t.file(other, n.path).IsFile() || t.inherited(t.base, n.path).IsFile()
	})
	slices.SortFunc(added, func(a, b numbered) int { return strings.Compare(a.path, b.path) })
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

func bySerial(entries []numbered) map[serial][]numbered {
	groups := map[serial][]numbered{}
	for _, n := range entries {
		groups[n.serial] = append(groups[n.serial], n)
	}
	return groups
}

// appendNumbered adds an entry if its name is numbered, as are 0007_add_users.up.sql,
// V2.1__users.sql, adr-012-use-sqlite.md and 002-login. A date is not a number.
func appendNumbered(found []numbered, path string, isFolder bool) []numbered {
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
	number, marked := strings.TrimRight(prefix[:end], "_-"), name != whole
	if isDate(number, time.DateOnly) || isFolder && !marked && isFolderLabel(number) {
		return found
	}
	title := name[end+1:]
	if !isFolder {
		title, _, _ = strings.Cut(title, ".")
	}
	return append(found, numbered{
		serial:  serial{strings.TrimLeft(number, "0"), isFolder},
		path:    path,
		title:   title,
		evident: marked || number[0] == '0' || len(number) >= timestampDigits,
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
