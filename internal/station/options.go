package station

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/radar"
)

// RadarOptions joins the user's settings with those in the git config of the
// repository at dir.
func RadarOptions(ctx context.Context, cfg config.Config, dir string) radar.Options {
	opts := radar.Options{
		IgnorePaths:     slices.Clone(cfg.IgnorePaths),
		IgnoreCheckouts: slices.Clone(cfg.IgnoreCheckouts),
	}
	// Git fails if nothing is set. Any other failure is the radar's to report.
	out, _ := repo.Git(ctx, dir, "config", "-z", "--get-regexp", `^huddle\.`)
	for entry := range strings.SplitSeq(string(out), "\x00") {
		switch key, value, _ := strings.Cut(entry, "\n"); key {
		case "huddle.trunk":
			opts.Trunk = value
		case "huddle.ignorepath":
			opts.IgnorePaths = append(opts.IgnorePaths, value)
		case "huddle.ignorecheckout":
			opts.IgnoreCheckouts = append(opts.IgnoreCheckouts, value)
		}
	}
	return opts
}

// sameOptions reports whether a and b have a radar follow the same things.
func sameOptions(a, b radar.Options) bool {
	return a.Trunk == b.Trunk && slices.Equal(a.IgnorePaths, b.IgnorePaths) &&
		slices.Equal(a.IgnoreCheckouts, b.IgnoreCheckouts)
}
