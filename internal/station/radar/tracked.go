package radar

import (
	"context"

	"huddle/internal/station/checkout"
)

// Ignored reports whether git ignores a path of the checkout at root.
func (r *Radar) Ignored(ctx context.Context, root, path string) (bool, error) {
	if wt := r.worktree(root); wt != nil {
		return r.gitIgnores(ctx, wt, path)
	}
	// The checkout is new, or the first read is still under way.
	c, ok := checkout.At(root, r.commonDir)
	if !ok {
		return true, nil
	}
	ignorer := checkout.NewIgnorer(c)
	defer ignorer.Close()
	return ignorer.Ignored(ctx, path)
}

// gitIgnores reports whether git ignores a path in wt. It asks git only about a path that is not
// committed.
func (r *Radar) gitIgnores(ctx context.Context, wt *worktree, path string) (bool, error) {
	r.mu.Lock()
	state := wt.seen.State
	r.mu.Unlock()
	if committed, err := r.history.Version(ctx, state.Head, path); committed.IsFile() || err != nil {
		return false, err
	}
	return wt.ignorer.Ignored(ctx, path)
}

// Tracked reports whether git tracks a file of the checkout at root. It reports false if
// that is not known.
func (r *Radar) Tracked(ctx context.Context, root, path string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	wt := r.worktrees[root]
	return wt != nil && r.trackedLocked(ctx, wt, path)
}

func (r *Radar) trackedLocked(ctx context.Context, wt *worktree, path string) bool {
	if inIndex, staged := wt.seen.Staged[path]; staged {
		return inIndex
	}
	committed, err := r.history.Version(ctx, wt.seen.Head, path)
	return wt.seen.Head != "" && err == nil && committed.IsFile()
}
