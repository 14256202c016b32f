package scratch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"
)

// A mirror makes the untracked files of a worktree the same as a checkout's ignored files. It compares
// sizes and times, and copies only what differs. It never replaces a tracked file or follows a link in
// the worktree.
type mirror struct {
	tracked  map[string]trackedKind // in the worktree
	from, to string                 // the tops of the checkout and the worktree

	// folded returns the tracked paths by their [fold]. It is seldom needed.
	folded func() map[string]string
}

func newMirror(tracked map[string]trackedKind, from, to string) mirror {
	folded := sync.OnceValue(func() map[string]string {
		names := make(map[string]string, len(tracked))
		for name := range tracked {
			names[fold(name)] = name
		}
		return names
	})
	return mirror{tracked: tracked, from: from, to: to, folded: folded}
}

// fold returns the same text for all the spellings that a file system may take for one name.
func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func (m mirror) source(name string) string { return filepath.Join(m.from, filepath.FromSlash(name)) }

func (m mirror) target(name string) string { return filepath.Join(m.to, filepath.FromSlash(name)) }

// folder mirrors the folder at a path from the top. Want is nil if it holds no ignored file.
func (m mirror) folder(ctx context.Context, dir string, want *node) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var wanted map[string]*node
	if want != nil {
		wanted = want.children
	}
	entries, err := os.ReadDir(m.target(dir))
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		switch kind := m.tracked[name]; {
		case kind == trackedFolder && e.IsDir():
			err = m.folder(ctx, name, wanted[e.Name()])
		case kind == 0 && wanted[e.Name()] == nil && !m.isTrackedByOtherName(dir, e):
			err = removeAll(m.target(name))
		}
		if err != nil {
			return err
		}
	}
	for base, n := range wanted {
		if name := path.Join(dir, base); m.tracked[name] == 0 {
			if err := m.entry(ctx, name, n); err != nil {
				return err
			}
		}
	}
	return nil
}

// isTrackedByOtherName reports whether an entry of a folder is a tracked file or folder that the file
// system spells differently from git, as those that ignore case or normalise Unicode can.
func (m mirror) isTrackedByOtherName(dir string, e fs.DirEntry) bool {
	if dir != "" && m.tracked[dir] != trackedFolder {
		return false
	}
	name := path.Join(dir, e.Name())
	other, ok := m.folded()[fold(name)]
	if !ok {
		return false
	}
	info, err := e.Info()
	otherInfo, otherErr := os.Lstat(m.target(other))
	return err == nil && otherErr == nil && os.SameFile(info, otherInfo)
}

func (m mirror) entry(ctx context.Context, name string, n *node) error {
	switch {
	case n.children != nil:
		if err := makeFolder(m.target(name)); err != nil {
			return err
		}
		return m.folder(ctx, name, n)
	case n.info.Mode().IsRegular():
		return m.file(name, n.info)
	default:
		return m.link(name)
	}
}

func (m mirror) link(name string) error {
	want, err := os.Readlink(m.source(name))
	if err != nil { // it has gone since it was listed
		return removeAll(m.target(name))
	}
	want = m.relocateLink(name, want)
	if have, err := os.Readlink(m.target(name)); err == nil && have == want {
		return nil
	}
	if err := removeAll(m.target(name)); err != nil {
		return err
	}
	return os.Symlink(want, m.target(name))
}

func (m mirror) file(name string, info fs.FileInfo) error {
	target := m.target(name)
	modified := copyTime(name, info.ModTime())
	relocated := mayNameCheckout(name, info.Size())
	if have, err := os.Lstat(target); err == nil {
		if have.Mode() == info.Mode() && have.ModTime().Equal(modified) && (relocated || have.Size() == info.Size()) {
			return nil
		}
		if err := removeAll(target); err != nil {
			return err
		}
	}
	write := copyFile
	if relocated {
		write = m.copyRelocated
	}
	switch err := write(m.source(name), target); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return nil // it has gone since it was listed, or is another user's
	case err != nil:
		return err
	}
	// The time is set last, so that a copy that was cut short is made again.
	return errors.Join(os.Chmod(target, info.Mode()), os.Chtimes(target, time.Time{}, modified))
}

// copyTime returns the modification time for the copy of an ignored file. Copies keep their order, but
// are older than every tracked file. Otherwise make and its like would take what was built from the
// checkout's sources to be up to date with the scratch tree's.
func copyTime(name string, modified time.Time) time.Time {
	const (
		shift = 5 * 365 * 24 * time.Hour
		// Package managers give files fixed dates before this year, and zip cannot store one before 1980.
		firstRealYear = 2000
	)
	if isInstalledPython(name) || modified.Year() < firstRealYear {
		return modified // Python's bytecode is valid only for a source with the same time
	}
	return modified.Add(-shift)
}

// copyFile makes a new file with the contents of another, by a reflink if the file system has them.
func copyFile(from, to string) error {
	if reflink(from, to) == nil {
		return nil
	}
	return writeFrom(from, to, func(dst, src *os.File) error {
		_, err := io.Copy(dst, src)
		return err
	})
}

// writeFrom opens one file, creates another, and has fill write it.
func writeFrom(from, to string, fill func(dst, src *os.File) error) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(dst, src), dst.Close())
}
