package radar

import "huddle/internal/station/checkout"

// Uncommitted returns the state in which the checkout at root was last read, without waiting. It reports false
// if its files are not known, as in the middle of a merge.
func (r *Radar) Uncommitted(root string) (checkout.State, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wt := r.worktrees[root]
	if wt == nil || !wt.seen.read || wt.unsettled() {
		return checkout.State{}, false
	}
	return wt.seen.State, true
}
