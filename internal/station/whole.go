package station

import (
	"context"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// WholeConflict returns the conflict in a file between two checkouts of a team, with the lines that a
// survey leaves out. Nothing in it is masked or withheld, so it must not leave this machine.
func (s *Station) WholeConflict(
	ctx context.Context, teamName, file string, checkouts [2]string,
) (conflict.Conflict, error) {
	for _, r := range s.following() {
		report := r.radar().Report()
		has := func(root string) bool {
			_, ok := report.Checkout(root)
			return ok || root == conflict.Trunk
		}
		if r.current.Load().team == teamName && has(checkouts[0]) && has(checkouts[1]) {
			return r.radar().Whole(ctx, file, checkouts)
		}
	}
	return conflict.Conflict{}, fault.New(fault.NotFound,
		"the rest is not on this machine: fetch the other side's branch, and merge it to see all")
}
