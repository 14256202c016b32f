package trunk

import (
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/worktree"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// A readiness judges which work is ready. Unlike the board, it does not mind an easy conflict with the trunk,
// since landing combines those.
type readiness struct {
	scan radar.Report
	opts Options
}

// whyNot returns why a piece of work is not ready, or "" if it is. unfinished is set if it can still be tried.
func (r readiness) whyNot(c radar.Checkout) (reason string, unfinished bool) {
	if reason, unfinished := r.whyNotAlone(c); reason != "" {
		return reason, unfinished
	}
	// Landing it would land its parents' commits too. The bound is for branches that have merged each other.
	for range r.scan.Checkouts {
		parent, stacked := r.scan.Checkout(c.Parent.Checkout)
		if !stacked || parent.Trunk {
			break
		}
		if reason, unfinished := r.whyNotAlone(parent); reason != "" {
			return "is stacked on " + quote.Name(parent.Name) + ", which is not ready", unfinished
		}
		c = parent
	}
	return "", false
}

// whyNotAlone is [readiness.whyNot] without regard to the state of the work's parents.
func (r readiness) whyNotAlone(c radar.Checkout) (reason string, unfinished bool) {
	_, inRun := worktree.RunIn(c.Root)
	switch {
	case strings.HasPrefix(c.Branch, ledger.BranchPrefix) || inRun && !c.NoWorktree:
		return "is the playbook's, which lands it when it is finished", false
	case c.Unsettled:
		return "is unreadable, or in the middle of a merge or rebase", false
	case c.Fork == "": // as gh-pages usually is
		return "has no history in common with " + quote.Name(r.scan.Trunk.Name), false
	case enrol.List{Home: r.opts.Home}.PausedAt(r.opts.Checkout.CommonDir, c.ID, c.Root):
		return "is paused", false
	case c.Parent.Replaced && c.Parent.Checkout != conflict.Trunk:
		return "has old commits of " + quote.Name(c.Parent.Name) + ", and must be rebased", false
	}
	if files := r.hardConflicts(c); len(files) > 0 {
		return "conflicts with " + quote.Name(r.scan.Trunk.Name) + " in " + fewNames(files), false
	}
	if reason := r.agentAtWork(c); reason != "" {
		return reason, true
	}
	if files := uncommittedFiles(c); len(files) > 0 {
		return "has uncommitted changes in " + fewNames(files), true
	}
	return "", false
}

func fewNames(names []string) string { return quote.Names(names, len(names), 3) }

// uncommittedFiles returns the files that a checkout has changed since its last commit.
func uncommittedFiles(c radar.Checkout) []string {
	files := slices.DeleteFunc(slices.Clone(c.Changed), func(file string) bool {
		_, committed := slices.BinarySearch(c.Committed, file)
		return committed
	})
	return append(files, c.Undone...)
}

// hardConflicts returns the files in which a piece of work has a conflict with the trunk that this landing
// cannot settle.
func (r readiness) hardConflicts(c radar.Checkout) []string {
	var files []string
	for _, found := range r.scan.Conflicts {
		if found.Sides[0].Checkout != conflict.Trunk || found.Sides[1].Checkout != c.Root {
			continue
		}
		if r.goesUnnoticed(found) || !found.Easy() && r.opts.Resolver == nil {
			files = append(files, found.File)
		}
	}
	return slices.Compact(files)
}

// clashes returns the conflicts of a piece of work with other work that would go unnoticed, as [land.Work]
// takes them.
func (r readiness) clashes(c radar.Checkout) map[string][]string {
	clashes := make(map[string][]string)
	for _, found := range r.scan.Conflicts {
		for i, side := range found.Sides {
			if other := found.Sides[1-i].Name; side.Checkout == c.Root && r.goesUnnoticed(found) {
				clashes[other] = slices.Compact(append(clashes[other], found.File))
			}
		}
	}
	return clashes
}

// goesUnnoticed reports whether neither git nor the tests would stop at a conflict. Few test suites notice two
// migrations with one number.
func (r readiness) goesUnnoticed(c conflict.Conflict) bool {
	return c.Kind == conflict.Sequence || c.Kind.IsBreak() && r.opts.Test.Line == ""
}

// agentAtWork says what the board knows of an agent that has not finished a piece of work, if there is one.
func (r readiness) agentAtWork(c radar.Checkout) string {
	for _, row := range r.opts.Board {
		if row.Checkout != c.Root && (c.Branch == "" || row.Branch != c.Branch) {
			continue
		}
		switch row.State {
		case team.WorkWorking:
			return "has an agent in the middle of a turn"
		case team.WorkAsks:
			return "has an agent that waits for your answer"
		case team.WorkStalled:
			return "has an agent that has stalled"
		default:
		}
	}
	return ""
}
