package radar

import (
	"log/slog"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// Options say what to follow. The zero Options follow everything.
type Options struct {
	// IgnorePaths are globs of the files, or of folders of files, in which
	// conflicts do not count.
	IgnorePaths []string
	// IgnoreCheckouts are globs of the checkouts that do not count. One matches a
	// checkout's branch, its folder's name or its folder's whole path.
	IgnoreCheckouts []string
	// Trunk is the branch that work lands on, such as "main" or "upstream/main".
	// If empty, it is detected.
	Trunk string
	// Watches bounds the folders that are watched. A process with several radars
	// should give them all the same one. If nil, it is [checkout.SystemBudget].
	Watches *checkout.Budget
	// InUse reports whether an agent is known to be at work in the checkout at root, which is then among the
	// first to be read. It may be nil.
	InUse func(root string) bool
	// Logger hears of checkouts that cannot be read. If nil, nothing is logged.
	Logger *slog.Logger
	// Observer hears of what is read in the checkouts. It may be nil.
	Observer Observer
}

// An Observer hears of each change to a checkout. Its methods are called with the radar's locks held, so
// they must return at once.
type Observer interface {
	// Changed gives a checkout's new state. In the middle of a merge, it says only that some file has changed.
	Changed(c repo.Checkout, state checkout.State)
	// Removed says that a checkout is no longer at its root.
	Removed(c repo.Checkout)
}

func (o Options) validate() error {
	for _, glob := range slices.Concat(o.IgnorePaths, o.IgnoreCheckouts) {
		if !doublestar.ValidatePattern(glob) {
			return fault.New(fault.Invalid, "%q is not a valid glob", glob)
		}
	}
	return nil
}

func (o Options) ignoresPath(rel string) bool {
	for ; len(o.IgnorePaths) > 0 && rel != "."; rel = path.Dir(rel) {
		if matchAny(o.IgnorePaths, rel) || matchAny(o.IgnorePaths, rel+"/") {
			return true
		}
	}
	return false
}

// ignoresConflict reports whether a conflict is in an ignored path. Ignored paths are left out of each
// checkout's work, but can still enter a conflict through the trunk.
func (o Options) ignoresConflict(c conflict.Conflict) bool {
	return o.ignoresPath(c.File) || c.Kind == conflict.Broken && o.ignoresPath(c.Sides[c.Definer()].Path)
}

func (o Options) ignoresCheckout(root, branch string) bool {
	return matchAny(o.IgnoreCheckouts, filepath.Base(root)) ||
		matchAny(o.IgnoreCheckouts, filepath.ToSlash(root)) ||
		branch != "" && matchAny(o.IgnoreCheckouts, branch)
}

func matchAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}
