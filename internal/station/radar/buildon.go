package radar

import "huddle/internal/conflict"

// markBuildOnLocked sets [conflict.Side.BuildOn] in each conflict between two of this clone's worktrees.
func (r *Radar) markBuildOnLocked(conflicts []conflict.Conflict) {
	for i := range conflicts {
		sides := &conflicts[i].Sides
		for s := range sides {
			from, onto := r.worktrees[sides[1-s].Checkout], r.worktrees[sides[s].Checkout]
			if from != nil && onto != nil {
				sides[s].BuildOn = r.buildOnLocked(from, onto, sides[s].Path)
			}
		}
	}
}

// buildOnLocked returns the command by which one worktree can take another's version of a file. It returns ""
// unless that version is committed, on a branch that the other goes by.
func (r *Radar) buildOnLocked(from, onto *worktree, path string) conflict.GitCommand {
	_, dirty := onto.seen.Dirty[path]
	switch {
	case dirty || onto.seen.Branch != onto.name:
		return ""
	case from.seen.Branch == r.trunk.Branch: // it would land the other's work
		return ""
	case from.seen.work.Fork != onto.seen.work.Fork:
		return conflict.GitMerge
	}
	return conflict.GitRebase
}
