package repo

import (
	"os"
	"path/filepath"
)

// Same reports whether two paths lead to one file. A file has several paths where
// the file system ignores case or Unicode form, and under a bind mount.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// respell returns preferred if it is another spelling of path, and otherwise path.
func respell(path, preferred string) string {
	if path != preferred && Same(path, preferred) && Resolve(preferred) == preferred {
		return preferred
	}
	return path
}

// EnrolledSpelling returns a repository's common folder as it was spelled when the
// repository was enrolled, or as it is given if it never was.
func EnrolledSpelling(commonDir string) string {
	for _, m := range Marks(commonDir) {
		if m.CommonDir == commonDir || respell(commonDir, m.CommonDir) != commonDir {
			return m.CommonDir
		}
	}
	return commonDir
}

// canonical normalises the checkout's paths, so that they can be compared as strings. The repository
// is spelled as it was enrolled, and a linked worktree as git has recorded it.
func (c Checkout) canonical() Checkout {
	common := EnrolledSpelling(c.CommonDir)
	if c.GitDir == c.CommonDir {
		return Checkout{Root: respell(c.Root, filepath.Dir(common)), GitDir: common, CommonDir: common}
	}
	c.CommonDir = common
	c.GitDir = respell(c.GitDir, filepath.Join(common, "worktrees", filepath.Base(c.GitDir)))
	if root, ok := RegisteredRoot(c.GitDir); ok {
		c.Root = respell(c.Root, root)
	}
	return c
}

// relative is [filepath.Rel] for a path under root, however it spells root.
func relative(root, path string) (string, bool) {
	if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
		return rel, true
	}
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if Same(dir, root) {
			rel, err := filepath.Rel(dir, path)
			return rel, err == nil
		}
	}
	return "", false
}
