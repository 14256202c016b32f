package radar

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/layered"
)

// unlanded is the part of a worktree's work that has not landed.
type unlanded struct {
	paths     []string  // sorted
	committed []string  // those of paths that have no uncommitted change
	undone    []string  // committed paths that an uncommitted change has put back, and so are not among paths
	last      time.Time // when the newest of paths changed
}

// unlandedLocked returns the part of a worktree's work that has not landed. The result is cached until
// the worktree or the trunk changes.
func (r *Radar) unlandedLocked(wt *worktree) *unlanded {
	if wt.unlanded != nil {
		return wt.unlanded
	}
	landed := r.engine.Landed(wt.Root)
	u := &unlanded{paths: wt.seen.paths}
	if len(landed) > 0 {
		u.paths = slices.DeleteFunc(slices.Clone(u.paths), func(path string) bool { return landed[path] })
	}
	if len(u.paths) == 0 {
		u.paths = nil
	}
	wt.newest.update(wt.seen.work.Files, landed)
	u.last = wt.newest.changed
	for path, version := range wt.seen.committed.versions {
		// Git status also lists some files that are as HEAD has them, such as one of Git LFS that was
		// committed in the second in which it was written.
		dirty := wt.seen.Dirty[path]
		asCommitted := dirty == nil || dirty.Version == version
		isWork := wt.seen.work.Files.Has(path)
		switch {
		case asCommitted && isWork && !landed[path]:
			u.committed = append(u.committed, path)
		case !asCommitted && !isWork && !r.opts.ignoresPath(path):
			u.undone = append(u.undone, path)
		}
	}
	slices.Sort(u.undone)
	slices.Sort(u.committed)
	wt.unlanded = u
	return u
}

// A newestFile is the one of some files that changed last, among those that have not landed.
type newestFile struct {
	files   layered.Map[conflict.File]
	landed  map[string]bool
	path    string
	changed time.Time // zero if there is no such file
}

// update finds the newest of other files. While the last one found is no older, only those that differ can be newer.
func (n *newestFile) update(files layered.Map[conflict.File], landed map[string]bool) {
	known := n.files
	if !maps.Equal(landed, n.landed) || files.Get(n.path).Changed.Before(n.changed) {
		known = layered.Map[conflict.File]{}
		*n = newestFile{}
	}
	for _, path := range files.Differing(known) {
		if changed := files.Get(path).Changed; changed.After(n.changed) && !landed[path] {
			n.path = path
			n.changed = changed
		}
	}
	n.files = files
	n.landed = landed
}
