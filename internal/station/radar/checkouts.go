package radar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A layout records the state of the git files that define the list of checkouts and the trunk, so that
// the list is read again only when one of them changes.
type layout struct {
	shared    checkout.FileStats // a few for the repository; nil until there is something to report
	checkouts checkout.FileStats // a few for each checkout
	failed    bool               // git could not read the repository

	// These tell the repository and its checkouts from others that take their paths.
	fileID string            // the [repo.FileID] of the common folder
	ids    map[string]string // by root, as [repo.Checkout.ID] gives them
}

// A depth is how thoroughly [Radar.updateCheckouts] looks for changes.
type depth uint8

const (
	quick    depth = iota // at the trunk, and for worktrees that git has added or removed
	thorough              // also for worktrees that were deleted or moved by other means
)

// updateCheckouts brings the trunk and the set of worktrees up to date, and reads those that are new or
// behind the trunk, unless [Radar.putOffFirstReads] leaves them for later.
// Known are checkouts that git may not list.
func (r *Radar) updateCheckouts(ctx context.Context, d depth, known ...repo.Checkout) error {
	r.listMu.Lock()
	defer r.listMu.Unlock()
	r.checkBranches()
	if len(known) == 0 && r.layout.unchanged(d) {
		return nil
	}
	if r.layout.ids == nil {
		r.layout.fileID = repo.FileID(r.commonDir)
		r.layout.ids = make(map[string]string)
	}
	r.layout.shared = nil
	r.layout.failed = false
	err := r.reloadCheckouts(ctx, known)
	if err != nil && ctx.Err() == nil {
		err = cmp.Or(checkout.CheckVersion(ctx), err) // which says more, if it is the cause
		r.markUnreadable(ctx, err)
	}
	return err
}

// unchanged reports whether a check of the given depth finds no change.
func (l layout) unchanged(d depth) bool {
	return l.shared != nil && !l.failed && l.shared.Unchanged() && (d == quick || l.checkouts.Unchanged())
}

// markUnreadable has every checkout reported as not compared, because git cannot read their repository.
func (r *Radar) markUnreadable(ctx context.Context, cause error) {
	r.mu.Lock()
	worktrees := r.worktreesLocked()
	r.mu.Unlock()
	for _, wt := range worktrees {
		wt.readMu.Lock()
		seen := snapshot{read: true, ignored: wt.seen.ignored, problem: cause.Error()}
		seen.Branch = wt.seen.Branch
		r.storeSnapshot(ctx, wt, seen)
		wt.readMu.Unlock()
	}
	if len(worktrees) > 0 { // a report with no checkouts would say that nothing conflicts
		r.layout.shared = checkout.FileStats{}
		r.layout.failed = true
		r.publishLocked()
	}
}

// listCheckouts is [checkout.List], unless another repository has taken this one's path.
func (r *Radar) listCheckouts(ctx context.Context, stats checkout.FileStats) ([]repo.Checkout, error) {
	if repo.FileID(r.commonDir) != r.layout.fileID {
		return nil, fmt.Errorf("%s has been moved or deleted", r.commonDir)
	}
	return checkout.List(ctx, r.commonDir, stats)
}

// reloadCheckouts does the work of [Radar.updateCheckouts] once a change has been found. Its caller holds
// listMu.
func (r *Radar) reloadCheckouts(ctx context.Context, known []repo.Checkout) error {
	next := r.layout
	next.shared, next.checkouts = checkout.FileStats{}, checkout.FileStats{}
	next.shared.Check(filepath.Join(r.commonDir, "worktrees"))
	listed, err := r.listCheckouts(ctx, next.checkouts)
	if err != nil {
		return err
	}
	trunk, upstream, err := r.findTrunk(ctx, next.shared)
	if err != nil {
		return err
	}
	lineage := r.lineage // only updateCheckouts writes it
	if r.remoteMerger != nil && upstream != "" && lineage.Name == "" {
		if lineage, err = r.findLineage(ctx, upstream); err != nil {
			return err
		}
	}
	work := conflict.Work{Checkout: conflict.Trunk, Name: trunk.Name, Head: trunk.Commit, Fork: trunk.Commit}
	if trunk.Commit != "" {
		commit, err := r.history.Commit(ctx, trunk.Commit)
		if err != nil {
			return err
		}
		work.Time = commit.Time
		r.prefetchLanded(ctx, work, r.worksBehind(trunk.Commit))
	}

	r.mu.Lock()
	r.trunk = trunk
	r.upstream = upstream
	r.lineage = lineage
	r.branches.stale = true
	r.updateWorktreesLocked(append(listed, known...))
	r.putWorkLocked(ctx, r.nameLocked(), work)
	behind := slices.DeleteFunc(r.worktreesLocked(), func(wt *worktree) bool {
		upToDate := wt.seen.read && wt.seen.trunk == trunk.Commit
		return upToDate || wt.seen.unread
	})
	r.mu.Unlock()

	// One reader more than there are cores keeps them busy between processes.
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for _, wt := range r.putOffFirstReads(ctx, behind) {
		readers.Go(func() error {
			_ = r.refresh(ctx, wt, request{pace: checkout.OneCore}) // the report says what went wrong
			return ctx.Err()
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	r.layout = next
	return nil
}

// updateWorktreesLocked stops following the worktrees that are gone from the disk, and starts following the
// checkouts that are new.
func (r *Radar) updateWorktreesLocked(checkouts []repo.Checkout) {
	checkouts = r.withoutFoundLocked(checkouts)
	for _, wt := range r.worktreesLocked() {
		root := wt.Root
		c, _ := checkout.At(root, r.commonDir)
		gone := c != wt.Checkout && !slices.Contains(checkouts, wt.Checkout)
		replaced := wt.ID() != r.layout.ids[root]
		if gone || replaced {
			wt.ignorer.Close()
			delete(r.worktrees, root)
			delete(r.layout.ids, root)
			r.engine.Remove(root)
			if r.opts.Observer != nil {
				r.opts.Observer.Removed(wt.Checkout)
			}
		}
	}
	for _, c := range checkouts {
		if r.worktrees[c.Root] == nil {
			r.worktrees[c.Root] = &worktree{
				Checkout: c,
				ignorer:  checkout.NewIgnorer(c),
				reader:   checkout.NewReader(c, r.history),
			}
			r.layout.ids[c.Root] = c.ID()
		}
	}
}

// withoutFoundLocked drops the lost worktrees that have turned up at another root, as one does when an
// agent works in it.
func (r *Radar) withoutFoundLocked(checkouts []repo.Checkout) []repo.Checkout {
	all := slices.Clone(checkouts)
	for _, wt := range r.worktreesLocked() {
		all = append(all, wt.Checkout)
	}
	return slices.DeleteFunc(checkouts, func(c repo.Checkout) bool {
		foundElsewhere := slices.ContainsFunc(all, func(other repo.Checkout) bool {
			return other.GitDir == c.GitDir && other.Root != c.Root && !checkout.Lost(other)
		})
		return foundElsewhere && checkout.Lost(c)
	})
}

// worktreesLocked returns the worktrees that are folders, and so leaves out the branches that have none.
func (r *Radar) worktreesLocked() []*worktree {
	return slices.DeleteFunc(slices.Collect(maps.Values(r.worktrees)), func(wt *worktree) bool { return wt.branchOnly })
}

// worktree returns the worktree whose folder is root, or nil.
func (r *Radar) worktree(root string) *worktree {
	r.mu.Lock()
	defer r.mu.Unlock()
	if wt := r.worktrees[root]; wt != nil && !wt.branchOnly {
		return wt
	}
	return nil
}

func (r *Radar) currentTrunk() Trunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trunk
}
