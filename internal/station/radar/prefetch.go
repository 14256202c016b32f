package radar

import (
	"context"

	"huddle/internal/conflict"
)

// Comparing work with a trunk that is thousands of commits ahead reads thousands of objects. The engine would do
// that under Radar.mu, which every hook needs. So the functions here first make the comparison on a copy that shares
// its caches, without that lock. They ignore errors, which the real comparison meets again and reports.

// prefetchLanded reads what it takes to tell which changes of some works a trunk has had.
func (r *Radar) prefetchLanded(ctx context.Context, trunk conflict.Work, works []conflict.Work) {
	_ = r.engine.WithHistory(r.history).Put(ctx, append(works, trunk)...)
}

// prefetchComparison reads what it takes to merge a snapshot's work with its trunk, and to find their breaks.
func (r *Radar) prefetchComparison(ctx context.Context, seen snapshot) {
	if seen.work.Fork == seen.trunk || seen.work.Files.Len() == 0 {
		return
	}
	own := &worktree{contents: newContentIndex(seen.Dirty)}
	history := workingHistory{Store: r.history, worktrees: map[string]*worktree{seen.work.Checkout: own}}
	engine := r.engine.WithHistory(history)
	_ = engine.Set(ctx, conflict.Work{Checkout: conflict.Trunk, Head: seen.trunk, Fork: seen.trunk}, seen.work)
	r.breaks.finder.WithHistory(history).Find(ctx, engine.Works(), everyPair)
}

// worksBehind returns the work of each checkout, unless the radar already has the given trunk.
func (r *Radar) worksBehind(trunk conflict.Commit) (works []conflict.Work) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, wt := range r.worktrees {
		if trunk != r.trunk.Commit && wt.included() && !wt.unsettled() {
			works = append(works, wt.seen.work)
		}
	}
	return works
}
