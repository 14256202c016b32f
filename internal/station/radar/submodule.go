package radar

import (
	"context"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// submodules is what a read found of a checkout's submodules. Each checkout has its own
// clone of one, so the work inside them is not merged: it is reported as uncompared.
type submodules struct {
	all     []string
	changed []string // those with work that the checkout has not committed
	behind  []string // those of changed that the trunk has moved to another commit
}

// readSubmodules asks git about wt's submodules. It reuses the last result if next is a partial read of
// paths that are all outside them.
func (r *Radar) readSubmodules(ctx context.Context, wt *worktree, paths []string, next snapshot) (submodules, error) {
	last := wt.seen
	inside := func(path string) bool { return checkout.SubmoduleOf(last.submodules.all, path) != "" }
	if next.Partial && !wt.unsettled() && last.trunk == next.trunk && !slices.ContainsFunc(paths, inside) {
		return last.submodules, nil
	}
	s := submodules{all: wt.Submodules()}
	s.changed = checkout.ChangedSubmodules(ctx, wt.Checkout, s.all)
	for _, path := range s.changed {
		forked, err := r.history.Version(ctx, next.work.Fork, path)
		if err != nil {
			return submodules{}, err
		}
		current, err := r.history.Version(ctx, next.trunk, path)
		if err != nil {
			return submodules{}, err
		}
		if current != forked {
			s.behind = append(s.behind, path)
		}
	}
	return s, nil
}

// uncomparedSubmodulesLocked returns each submodule that holds uncommitted work in one
// checkout, and has also changed in another or on the trunk.
func (r *Radar) uncomparedSubmodulesLocked() []conflict.Uncompared {
	var all []conflict.Uncompared
	add := func(path string, pair ...string) {
		slices.Sort(pair)
		all = append(all, conflict.Uncompared{File: path, Checkouts: pair, Reason: conflict.InSubmodule})
	}
	worktrees := slices.DeleteFunc(r.worktreesLocked(), func(wt *worktree) bool { return !wt.included() })
	for _, wt := range worktrees {
		for _, path := range wt.seen.submodules.behind {
			add(path, wt.Root, conflict.Trunk)
		}
		for _, path := range wt.seen.submodules.changed {
			for _, other := range worktrees {
				committed := other.seen.work.Files.Has(path)
				if other != wt && (committed || slices.Contains(other.seen.submodules.changed, path)) {
					add(path, wt.Root, other.Root)
				}
			}
		}
	}
	return all
}

// submodulesLocked returns the sorted paths of the submodules that any checkout has.
func (r *Radar) submodulesLocked() []string {
	var all []string
	for _, wt := range r.worktrees {
		all = append(all, wt.seen.submodules.all...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
