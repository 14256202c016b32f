package station

import (
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/exchange"
	"huddle/internal/mask"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// The link to another machine's hub masks the lines that it carries, but sees only
// those. What follows keeps back every line of a file that may not be sent whole.

// quotable returns a conflict without its lines if they are withheld, or if the report
// says that either side's file is.
func (at seat) quotable(c conflict.Conflict, report radar.Report, withheld bool) conflict.Conflict {
	if !at.joined {
		return c
	}
	paths := []string{c.File, c.Sides[0].Path, c.Sides[1].Path}
	for _, side := range c.Sides {
		if own, ok := report.Checkout(side.Checkout); ok {
			withheld = withheld || own.Parcel.Manifest == nil || slices.ContainsFunc(paths, own.Parcel.Manifest.Withholds)
		}
	}
	for i := range c.Sides {
		c.Sides[i].Hunks = redact(c.Sides[i].Hunks, withheld)
	}
	return c
}

// redactStale takes the lines out of the stale files that may not be sent.
func (at seat) redactStale(stale []team.Stale) {
	if !at.joined {
		return
	}
	for i, s := range stale {
		content, ok := readFile(File{Root: s.Checkout, Path: s.Path}.abs(), exchange.MaxContent)
		stale[i].Hunks = redact(s.Hunks, !ok || !radar.Shareable(s.Path, content))
	}
}

// redact returns only the numbers of the hunks' lines if they are withheld, or hold a
// credential: they may be of a version that is in no checkout.
func redact(hunks []conflict.Hunk, withheld bool) []conflict.Hunk {
	secret := func(h conflict.Hunk) bool { return mask.SecretText(strings.Join(slices.Concat(h.Lines, h.Base), "\n")) }
	if !withheld && !slices.ContainsFunc(hunks, secret) {
		return hunks
	}
	numbers := make([]conflict.Hunk, len(hunks))
	for i, h := range hunks {
		numbers[i] = conflict.Hunk{Start: h.Start, End: h.End}
	}
	return numbers
}
