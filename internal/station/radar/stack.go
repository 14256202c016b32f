package radar

import (
	"context"
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/layered"
	"huddle/internal/station/radar/history"
)

// maxStackCommits is how many of a branch's commits are searched for one of its parent's.
const maxStackCommits = 500

// A stackFinder works out which branches are stacked on which. Git does not record that, and ancestry
// alone cannot tell a parent from its child once both have moved on. The reflogs can, since they show on
// which branch each commit was made, even one that has since been amended. It is used with Radar.mu held.
type stackFinder struct {
	*Radar
	owners map[conflict.Commit]*branch
	works  map[string]*worktree // the included ones, by branch
}

// findParentsLocked updates the parent of each piece of work, and returns those whose parent has changed.
func (r *Radar) findParentsLocked(ctx context.Context) (changed []*worktree) {
	f := stackFinder{Radar: r, owners: r.branches.owners(), works: make(map[string]*worktree)}
	for _, wt := range r.worktrees {
		if wt.included() && wt.branch != "" {
			f.works[wt.branch] = wt
		}
	}
	for _, wt := range r.worktrees {
		if !wt.included() || wt.unsettled() {
			continue
		}
		parent, err := f.parentOf(ctx, wt)
		r.noteFailureLocked(ctx, err)
		if err == nil && parent != wt.parent {
			wt.parent = parent
			changed = append(changed, wt)
		}
	}
	return changed
}

// owners returns the branch on which each commit was made or, failing that, for which it was fetched.
func (s *branchState) owners() map[conflict.Commit]*branch {
	owners := make(map[conflict.Commit]*branch)
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		b := s.byName[name]
		for _, e := range b.log {
			if e.Made() || owners[e.Commit] == nil && e.Fetched(name) {
				owners[e.Commit] = b
			}
		}
	}
	return owners
}

// parentOf returns the parent that the newest of a worktree's commits from another branch leads to.
func (f stackFinder) parentOf(ctx context.Context, wt *worktree) (conflict.Parent, error) {
	w := wt.seen.work
	if w.Fork == "" || wt.branch == f.trunk.Branch {
		return conflict.Parent{}, nil
	}
	commits, err := f.history.Since(ctx, w.Fork, w.Head, maxStackCommits)
	if err != nil {
		return conflict.Parent{}, err
	}
	own := f.branches.byName[wt.branch]
	var start history.ReflogEntry
	if own != nil {
		start = own.log.Start()
	}
	for _, base := range commits {
		var parent conflict.Parent
		switch owner := f.owners[base]; {
		case owner != nil && owner != own && !f.startsFrom(owner, own):
			parent, err = f.parentAt(ctx, wt, owner, base)
		case owner == nil && (base == wt.parent.Base || base == start.Commit):
			// The parent's branch has been deleted, and its reflog with it.
			parent, err = f.landedParent(ctx, wt, wt.parent.Name, base)
		}
		if parent.Base != "" || err != nil {
			return parent, err
		}
	}
	return conflict.Parent{}, nil
}

// startsFrom reports whether a branch was created at a commit of another. It stays the child even if the
// other merges it.
func (f stackFinder) startsFrom(child, parent *branch) bool {
	return parent != nil && f.owners[child.log.Start().Commit] == parent
}

// parentAt returns a worktree's parent, given one of its commits that was made on another branch. It
// returns zero if that branch no longer answers for the commit.
func (f stackFinder) parentAt(
	ctx context.Context,
	wt *worktree,
	owner *branch,
	base conflict.Commit,
) (conflict.Parent, error) {
	if landed, err := f.landedParent(ctx, wt, owner.name, base); landed.Base != "" || err != nil {
		return landed, err
	}
	common, err := f.history.Bases(ctx, base, owner.tip)
	if len(common) == 0 {
		return conflict.Parent{}, err
	}
	parent := conflict.Parent{Base: base, Name: owner.name}
	if common[0] != base {
		if parent.Replaced, err = f.replaces(ctx, owner, common[0], base); !parent.Replaced {
			return conflict.Parent{}, err
		}
		// What replaced the commit may have landed since.
		if landed, err := f.hasLanded(ctx, owner.tip, f.trunk.Commit); landed || err != nil {
			return f.ontoTrunk(owner.name, base), err
		}
		parent.Onto = revision(owner.name, owner.tip)
	}
	work := f.works[owner.name]
	if work == nil {
		return conflict.Parent{}, nil // nobody else would be told of the conflicts in those lines
	}
	parent.Checkout = work.Root
	return parent, nil
}

// replaces reports whether a branch that has dropped its commits from common to base has new ones in their
// place. If it was only reset, the commits were moved to the child, and a rebase would lose them.
func (f stackFinder) replaces(ctx context.Context, b *branch, common, base conflict.Commit) (bool, error) {
	if f.owners[b.tip] != b {
		return false, nil
	}
	dropped, err := conflict.Changes(ctx, f.history, common, base)
	if err != nil {
		return false, err
	}
	for _, c := range dropped {
		now, err := f.history.Version(ctx, b.tip, c.Path)
		if now.AsFile() != c.Old || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// landedParent returns the trunk as a worktree's parent, if the trunk has all the changes up to base as
// other commits. Otherwise it returns zero.
func (f stackFinder) landedParent(
	ctx context.Context,
	wt *worktree,
	name string,
	base conflict.Commit,
) (conflict.Parent, error) {
	if landed, err := f.hasLanded(ctx, base, f.trunk.Commit); !landed {
		return conflict.Parent{}, err
	}
	if merged, err := f.hasLanded(ctx, base, wt.seen.work.Fork); merged || err != nil {
		return conflict.Parent{}, err // it has merged the trunk since, and needs no rebase
	}
	return f.ontoTrunk(name, base), nil
}

// ontoTrunk returns the parent of a branch that is stacked on commits which have landed as others.
func (f stackFinder) ontoTrunk(name string, base conflict.Commit) conflict.Parent {
	onto := revision(f.trunk.Name, f.trunk.Commit)
	return conflict.Parent{Checkout: conflict.Trunk, Base: base, Replaced: true, Name: name, Onto: onto}
}

// revision returns how a command is to name a branch.
func revision(name string, tip conflict.Commit) string {
	if conflict.ShellSafe(name) {
		return name
	}
	return string(tip)
}

// hasLanded reports whether a commit of the trunk includes c, or all the changes that lead to c.
func (f stackFinder) hasLanded(ctx context.Context, c, trunk conflict.Commit) (bool, error) {
	var wt worktree
	work, err := f.readCommits(ctx, &wt, c, trunk)
	if err != nil || len(wt.committed.versions) == 0 {
		return work.Fork == c, err
	}
	work.Files = layered.Of(wt.committed.files(work.Time))
	return f.engine.AllLanded(ctx, work, trunk)
}
