package conflict

import (
	"maps"
	"slices"
	"strings"
)

// paths returns a path for each side, in the order of the sides: own for side s, and other for the
// other side.
func paths(s int, own, other string) (at [2]string) {
	at[s] = own
	at[1-s] = other
	return at
}

// checkFolders reports a file of side s whose place the other side needs for a
// folder, or that lies in a folder whose place the other side needs for a file.
func (m *merger) checkFolders(s int, path string) {
	w, other := m.sides[s], m.sides[1-s]
	if !w.Files.Get(path).IsFile() || m.file(other, path).IsFile() {
		return // if both have the file, they have the same folders above it
	}
	for folder := range parents(path) {
		_, moved := m.renames[s].moved[folder]
		if !moved && m.changed(m.base, other, folder) && m.file(other, folder).IsFile() && m.survives(s, path) {
			m.report(Conflict{File: folder, Kind: FileFolder}, paths(s, path, folder))
		}
	}
	// The rest handles a folder that the other side has from the trunk. One that it created itself
	// is found by the loop above, when this is called for that side.
	if m.base.is(other.Fork) || m.version(other.Fork, path).Mode != Folder || !m.changed(m.base, w, path) {
		return
	}
	if _, moved := m.renames[1-s].moved[path]; moved {
		return
	}
	for _, c := range m.appendChanges(nil, m.base.commit, other.Fork, path) {
		if m.file(other, c.Path).IsFile() && m.survives(1-s, c.Path) {
			m.report(Conflict{File: path, Kind: FileFolder}, paths(s, path, c.Path))
			return
		}
	}
}

// survives reports whether side s's file stays at path in a merge with a side
// that has removed its folder.
func (m *merger) survives(s int, path string) bool {
	_, moved := m.renames[1-s].moved[path]
	return !moved && m.changed(m.base, m.sides[s], path)
}

// orphans are the files that one side has added under folders that the other side has removed. The key
// is such a folder, and the paths are relative to it.
type orphans map[string][]string

// orphans returns side s's orphans. Own are the paths of its Files that need checking. Like git, it
// ignores a folder to which only subfolders were added.
func (m *merger) orphans(s int, own []string) orphans {
	w, other := m.sides[s], m.sides[1-s]
	if len(other.deleted) == 0 && m.base.is(other.Fork) {
		return nil
	}
	candidates := slices.Clone(own)
	if len(other.deleted) > 0 {
		for _, c := range m.between(m.base.commit, w.Fork) {
			candidates = append(candidates, c.Path)
		}
	}
	found := orphans{}
	for _, path := range candidates {
		if m.baseVersion(m.base, path).IsFile() || !m.file(w, path).IsFile() {
			continue
		}
		if folder := m.oldFolder(path); folder != "" && !m.hasFolder(other, folder) {
			found[folder] = append(found[folder], path[len(folder)+1:])
		}
	}
	maps.DeleteFunc(found, func(_ string, files []string) bool {
		return !slices.ContainsFunc(files, func(rest string) bool { return !strings.Contains(rest, "/") })
	})
	return found
}

// oldFolder returns the innermost folder above path that the base has.
func (m *merger) oldFolder(path string) string {
	for folder := range parents(path) {
		if m.version(m.base.commit, folder).Mode == Folder {
			return folder
		}
	}
	return ""
}

// checkOrphans reports side s's orphans whose folder the other side has renamed. Git moves such a file
// to the new folder, and stops the merge to have that confirmed.
func (m *merger) checkOrphans(s int, found orphans) {
	if len(found) == 0 {
		return
	}
	m.relocated[s] = map[string]string{}
	moved := m.renames[1-s].moved
	sources := slices.Sorted(maps.Keys(moved))
	for folder, files := range found {
		to, example, ok := folderRename(moved, sources, folder)
		if incomplete := m.renames[1-s].incomplete; !ok && incomplete != "" {
			for _, rest := range files {
				m.skip(join(folder, rest), paths(s, join(folder, rest), folder), incomplete)
			}
		}
		// Git does not carry a file into a folder that its own side removed.
		if !ok || m.removedFolder(s, to) {
			continue
		}
		for _, rest := range files {
			m.relocated[s][join(folder, rest)] = join(to, rest)
			m.report(Conflict{File: join(to, rest), Kind: Location}, paths(s, join(folder, rest), example))
		}
	}
}

// removedFolder reports whether side s has removed a folder that the base has.
func (m *merger) removedFolder(s int, folder string) bool {
	return folder != "" && m.version(m.base.commit, folder).Mode == Folder && !m.hasFolder(m.sides[s], folder)
}

// folderRename returns the folder to which most of a folder's files were moved,
// and the new path of one of them. Sources are the keys of moved, sorted.
func folderRename(moved map[string]string, sources []string, folder string) (to, example string, ok bool) {
	votes := map[string]int{}
	first, _ := slices.BinarySearch(sources, folder+"/")
	for _, from := range sources[first:] {
		rest, inside := strings.CutPrefix(from, folder+"/")
		if !inside {
			break
		}
		// A file in a subfolder votes only if it kept its subfolder.
		sub, _ := split(rest)
		target, _ := split(moved[from])
		if sub != "" {
			above, kept := strings.CutSuffix("/"+target, "/"+sub)
			if !kept {
				continue
			}
			target = strings.TrimPrefix(above, "/")
		}
		votes[target]++
		if !ok || votes[target] > votes[to] {
			to = target
			example = moved[from]
			ok = true
		}
	}
	return to, example, ok
}
