package scratch

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/config"
	"huddle/internal/repo"
)

// maxCopyBytes is the size of the largest ignored file or folder that is copied on a file system without
// reflinks. A larger one is likelier a data set than a dependency, and its copy could fill the disk.
const maxCopyBytes = 8 << 30

// ignoredFiles lists the ignored files of a checkout.
type ignoredFiles struct {
	top      *node
	tooLarge []string // the files and folders that were left out for their size
}

// A node is an ignored file or symbolic link, or a folder that holds some.
type node struct {
	children map[string]*node // nil unless it is a folder
	info     fs.FileInfo      // of a file or link
}

func newFolder() *node { return &node{children: map[string]*node{}} }

// add puts a node at a path below n.
func (n *node) add(name string, added *node) {
	first, rest, nested := strings.Cut(name, "/")
	if !nested {
		n.children[name] = added
		return
	}
	if child := n.children[first]; child == nil || child.children == nil {
		n.children[first] = newFolder()
	}
	n.children[first].add(rest, added)
}

// has reports whether there is a node at a path below n.
func (n *node) has(name string) bool {
	first, rest, nested := strings.Cut(name, "/")
	child := n.children[first]
	return child != nil && (!nested || child.has(rest))
}

func (n *node) size() (total int64) {
	if n.children == nil {
		return n.info.Size()
	}
	for _, child := range n.children {
		total += child.size()
	}
	return total
}

// CopyIgnored gives another checkout of a repository its own copy of the ignored files of from, as the
// scratch tree has. It copies only what differs, and deletes every other untracked file under toRoot.
func CopyIgnored(ctx context.Context, home config.Home, from repo.Checkout, toRoot string) error {
	s := scanner{source: from, stateDir: repo.Resolve(string(home))}
	ignored, err := s.list(ctx)
	if err != nil {
		return err
	}
	list, err := repo.Git(ctx, toRoot, "ls-files", "-z", "--stage", "-t")
	if err != nil {
		return err
	}
	return newMirror(parseTracked(string(list)).kinds, from.Root, toRoot).folder(ctx, "", ignored.top)
}

// A scanner lists the ignored files of a checkout.
type scanner struct {
	source   repo.Checkout
	stateDir string // never listed, even if the source holds and ignores it
}

func (s scanner) list(ctx context.Context) (*ignoredFiles, error) {
	files := &ignoredFiles{top: newFolder()}
	if s.source.Root == "" {
		return files, nil
	}
	out, err := repo.Git(ctx, s.source.Root,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	folder := "\x00" // the last one listed, after which git may list its contents too
	for listed := range strings.SplitSeq(string(out), "\x00") {
		name := strings.TrimSuffix(listed, "/")
		if name == "" || strings.HasPrefix(name, folder) {
			continue
		}
		if name != listed {
			folder = listed
		}
		switch n := s.scanListed(name); {
		case n == nil:
		case n.size() > maxCopyBytes && !s.canReflink():
			files.tooLarge = append(files.tooLarge, name)
		default:
			files.top.add(name, n)
		}
	}
	return files, ctx.Err()
}

// scanListed returns the node for a path that git has listed, or nil if it is not to be copied.
func (s scanner) scanListed(name string) *node {
	stat := os.Lstat
	if slices.Contains([]string{"node_modules", ".venv", "venv", "vendor"}, path.Base(name)) {
		// People share these between checkouts by a link, which a test would write through.
		stat = os.Stat
	}
	file := filepath.Join(s.source.Root, filepath.FromSlash(name))
	info, err := stat(file)
	if err != nil {
		return nil
	}
	return s.scan(file, info)
}

// scan returns the node for a file or folder, or nil if it is not to be copied. What cannot be read is
// left out, since the user's own test run could not read it either.
func (s scanner) scan(file string, info fs.FileInfo) *node {
	if !info.IsDir() {
		// A .git file would point git at another repository's folder.
		if info.Mode().Type()&^fs.ModeSymlink != 0 || info.Name() == ".git" {
			return nil
		}
		return &node{info: info}
	}
	entries, err := os.ReadDir(file)
	if err != nil || s.skipsFolder(file, entries) {
		return nil
	}
	folder := newFolder()
	for _, e := range entries {
		info, err := e.Info()
		if err != nil {
			continue
		}
		if child := s.scan(filepath.Join(file, e.Name()), info); child != nil {
			folder.children[e.Name()] = child
		}
	}
	if len(folder.children) == 0 && len(entries) > 0 {
		return nil
	}
	return folder
}

// skipsFolder reports whether an ignored folder, which has these entries, must not be copied.
func (s scanner) skipsFolder(dir string, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case dir == s.stateDir:
		return true
	case filepath.Base(dir) == "__pycache__":
		// Python trusts its bytecode if the source has the same size and second, as another version may.
		return !isInstalledPython(dir)
	case has("CMakeCache.txt"), has("meson-private"):
		// Such a build folder names its sources by absolute path, so it would build the checkout.
		return true
	case has(".git"):
		nested, found := repo.Find(dir)
		return found && nested.CommonDir == s.source.CommonDir // another worktree
	}
	return false
}

// isInstalledPython reports whether a path is among the installed packages of a Python environment.
func isInstalledPython(file string) bool {
	return strings.Contains(filepath.ToSlash(file), "/site-packages/")
}

// canReflink reports whether the file system lets the state folder share the blocks of the source's files.
func (s scanner) canReflink() bool {
	probe := filepath.Join(s.stateDir, ".reflink-"+rand.Text())
	defer os.Remove(probe)
	return reflink(filepath.Join(s.source.GitDir, "HEAD"), probe) == nil
}

// LeftOut returns the ignored files and folders that the last [Tree.Set] did not copy for their size.
func (t *Tree) LeftOut() []string {
	if t.root.ignored == nil {
		return nil
	}
	return t.root.ignored.tooLarge
}
