package radar

import (
	"context"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// Whole is [conflict.Engine.Whole] for two checkouts of this clone, or one and the trunk.
func (r *Radar) Whole(ctx context.Context, file string, checkouts [2]string) (conflict.Conflict, error) {
	return runQuery(ctx, r, func(ctx context.Context) (conflict.Conflict, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		c, found, err := r.engine.Whole(ctx, file, checkouts)
		if err == nil && !found {
			err = fault.New(fault.NotFound, "that conflict has cleared")
		}
		return c, err
	})
}
