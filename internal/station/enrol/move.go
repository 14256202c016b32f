package enrol

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/repo"
)

// MissingTimeout is how long a repository that cannot be found is taken to have been
// moved, and not deleted. Its entry still follows it if it turns up later.
const MissingTimeout = 24 * time.Hour

// Present reports whether the repository is where the entry says.
func (r Repository) Present() bool {
	if r.Mark == "" {
		_, err := os.Stat(r.CommonDir)
		return err == nil
	}
	return repo.HasMark(r.CommonDir, r.Mark) && repo.Resolve(r.CommonDir) == r.CommonDir
}

// movedTo reports whether the repository at commonDir, which has the entry's mark, is
// the very one that was enrolled.
func (r Repository) movedTo(commonDir string) bool {
	if r.FileID == "" || repo.FileID(commonDir) != r.FileID {
		return false
	}
	// A snapshot of a file system has the same ids as the original.
	return repo.FileID(r.CommonDir) != r.FileID || repo.Same(r.CommonDir, commonDir)
}

// move records that a repository is now at commonDir, with its pauses and its binding.
// The entry changes last, so that after a failure the next look-up does the rest.
func (l List) move(r Repository, commonDir string) (Repository, error) {
	from := r.CommonDir
	r.CommonDir = commonDir
	r.FileID = repo.FileID(commonDir)
	r.Missing = time.Time{}
	if err := repo.AddMark(repo.Mark{ID: r.Mark, CommonDir: commonDir}); err != nil {
		return r, err
	}
	if err := errors.Join(l.movePauses(from, commonDir), l.moveBinding(from, commonDir)); err != nil {
		return r, err
	}
	return r, l.save(r)
}

func (l List) moveBinding(from, to string) error {
	var b Binding
	if from == to || readEntry(l.BindingFile(from), &b) != nil {
		return nil //nolint:nilerr // It has joined no hub.
	}
	b.CommonDir = to
	if !b.marked() { // it belongs to another repository that is now at the old path
		return nil
	}
	if rest, inside := cutFolder(b.Checkout, filepath.Dir(from)); inside {
		b.Checkout = filepath.Dir(to) + rest
	}
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	if err := l.put(joinedDir, to, data); err != nil {
		return err
	}
	return l.drop(joinedDir, from)
}

// cutFolder returns what follows folder in path, and whether path is that folder or under it.
func cutFolder(path, folder string) (string, bool) {
	rest, ok := strings.CutPrefix(path, folder)
	return rest, ok && (rest == "" || os.IsPathSeparator(rest[0]))
}

// locate looks for an entry's repository, and records that it has moved or is missing. It returns the
// updated entry, and whether the repository was found.
func (l List) locate(r Repository) (Repository, bool) {
	if r.Mark == "" {
		return l.upgrade(r, repo.EnrolledSpelling(r.CommonDir))
	}
	if r.Present() && repo.FileID(r.CommonDir) == r.FileID {
		return l.setMissing(r, time.Time{}), true
	}
	for _, dir := range possibleLocations(r.CommonDir) {
		if repo.HasMark(dir, r.Mark) && r.movedTo(dir) {
			moved, err := l.move(r, dir)
			return moved, err == nil
		}
	}
	if r.Present() { // it was restored from a backup, or its file system keeps no ids
		return l.setMissing(r, time.Time{}), true
	}
	if r.Missing.IsZero() {
		r = l.setMissing(r, time.Now())
	}
	return r, false
}

func (l List) setMissing(r Repository, since time.Time) Repository {
	if !r.Missing.Equal(since) {
		r.Missing = since
		_ = l.save(r) // the next search tries again
	}
	return r
}

// possibleLocations returns the places to look for a common folder that has gone: behind a symbolic link left
// in its place, and under each sibling of the first folder on its path that is missing (or of its
// checkout), which may have been renamed.
func possibleLocations(commonDir string) []string {
	renamed := filepath.Dir(commonDir)
	for parent := filepath.Dir(renamed); !exists(parent) && parent != renamed; parent = filepath.Dir(renamed) {
		renamed = parent
	}
	dirs := []string{repo.Resolve(commonDir)}
	siblings, _ := os.ReadDir(filepath.Dir(renamed)) // a hook finds what is not found here
	for _, sibling := range siblings {
		if sibling.IsDir() {
			dirs = append(dirs, filepath.Join(filepath.Dir(renamed), sibling.Name(), commonDir[len(renamed):]))
		}
	}
	return dirs
}

// recentlyMissing reports whether an enrolled repository that was at commonDir went missing less than
// [MissingTimeout] ago.
func (l List) recentlyMissing(commonDir string) bool {
	all, _ := entries[Repository](l, enrolledDir) // it gives those that it could read
	return slices.ContainsFunc(all, func(r Repository) bool {
		recent := r.Missing.IsZero() || time.Since(r.Missing) < MissingTimeout
		return r.CommonDir == commonDir && recent && !r.Present()
	})
}

// CheckMoved returns an error if a repository is not enrolled, but has the mark of one that
// is missing. It was moved to another disk, or is a copy of one that was deleted. The two
// look alike, so the user must enrol it again.
func (l List) CheckMoved(c repo.Checkout) error {
	for _, r := range l.marked(c.CommonDir) {
		if !r.Present() && !l.Enrolled(c) {
			from := strings.TrimSuffix(r.CommonDir, string(filepath.Separator)+".git")
			return fault.New(fault.NotFound, "this repository was enrolled at %s, and may be a copy of it, "+
				"so it is not followed here and has joined no hub", from)
		}
	}
	return nil
}

// CheckWorktree returns an error if dir is in a worktree that has lost its link to an
// enrolled repository, because that was moved.
func (l List) CheckWorktree(dir string) error {
	gitDir, broken := repo.BrokenLink(dir)
	if !broken {
		return nil
	}
	all, _ := entries[Repository](l, enrolledDir) // it gives those that it could read
	for _, r := range all {
		registered := filepath.Join(r.CommonDir, "worktrees", filepath.Base(gitDir))
		if registered == gitDir || exists(registered) {
			return fault.New(fault.NotFound, "git cannot find this worktree's repository, which has been moved")
		}
	}
	return nil
}
