package caller

import (
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/repo"
	"huddle/internal/station/enrol"
)

// A Finder finds the checkout that a path belongs to, and whether Huddle follows it. It
// caches which repositories are enrolled, so use a new one for each event or request.
type Finder struct {
	list     enrol.List
	enrolled map[string]bool // by common folder
}

// NewFinder returns a Finder for a list.
func NewFinder(list enrol.List) Finder { return Finder{list, make(map[string]bool)} }

// Enrolled is [enrol.List.Enrolled].
func (f Finder) Enrolled(c repo.Checkout) bool {
	enrolled, known := f.enrolled[c.CommonDir]
	if !known {
		enrolled = f.list.Enrolled(c)
		f.enrolled[c.CommonDir] = enrolled
	}
	return enrolled
}

// Follows is [enrol.List.Follows].
func (f Finder) Follows(c repo.Checkout) bool { return f.Enrolled(c) && !f.list.Paused(c) }

// Find returns the checkout that a path counts as part of, or zero. That is the one
// that holds it, except that a submodule is part of its enrolled superproject.
func (f Finder) Find(path string) repo.Checkout {
	c, _ := repo.Find(path)
	return f.enrolledOwner(c)
}

// enrolledOwner returns the first of c and its superprojects that is enrolled, or else c.
func (f Finder) enrolledOwner(c repo.Checkout) repo.Checkout {
	for outer, ok := c, true; ok; outer, ok = outer.Superproject() {
		if f.Enrolled(outer) {
			return outer
		}
	}
	return c
}

// Below returns one followed checkout of each repository that has any under a folder.
func (f Finder) Below(dir string) []repo.Checkout {
	dir = repo.Resolve(dir)
	entries, _ := f.list.Repositories() // An entry that cannot be read is not followed.
	var found []repo.Checkout
	for _, e := range entries {
		for _, root := range checkoutRoots(e.CommonDir) {
			c, _ := repo.Find(root)
			if c.CommonDir == e.CommonDir && Contains(dir, c.Root) && f.Follows(c) {
				found = append(found, c)
				break
			}
		}
	}
	return found
}

// checkoutRoots returns where a repository's checkouts may be, without running git.
func checkoutRoots(commonDir string) []string {
	roots := []string{filepath.Dir(commonDir)}
	linked, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // The repository may have no linked worktrees.
	for _, entry := range linked {
		if root, ok := repo.RegisteredRoot(filepath.Join(commonDir, "worktrees", entry.Name())); ok {
			roots = append(roots, root)
		}
	}
	return roots
}

// Contains reports whether path is dir or lies under it. Both have their links resolved.
func Contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// IndexOfRepo returns the position of a checkout of c's repository in a list, or -1.
func IndexOfRepo(checkouts []repo.Checkout, c repo.Checkout) int {
	return slices.IndexFunc(checkouts, func(other repo.Checkout) bool { return other.CommonDir == c.CommonDir })
}
