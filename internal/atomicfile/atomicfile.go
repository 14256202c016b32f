// Package atomicfile replaces a file so that a reader, or a crash, finds either
// the old contents or the new and never a mixture.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Write makes data the contents of the file at path, whose folder must exist.
// An existing file keeps its permissions, and a new one gets permIfNew. If path
// is a symbolic link, as dotfile managers make, the link stays and its target
// is written, even a target that does not exist yet.
func Write(path string, data []byte, permIfNew fs.FileMode) error {
	perm := permIfNew
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	return Stream(path, perm, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

// Stream is like [Write], but fill writes the contents, and the file gets perm even if it
// existed. If fill fails, nothing is replaced.
func Stream(path string, perm fs.FileMode, fill func(*os.File) error) error {
	path, err := Target(path)
	if err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	if err = errors.Join(fill(tmp), tmp.Chmod(perm), tmp.Sync(), tmp.Close()); err == nil {
		err = retry(func() error { return os.Rename(tmp.Name(), path) }, inUse)
	}
	if err != nil {
		os.Remove(tmp.Name())
	}
	return err
}

// retry calls rename until it succeeds or fails with an error that is not transient.
// It gives up after about two seconds.
func retry(rename func() error, transient func(error) bool) error {
	const attempts, pause = 200, 10 * time.Millisecond
	err := rename()
	for n := 1; n < attempts && transient(err); n++ {
		time.Sleep(pause)
		err = rename()
	}
	return err
}

// Target returns the file that [Write] would replace or create for path.
func Target(path string) (string, error) {
	for {
		// A loop of links is an error other than ErrNotExist, so this ends.
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return resolved, err
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		link, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path)), nil //nolint:nilerr // Not a link, so the file is new.
		}
		path = link
		if !filepath.IsAbs(link) {
			// Not Join, which would cancel ".." against a name that may be a link.
			path = dir + string(filepath.Separator) + link
		}
	}
}
