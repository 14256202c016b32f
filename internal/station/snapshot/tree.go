package snapshot

import (
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/station/radar/history"
)

// The top folders of a snapshot's tree.
const (
	filesFolder   = "files"   // what the working tree holds
	deletedFolder = "deleted" // an empty file for each that the working tree lacks
	stagedFolder  = "staged"  // what the index holds, if that is in neither HEAD nor the working tree
)

// regularType is the part of a mode that marks a regular file. The rest is the file's own permissions,
// which git reads as 644 or 755.
const regularType conflict.Mode = 0o100000

// An entry is what a snapshot holds for one path.
type entry struct {
	file   conflict.Version // zero if the file is deleted
	staged conflict.Version // zero unless the index holds something else
}

// A tree is a snapshot's contents in memory. It remembers the IDs of unchanged folders, so that writing
// it again costs in proportion to what has changed.
type tree struct {
	entries map[string]entry
	root    folder
}

func newTree() *tree { return &tree{entries: map[string]entry{}} }

func (t *tree) set(file string, e entry) {
	var deleted conflict.Version
	if !e.file.IsFile() {
		deleted = conflict.Version{ID: hashObject(blobType, nil), Mode: conflict.Regular}
	}
	t.entries[file] = e
	t.root.set(filesFolder+"/"+file, e.file)
	t.root.set(deletedFolder+"/"+file, deleted)
	t.root.set(stagedFolder+"/"+file, e.staged)
}

func (t *tree) remove(file string) {
	delete(t.entries, file)
	for _, top := range []string{filesFolder, deletedFolder, stagedFolder} {
		t.root.set(top+"/"+file, conflict.Version{})
	}
}

func (t *tree) paths() []string { return slices.Sorted(maps.Keys(t.entries)) }

// write stores the tree's folders, and returns the ID of the top one.
func (t *tree) write(s *Store) (conflict.ID, error) {
	if t.root.folders[deletedFolder] != nil {
		if _, err := s.put(blobType, nil); err != nil {
			return "", err
		}
	}
	return t.root.write(s)
}

// A folder is one git tree. Its zero value is empty.
type folder struct {
	files   map[string]conflict.Version
	folders map[string]*folder
	id      conflict.ID // empty if it has changed since it was written
}

// set puts a version at a path below f, or removes the path if the version is zero. It reports whether
// that changed anything.
func (f *folder) set(file string, v conflict.Version) (changed bool) {
	if f.files == nil {
		f.files = map[string]conflict.Version{}
		f.folders = map[string]*folder{}
	}
	if name, rest, nested := strings.Cut(file, "/"); nested {
		changed = f.setBelow(name, rest, v)
	} else {
		changed = f.files[name] != v
		f.files[name] = v
		if !v.IsFile() {
			delete(f.files, name)
		}
	}
	if changed {
		f.id = ""
	}
	return changed
}

func (f *folder) setBelow(name, rest string, v conflict.Version) (changed bool) {
	child := f.folders[name]
	if child == nil {
		if !v.IsFile() {
			return false
		}
		child = new(folder)
		f.folders[name] = child
	}
	changed = child.set(rest, v)
	if len(child.files)+len(child.folders) == 0 {
		delete(f.folders, name)
	}
	return changed
}

func (f *folder) write(s *Store) (conflict.ID, error) {
	if f.id != "" {
		return f.id, nil
	}
	versions := make(map[string]conflict.Version, len(f.files)+len(f.folders))
	maps.Copy(versions, f.files)
	for name, child := range f.folders {
		id, err := child.write(s)
		if err != nil {
			return "", err
		}
		versions[name+"/"] = conflict.Version{ID: id, Mode: conflict.Folder} // git sorts a folder by this name
	}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		data = fmt.Appendf(data, "%o %s\x00", uint32(versions[name].Mode), strings.TrimSuffix(name, "/"))
		data, _ = hex.AppendDecode(data, []byte(versions[name].ID)) // the store made the ID
	}
	id, err := s.put(treeType, data)
	if err == nil {
		f.id = id
	}
	return id, err
}

// readFolder returns the entries of a stored git tree.
func (s *Store) readFolder(id conflict.ID) ([]conflict.Entry, error) {
	data, err := s.get(treeType, id)
	if err != nil {
		return nil, err
	}
	entries, ok := history.ParseTree(data, len(id)/2)
	if !ok {
		return nil, fmt.Errorf("%s is malformed", s.objectPath(id))
	}
	return entries, nil
}

// readTree loads a snapshot's contents.
func (s *Store) readTree(id conflict.ID) (*tree, error) {
	t := newTree()
	err := s.walk(id, "", func(stored string, v conflict.Version) {
		top, file, _ := strings.Cut(stored, "/")
		e := t.entries[file]
		switch top {
		case filesFolder:
			e.file = v
		case stagedFolder:
			e.staged = v
		}
		t.set(file, e)
	})
	return t, err
}

// walk calls visit for each file below a stored git tree.
func (s *Store) walk(id conflict.ID, dir string, visit func(file string, v conflict.Version)) error {
	entries, err := s.readFolder(id)
	for _, e := range entries {
		if e.Mode != conflict.Folder {
			visit(path.Join(dir, e.Name), e.Version)
		} else if err := s.walk(e.ID, path.Join(dir, e.Name), visit); err != nil {
			return err
		}
	}
	return err
}
