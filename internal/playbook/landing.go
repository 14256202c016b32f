package playbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/land"
	"huddle/internal/land/scratch"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/station/enrol"
)

const (
	// maxLandings is how often work is merged and tested again because the person or another clone got in first.
	maxLandings = 5
	// landingPollInterval is how often a run checks whether it is its turn to land.
	landingPollInterval = 20 * time.Millisecond
)

// land merges a run's work with what has landed, tests that with the person's command if they have set one, and
// lands it. The first line of its error says briefly why the work did not land.
func (w *workspace) land(ctx context.Context, work runWork) error {
	if err := cmp.Or(w.checkResolved(ctx, work), w.checkPlanUnchanged(ctx, work)); err != nil {
		return err
	}
	path, err := w.pb.trust.Path("landing.lock")
	if err != nil {
		return err
	}
	lock := flock.New(path)
	if ok, err := lock.TryLockContext(ctx, landingPollInterval); !ok {
		return err
	}
	defer lock.Close()
	req := land.Request{
		Dir:  w.ledger.Git().Root,
		Test: scratch.Command{Line: enrol.List{Home: w.pb.opts.Home}.TestCommand(w.tree.CommonDir).Line},
	}
	if req.Test.Line != "" {
		opts := scratch.Options{Home: w.pb.opts.Home, Checkout: w.ledger.Git().Checkout}
		if req.Scratch, err = scratch.Open(ctx, opts); err != nil {
			return err
		}
		defer req.Scratch.Close()
	}
	for range maxLandings {
		if err = w.landOnce(ctx, req, work); !errors.Is(err, ledger.ErrMoved) {
			break
		}
	}
	return err
}

// landOnce merges and tests apart from any branch, so that the playbook is not locked while the tests run.
func (w *workspace) landOnce(ctx context.Context, req land.Request, work runWork) (err error) {
	if req.Start, err = w.ledger.Landed(ctx); err != nil {
		return err
	}
	piece := land.Work{Name: w.keptBranch(), Commit: work.commit, Message: "Land: " + w.subject()}
	if !w.tree.Contains(ctx, req.Start, work.fork) {
		var result land.Result
		c := gitcmd.Commit{Author: w.record.Run.Agent, Subject: w.subject()}
		piece.Commit, result, err = w.ledger.Replay(ctx, c, work.fork, work.commit, req.Start)
		if err != nil || !result.Outcome.OK() {
			return cmp.Or(err, w.refusal(ctx, result))
		}
	}
	req.Work = []land.Work{piece}
	report, err := land.Run(ctx, req)
	if err != nil {
		return err
	}
	if result := report.Results[0]; !result.Outcome.OK() {
		return w.refusal(ctx, result)
	}
	if err := w.pb.checkNotHalted(w.record.Run); err != nil || report.Commit == report.Before {
		return err
	}
	piece.Commit = report.Commit
	return w.ledger.Land(context.WithoutCancel(ctx), req.Start, piece)
}

// refusal says why work did not merge or pass, with the end of the tests' output.
func (w *workspace) refusal(ctx context.Context, result land.Result) error {
	branch, _ := w.ledger.Branch(ctx) // it only names the target
	return errors.New(strings.TrimSpace("it " + result.Explain(cmp.Or(branch, "HEAD")) + "\n" + result.Output))
}

// checkResolved refuses work that still has the markers of the conflicts that it was given.
func (w *workspace) checkResolved(ctx context.Context, work runWork) error {
	if w.kept.commit == "" {
		return nil
	}
	files, err := w.tree.Lines(ctx, "diff-tree", "-r", "-z", "--name-only", "-G^<<<<<<< HEAD", work.fork, work.commit)
	if err == nil && len(files) > 0 {
		return fmt.Errorf("it has conflict markers in %q", files)
	}
	return err
}

// checkPlanUnchanged refuses work that edits the plan, since an agent that cannot pass a gate may remove it.
func (w *workspace) checkPlanUnchanged(ctx context.Context, work runWork) error {
	changes, err := w.tree.Diff(ctx, work.fork, work.commit)
	if slices.Contains(gitcmd.Paths(changes), w.ledger.Path(rules.PlanFile)) {
		return fmt.Errorf("it changes %s, which only the person may do; put that file back", rules.PlanFile)
	}
	return err
}
