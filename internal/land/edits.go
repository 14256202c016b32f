package land

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/team/quote"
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
	if err != nil {
		return nil, err
	}
	var files []string
	for _, item := range items {
		code, file := item[:2], item[3:] // "XY PATH"
		if isUnmerged(code) {
			return nil, fault.New(fault.Unavailable, "%s has an unresolved conflict in %s: resolve that first",
				t.checkout.Root, quote.Name(file))
		}
		files = append(files, file)
	}
	hidden, err := t.hiddenEdits(ctx, paths)
	files = append(files, hidden...)
	slices.Sort(files)
	return files, err
}

// isUnmerged reports whether a code of git status is that of a file in conflict. Git cannot update a checkout that
// has one, and git stash pop leaves one with no merge under way.
func isUnmerged(code string) bool { return strings.Contains(code, "U") || code == "AA" || code == "DD" }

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
		if _, err := os.Lstat(t.git.abs(file)); err == nil { // a sparse checkout leaves most out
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
		return t.replacedByLinks(ctx, changes)
	}
	found, err := t.git.untrackedInTheWay(ctx, changes)
	for _, c := range changes {
		found = append(found, t.editsAt(c.path)...)
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// replacedByLinks is [target.inTheWay] for a branch that is not checked out, where only new symbolic links count.
// An agent may commit its link to the person's node_modules, because "node_modules/" does not ignore a link. If that
// landed, git would replace the folder with a link to itself when the person next switched to the branch.
func (t *target) replacedByLinks(ctx context.Context, changes []change) ([]string, error) {
	if t.branch == "" || t.git.dir == t.git.commonDir {
		return nil, nil
	}
	links := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.mode != modeLink })
	return t.git.untrackedInTheWay(ctx, links)
}

// untrackedInTheWay returns the working tree's untracked and ignored files that are where some changes add files.
// A folder that holds only such files is named once, with a slash.
func (g *git) untrackedInTheWay(ctx context.Context, changes []change) ([]string, error) {
	var found, occupied []string
	for _, c := range changes {
		if !c.added {
			continue
		}
		if file, taken := g.occupant(c.entry); taken {
			occupied = append(occupied, file)
		}
	}
	// What is tracked there belongs to a file or folder that the changes replace.
	listUntracked := []string{"ls-files", "-z", "--others", "--directory", "--no-empty-directory", "--"}
	for some := range slices.Chunk(occupied, maxPathArguments) {
		untracked, err := g.list(ctx, slices.Concat(listUntracked, some)...)
		if err != nil {
			return nil, err
		}
		found = append(found, untracked...)
	}
	return found, nil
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
func (g *git) occupant(e entry) (string, bool) {
	at := ""
	for name := range strings.SplitSeq(e.path, "/") {
		at = path.Join(at, name)
		info, err := os.Lstat(g.abs(at))
		if err != nil {
			return "", false
		}
		if !info.IsDir() {
			return at, true
		}
	}
	return at, e.mode != modeSubmodule // git leaves a submodule's folder as it finds it
}

// abs returns the absolute path of a file in the working tree.
func (g *git) abs(file string) string { return filepath.Join(g.dir, filepath.FromSlash(file)) }
