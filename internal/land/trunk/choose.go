package trunk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/worktree"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// A Skip is unlanded work that was not tried, because it is not ready.
type Skip struct {
	Name   string `json:"branch"`
	Reason string `json:"reason"` // a phrase that follows the name; safe to print
}

// A choice is the work to try.
type choice struct {
	work    []land.Work
	skipped []Skip
	notes   []string
}

// choose returns the work that the options name, or else all that is ready.
func choose(ctx context.Context, scan radar.Report, opts Options) (choice, error) {
	c := choice{skipped: []Skip{}}
	if len(opts.Branches) == 0 {
		err := c.addReady(ctx, scan, opts)
		return c, err
	}
	for _, name := range opts.Branches {
		if err := c.addNamed(ctx, scan, opts, name); err != nil {
			return choice{}, err
		}
	}
	return c, nil
}

// addNamed adds a branch, or any other revision, whether or not it is ready.
func (c *choice) addNamed(ctx context.Context, scan radar.Report, opts Options, name string) error {
	if branch := opts.Checkout.Branch(); branch != "" && (name == "HEAD" || name == "@") {
		name = branch
	}
	if slices.ContainsFunc(c.work, func(w land.Work) bool { return w.Name == name }) {
		return nil
	}
	commit, err := resolve(ctx, opts.Checkout, name)
	if err != nil {
		return err
	}
	w := land.Work{Name: name, Commit: commit}
	i := slices.IndexFunc(scan.Checkouts, func(c radar.Checkout) bool { return c.Branch == name && !c.Trunk })
	switch {
	case i < 0 || scan.Checkouts[i].Unsettled || !hasUncommitted(scan.Checkouts[i]):
	case opts.DryRun:
		w.Checkout = scan.Checkouts[i].Root
	default:
		c.notes = append(c.notes, quote.Name(name)+" also has uncommitted changes, which stay in its checkout.")
	}
	c.work = append(c.work, w)
	return nil
}

// resolve returns the commit that a name stands for in a checkout. A branch comes before a tag of its name.
func resolve(ctx context.Context, here repo.Checkout, name string) (string, error) {
	for _, revision := range []string{"refs/heads/" + name, name} {
		if commit, exists := commitOf(ctx, here, revision); exists {
			return commit, nil
		}
	}
	return "", fault.New(fault.NotFound, "there is no branch %q", name)
}

// commitOf returns the commit that a revision names in a checkout, if there is one.
func commitOf(ctx context.Context, here repo.Checkout, revision string) (commit string, exists bool) {
	out, err := repo.Git(ctx, folderOf(here), "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(string(out)), err == nil
}

// addReady adds all work that is ready, and in a dry run also the work that is only unfinished.
func (c *choice) addReady(ctx context.Context, scan radar.Report, opts Options) error {
	r := readiness{scan: scan, opts: opts}
	origins := NewOriginChecker(opts.Checkout.CommonDir, acceptedCommits(ctx, scan, opts)...)
	for _, checkout := range scan.Checkouts {
		isTarget := checkout.Trunk || opts.Onto != "" && checkout.Branch == opts.Onto
		if isTarget || len(checkout.Changed) == 0 && !checkout.Unsettled {
			continue
		}
		foreign, err := origins.HasForeignCommits(ctx, checkout.Head)
		if err != nil {
			return fmt.Errorf("find where the commits of %s were made: %w", checkout.Name, err)
		}
		w := land.Work{Name: checkout.Name, Commit: string(checkout.Head), Clashes: r.clashes(checkout)}
		switch reason, unfinished := r.whyNot(checkout); {
		case foreign: // it may be checked out only to be read, and the tests would run it
			c.skip(w.Name, "has commits that were made elsewhere, so it lands only by name")
		case reason == "":
			c.work = append(c.work, w)
		case unfinished && opts.DryRun && !checkout.NoWorktree:
			w.Checkout = checkout.Root
			c.work = append(c.work, w)
			c.notes = append(c.notes, quote.Name(w.Name)+" was tried, but is not ready: it "+reason+".")
		default:
			c.skip(w.Name, reason)
		}
	}
	return nil
}

func (c *choice) skip(name, reason string) {
	c.skipped = append(c.skipped, Skip{Name: name, Reason: reason})
}

// acceptedCommits returns the tips of the trunk, as fetched and as it is locally, and of the branch to build.
func acceptedCommits(ctx context.Context, scan radar.Report, opts Options) []conflict.Commit {
	commits := []conflict.Commit{scan.Trunk.Commit}
	for _, branch := range []string{scan.Trunk.Branch, opts.Onto} {
		if commit, exists := commitOf(ctx, opts.Checkout, "refs/heads/"+branch); exists {
			commits = append(commits, conflict.Commit(commit))
		}
	}
	return commits
}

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
	if hasUncommitted(c) {
		return "has uncommitted changes", true
	}
	return "", false
}

func fewNames(names []string) string { return quote.Names(names, len(names), 3) }

func hasUncommitted(c radar.Checkout) bool { return len(c.Committed) < len(c.Changed) }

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
