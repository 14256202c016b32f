package radar

import (
	"context"

	"huddle/internal/station/checkout"
)

// GitName returns the name by which git knows a path of the checkout at root, which an
// agent may have written in another case or Unicode form. In doubt, it returns the path.
func (r *Radar) GitName(ctx context.Context, spelling checkout.Spelling, root, path string) string {
	if spelling == (checkout.Spelling{}) {
		return path
	}
	name, err := runQuery(ctx, r, func(ctx context.Context) (string, error) {
		wt, paths, err := r.prepare(ctx, root, path)
		if err != nil {
			return "", err
		}
		r.mu.Lock()
		state := wt.seen.State
		r.mu.Unlock()
		return spelling.Name(ctx, r.history, state, paths[0])
	})
	if err != nil {
		return path
	}
	return name
}
