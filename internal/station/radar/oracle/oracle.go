// Package oracle has git itself merge two working states, for tests and
// benchmarks to hold the radar against. Unlike the radar, it writes objects into
// the repository.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// Snapshot returns a commit, on top of HEAD, of all that is in the checkout at
// root. It leaves the checkout's index alone.
func Snapshot(ctx context.Context, root string) (string, error) {
	c, ok := repo.Find(root)
	if !ok {
		return "", fmt.Errorf("%s is not a checkout", root)
	}
	// Git replaces an index and never rewrites it, so a link serves as a copy. It
	// also keeps the time by which git knows which files it must hash again.
	index := filepath.Join(c.GitDir, "snapshot-index")
	if err := os.Link(filepath.Join(c.GitDir, "index"), index); err != nil {
		return "", err
	}
	defer os.Remove(index)
	git := func(args ...string) (string, error) {
		cmd := repo.Command(ctx, root, args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("git %s in %s: %w", args[0], root, err)
		}
		return strings.TrimSpace(string(out)), nil
	}
	if _, err := git("add", "--all"); err != nil {
		return "", err
	}
	tree, err := git("write-tree")
	if err != nil {
		return "", err
	}
	return git(
		"-c",
		"user.name=Oracle",
		"-c",
		"user.email=oracle@example.com",
		"commit-tree",
		"-p",
		"HEAD",
		"-m",
		"Snapshot",
		tree,
	)
}

// Merge returns, sorted, the files that conflict when git merges two commits
// under the attributes of the checkout at root.
func Merge(ctx context.Context, root, a, b string) ([]string, error) {
	out, err := repo.Git(ctx, root, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", a, b)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1 || len(out) == 0) {
		return nil, err
	}
	var files []string
	for _, file := range strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")[1:] { // after the tree
		// Git moves a file that is in the way to NAME~COMMIT.
		files = append(files, strings.TrimSuffix(strings.TrimSuffix(file, "~"+a), "~"+b))
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// Files returns what [Merge] would for two checkouts, according to the conflicts.
func Files(conflicts []conflict.Conflict, a, b string) []string {
	conflicts = slices.DeleteFunc(slices.Clone(conflicts), func(c conflict.Conflict) bool {
		return c.Sides[0].Checkout != min(a, b) || c.Sides[1].Checkout != max(a, b) ||
			c.Kind == conflict.Sequence || c.Kind.IsBreak()
	})
	var files []string
	for _, c := range conflicts {
		files = append(files, c.File)
		if c.Kind != conflict.Rename || c.Sides[0].Deleted || c.Sides[1].Deleted {
			continue
		}
		// Git names all three paths of a file that was moved two ways, unless it has
		// moved one of them on with its folder.
		for s, side := range c.Sides {
			carried := func(k conflict.Conflict) bool {
				return k.Kind == conflict.Location && k.Sides[s].Path == side.Path &&
					path.Dir(k.File) != path.Dir(side.Path)
			}
			if !slices.ContainsFunc(conflicts, carried) {
				files = append(files, side.Path)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
