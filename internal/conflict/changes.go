package conflict

import "context"

// A Change is a file that differs between two states. A zero version means that
// the state has no file there.
type Change struct {
	Path     string
	Old, New Version
}

// Changes returns the files that differ between two commits.
func Changes(ctx context.Context, history History, from, to Commit) ([]Change, error) {
	r := reader{ctx: ctx, history: history}
	changes := r.appendChanges(nil, from, to, "")
	return changes, r.err
}

// between is [Changes], cached.
func (r *reader) between(from, to Commit) []Change {
	if from == to {
		return nil
	}
	changes, ok := r.changes.Get([2]Commit{from, to})
	if !ok {
		changes = r.appendChanges(nil, from, to, "")
		if r.err == nil {
			r.changes.Add([2]Commit{from, to}, changes)
		}
	}
	return changes
}

// appendChanges appends the files under a folder that differ between two commits.
func (r *reader) appendChanges(changes []Change, from, to Commit, folder string) []Change {
	for a, b := r.list(from, folder), r.list(to, folder); len(a)+len(b) > 0; {
		var before, after Entry
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Name < b[0].Name:
			before = a[0]
			a = a[1:]
		case len(a) == 0 || b[0].Name < a[0].Name:
			after = b[0]
			b = b[1:]
		default:
			before, after = a[0], b[0]
			a, b = a[1:], b[1:]
		}
		if before == after {
			continue
		}
		path := join(folder, max(before.Name, after.Name))
		if before.AsFile() != after.AsFile() {
			changes = append(changes, Change{Path: path, Old: before.AsFile(), New: after.AsFile()})
		}
		if before.Mode == Folder || after.Mode == Folder {
			changes = r.appendChanges(changes, from, to, path)
		}
	}
	return changes
}

// deletedAndAdded returns the files that a commit has and w lacks, and those that w has
// and the commit lacks. The entries are named by their whole paths.
func (r *reader) deletedAndAdded(from Commit, w *work) (deleted, added []Entry) {
	classify := func(c Change) {
		switch {
		case c.Old.IsFile() && !c.New.IsFile():
			deleted = append(deleted, Entry{c.Path, c.Old})
		case !c.Old.IsFile() && c.New.IsFile():
			added = append(added, Entry{c.Path, c.New})
		}
	}
	for _, c := range r.between(from, w.Fork) {
		if !w.Files.Has(c.Path) {
			classify(c)
		}
	}
	for dir, in := range w.folders {
		isNew := dir != "" && r.version(from, dir).Mode != Folder
		for _, path := range in.files {
			c := Change{Path: path, New: w.Files.Get(path).Version}
			if !isNew {
				c.Old = r.version(from, path)
			}
			classify(c)
		}
	}
	return deleted, added
}
