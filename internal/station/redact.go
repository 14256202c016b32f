package station

import (
	"slices"
	"strings"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/exchange"
	"huddle/internal/mask"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// public reports whether what the hub is given can be read on other machines. It is
// then given no line of a file that may not be sent whole: masking, which the link and
// the hub both do, sees only the lines themselves.
func (s *sharing) public() bool { return s.joined || s.repository.station.seated(s.team) }

// quotable returns a conflict without its lines if they are withheld, or if the report
// says that either side's file is.
func (s *sharing) quotable(c conflict.Conflict, report radar.Report, withheld bool) conflict.Conflict {
	if !s.public() {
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
func (s *sharing) redactStale(stale []team.Stale) {
	if !s.public() {
		return
	}
	for i, f := range stale {
		content, ok := readFile(File{Root: f.Checkout, Path: f.Path}.abs(), exchange.MaxContent)
		stale[i].Hunks = redact(f.Hunks, s.share != config.ShareCode || !ok || !radar.Shareable(f.Path, content))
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
