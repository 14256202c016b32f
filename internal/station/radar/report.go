package radar

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
)

// A Report is what a radar knows at one moment. It must not be changed.
type Report struct {
	// Version is 0 until the checkouts that are in use have been read. It then grows with each
	// change, except to the work of a remote checkout where that meets nothing here.
	Version   uint64
	Trunk     Trunk
	Checkouts []Checkout          // ordered by Root
	Remotes   []Remote            // ordered by Root
	Foreign   []Remote            // the team's checkouts of other repositories, which are not merged
	Conflicts []conflict.Conflict // those with remote checkouts last
	Shared    []conflict.Shared   // in the same order

	// OwnBreaks are the [conflict.Broken] conflicts whose sides are both the same checkout. One is only unfinished
	// work, unless two agents made it.
	OwnBreaks []conflict.Conflict

	// Uncompared is all that was not compared, other than what the options leave out.
	// Where nothing in it applies, the absence of a conflict means that there is none.
	Uncompared []conflict.Uncompared
	Problem    string // why some pair is uncompared as [conflict.Failed], if one is

	Submodules []string // the paths of those that any checkout has, sorted
}

// A Checkout is one piece of work in a [Report]: a working tree, or a recent unmerged branch that has none.
type Checkout struct {
	Root   string
	ID     string // as [repo.Checkout.ID] gives it
	Name   string // its branch, or else its folder's name; unique among checkouts
	Trunk  bool   // it has the trunk's branch checked out
	Branch string // "" if its HEAD is detached
	// NoWorktree is set for a branch that is not checked out. Its Root is then no folder, and its ID is that
	// of the worktree in which the radar last saw it, or "".
	NoWorktree bool
	Parent     conflict.Parent // the branch that it is stacked on, if any
	Head, Fork conflict.Commit // its commit, and the newest commit of the trunk that it has
	// Unsettled is set in the middle of a merge or rebase, and while the checkout
	// cannot be read. Its conflicts are then unknown, not cleared.
	Unsettled  bool
	Unread     bool      // it is unsettled only because its first read is still to come
	Problem    string    // why it cannot be read, if it cannot
	Changed    []string  // the paths of its work that has not landed, sorted
	Committed  []string  // those of Changed that have no uncommitted change, sorted
	Undone     []string  // the paths that its commits change and an uncommitted change puts back, sorted
	LastChange time.Time // the newest of that work; zero if it has none

	// SharedWork is its work as others are to have it, after [Radar.Share]. It is zero if
	// that cannot be shared.
	SharedWork worksync.SharedWork
}

// Checkout returns the checkout at root, and whether there is one.
func (r Report) Checkout(root string) (Checkout, bool) {
	i, ok := slices.BinarySearchFunc(
		r.Checkouts,
		root,
		func(c Checkout, root string) int { return cmp.Compare(c.Root, root) },
	)
	if !ok {
		return Checkout{}, false
	}
	return r.Checkouts[i], true
}

// Report returns the latest report, without waiting.
func (r *Radar) Report() Report { return *r.report.Load() }
