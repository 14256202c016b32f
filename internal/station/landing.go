package station

import (
	"context"
	"slices"

	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// landed returns the awaited work that has reached the trunk between two reports. A change to the file
// on the trunk is not enough, since anyone may have made it. The change must also contain a line of
// the work, or arrive just as the work leaves its checkout.
func landed(
	ctx context.Context,
	rd *radar.Radar,
	awaited []team.Awaited,
	before, now radar.Report,
) (found []team.Awaited) {
	lacks := make(map[[2]string]radar.TrunkChange) // by checkout and path
	for _, w := range awaited {
		key := [2]string{w.Checkout, w.Path}
		change, asked := lacks[key]
		if !asked {
			change, _, _ = rd.Trunk(ctx, w.Checkout, w.Path) // if git cannot say, the next commit asks again
			lacks[key] = change
		}
		leftCheckout := pending(before, w) && !pending(now, w)
		if change.Commit != "" && (w.In(change.Hunks) || leftCheckout) {
			found = append(found, w)
		}
	}
	return found
}

// pending reports whether awaited work is, as far as is known, still only in its checkout.
func pending(report radar.Report, w team.Awaited) bool {
	c, _ := report.Checkout(w.From)
	_, changed := slices.BinarySearch(c.Changed, w.Path)
	return c.Unsettled || changed
}
