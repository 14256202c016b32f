// Package trunk does the job of huddle land: it chooses a repository's work that is ready, and lands it on the
// trunk with the scratch tree's tests. The command and the dashboard both call it.
package trunk

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/land/scratch"
	"huddle/internal/repo"
	"huddle/internal/station/radar"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// Options say what to land, and how.
type Options struct {
	Home     config.Home
	Checkout repo.Checkout // any of the repository's
	Radar    radar.Options // they say which branch is the trunk, and which checkouts do not count

	// Branches names what to land. If it is empty, all that is ready lands.
	Branches []string
	// Board holds the board's rows for this repository, if a hub is running. Git cannot tell that an agent is
	// still at work.
	Board []team.WorkStatus

	Test     scratch.Command // if it has no line, nothing is tested
	Resolver land.Resolver   // it may be nil
	Onto     string          // a branch to build in place of the trunk
	Squash   bool
	DryRun   bool

	Progress io.Writer // gets a line for each step; it may be nil
}

// A Report says what landed, and what was not tried.
type Report struct {
	land.Report
	Skipped []Skip   `json:"skipped"`
	Notes   []string `json:"notes,omitempty"` // sentences for the person, safe to print
}

// Land lands work on the trunk, as [land.Run] does.
func Land(ctx context.Context, opts Options) (Report, error) {
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	if err := opts.check(ctx); err != nil {
		return Report{}, err
	}
	scan, err := radar.Scan(ctx, folderOf(opts.Checkout), opts.Radar)
	if err != nil {
		return Report{}, err
	}
	if scan.Trunk.Branch == "" {
		return Report{}, fault.New(fault.NotFound, "this repository has no branch to land on")
	}
	chosen, err := choose(ctx, scan, opts)
	if err != nil {
		return Report{}, err
	}
	r := Report{Skipped: chosen.skipped, Notes: chosen.notes}
	target := cmp.Or(opts.Onto, scan.Trunk.Branch)
	trunkIsBehind := func() bool {
		return target == scan.Trunk.Branch && isBehind(ctx, opts.Checkout.CommonDir, scan.Trunk)
	}
	behind := quote.Name(scan.Trunk.Branch) + " lacks commits of " + quote.Name(scan.Trunk.Name)
	if opts.Squash && trunkIsBehind() { // those commits would be squashed into any branch that has them
		return Report{}, fault.New(fault.Unavailable, "%s: pull before you squash", behind)
	}
	source := IgnoredFilesSource(scan, opts.Checkout)
	req := land.Request{
		Dir: folderOf(source), Work: chosen.work,
		Target: target, Start: string(scan.Trunk.Commit),
		Test: opts.Test, Resolver: opts.Resolver, Squash: opts.Squash, DryRun: opts.DryRun, Progress: opts.Progress,
	}
	if opts.Test.Line != "" && len(req.Work) > 0 {
		waiting := func() { fmt.Fprintln(opts.Progress, "waiting for another landing or test run to end") }
		req.Scratch, err = scratch.Open(ctx, scratch.Options{Home: opts.Home, Checkout: source, Waiting: waiting})
		if err != nil {
			return Report{}, err
		}
		defer req.Scratch.Close()
		// A hub does this too, but the person may never run one. What cannot be deleted is tried again next time.
		_ = scratch.Prune(opts.Home, time.Now().Add(-scratch.MaxAge))
	}
	if r.Report, err = land.Run(ctx, req); err != nil {
		return Report{}, err
	}
	if trunkIsBehind() {
		r.note("%s: pull before you push.", behind)
	}
	r.noteTests(req.Scratch, source.Root)
	return r, nil
}

// check refuses the options that would seem to work, and do something else than the person means.
func (opts Options) check(ctx context.Context) error {
	if opts.Onto != "" {
		if _, remote := commitOf(ctx, opts.Checkout, "refs/remotes/"+opts.Onto); remote {
			return fault.New(fault.Invalid, "%s is a remote branch, and landing never pushes: name a local one",
				quote.Name(opts.Onto))
		}
	}
	return scratch.CheckCommand(ctx, opts.Checkout.CommonDir, opts.Test.Line)
}

// isBehind reports whether the local trunk exists, and lacks commits that have been fetched for it.
func isBehind(ctx context.Context, commonDir string, trunk radar.Trunk) bool {
	if trunk.Name == trunk.Branch {
		return false
	}
	out, err := repo.Git(ctx, commonDir, "rev-list", "-1", string(trunk.Commit), "^refs/heads/"+trunk.Branch, "--")
	return err == nil && len(out) > 0
}

// IgnoredFilesSource returns the checkout whose ignored files the tests get. That is the trunk's, or else the
// main one, where dependencies are most likely to be installed.
func IgnoredFilesSource(scan radar.Report, here repo.Checkout) repo.Checkout {
	i := slices.IndexFunc(scan.Checkouts, func(c radar.Checkout) bool { return c.Trunk })
	if i < 0 {
		i = slices.IndexFunc(scan.Checkouts, func(c radar.Checkout) bool { return c.ID == repo.MainID })
	}
	if i >= 0 && !scan.Checkouts[i].NoWorktree {
		if c, ok := repo.Find(scan.Checkouts[i].Root); ok && c.CommonDir == here.CommonDir {
			return c
		}
	}
	return here
}

// noteTests says what a person needs to know about the tests, beyond their results.
func (r *Report) noteTests(tree *scratch.Tree, root string) {
	switch {
	case len(r.Results) == 0:
	case tree == nil:
		line := cmp.Or(SuggestTest(root), "COMMAND")
		r.note("Nothing was tested. To test each landing, run: huddle init --test %q", line)
	case slices.ContainsFunc(r.Results, func(r land.Result) bool { return r.Outcome == land.TargetFails }):
		r.note("Check the test command. If a branch fixes %s, land that one first, by name.", quote.Name(r.Target))
	}
	if tree != nil && !r.AllLanded() && len(tree.LeftOut()) > 0 {
		r.note("The tests ran without %s, for its size.", fewNames(tree.LeftOut()))
	}
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// folderOf returns where to run git for a checkout, which has no root if the repository is bare.
func folderOf(c repo.Checkout) string { return cmp.Or(c.Root, c.CommonDir) }
