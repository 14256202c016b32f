package caller

import (
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/repo"
	"huddle/internal/station/enrol"
)

// A Finder finds checkouts in the light of the enrolled repositories. It asks the list
// about each repository once, so it is for one event or request.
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
	return f.owner(c)
}

// owner returns the first of c and its superprojects that is enrolled, or else c.
func (f Finder) owner(c repo.Checkout) repo.Checkout {
	for owner, ok := c, true; ok; owner, ok = owner.Superproject() {
		if f.Enrolled(owner) {
			return owner
		}
	}
	return c
}

// Below returns one followed checkout of each repository that has any under a folder.
func (f Finder) Below(dir string) []repo.Checkout {
	dir = repo.Resolve(dir)
	entries, _ := f.list.Repositories() // one that cannot be read is not followed
	var found []repo.Checkout
	for _, e := range entries {
		for _, root := range checkoutRoots(e.CommonDir) {
			c, _ := repo.Find(root)
			if c.CommonDir == e.CommonDir && Holds(dir, c.Root) && f.Follows(c) {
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
	linked, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // there need be none
	for _, entry := range linked {
		if root, ok := repo.RegisteredRoot(filepath.Join(commonDir, "worktrees", entry.Name())); ok {
			roots = append(roots, root)
		}
	}
	return roots
}

// Holds reports whether path is dir or lies under it. Both have their links resolved.
func Holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Index returns the position of a checkout of c's repository in a list, or -1.
func Index(checkouts []repo.Checkout, c repo.Checkout) int {
	return slices.IndexFunc(checkouts, func(other repo.Checkout) bool { return other.CommonDir == c.CommonDir })
}
