package conflict

import (
	"maps"
	"slices"
	"strings"
)

// paths orders one path for side s and one for the other side.
func paths(s int, own, other string) (at [2]string) {
	at[s], at[1-s] = own, other
	return at
}

// checkFolders reports a file of side s whose place the other side needs for a
// folder, or that lies in a folder whose place the other side needs for a file.
func (t *trial) checkFolders(s int, path string) {
	w, other := t.sides[s], t.sides[1-s]
	if !w.Files[path].IsFile() || t.file(other, path).IsFile() {
		return // if both have the file, they have the same folders above it
	}
	for folder := range parents(path) {
		_, moved := t.renames[s].moved[folder]
		if !moved && t.changed(t.base, other, folder) && t.file(other, folder).IsFile() && t.survives(s, path) {
			t.report(Conflict{File: folder, Kind: FileFolder}, paths(s, path, folder))
		}
	}
	// A folder of the other side's own making is found above, in its turn.
	if t.base.is(other.Fork) || t.version(other.Fork, path).Mode != Folder || !t.changed(t.base, w, path) {
		return
	}
	if _, moved := t.renames[1-s].moved[path]; moved {
		return
	}
	for _, c := range t.appendChanges(nil, t.base.commit, other.Fork, path) {
		if t.file(other, c.Path).IsFile() && t.survives(1-s, c.Path) {
			t.report(Conflict{File: path, Kind: FileFolder}, paths(s, path, c.Path))
			return
		}
	}
}

// survives reports whether side s's file stays at path in a merge with a side
// that has removed its folder.
func (t *trial) survives(s int, path string) bool {
	_, moved := t.renames[1-s].moved[path]
	return !moved && t.changed(t.base, t.sides[s], path)
}

// orphans are the files that a side has added under folders that the other side
// has done away with: by folder, their paths from there.
type orphans map[string][]string

// orphans returns side s's orphans, given the paths of its Files that may be some. Like
// git, it passes over a folder to which only subfolders were added.
func (t *trial) orphans(s int, own []string) orphans {
	w, other := t.sides[s], t.sides[1-s]
	if len(other.deleted) == 0 && t.base.is(other.Fork) {
		return nil
	}
	candidates := slices.Clone(own)
	if len(other.deleted) > 0 {
		for _, c := range t.between(t.base.commit, w.Fork) {
			candidates = append(candidates, c.Path)
		}
	}
	found := orphans{}
	for _, path := range candidates {
		if t.inherited(t.base, path).IsFile() || !t.file(w, path).IsFile() {
			continue
		}
		if folder := t.oldFolder(path); folder != "" && !t.hasFolder(other, folder) {
			found[folder] = append(found[folder], path[len(folder)+1:])
		}
	}
	maps.DeleteFunc(found, func(_ string, files []string) bool {
		return !slices.ContainsFunc(files, func(rest string) bool { return !strings.Contains(rest, "/") })
	})
	return found
}

// oldFolder returns the innermost folder above path that the base has.
func (t *trial) oldFolder(path string) string {
	for folder := range parents(path) {
		if t.version(t.base.commit, folder).Mode == Folder {
			return folder
		}
	}
	return ""
}

// checkOrphans reports those of side s's orphans whose folder the other side
// has renamed. Git carries such a file along, and stops to have that confirmed.
func (t *trial) checkOrphans(s int, found orphans) {
	if len(found) == 0 {
		return
	}
	t.carried[s] = map[string]string{}
	moved := t.renames[1-s].moved
	sources := slices.Sorted(maps.Keys(moved))
	for folder, files := range found {
		to, witness, ok := folderRename(moved, sources, folder)
		if unsure := t.renames[1-s].unsure; !ok && unsure != "" {
			for _, rest := range files {
				t.skip(join(folder, rest), paths(s, join(folder, rest), folder), unsure)
			}
		}
		// Git does not carry a file into a folder that its own side removed.
		if !ok || to != "" && t.version(t.base.commit, to).Mode == Folder && !t.hasFolder(t.sides[s], to) {
			continue
		}
		for _, rest := range files {
			t.carried[s][join(folder, rest)] = join(to, rest)
			t.report(Conflict{File: join(to, rest), Kind: Location}, paths(s, join(folder, rest), witness))
		}
	}
}

// folderRename returns the folder to which most of a folder's files were moved,
// and the new path of one of them. Sources are the keys of moved, sorted.
func folderRename(moved map[string]string, sources []string, folder string) (to, witness string, ok bool) {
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
		if votes[target]++; !ok || votes[target] > votes[to] {
			to, witness, ok = target, moved[from], true
		}
	}
	return to, witness, ok
}
