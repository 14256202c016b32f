package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"huddle/internal/conflict"
)

// A disk reads a working tree as git sees it, which is never through a symbolic link. It remembers which
// folders are real, so it is for one pass only.
type disk struct {
	root    string
	folders map[string]bool
}

func newDisk(root string) disk { return disk{root: root, folders: map[string]bool{".": true}} }

func (d disk) abs(file string) string { return filepath.Join(d.root, filepath.FromSlash(file)) }

// isFolder reports whether dir and all above it are folders, and not links.
func (d disk) isFolder(dir string) bool {
	found, known := d.folders[dir]
	if !known {
		info, err := os.Lstat(d.abs(dir))
		found = err == nil && info.IsDir() && d.isFolder(path.Dir(dir))
		d.folders[dir] = found
	}
	return found
}

// stat returns the metadata of a regular file or a symbolic link, or nil if the path holds neither.
func (d disk) stat(file string) fs.FileInfo {
	info, err := os.Lstat(d.abs(file))
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 || !d.isFolder(path.Dir(file)) {
		return nil
	}
	return info
}

// read returns a file's bytes, or a link's target. It stops at the size in info, in case the file is growing.
func (d disk) read(file string, info fs.FileInfo) ([]byte, conflict.Mode, error) {
	if !info.Mode().IsRegular() {
		target, err := os.Readlink(d.abs(file))
		return []byte(target), conflict.Symlink, err
	}
	source, err := os.Open(d.abs(file))
	if err != nil {
		return nil, 0, err
	}
	defer source.Close()
	content := make([]byte, info.Size())
	n, err := source.ReadAt(content, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return content[:n], regularType | conflict.Mode(info.Mode().Perm()), err
}

// ChangedAt returns when a path in the checkout at root last changed. A deletion leaves its time on the
// nearest folder that remains.
func ChangedAt(root, file string) time.Time {
	for at := filepath.Join(root, filepath.FromSlash(file)); at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Lstat(at); err == nil {
			return info.ModTime()
		}
	}
	return time.Now()
}
