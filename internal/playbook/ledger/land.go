package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/playbook/gitcmd"
)

// ErrMoved means that other work has landed since some work was merged and tested.
var ErrMoved = errors.New("other work kept landing first")

// Landed returns the commit that holds the work that has landed. If the ledger syncs, that is the upstream's as
// last fetched, since the person's unpushed commits are theirs alone. It is "" before the first commit.
func (l *Ledger) Landed(ctx context.Context) (string, error) {
	at, err := l.locate(ctx)
	if err != nil {
		return "", err
	}
	if !l.sync {
		return at.git.Resolve(ctx, at.ref)
	}
	up, err := l.upstream(ctx, at.branch)
	if err != nil {
		return "", err
	}
	return l.git.Resolve(ctx, up.tracking)
}

// Uncommitted returns the uncommitted paths under a folder of the checkout that has the playbook's branch, if one has.
func (l *Ledger) Uncommitted(ctx context.Context, folder string) ([]string, error) {
	at, err := l.locate(ctx)
	if err != nil || at.use != checkedOut {
		return nil, err
	}
	return at.git.Uncommitted(ctx, folder)
}

// Unlanded returns the folder's files, other than state files, that differ in the person's hands from
// [Ledger.Landed]. They are uncommitted in a checkout of the playbook's branch, or else not pushed.
func (l *Ledger) Unlanded(ctx context.Context) ([]string, error) {
	paths, err := l.Uncommitted(ctx, l.folder)
	if err != nil {
		return nil, err
	}
	if l.sync {
		at, locateErr := l.locate(ctx)
		landed, err := l.Landed(ctx)
		if err = cmp.Or(locateErr, err); err != nil {
			return nil, err
		}
		unpushed, err := at.git.Diff(ctx, landed, at.ref)
		if err != nil {
			return nil, err
		}
		paths = append(paths, gitcmd.Paths(unpushed)...)
	}
	var files []string
	for _, path := range paths {
		if file, inside := l.File(path); inside && !l.HoldsState(path) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// Land puts some work on the playbook's branch and, if the ledger syncs, on its upstream. The work is a
// descendant of base, which [Ledger.Landed] returned, and changes no state file.
//
// Changes to the state since base are kept, since every step makes one and no test judges them. If anything
// else has changed, Land returns [ErrMoved].
func (l *Ledger) Land(ctx context.Context, base string, work land.Work) error {
	return l.retryLocked(ctx, func() error {
		at, up, err := l.prepare(ctx)
		if err != nil {
			return err
		}
		onto := at.tip
		if l.sync {
			onto = up.tip
		}
		merged := work
		if merged.Commit, err = l.withLatestState(ctx, base, onto, work); err != nil {
			return err
		}
		if l.sync {
			return l.publishWork(ctx, at, up, merged)
		}
		return l.fastForward(ctx, at, merged)
	})
}

// withLatestState returns a descendant of onto that has the work's files and onto's state files.
func (l *Ledger) withLatestState(ctx context.Context, base, onto string, work land.Work) (string, error) {
	if onto == base {
		return work.Commit, nil
	}
	since, err := l.git.Diff(ctx, base, onto)
	if err != nil {
		return "", err
	}
	onlyState := !slices.ContainsFunc(since, func(e gitcmd.Entry) bool { return !l.HoldsState(e.Path) })
	if !onlyState || !l.git.Contains(ctx, onto, base) {
		return "", ErrMoved
	}
	tree, err := l.git.WriteTree(ctx, work.Commit, since)
	if err != nil {
		return "", err
	}
	parents := []string{onto, work.Commit}
	return l.git.Commit(ctx, gitcmd.Commit{Tree: tree, Parents: parents, Author: "Huddle", Subject: work.Message})
}

// fastForward moves a position's ref to a descendant. Its checkout follows, unless an edit there is in the way.
func (l *Ledger) fastForward(ctx context.Context, at position, to land.Work) error {
	if at.use != checkedOut || at.ref == "HEAD" {
		return moveRef(ctx, at, to.Commit)
	}
	branch := strings.TrimPrefix(at.ref, "refs/heads/")
	_, result, err := l.landOne(ctx, land.Request{Target: branch}, to)
	if err == nil && !result.Outcome.OK() {
		return fault.New(fault.Refused, "it %s", result.Explain(branch))
	}
	if now, _ := l.locate(ctx); err != nil && now.use != at.use { // the person has begun a merge
		return errRaced
	}
	return err
}

// landOne lands one piece of work, untested. It returns the resulting commit.
func (l *Ledger) landOne(ctx context.Context, req land.Request, work land.Work) (string, land.Result, error) {
	req.Dir = l.git.Root
	req.Work = []land.Work{work}
	report, err := land.Run(ctx, req)
	if err != nil {
		return "", land.Result{}, err
	}
	return report.Commit, report.Results[0], nil
}

// publishWork pushes work that descends from the upstream's tip, and then pulls it. It first makes sure that the
// pull will succeed, and that none of the person's commits goes with it.
func (l *Ledger) publishWork(ctx context.Context, at position, up upstream, work land.Work) error {
	if l.BuildsOnUnpushed(ctx, work.Commit) {
		return fault.New(fault.Refused, "it builds on commits that %s does not have; push those", up.remote)
	}
	branch := strings.TrimPrefix(at.ref, "refs/heads/")
	_, result, err := l.landOne(ctx, land.Request{Target: branch, DryRun: true}, work)
	if err != nil {
		return err
	}
	if !result.Outcome.OK() || len(result.Combined) > 0 {
		return fault.New(fault.Refused, "it %s", result.Explain(branch))
	}
	if err := l.push(ctx, up, work.Commit); err != nil {
		return err
	}
	_, _ = l.pull(ctx, at) // the work has landed; the next change pulls again, and says what is wrong
	return nil
}

// BuildsOnUnpushed reports whether a commit may descend from one of the playbook's branch that its upstream lacks.
func (l *Ledger) BuildsOnUnpushed(ctx context.Context, commit string) bool {
	at, locateErr := l.locate(ctx)
	upstream, landedErr := l.Landed(ctx)
	shared, err := l.git.Run(ctx, "merge-base", at.ref, commit)
	return cmp.Or(locateErr, landedErr, err) != nil || !l.git.Contains(ctx, upstream, shared)
}

// Replay makes one commit on tip, like c, that has the changes from base to commit. It is for a branch that the
// person has rebased, where a merge would bring back the commits that they replaced.
func (l *Ledger) Replay(ctx context.Context, c gitcmd.Commit, base, commit, tip string) (string, land.Result, error) {
	c.Tree = tip + "^{tree}"
	c.Parents = []string{base}
	start, err := l.git.Commit(ctx, c)
	if err != nil {
		return "", land.Result{}, err
	}
	merged, result, err := l.landOne(ctx, land.Request{Start: start}, land.Work{Name: c.Author, Commit: commit})
	if err != nil || !result.Outcome.OK() {
		return "", result, err
	}
	c.Tree = merged + "^{tree}"
	c.Parents = []string{tip}
	commit, err = l.git.Commit(ctx, c)
	return commit, result, err
}
