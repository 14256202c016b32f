package radar

import (
	"context"
	"errors"

	"huddle/internal/conflict"
	"huddle/internal/station/radar/history"
)

// Commits returns how many commits a checkout has that the trunk lacks, and the latest few, newest first.
func (r *Radar) Commits(ctx context.Context, c Checkout, limit int) (total int, latest []*history.Commit, err error) {
	ids, err := r.history.Ahead(ctx, c.Fork, c.Head)
	if err != nil {
		return 0, nil, err
	}
	for _, id := range ids[:min(len(ids), limit)] {
		commit, err := r.history.Commit(ctx, id)
		if err != nil {
			return 0, nil, err
		}
		latest = append(latest, commit)
	}
	return len(ids), latest, nil
}

// TrunkChanged reports whether the trunk has changed most of some paths between two reports. Work that ends
// just then has landed. Its other files may be strays that were deleted with its worktree.
func (r *Radar) TrunkChanged(ctx context.Context, before, now Report, paths []string) bool {
	const sample = 50
	paths = paths[:min(len(paths), sample)]
	version := func(c conflict.Commit, path string) conflict.Version {
		v, _ := r.history.Version(ctx, c, path) // what git cannot read counts as absent
		return v
	}
	changed := 0
	for _, path := range paths {
		if version(before.Trunk.Commit, path) != version(now.Trunk.Commit, path) {
			changed++
		}
	}
	return 2*changed > len(paths)
}

// CatchUpAll is [Radar.CatchUp] for every checkout.
func (r *Radar) CatchUpAll(ctx context.Context) error {
	_, err := runAndPublish(ctx, r, func(ctx context.Context) (struct{}, error) {
		err := r.updateCheckouts(ctx, thorough)
		r.mu.Lock()
		worktrees := r.worktreesLocked()
		r.mu.Unlock()
		for _, wt := range worktrees {
			if !wt.branchOnly {
				req, _ := r.requestFor(ctx, wt, r.watcher.Since(wt.Root))
				err = errors.Join(err, r.refresh(ctx, wt, req))
			}
		}
		return struct{}{}, err
	})
	return err
}
