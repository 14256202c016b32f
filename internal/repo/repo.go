// Package repo finds the git checkout that holds a folder, and runs git in it.
package repo

import (
	"os"
	"path/filepath"
	"strings"
)

// A Checkout is one working tree. Its paths are absolute, with symbolic links
// resolved, so that they can be compared.
type Checkout struct {
	Root      string `json:"root"`       // the top of the working tree
	GitDir    string `json:"git_dir"`    // holds this checkout's HEAD and index
	CommonDir string `json:"common_dir"` // shared by all worktrees; it identifies the repository on this machine
}

// Find returns the checkout that holds dir, which need not exist yet. It reads
// the layout that gitrepository-layout(5) describes and starts no process,
// because hooks call it on every event.
func Find(dir string) (Checkout, bool) {
	for dir = Resolve(dir); ; dir = filepath.Dir(dir) {
		if c, ok := open(dir); ok {
			return c, true
		}
		if dir == filepath.Dir(dir) {
			return Checkout{}, false
		}
	}
}

func open(root string) (Checkout, bool) {
	gitDir := filepath.Join(root, ".git")
	if linked, ok := readPointer(gitDir, "gitdir: "); ok {
		gitDir = linked
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return Checkout{}, false
	}
	commonDir, ok := readPointer(filepath.Join(gitDir, "commondir"), "")
	if !ok {
		commonDir = gitDir
	}
	return Checkout{Root: root, GitDir: gitDir, CommonDir: commonDir}, true
}

// readPointer reads a file that holds a prefix and then a path, which may be
// relative to the file's folder.
func readPointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", false
	}
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok {
		return "", false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return Resolve(path), true
}

// Resolve makes path absolute and follows the symbolic links in as much of it
// as exists.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Resolve(parent), filepath.Base(path))
}

// Rel returns an absolute path as git names it: relative to the root, with
// slashes. It reports false for a path outside the working tree or in .git.
func (c Checkout) Rel(path string) (string, bool) {
	rel, err := filepath.Rel(c.Root, Resolve(path))
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	rel = filepath.ToSlash(rel)
	first, _, _ := strings.Cut(rel, "/")
	return rel, first != ".git"
}

// Branch returns the branch that is checked out, or "" if HEAD is detached or
// the repository keeps its references in a reftable.
func (c Checkout) Branch() string {
	data, err := os.ReadFile(filepath.Join(c.GitDir, "HEAD"))
	if err != nil || c.GitDir == "" {
		return ""
	}
	branch, ok := strings.CutPrefix(strings.TrimSpace(string(data)), "ref: refs/heads/")
	if !ok || branch == ".invalid" {
		return ""
	}
	return branch
}

// Underway returns the file or folder in GitDir that shows a merge, rebase or the
// like to have stopped half way, or "".
func (c Checkout) Underway() string {
	for _, name := range []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		marker := filepath.Join(c.GitDir, name)
		if _, err := os.Lstat(marker); err == nil {
			return marker
		}
	}
	return ""
}
