package conflict

import (
	"maps"
	"slices"
)

// A work is a [Work] with what the engine derives from it. It never changes.
type work struct {
	Work
	folders  map[string]*folder // those with a path of Files under them, and the top
	deleted  []string           // the paths that Files deletes
	landed   map[string]bool    // the paths in Files whose change the trunk has had
	complete bool               // landed was computed without an error

	// trunkMoves holds where the trunk has moved the files that the work deletes.
	trunkMoves map[string]string
}

// A folder indexes a work's Files, so that a folder of clutter which concerns no other
// side can be passed over in one step.
type folder struct {
	files      []string // the paths of Files that are directly in it
	subfolders []string // by their whole paths
	holdsFile  bool     // some path under it is not a deletion
}

func newWork(next Work) *work {
	w := &work{Work: next, folders: map[string]*folder{"": {}}, landed: map[string]bool{}}
	for path, file := range w.Files.All() {
		w.index(path, file)
	}
	return w
}

// revised returns the work of next, whose Files differ from w's only at the paths. It keeps what it can of w's index.
func (w *work) revised(next Work, paths []string) *work {
	var added []string
	for _, path := range paths {
		before, had := w.Files.Lookup(path)
		after, has := next.Files.Lookup(path)
		if !had {
			added = append(added, path)
		} else if !has || before.IsFile() != after.IsFile() {
			return newWork(next)
		}
	}
	revised := &work{Work: next, folders: w.folders, deleted: slices.Clip(w.deleted), landed: map[string]bool{}}
	if len(added) > 0 {
		revised.folders = make(map[string]*folder, len(w.folders))
		for dir, in := range w.folders {
			revised.folders[dir] = &folder{slices.Clip(in.files), slices.Clip(in.subfolders), in.holdsFile}
		}
	}
	for _, path := range added {
		revised.index(path, next.Files.Get(path))
	}
	return revised
}

// index adds one of Files to the index.
func (w *work) index(path string, file File) {
	dir, _ := split(path)
	in := w.makeFolder(dir)
	in.files = append(in.files, path)
	if !file.IsFile() {
		w.deleted = append(w.deleted, path)
	} else if !in.holdsFile {
		for dir := range parents(path) {
			w.folders[dir].holdsFile = true
		}
	}
}

// makeFolder returns the index of a folder, having added it and its parents if need be.
func (w *work) makeFolder(path string) *folder {
	if w.folders[path] == nil {
		w.folders[path] = &folder{}
		dir, _ := split(path)
		parent := w.makeFolder(dir)
		parent.subfolders = append(parent.subfolders, path)
	}
	return w.folders[path]
}

// A delta is how a checkout's work differs from its previous work.
type delta struct {
	whole        bool     // it is new, or has another name, another parent or other commits
	paths        []string // otherwise, the paths whose file or landed state has changed
	pathsChanged bool     // a file was created or deleted at one of the paths
}

// derive indexes next, works out which of its changes have landed, and returns how it differs from
// old, the checkout's previous work. Old and trunk may be nil.
func (r *reader) derive(next Work, old, trunk *work, trunkMoved bool) (*work, delta) {
	var w *work
	var paths []string
	if old == nil {
		w = newWork(next)
	} else {
		paths = next.Files.Differing(old.Files)
		w = old.revised(next, paths)
	}
	switch {
	case trunk == nil:
	case old != nil && old.complete && old.Fork == w.Fork && !trunkMoved:
		r.updateLanded(w, old, trunk, paths)
	default:
		r.findLanded(w, trunk)
	}
	w.complete = r.err == nil

	if old == nil || old.Head != w.Head || old.Fork != w.Fork || old.Name != w.Name || old.Parent != w.Parent {
		return w, delta{whole: true}
	}
	d := delta{paths: paths}
	d.pathsChanged = slices.ContainsFunc(paths, func(path string) bool {
		return r.file(old, path).IsFile() != r.file(w, path).IsFile()
	})
	if !maps.Equal(old.landed, w.landed) {
		d.paths = slices.Concat(paths, differingKeys(old.landed, w.landed))
		d.pathsChanged = true
	}
	return w, d
}

// differingKeys returns the keys at which two maps differ. Neither may hold a zero value.
func differingKeys[V comparable](a, b map[string]V) (keys []string) {
	for key, value := range a {
		if b[key] != value {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, ok := a[key]; !ok {
			keys = append(keys, key)
		}
	}
	return keys
}
