// Package repo finds the git checkout that holds a folder, and runs git in it.
package repo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A Checkout is one working tree. Its paths are absolute, with symbolic links
// resolved and in one spelling, so that they can be compared.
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
		if _, broken := LinkedGitDir(dir); broken || dir == filepath.Dir(dir) { // git stops at a broken link too
			return Checkout{}, false
		}
	}
}

// BrokenLink reports whether dir is in a worktree whose .git file names a folder that is gone, and
// returns that folder. Moving a repository breaks its worktrees in this way, until git worktree
// repair.
func BrokenLink(dir string) (gitDir string, broken bool) {
	for dir = Resolve(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, ok := open(dir); ok {
			break
		}
		if gitDir, ok := LinkedGitDir(dir); ok {
			return gitDir, true
		}
	}
	return "", false
}

// open returns the checkout whose top folder is root, if there is one.
func open(root string) (Checkout, bool) {
	gitDir := filepath.Join(root, ".git")
	if linked, ok := LinkedGitDir(root); ok {
		gitDir = linked
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return Checkout{}, false
	}
	commonDir, ok := readPointer(filepath.Join(gitDir, "commondir"), "")
	if !ok {
		commonDir = gitDir
	}
	return Checkout{Root: root, GitDir: gitDir, CommonDir: commonDir}.canonical(), true
}

// LinkedGitDir returns the folder that the .git file in root names, whether or not it exists.
func LinkedGitDir(root string) (string, bool) {
	return readPointer(filepath.Join(root, ".git"), "gitdir: ")
}

// RegisteredRoot returns the path that git has recorded for the linked worktree that owns gitDir.
func RegisteredRoot(gitDir string) (string, bool) {
	dotGit, ok := readPointer(filepath.Join(gitDir, "gitdir"), "")
	return filepath.Dir(dotGit), ok
}

// ID tells a checkout from the others of its repository, past and present. It stays
// the same when the checkout or the repository is moved.
func (c Checkout) ID() string {
	info, err := os.Stat(filepath.Join(c.GitDir, "commondir")) // git writes it once, for a linked worktree
	if err != nil {
		return MainID
	}
	return fmt.Sprintf("%s@%d", filepath.Base(c.GitDir), info.ModTime().UnixNano())
}

// MainID is the [Checkout.ID] of a repository's main checkout.
const MainID = "main"

// readPointer reads a file that holds a prefix and then a path, which may be
// relative to the file's folder.
func readPointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", false
	}
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok || path == "" {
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
	if filepath.IsLocal(path) {
		// Abs would start from $PWD, which is in whatever case the user typed.
		if dir, err := syscall.Getwd(); err == nil {
			path = filepath.Join(dir, path)
		}
	}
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
	rel, ok := relative(c.Root, Resolve(path))
	if !ok {
		return "", false
	}
	rel = filepath.ToSlash(rel)
	first, _, _ := strings.Cut(rel, "/")
	return rel, !strings.EqualFold(first, ".git")
}

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (c Checkout) Branch() string {
	data, err := os.ReadFile(filepath.Join(c.GitDir, "HEAD"))
	if err != nil || c.GitDir == "" {
		return ""
	}
	target, _ := strings.CutPrefix(strings.TrimSpace(string(data)), "ref: ")
	if target == "refs/heads/.invalid" { // a placeholder: the real HEAD is in a reftable
		target, _ = reftableRef(c.GitDir, "HEAD")
	}
	if branch, ok := strings.CutPrefix(target, "refs/heads/"); ok {
		return branch
	}
	return ""
}

// Underway returns the file or folder in GitDir that shows that a merge, rebase, cherry-pick or revert
// is in progress, or "" if none is.
func (c Checkout) Underway() string {
	for _, name := range []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		marker := filepath.Join(c.GitDir, name)
		if _, err := os.Lstat(marker); err == nil {
			return marker
		}
	}
	for _, name := range []string{"CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if _, exists := reftableRef(c.GitDir, name); exists {
			return filepath.Join(c.GitDir, "reftable")
		}
	}
	return ""
}
