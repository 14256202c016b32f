package checkout

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// ErrLost is the error of reading a worktree that is [Lost].
var ErrLost error = conflict.UnavailableError{Reason: conflict.Lost}

// List returns the checkouts of the repository at commonDir, including those that are [Lost],
// and notes in stats the files whose change could alter the list.
func List(ctx context.Context, commonDir string, stats FileStats) ([]repo.Checkout, error) {
	cfg, err := readConfig(ctx, commonDir)
	if err != nil {
		return nil, err
	}
	var checkouts []repo.Checkout
	main, set := cfg["core.worktree"]
	if set || !cfg.enabled("core.bare", false) {
		if c, ok := At(resolveFrom(commonDir, cmp.Or(main, "..")), commonDir); ok {
			checkouts = append(checkouts, c)
		}
	}
	linked, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // there need be none
	for _, entry := range linked {
		if c, ok := findWorktree(commonDir, entry.Name(), stats); ok {
			checkouts = append(checkouts, c)
		}
	}
	return checkouts, nil
}

// findWorktree returns the linked worktree that git has registered under a name. One that was
// moved without git is returned where it is, even if git cannot work there until git worktree repair.
// One that cannot be found is returned where it was, since its work may still stand elsewhere.
func findWorktree(commonDir, name string, stats FileStats) (repo.Checkout, bool) {
	gitDir := filepath.Join(commonDir, "worktrees", name)
	stats.Check(filepath.Join(gitDir, "gitdir"))
	registered, ok := repo.RegisteredRoot(gitDir)
	if !ok {
		return repo.Checkout{}, false
	}
	stats.Check(filepath.Join(registered, ".git"))
	if c, ok := At(registered, commonDir); ok && repo.Same(c.GitDir, gitDir) {
		return c, true
	}
	// It may be that git worktree add has yet to write these.
	stats.Check(filepath.Join(gitDir, "HEAD"), filepath.Join(gitDir, "commondir"))
	for _, root := range possibleRoots(registered, commonDir) {
		named, ok := repo.LinkedGitDir(root)
		if !ok || filepath.Base(named) != name {
			continue
		}
		stats.Check(filepath.Join(root, ".git"))
		if c, ok := At(root, commonDir); ok {
			return c, true
		}
		// Beside the registered root, a broken link may be any repository's.
		_, err := os.Stat(named)
		if err != nil && filepath.Base(root) == filepath.Base(registered) {
			return repo.Checkout{Root: root, GitDir: gitDir, CommonDir: commonDir}, true
		}
	}
	lost := repo.Checkout{Root: registered, GitDir: gitDir, CommonDir: commonDir}
	if _, taken := At(registered, commonDir); taken {
		lost.Root = gitDir // two checkouts cannot have one root
	}
	return lost, isComplete(gitDir)
}

// isComplete reports whether git worktree add has finished writing its record of a worktree.
func isComplete(gitDir string) bool {
	_, headErr := os.Stat(filepath.Join(gitDir, "HEAD"))
	_, commonErr := os.Stat(filepath.Join(gitDir, "commondir"))
	return headErr == nil && commonErr == nil
}

// Lost reports whether c is a linked worktree whose root does not lead to its git folder: it has been
// moved or deleted without git, or its .git file is broken.
func Lost(c repo.Checkout) bool {
	if c.GitDir == c.CommonDir {
		return false
	}
	found, ok := At(c.Root, c.CommonDir)
	return !ok || !repo.Same(found.GitDir, c.GitDir)
}

// possibleRoots returns where a worktree may be that git has registered at a root:
// there, moved along with the repository at commonDir, or renamed.
func possibleRoots(registered, commonDir string) []string {
	roots := []string{registered}
	for _, kept := range parents(registered) {
		for _, moved := range parents(commonDir) {
			roots = append(roots, filepath.Join(moved, registered[len(kept):]))
		}
	}
	siblings, _ := os.ReadDir(filepath.Dir(registered)) // the folder may be gone too
	for _, sibling := range siblings {
		if sibling.IsDir() {
			roots = append(roots, filepath.Join(filepath.Dir(registered), sibling.Name()))
		}
	}
	return roots
}

// parents returns the folders above a path, the nearest first.
func parents(path string) (dirs []string) {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		dirs = append(dirs, path)
	}
	return dirs
}

// At returns the checkout whose top is root, if it belongs to the repository at
// commonDir.
func At(root, commonDir string) (repo.Checkout, bool) {
	c, ok := repo.Find(root)
	return c, ok && repo.Same(c.Root, root) && repo.Same(c.CommonDir, commonDir)
}

func resolveFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return repo.Resolve(path)
}
