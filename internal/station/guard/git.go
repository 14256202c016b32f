package guard

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/station/checkout"
	"huddle/internal/station/hook/shell"
)

// A change is one line of git status.
type change struct {
	path      string // from the root
	staged    bool   // the index differs from HEAD
	modified  bool   // the file differs from the index
	untracked bool
}

func isTracked(c change) bool { return !c.untracked }
func anyChange(change) bool   { return true }

// changes returns the paths of the changes that git status finds under some pathspecs, and that keep accepts.
// It reads "Porcelain Format Version 1" of git-status(1).
func changes(ctx context.Context, dir string, pathspecs []string, keep func(change) bool) (paths []string) {
	args := []string{
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all", "--",
	}
	for _, line := range gitList(ctx, dir, append(args, pathspecs...)...) {
		c := change{path: line[len("XY "):], untracked: line[0] == '?'}
		c.staged = !c.untracked && line[0] != ' '
		c.modified = !c.untracked && line[1] != ' '
		if keep(c) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// gitList runs a git command whose output is a list that NULs separate. It returns nothing if git fails.
func gitList(ctx context.Context, dir string, args ...string) []string {
	out, _ := checkout.Git(ctx, dir, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// gitLine runs a git command that prints one line. It returns "" if git fails.
func gitLine(ctx context.Context, dir string, args ...string) string {
	out, _ := checkout.Git(ctx, dir, args...)
	return strings.TrimSpace(string(out))
}

// commitOf returns the commit that a revision names, or "".
func commitOf(ctx context.Context, dir, revision string) string {
	if revision == "-" {
		revision = "@{-1}"
	}
	return gitLine(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// git returns a git command that works in the current operation's folder, when it is run from where the
// whole command starts.
func (a *assessor) git(args ...string) string {
	if a.op.Away {
		args = slices.Concat([]string{"-C", a.op.Dir}, args)
	}
	return shell.Join(slices.Concat([]string{"git"}, args)...)
}

// gitOn is [assessor.git] for a command on exactly some files. It returns "" if there are none.
func (a *assessor) gitOn(root string, paths []string, args ...string) string {
	if len(paths) == 0 {
		return ""
	}
	args = append(slices.Clone(args), "--")
	for _, path := range paths {
		spec := a.relative(root, path)
		if strings.ContainsAny(spec, `*?[\`) || strings.HasPrefix(spec, ":") {
			spec = ":(literal)" + spec
		}
		args = append(args, spec)
	}
	return a.git(args...)
}

// relative returns a file's path from the current operation's folder.
func (a *assessor) relative(root, path string) string {
	abs := filepath.Join(root, filepath.FromSlash(path))
	if rel, err := filepath.Rel(a.op.Dir, abs); err == nil {
		return filepath.ToSlash(rel)
	}
	return abs
}
