package trunk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/repo"
	"huddle/internal/station/radar"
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
	switch root, dirty := dirtyCheckoutOf(scan, name); {
	case dirty && opts.DryRun:
		w.Checkout = root
	case dirty:
		c.notes = append(c.notes, quote.Name(name)+" also has uncommitted changes, which stay in its checkout.")
	}
	c.work = append(c.work, w)
	return nil
}

// dirtyCheckoutOf returns the root of a branch's checkout, if that has uncommitted changes which could be tried.
func dirtyCheckoutOf(scan radar.Report, branch string) (root string, dirty bool) {
	for _, c := range scan.Checkouts {
		if c.Branch == branch && !c.Trunk && !c.Unsettled && len(uncommittedFiles(c)) > 0 {
			return c.Root, true
		}
	}
	return "", false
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
