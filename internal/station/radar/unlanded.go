package radar

import (
	"slices"
	"time"
)

// unlanded is the part of a worktree's work that has not landed.
type unlanded struct {
	paths     []string  // sorted
	committed []string  // those of paths that have no uncommitted change
	last      time.Time // when the newest of them changed
}

// unlandedLocked returns the part of a worktree's work that has not landed. The result is cached until
// the worktree or the trunk changes.
func (r *Radar) unlandedLocked(wt *worktree) *unlanded {
	if wt.unlanded != nil {
		return wt.unlanded
	}
	u := &unlanded{}
	landed := func(path string) bool { return r.engine.Landed(wt.Root, path) }
	for path, file := range wt.seen.work.Files {
		if file.Changed.After(u.last) && !landed(path) {
			u.last = file.Changed
		}
	}
	if paths := slices.DeleteFunc(slices.Clone(wt.seen.paths), landed); len(paths) > 0 {
		u.paths = paths
	}
	for _, path := range u.paths {
		if wt.seen.isCommitted(path) {
			u.committed = append(u.committed, path)
		}
	}
	wt.unlanded = u
	return u
}

// isCommitted reports whether a changed path is as the checkout's HEAD has it. Git status also lists some files
// that are, such as one of Git LFS that was committed in the second in which it was written.
func (s *snapshot) isCommitted(path string) bool {
	dirty := s.Dirty[path]
	version, inHead := s.committed.versions[path]
	return dirty == nil || inHead && dirty.Version == version
}
