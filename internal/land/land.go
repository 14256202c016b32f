// Package land merges pieces of work, tests the result, and moves a branch to exactly the tree that passed.
// It needs no hub.
//
// A landing first only adds git objects: it makes trial merges, and searches them for the work that passes.
// One last step then moves the target branch and its checkout together. So a landing that is stopped at any
// point has either landed all that passed, or nothing.
package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"huddle/internal/fault"
	"huddle/internal/land/scratch"
	"huddle/internal/retry"
)

// maxAttempts bounds how often a landing starts again because the target or its checkout has changed.
const maxAttempts = 6

// A Work is one piece of work to land.
type Work struct {
	Name   string // what reports and commit messages call it, usually its branch
	Commit string // any revision; it is resolved once, so later commits to a branch are not landed

	// Checkout is the root of a working tree whose files, committed or not, stand in for Commit. Only a dry
	// run may have one.
	Checkout string
	// Message replaces the usual message of its merge or squash commit, if it is set.
	Message string
	// Clashes lists, by the name of other work, files that git merges although the two pieces conflict in them.
	// Of two pieces that clash, only the first lands.
	Clashes map[string][]string
}

// A Request says what to land, and where.
type Request struct {
	Dir  string // any folder of the repository
	Work []Work // landed parents first, then oldest first, and otherwise in this order

	// Target is the local branch to move, such as "main". It need not be checked out. If it is empty, the
	// commits are made on Start, and no ref is moved.
	Target string
	// Start is the revision to begin at if Target does not exist. If it is empty, Target must exist.
	Start string

	// Scratch is where Test runs. If it is nil, nothing is tested, and so conflicts in code are not combined.
	Scratch *scratch.Tree
	Test    scratch.Command
	// Resolver, if it is set along with Scratch, is asked to mend the work that conflicts or fails.
	Resolver Resolver

	Squash bool // make one commit of each piece of work, instead of merging it
	DryRun bool // report what would happen, and write nothing in the repository

	Progress io.Writer // gets a line for each step; it may be nil
}

// Run lands as much of the work as merges and passes. Work that cannot land is no error: the report says
// why. After an error, the target has not moved.
func Run(ctx context.Context, req Request) (Report, error) {
	g, err := openGit(ctx, req.Dir)
	if err != nil {
		return Report{}, err
	}
	defer g.close()
	if err := keepDryRunApart(g, req); err != nil {
		return Report{}, err
	}
	l := &lander{Request: req, git: g, tests: make(map[string]testRecord)}
	if l.Progress == nil {
		l.Progress = io.Discard
	}
	pieces, err := l.pin(ctx)
	if err != nil {
		return Report{}, err
	}
	backoff := retry.Backoff{First: 50 * time.Millisecond, Max: time.Second}
	for attempt := 1; ; attempt++ {
		report, err := l.attempt(ctx, pieces)
		if !errors.Is(err, errNotMoved) {
			return report, err
		}
		if attempt == maxAttempts {
			return Report{}, fault.New(fault.Unavailable, "%s %w", l.Target, err)
		}
		if !backoff.Wait(ctx, attempt-1) {
			return Report{}, ctx.Err()
		}
		l.logf("%s or its checkout has changed or is busy: trying again", l.Target)
	}
}

// keepDryRunApart keeps the objects of a dry run, which may hold uncommitted files, out of the repository.
func keepDryRunApart(g *git, req Request) error {
	switch {
	case !req.DryRun:
		return nil
	case req.Scratch != nil:
		g.writeObjectsTo(req.Scratch.Objects())
		return nil
	}
	return g.useTemporaryObjects()
}

// A lander is one call of [Run].
type lander struct {
	Request
	git *git

	tests    map[string]testRecord // by tree; they outlast an attempt
	testRuns int
}

// attempt plans a landing from where the target is now, and carries it out.
func (l *lander) attempt(ctx context.Context, pieces []*piece) (Report, error) {
	t, err := l.findTarget(ctx)
	if err != nil {
		return Report{}, err
	}
	for _, p := range pieces {
		if err := l.compare(ctx, p, t.start); err != nil {
			return Report{}, err
		}
	}
	start, err := l.withEarlierSquashes(ctx, t.start, pieces)
	if err != nil {
		return Report{}, err
	}
	p := &planner{lander: l, target: t, start: start, tip: start}
	if err := p.plan(ctx, order(pieces)); err != nil {
		return Report{}, err
	}
	if err := p.mendRefused(ctx); err != nil {
		return Report{}, err
	}
	report := p.report()
	if l.DryRun {
		return report, nil
	}
	if err := l.writeCommits(ctx, p.steps, &report); err != nil {
		return Report{}, err
	}
	if report.Commit == report.Before || l.Target == "" {
		return report, nil
	}
	return report, t.move(ctx, report.Commit, "huddle land: "+names(landed(p.steps)))
}

// targetName returns what progress calls the target.
func (l *lander) targetName() string { return cmp.Or(l.Target, l.Start) }

// logf writes a line of progress. Names and errors come from agents, so they are made safe for a terminal.
func (l *lander) logf(format string, args ...any) {
	fmt.Fprintln(l.Progress, scratch.PlainText(fmt.Sprintf(format, args...)))
}
