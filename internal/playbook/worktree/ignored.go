package worktree

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// ignoredDir is the pool's folder for the ignored files that runs have written.
	ignoredDir = "ignored"
	// ignoredAge is how long a run's files stay there.
	ignoredAge = 7 * 24 * time.Hour

	// A run that writes more than this to one ignored file or folder has installed or built it, and can do so again.
	maxIgnoredBytes = 32 << 20
	maxIgnoredFiles = 500
)

// KeepIgnored moves the ignored files that have been written since a time out of the worktree, where the next
// [Tree.Reset] would delete them. They cannot land, but one such as .env may be the only copy of what it holds.
func (t *Tree) KeepIgnored(ctx context.Context, since time.Time) error {
	if !t.Exists() {
		return nil
	}
	listed, err := t.Lines(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	all := filepath.Join(t.pool.Dir, ignoredDir)
	removeOld(all)
	dir := filepath.Join(all, since.Format("2006-01-02-150405-")+filepath.Base(filepath.Dir(t.Root)))
	for _, name := range listed {
		for _, file := range t.writtenSince(name, since) {
			kept := filepath.Join(dir, file)
			makeErr := os.MkdirAll(filepath.Dir(kept), 0o700)
			moveErr := os.Rename(filepath.Join(t.Root, file), kept)
			err = cmp.Or(err, makeErr, moveErr)
		}
	}
	return err
}

// writtenSince returns the files at or under a path that have been written since a time, or none if they are too
// many or too large to keep. It passes over what it cannot read.
func (t *Tree) writtenSince(name string, since time.Time) (files []string) {
	var size int64
	_ = filepath.WalkDir(filepath.Join(t.Root, name), func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return nil //nolint:nilerr // The other files are still worth keeping.
		}
		if info, err := e.Info(); err == nil && !info.ModTime().Before(since) {
			size += info.Size()
			files = append(files, path[len(t.Root)+1:])
		}
		if size > maxIgnoredBytes || len(files) > maxIgnoredFiles {
			files = nil
			return fs.SkipAll
		}
		return nil
	})
	return files
}

// removeOld removes the folders in dir that are older than [ignoredAge]. The next call tries any that it cannot.
func removeOld(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > ignoredAge {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}
