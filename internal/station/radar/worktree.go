package radar

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A worktree is the radar's state for one checkout that it follows.
type worktree struct {
	repo.Checkout
	ignorer *checkout.Ignorer

	pendingMu sync.Mutex // guards pending
	pending   request    // what the next read must cover

	readMu    sync.Mutex // guards reader and committed, and serialises reads
	reader    *checkout.Reader
	committed committed
	// searching is set during a read that looks for edits which no hook has
	// reported. A question about one file does not wait for that, as it can take seconds.
	searching atomic.Bool

	previewMu     sync.Mutex       // guards imaginer
	previewReader *checkout.Reader // a second reader, so that a preview never waits for a read; nil until needed

	// Guarded by Radar.mu. A writer of seen also holds readMu.
	name     string
	seen     snapshot
	outgoing outgoingWork
	contents contentIndex // indexes the dirty files of seen
	unlanded *unlanded    // nil while it is out of date
}

// A snapshot is the result of reading a worktree once.
type snapshot struct {
	checkout.State
	read    bool
	problem string
	ignored bool            // by the options
	trunk   conflict.Commit // the trunk commit that work is relative to
	work    conflict.Work
	paths   []string // the keys of work.Files, sorted

	submodules submodules
}

// included reports whether the worktree has been read, and the options do not ignore it.
func (t *worktree) included() bool { return t.seen.read && !t.seen.ignored }

// unsettled reports whether the worktree is in the middle of a merge or the like, or cannot be read.
func (t *worktree) unsettled() bool { return t.seen.Unsettled || t.seen.problem != "" }

// A request says what may have changed in a checkout. The zero request only
// checks whether git has been at work there.
type request struct {
	paths []string
	all   bool
	named []string // paths that a hook has named, which are read at once however large
	pace  checkout.Pace
}

// enqueue adds to what the worktree's next read must cover.
func (t *worktree) enqueue(req request) {
	t.pendingMu.Lock()
	defer t.pendingMu.Unlock()
	t.pending.paths = append(t.pending.paths, req.paths...)
	t.pending.named = append(t.pending.named, req.named...)
	t.pending.all = t.pending.all || req.all
}

// requestFor returns what must be read after some activity in a worktree, and
// whether its folders have changed.
func (r *Radar) requestFor(
	ctx context.Context,
	t *worktree,
	activity checkout.Activity,
) (req request, needsRewatch bool) {
	ignored := func(rel string) bool {
		ignored, _ := r.gitIgnores(ctx, t, rel) // in doubt, git status decides
		return ignored
	}
	if activity.Rescan || len(slices.DeleteFunc(activity.Folders, ignored)) > 0 {
		return request{all: true}, true
	}
	return request{paths: slices.DeleteFunc(activity.Paths, ignored), all: activity.Overflowed}, false
}

// refresh returns once the engine has a read of t that covers req. Requests
// that arrive during a read are all served by the next.
func (r *Radar) refresh(ctx context.Context, t *worktree, req request) error {
	t.enqueue(req)
	t.readMu.Lock()
	defer t.readMu.Unlock()
	t.pendingMu.Lock()
	t.pending.pace = req.pace
	req = t.pending
	t.pending = request{}
	t.pendingMu.Unlock()

	trunk := r.currentTrunk().Commit
	req.paths = append(req.paths, req.named...)
	current := t.hasCommitsLocked(trunk)
	if current && !req.all && len(req.paths) == 0 {
		return nil
	}
	t.searching.Store(current && (req.all || len(req.named) == 0))
	defer t.searching.Store(false)
	t.reader.Unthrottle(req.named)
	seen, err := r.readSnapshot(ctx, t, req, trunk)
	if err == nil && !seen.Unsettled {
		seen.submodules, err = r.readSubmodules(ctx, t, req.paths, seen)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	sameSubmodules := slices.Equal(seen.submodules.changed, t.seen.submodules.changed)
	if err == nil && current && seen.Partial && len(seen.Reread) == 0 && sameSubmodules {
		return nil
	}
	if err != nil {
		if err.Error() != t.seen.problem {
			r.opts.Logger.Warn("cannot read a checkout", "root", t.Root, "error", err)
		}
		seen = snapshot{State: checkout.State{Branch: t.Branch()}, problem: err.Error()}
	}
	seen.read = true
	seen.ignored = r.opts.ignoresCheckout(t.Root, seen.Branch)
	r.storeSnapshot(ctx, t, seen)
	return err
}

// refreshCommits reads a worktree again if git has changed its commits or index, before a query about
// one file.
func (r *Radar) refreshCommits(ctx context.Context, t *worktree) error {
	if t.searching.Load() {
		return nil
	}
	t.readMu.Lock()
	current := t.hasCommitsLocked(r.currentTrunk().Commit)
	t.readMu.Unlock()
	if current {
		return nil // a refresh would also do the full read that may be pending
	}
	return r.refresh(ctx, t, request{})
}

// hasCommitsLocked reports whether t was last read against this trunk commit, and git has not changed
// it since. Its caller holds readMu.
func (t *worktree) hasCommitsLocked(trunk conflict.Commit) bool {
	return t.seen.trunk == trunk && t.seen.problem == "" && !t.reader.Moved()
}

// refreshOthers reads unreported edits to the paths in every worktree but one, so that a hook's answer
// need not wait for the monitor to find them.
func (r *Radar) refreshOthers(ctx context.Context, except *worktree, paths []string) {
	r.mu.Lock()
	worktrees := r.worktreesLocked()
	r.mu.Unlock()
	for _, t := range worktrees {
		if t == except || len(paths) == 0 || !t.readMu.TryLock() {
			continue
		}
		var edited []string
		if t.included() && !t.unsettled() {
			edited = t.reader.Edited(paths)
		}
		due := len(edited) > 0 && !t.reader.Busy()
		t.readMu.Unlock()
		if due {
			_ = r.refresh(ctx, t, request{named: edited}) // the report says what went wrong
		}
	}
}

// storeSnapshot stores a new snapshot of t, and gives its work to the engine.
func (r *Radar) storeSnapshot(ctx context.Context, t *worktree, seen snapshot) {
	var contents contentIndex
	if !seen.Partial || t.seen.problem != "" {
		contents = newContentIndex(seen.Dirty) // outside the lock, since it can be large
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if contents == nil {
		contents = t.contents
		contents.update(t.seen.Dirty, seen.Dirty, seen.Reread)
	}
	t.seen = seen
	t.contents = contents
	if r.worktrees[t.Root] == t {
		r.putWorkLocked(ctx, append(r.nameLocked(), t))
	}
}

// putWorkLocked gives the engine the current work of some worktrees. Works holds the trunk's work, if
// that may have changed. The merging itself is left to [Radar.publish].
func (r *Radar) putWorkLocked(ctx context.Context, worktrees []*worktree, works ...conflict.Work) {
	if len(works) > 0 { // the trunk may have moved, and more may have landed
		for _, t := range r.worktrees {
			t.unlanded = nil
		}
	}
	for _, t := range worktrees {
		t.unlanded = nil
		t.outgoing.current = false
		if !t.included() || t.unsettled() {
			r.engine.Remove(t.Root)
			continue
		}
		work := t.seen.work
		work.Name = t.name
		works = append(works, work)
	}
	err := r.engine.Put(ctx, works...)
	r.mergeErr = nil
	r.unpublished = true
	r.noteFailureLocked(ctx, err)
}

// noteFailureLocked records an error of the engine's for the report, and logs it once. It does nothing
// if err is nil.
func (r *Radar) noteFailureLocked(ctx context.Context, err error) {
	if err == nil {
		return
	}
	if err.Error() != r.logged && ctx.Err() == nil {
		r.logged = err.Error()
		r.opts.Logger.Warn("cannot merge the work in some checkouts", "repository", r.commonDir, "error", err)
	}
	r.mergeErr = err
}
