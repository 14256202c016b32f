package land

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
)

// A gitMerge is what git makes of two commits.
type gitMerge struct {
	tree      string // with conflict markers, where there are conflicts
	clean     bool   // it may be false with no file in conflict, as when a folder was split in two
	conflicts []conflictedFile
}

// A conflictedFile is a path that git could not merge. An entry is zero if that version does not exist.
type conflictedFile struct {
	path               string
	base, ours, theirs entry
}

// merge merges two commits as git merge would, renames and merge drivers included. It touches no checkout.
func (g *git) merge(ctx context.Context, ours, theirs string, bases []string) (gitMerge, error) {
	if !g.atLeast("v2.38") {
		return g.mergeInTempDir(ctx, ours, theirs, bases)
	}
	items, err := g.list(ctx, "merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs)
	if err != nil && (!exitedWithOne(err) || len(items) == 0) {
		return gitMerge{}, err
	}
	return gitMerge{tree: items[0], clean: err == nil, conflicts: parseConflicts(items[1:])}, nil
}

// mergeInTempDir is [git.merge] for a git that has no merge-tree --write-tree. It merges in an empty working
// tree, to which git writes only the files that change.
func (g *git) mergeInTempDir(ctx context.Context, ours, theirs string, bases []string) (gitMerge, error) {
	dir, err := os.MkdirTemp(g.tempDir, "merge-")
	if err != nil {
		return gitMerge{}, err
	}
	temp, err := g.inPlainFolder(ctx, dir, ours)
	if err != nil {
		return gitMerge{}, err
	}
	if err := temp.checkOutAttributes(ctx); err != nil {
		return gitMerge{}, err
	}
	_, err = temp.run(ctx, slices.Concat([]string{"merge-recursive"}, bases, []string{"--", ours, theirs})...)
	if err != nil && !exitedWithOne(err) {
		return gitMerge{}, err
	}
	m := gitMerge{clean: err == nil}
	unmerged, err := temp.list(ctx, "ls-files", "--unmerged", "-z")
	if err != nil {
		return gitMerge{}, err
	}
	m.conflicts = parseConflicts(unmerged)
	if err := temp.addFiles(ctx, paths(m.conflicts)); err != nil {
		return gitMerge{}, err
	}
	m.tree, err = temp.run(ctx, "write-tree")
	return m, err
}

// checkOutAttributes writes the index's .gitattributes files to the working tree, where a merge looks for them.
func (g *git) checkOutAttributes(ctx context.Context) error {
	files, err := g.list(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return path.Base(file) != ".gitattributes" })
	_, err = g.feed(ctx, strings.Join(files, "\x00"), "checkout-index", "--index", "-z", "--stdin")
	return err
}

// parseConflicts reads the unmerged entries of an index, each of which is "MODE ID STAGE\tPATH".
func parseConflicts(items []string) []conflictedFile {
	var files []conflictedFile
	for _, item := range items {
		info, name, _ := strings.Cut(item, "\t")
		if len(files) == 0 || files[len(files)-1].path != name {
			files = append(files, conflictedFile{path: name})
		}
		file := &files[len(files)-1]
		f := strings.Fields(info)
		version := entry{path: name, mode: f[0], id: f[1]}
		switch f[2] {
		case "1":
			file.base = version
		case "2":
			file.ours = version
		default:
			file.theirs = version
		}
	}
	return files
}

func paths(files []conflictedFile) []string {
	var all []string
	for _, f := range files {
		all = append(all, f.path)
	}
	return all
}
