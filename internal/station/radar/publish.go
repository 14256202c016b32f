package radar

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/sleep"
)

// publish makes a new report if anything has changed since the last. It waits for [Radar.updateCheckouts] to
// end, so that a report never mixes checkouts read against the old and the new trunk.
func (r *Radar) publish() {
	for done := false; !done; runtime.Gosched() { // yielding lets a waiting query take the locks
		var due *breakCheck
		r.listMu.Lock()
		due, done = r.stepLocked()
		r.listMu.Unlock()
		if due != nil {
			r.findBreaks(due)
		}
	}
}

// publishLocked is [Radar.publish] for a caller that holds listMu, and not mu.
func (r *Radar) publishLocked() {
	for done := false; !done; {
		var due *breakCheck
		if due, done = r.stepLocked(); due != nil {
			r.findBreaks(due)
		}
	}
}

// stepLocked has the engine do a part of its backlog. If there is none, it returns a break check that
// is due, or else makes the report and returns true. The locks are free between the parts, so that
// edits are still held while thousands of files are merged. Its caller holds listMu, and not mu.
func (r *Radar) stepLocked() (due *breakCheck, done bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.updateBranchesLocked(r.ctx)
	if r.engine.Busy() {
		r.noteFailureLocked(r.ctx, r.engine.Step(r.ctx))
		return nil, false
	}
	if !r.unpublished || r.layout.shared == nil {
		return nil, true
	}
	r.mergeRemotesLocked(r.ctx)
	if due := r.dueBreakCheckLocked(); due != nil {
		return due, false
	}
	r.renewReportLocked()
	return nil, true
}

// renewReportLocked stores a new report, and wakes the notifier if it differs in a way that [Follow]
// promises to notify of.
func (r *Radar) renewReportLocked() {
	r.unpublished = false
	last := r.Report()
	next := Report{
		Version:    last.Version,
		Trunk:      r.trunk,
		Conflicts:  r.engine.Conflicts(),
		Shared:     r.engine.Shared(),
		Uncompared: r.uncomparedLocked(),
		Submodules: r.submodulesLocked(),
	}
	if r.mergeErr != nil {
		next.Problem = r.mergeErr.Error()
	}
	r.addBreaksLocked(&next)
	r.markBuildOnLocked(next.Conflicts)
	r.remoteMerger.addTo(&next)
	next.Conflicts = slices.DeleteFunc(next.Conflicts, r.opts.ignoresConflict)
	next.Uncompared = slices.DeleteFunc(conflict.SortUncompared(next.Uncompared), func(u conflict.Uncompared) bool {
		return u.File != "" && r.opts.ignoresPath(u.File) || r.ignoresRemoteLocked(u)
	})
	for _, root := range slices.Sorted(maps.Keys(r.worktrees)) {
		if wt := r.worktrees[root]; wt.included() {
			next.Checkouts = append(next.Checkouts, r.describeLocked(wt))
		}
	}
	news := last.Version == 0 || !sameFindings(last, next) || !sameCheckouts(last, next)
	if news || !reflect.DeepEqual(last.Checkouts, next.Checkouts) {
		next.Version++
	}
	r.report.Store(&next)
	if news {
		sleep.Wake(r.news)
	}
}

// ignoresRemoteLocked reports whether u is the whole of a checkout in another clone that the options name.
// Nobody here can resume or repair that checkout, so this is the way to do without it.
func (r *Radar) ignoresRemoteLocked(u conflict.Uncompared) bool {
	if len(u.Checkouts) != 1 || !IsRemote(u.Checkouts[0]) {
		return false
	}
	rw := r.remoteMerger.remotes[u.Checkouts[0]]
	return rw.fork == "" && matchAny(r.opts.IgnoreCheckouts, Label(rw.key, rw.Manifest.Name))
}

// sameFindings reports whether two reports have the same trunk and the same results of merging.
func sameFindings(a, b Report) bool {
	return a.Trunk == b.Trunk &&
		reflect.DeepEqual(a.Conflicts, b.Conflicts) &&
		reflect.DeepEqual(a.OwnBreaks, b.OwnBreaks) &&
		reflect.DeepEqual(a.Shared, b.Shared) &&
		reflect.DeepEqual(a.Uncompared, b.Uncompared) &&
		slices.Equal(a.Submodules, b.Submodules)
}

// sameCheckouts reports whether two reports have the same local and remote checkouts, in the
// respects that the caller of [Follow] is notified of.
func sameCheckouts(a, b Report) bool {
	sameLocal := func(a, b Checkout) bool {
		sameCommits := a.Head == b.Head && a.Name == b.Name && a.Parent == b.Parent
		sameState := a.Root == b.Root && a.Unsettled == b.Unsettled && a.Unread == b.Unread
		sameSize := len(a.Changed) == len(b.Changed) && len(a.Committed) == len(b.Committed)
		sameSize = sameSize && len(a.Undone) == len(b.Undone)
		return sameState && sameCommits && sameSize && a.SharedWork.Manifest == b.SharedWork.Manifest
	}
	sameRemote := func(a, b Remote) bool {
		sameFiles := slices.Equal(a.Behind, b.Behind) && slices.Equal(a.Withheld, b.Withheld)
		return a.Root == b.Root && a.Guessed == b.Guessed && sameFiles
	}
	return slices.EqualFunc(a.Checkouts, b.Checkouts, sameLocal) && slices.EqualFunc(a.Remotes, b.Remotes, sameRemote)
}

// uncomparedLocked returns what was not compared among this clone's checkouts.
func (r *Radar) uncomparedLocked() []conflict.Uncompared {
	all := append(r.engine.Uncompared(), r.uncomparedSubmodulesLocked()...)
	for _, wt := range r.worktrees {
		if why := wt.skipped(); why != "" && !wt.seen.ignored {
			all = append(all, conflict.Uncompared{Checkouts: []string{wt.Root}, Reason: why})
		}
	}
	return all
}

// skipped returns why the whole of a worktree is not compared, or "" if it is.
func (wt *worktree) skipped() conflict.Reason {
	switch {
	case wt.seen.lost:
		return conflict.Lost
	case wt.seen.unread:
		return conflict.Unread
	case wt.seen.overLimit:
		return conflict.TooMany
	case wt.seen.problem != "":
		return conflict.Unreadable
	case wt.seen.Unsettled:
		return conflict.Unsettled
	}
	return ""
}

func (r *Radar) describeLocked(wt *worktree) Checkout {
	c := Checkout{
		Root:       wt.Root,
		ID:         r.layout.ids[wt.Root],
		Name:       wt.name,
		Trunk:      wt.seen.Branch != "" && wt.seen.Branch == r.trunk.Branch,
		Branch:     wt.branch,
		NoWorktree: wt.branchOnly,
		Parent:     wt.parent,
		Head:       wt.seen.Head,
		Fork:       wt.seen.work.Fork,
		Unsettled:  wt.unsettled(),
		Unread:     wt.seen.unread,
		Problem:    wt.seen.problem,
		SharedWork: wt.outgoing.SharedWork,
	}
	work := r.unlandedLocked(wt)
	c.Changed = work.paths
	c.Committed = work.committed
	c.Undone = work.undone
	c.LastChange = work.last
	if wt.branchOnly {
		c.ID = r.branches.worktrees[wt.branch].id
		c.LastChange = r.branches.byName[wt.branch].lastUsed
	}
	return c
}

// nameLocked gives each worktree a name of its own, and returns those whose name
// has changed.
func (r *Radar) nameLocked() []*worktree {
	preferred := func(wt *worktree) string { return cmp.Or(wt.seen.Branch, filepath.Base(wt.Root)) }
	claims := map[string]int{}
	for _, wt := range r.worktrees {
		claims[preferred(wt)]++
	}
	var renamed []*worktree
	for _, wt := range r.worktrees {
		name := preferred(wt)
		if claims[name] > 1 {
			name += " (" + wt.Root + ")"
		}
		if name != wt.name {
			wt.name = name
			renamed = append(renamed, wt)
		}
	}
	return renamed
}
