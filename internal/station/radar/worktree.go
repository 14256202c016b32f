package radar

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A worktree is the radar's state for one checkout that it follows, or for a branch that has none.
type worktree struct {
	repo.Checkout
	// branchOnly is set for a branch with no worktree. Its Root is the path of its ref, and it has no readers:
	// Radar.mu guards all of it.
	branchOnly bool

	ignorer *checkout.Ignorer

	pendingMu sync.Mutex // guards pending
	pending   request    // what the next read must cover

	readMu    sync.Mutex // guards reader and committed, and serialises reads
	reader    *checkout.Reader
	committed committed
	// searching is set during a read that looks for edits which no hook has
	// reported. A query about one file does not wait for that, as it can take seconds.
	searching atomic.Bool

	previewMu     sync.Mutex       // guards previewReader
	previewReader *checkout.Reader // a second reader, so that a preview never waits for a read; nil until needed

	// Guarded by Radar.mu. A writer of seen also holds readMu.
	name     string
	branch   string // the one that it has, or is rebasing; "" if none
	parent   conflict.Parent
	seen     snapshot
	outgoing outgoingWork
	contents contentIndex // indexes the dirty files of seen
	unlanded *unlanded    // nil while it is out of date
	newest   newestFile   // of its work that has not landed
}

// A snapshot is the result of reading a worktree once.
type snapshot struct {
	checkout.State
	read    bool
	unread  bool // it only stands in for the first read, which has been put off
	problem string
	lost    bool // the problem is [checkout.ErrLost]

	overLimit bool            // it is a branch with no worktree, beyond the first maxBranches
	ignored   bool            // by the options
	trunk     conflict.Commit // the trunk commit that work is relative to
	work      conflict.Work
	paths     []string // the keys of work.Files, sorted
	committed committed

	submodules submodules
}

// included reports whether the worktree has been read, and the options do not ignore it.
func (wt *worktree) included() bool { return wt.seen.read && !wt.seen.ignored }

// unsettled reports whether the worktree is in the middle of a merge or the like, cannot be read, or is yet to be.
func (wt *worktree) unsettled() bool {
	return wt.seen.Unsettled || wt.seen.problem != "" || wt.seen.overLimit || wt.seen.unread
}

// A request says what may have changed in a checkout. The zero request only
// checks whether git has been at work there.
type request struct {
	paths []string
	all   bool
	named []string // paths that a hook has named, which are read at once however large
	pace  checkout.Pace
}

// enqueue adds to what the worktree's next read must cover.
func (wt *worktree) enqueue(req request) {
	wt.pendingMu.Lock()
	defer wt.pendingMu.Unlock()
	wt.pending.paths = append(wt.pending.paths, req.paths...)
	wt.pending.named = append(wt.pending.named, req.named...)
	wt.pending.all = wt.pending.all || req.all
}

// requestFor returns what must be read after some activity in a worktree, and
// whether its folders have changed.
func (r *Radar) requestFor(
	ctx context.Context,
	wt *worktree,
	activity checkout.Activity,
) (req request, needsRewatch bool) {
	ignored := func(rel string) bool {
		ignored, _ := r.gitIgnores(ctx, wt, rel) // in doubt, git status decides
		return ignored
	}
	if activity.Rescan || len(slices.DeleteFunc(activity.Folders, ignored)) > 0 {
		return request{all: true}, true
	}
	return request{paths: slices.DeleteFunc(activity.Paths, ignored), all: activity.Overflowed}, false
}

// refresh returns once the engine has a snapshot of wt that covers req. Requests
// that arrive during a read are all served by the next.
func (r *Radar) refresh(ctx context.Context, wt *worktree, req request) error {
	wt.enqueue(req)
	wt.readMu.Lock()
	defer wt.readMu.Unlock()
	firstRead := wt.seen.unread
	err := r.readPendingLocked(ctx, wt, req.pace)
	if err == nil && firstRead { // a move of the trunk meanwhile has passed this worktree over
		err = r.readPendingLocked(ctx, wt, req.pace)
	}
	return err
}

// readPendingLocked reads what is pending in wt, and whatever git has changed. Its caller holds readMu.
func (r *Radar) readPendingLocked(ctx context.Context, wt *worktree, pace checkout.Pace) error {
	wt.pendingMu.Lock()
	req := wt.pending
	req.pace = pace
	wt.pending = request{}
	wt.pendingMu.Unlock()

	trunk := r.currentTrunk().Commit
	req.paths = append(req.paths, req.named...)
	current := wt.hasCommitsLocked(trunk)
	if current && !req.all && len(req.paths) == 0 {
		return nil
	}
	wt.searching.Store(current && (req.all || len(req.named) == 0))
	defer wt.searching.Store(false)
	wt.reader.Unthrottle(req.named)
	seen, err := r.readSnapshot(ctx, wt, req, trunk)
	if err == nil && r.opts.Observer != nil {
		r.opts.Observer.Changed(wt.Checkout, seen.State)
	}
	if err == nil && !seen.Unsettled {
		seen.submodules, err = r.readSubmodules(ctx, wt, req.paths, seen)
	}
	if err == nil && r.watcher != nil && seen.work.Fork != wt.seen.work.Fork { // a scan has no hooks to hold up
		r.prefetchComparison(ctx, seen)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	sameSubmodules := slices.Equal(seen.submodules.changed, wt.seen.submodules.changed)
	if err == nil && current && seen.Partial && len(seen.Reread) == 0 && sameSubmodules {
		return nil
	}
	if err != nil {
		// A worktree also seems lost while git removes it. One that stays so is named in every report.
		lost := errors.Is(err, checkout.ErrLost)
		if !lost && err.Error() != wt.seen.problem {
			r.opts.Logger.Warn("cannot read a checkout", "root", wt.Root, "error", err)
		}
		seen = snapshot{State: checkout.State{Branch: wt.Branch()}, problem: err.Error()}
		seen.lost = lost
	}
	seen.read = true
	seen.ignored = r.opts.ignoresCheckout(wt.Root, seen.Branch)
	r.storeSnapshot(ctx, wt, seen)
	return err
}

// refreshCommits reads a worktree again if git has changed its commits or index, before a query about
// one file.
func (r *Radar) refreshCommits(ctx context.Context, wt *worktree) error {
	if wt.searching.Load() {
		return nil
	}
	wt.readMu.Lock()
	current := wt.hasCommitsLocked(r.currentTrunk().Commit)
	wt.readMu.Unlock()
	if current {
		return nil // a refresh would also do the full read that may be pending
	}
	return r.refresh(ctx, wt, request{})
}

// hasCommitsLocked reports whether wt was last read against this trunk commit, and git has not changed
// it since. Its caller holds readMu.
func (wt *worktree) hasCommitsLocked(trunk conflict.Commit) bool {
	return wt.seen.trunk == trunk && wt.seen.problem == "" && !wt.reader.Moved()
}

// refreshOthers reads unreported edits to the paths in every worktree but one, so that a hook's answer
// need not wait for the monitor to find them.
func (r *Radar) refreshOthers(ctx context.Context, except *worktree, paths []string) {
	r.mu.Lock()
	worktrees := r.worktreesLocked()
	r.mu.Unlock()
	for _, wt := range worktrees {
		if wt == except || len(paths) == 0 || !wt.readMu.TryLock() {
			continue
		}
		var edited []string
		if wt.included() && !wt.unsettled() {
			edited = wt.reader.Edited(paths)
		}
		due := len(edited) > 0 && !wt.reader.Busy()
		wt.readMu.Unlock()
		if due {
			_ = r.refresh(ctx, wt, request{named: edited}) // the report says what went wrong
		}
	}
}

// storeSnapshot stores a new snapshot of wt, and gives its work to the engine.
func (r *Radar) storeSnapshot(ctx context.Context, wt *worktree, seen snapshot) {
	var contents contentIndex
	if !seen.Partial || wt.seen.problem != "" {
		contents = newContentIndex(seen.Dirty) // outside the lock, since it can be large
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if contents == nil {
		contents = wt.contents
		contents.update(wt.seen.Dirty, seen.Dirty, seen.Reread)
	}
	moved := seen.Head != wt.seen.Head || seen.Branch != wt.seen.Branch || seen.trunk != wt.seen.trunk
	r.branches.stale = r.branches.stale || moved || wt.unsettled()
	wt.seen = seen
	wt.contents = contents
	if r.worktrees[wt.Root] == wt {
		r.putWorkLocked(ctx, append(r.nameLocked(), wt))
	}
}

// putWorkLocked gives the engine the current work of some worktrees. Works holds the trunk's work, if
// that may have changed. The merging itself is left to [Radar.publish].
func (r *Radar) putWorkLocked(ctx context.Context, worktrees []*worktree, works ...conflict.Work) {
	if len(works) > 0 { // the trunk may have moved, and more may have landed
		for _, wt := range r.worktrees {
			wt.unlanded = nil
		}
	}
	for _, wt := range worktrees {
		wt.unlanded = nil
		wt.outgoing.current = false
		if !wt.included() || wt.unsettled() {
			r.engine.Remove(wt.Root)
			continue
		}
		work := wt.seen.work
		work.Name = wt.name
		work.Parent = wt.parent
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
