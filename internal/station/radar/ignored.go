package radar

import (
	"context"

	"huddle/internal/station/checkout"
)

// Ignored reports whether git ignores a path of the checkout at root.
func (r *Radar) Ignored(ctx context.Context, root, path string) (bool, error) {
	if t := r.track(root); t != nil {
		return r.gitIgnores(ctx, t, path)
	}
	// The checkout is new, or the first reading is still under way.
	c, ok := checkout.At(root, r.commonDir)
	if !ok {
		return true, nil
	}
	ignorer := checkout.NewIgnorer(c)
	defer ignorer.Close()
	return ignorer.Ignored(ctx, path)
}

// gitIgnores reports whether git ignores a path of t's. Only an untracked path
// calls for asking it.
func (r *Radar) gitIgnores(ctx context.Context, t *track, path string) (bool, error) {
	r.mu.Lock()
	state := t.seen.State
	r.mu.Unlock()
	if committed, err := r.history.Version(ctx, state.Head, path); committed.IsFile() || err != nil {
		return false, err
	}
	return t.ignorer.Ignored(ctx, path)
}
