package gitcmd

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// lockText tells a lock that an [IndexUpdate] holds from one of git's own.
const lockText = "huddle playbook\n"

var errIndexChanged = errors.New("another git command has changed the index")

// An IndexUpdate holds the lock of a checkout's index, and a new index to put in its place. The person's git
// commands fail while the index is locked, so the new one is made beforehand, from a copy.
//
// A checkout has one update at a time, so callers must exclude each other.
type IndexUpdate struct{ index string }

func (g Git) indexUpdate() IndexUpdate { return IndexUpdate{filepath.Join(g.GitDir, "index")} }

func (u IndexUpdate) copyPath() string { return u.index + ".huddle" }
func (u IndexUpdate) lockPath() string { return u.index + ".lock" }

// BeginIndexUpdate runs "git update-index" on a copy of the checkout's index, and then locks the index. It fails if
// another command holds the index, or has changed it since the copy.
func (g Git) BeginIndexUpdate(ctx context.Context, stdin string, args ...string) (_ *IndexUpdate, err error) {
	u := g.indexUpdate()
	u.Abort() // a process that was killed may have left one
	defer func() {
		if err != nil {
			u.Abort()
		}
	}()
	copied, _ := os.Stat(u.index) // a new repository has none
	if copied != nil {
		if err := errors.Join(g.CopyIndex(u.copyPath()), os.Chmod(u.copyPath(), copied.Mode())); err != nil {
			return nil, err
		}
	}
	in := Input{Stdin: stdin, Env: []string{"GIT_INDEX_FILE=" + u.copyPath()}}
	if _, err := g.RunWith(ctx, in, append([]string{"update-index"}, args...)...); err != nil {
		return nil, err
	}
	if err := u.lock(); err != nil {
		return nil, err
	}
	if now, _ := os.Stat(u.index); !isSameVersion(now, copied) {
		return nil, errIndexChanged
	}
	return &u, nil
}

func (u IndexUpdate) lock() error {
	f, err := os.OpenFile(u.lockPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(lockText)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(u.lockPath()))
	}
	return nil
}

// isSameVersion reports whether a file is unchanged between two looks. Nil means that it did not exist.
func isSameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// Commit puts the new index in place, and unlocks it.
func (u IndexUpdate) Commit() error {
	defer u.Abort()
	return os.Rename(u.copyPath(), u.index)
}

// Abort unlocks the index, and drops the new one. It may be called again, or after [IndexUpdate.Commit].
func (u IndexUpdate) Abort() {
	if text, _ := os.ReadFile(u.lockPath()); string(text) == lockText {
		_ = os.Remove(u.lockPath()) // the next update tries again
	}
	_ = os.Remove(u.copyPath()) // usually neither exists
	_ = os.Remove(u.copyPath() + ".lock")
}

// AbortIndexUpdate aborts any [IndexUpdate] that a killed process has left in the checkout.
func (g Git) AbortIndexUpdate() { g.indexUpdate().Abort() }
