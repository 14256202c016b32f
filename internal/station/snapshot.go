package station

import (
	"context"
	"time"
)

// snapshotNow saves the uncommitted work of the checkout at root, which may be any of the repository's,
// before a command that could destroy it. It waits for at most the given time, after which the work
// goes on in the background. Failures are logged, since they must not hold the agent up.
func (r *repository) snapshotNow(ctx context.Context, root string, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = r.radar().CatchUp(ctx, root) // the radar logs what it cannot read
}
