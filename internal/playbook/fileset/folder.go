package fileset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"huddle/internal/repo"
)

// A Folder is the [Set] of a folder in a checkout, committed or not.
type Folder string

// Names implements [Set].
func (f Folder) Names(ctx context.Context, want Filter) ([]string, error) {
	out, err := repo.Git(ctx, string(f), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	names := slices.DeleteFunc(strings.Split(string(out), "\x00"), func(name string) bool {
		if name == "" || !want(name) {
			return true
		}
		_, err := os.Lstat(f.path(name))
		return errors.Is(err, fs.ErrNotExist)
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Describe implements [Set]. The version misses an edit that keeps a file's size and time.
func (f Folder) Describe(ctx context.Context, want Filter) ([]File, string, error) {
	names, err := f.Names(ctx, want)
	files := make([]File, 0, len(names))
	var version strings.Builder
	for _, name := range names {
		if info, err := os.Lstat(f.path(name)); err == nil { // it may just have been deleted
			files = append(files, File{Path: name, Size: info.Size(), Modified: info.ModTime()})
			fmt.Fprintln(&version, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return files, version.String(), err
}

// Digest implements [Set].
func (f Folder) Digest(ctx context.Context, want Filter) (string, error) {
	names, err := f.Names(ctx, want)
	if err != nil {
		return "", err
	}
	sums := make([]string, len(names))
	for i, name := range names {
		if sums[i], err = hashFile(ctx, f.path(name)); err != nil {
			return "", err
		}
	}
	return digest(names, sums), nil
}

// hashFile returns a hash of a file's contents or of a nested repository's files. For a link that does
// not lead to a file, it returns the link's target.
func hashFile(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		if target, err := os.Readlink(path); err == nil {
			return target, nil
		}
		if err != nil || !info.IsDir() {
			return "", err
		}
		if nested, _ := repo.Find(path); nested.Root != repo.Resolve(path) { // a submodule that is not checked out
			return "", nil
		}
		return Folder(path).Digest(ctx, func(string) bool { return true })
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return sumOf(file)
}

// Exists implements [Set]. It also finds files that git ignores.
func (f Folder) Exists(_ context.Context, globs []string) bool {
	files := os.DirFS(string(f))
	found := errors.New("found")
	return slices.ContainsFunc(globs, func(glob string) bool {
		err := doublestar.GlobWalk(files, glob, func(path string, _ fs.DirEntry) error {
			if info, err := fs.Stat(files, path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				return found
			}
			return nil
		}, doublestar.WithNoFollow())
		return errors.Is(err, found)
	})
}
