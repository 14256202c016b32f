package land

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxPathArguments is how many paths are given to one git command.
const maxPathArguments = 100

// editedFiles returns the tracked files of the target's checkout that have uncommitted changes, sorted. A
// submodule does not count, since landing changes only which commit is recorded for it. Given a few
// paths, it looks only at those, which is much quicker in a large checkout.
func (t *target) editedFiles(ctx context.Context, paths ...string) ([]string, error) {
	if len(paths) > maxPathArguments {
		paths = nil
	}
	status := []string{"status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all", "--"}
	items, err := t.git.list(ctx, append(status, paths...)...)
	var files []string
	for _, item := range items {
		files = append(files, item[len("XY "):])
	}
	if err != nil {
		return nil, err
	}
	hidden, err := t.hiddenEdits(ctx, paths)
	files = append(files, hidden...)
	slices.Sort(files)
	return files, err
}

// hiddenEdits returns the edited files that git status does not look at, because they are marked
// skip-worktree or assume-unchanged.
func (t *target) hiddenEdits(ctx context.Context, paths []string) ([]string, error) {
	items, err := t.git.list(ctx, append([]string{"ls-files", "-z", "-v", "--stage", "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	var marked []entry
	for _, item := range items {
		if strings.HasPrefix(item, "H ") { // an ordinary entry
			continue
		}
		info, file, _ := strings.Cut(item, "\t")
		if _, err := os.Lstat(t.abs(file)); err == nil { // a sparse checkout leaves most out
			f := strings.Fields(info) // "TAG MODE ID STAGE"
			marked = append(marked, entry{path: file, mode: f[1], id: f[2]})
		}
	}
	return t.git.differingFiles(ctx, marked)
}

// differingFiles returns the paths at which the working tree has a file, and not the one that an entry names.
func (g *git) differingFiles(ctx context.Context, entries []entry) ([]string, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	temp, _, err := g.withTempIndex()
	if err != nil {
		return nil, err
	}
	if err := temp.setEntries(ctx, entries); err != nil {
		return nil, err
	}
	if _, err := temp.run(ctx, "update-index", "-q", "--refresh"); err != nil {
		return nil, err
	}
	return temp.list(ctx, "diff-files", "-z", "--name-only", "--diff-filter=MT")
}

// inTheWay returns the uncommitted files of the target's checkout that some changes would overwrite. Ignored
// files count too, although git itself would overwrite them.
func (t *target) inTheWay(ctx context.Context, changes []change) ([]string, error) {
	if !t.checkedOut() {
		return nil, nil
	}
	var found, occupied []string
	for _, c := range changes {
		found = append(found, t.editsAt(c.path)...)
		if !c.added {
			continue
		}
		if file, taken := t.occupant(c.entry); taken {
			occupied = append(occupied, file)
		}
	}
	// What is tracked there belongs to a file or folder that the changes replace.
	for some := range slices.Chunk(occupied, maxPathArguments) {
		untracked, err := t.git.list(ctx, slices.Concat([]string{"ls-files", "-z", "--others", "--"}, some)...)
		if err != nil {
			return nil, err
		}
		found = append(found, untracked...)
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// editsAt returns the edited files that are at a path, under it, or in the place of one of its folders.
func (t *target) editsAt(file string) []string {
	var found []string
	for p := file; p != "."; p = path.Dir(p) {
		if _, edited := slices.BinarySearch(t.edited, p); edited {
			found = append(found, p)
		}
	}
	i, _ := slices.BinarySearch(t.edited, file+"/")
	for ; i < len(t.edited) && strings.HasPrefix(t.edited[i], file+"/"); i++ {
		found = append(found, t.edited[i])
	}
	return found
}

// occupant returns the path of whatever is on disk where a new file, or one of its folders, has to go.
func (t *target) occupant(e entry) (string, bool) {
	at := ""
	for name := range strings.SplitSeq(e.path, "/") {
		at = path.Join(at, name)
		info, err := os.Lstat(t.abs(at))
		if err != nil {
			return "", false
		}
		if !info.IsDir() {
			return at, true
		}
	}
	return at, e.mode != modeSubmodule // git leaves a submodule's folder as it finds it
}

// abs returns the absolute path of a file in the target's checkout.
func (t *target) abs(file string) string {
	return filepath.Join(t.checkout.Root, filepath.FromSlash(file))
}
