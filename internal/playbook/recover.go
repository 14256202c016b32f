package playbook

import (
	"context"
	"errors"
	"fmt"

	"huddle/internal/fault"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/worktree"
)

// recoverRuns ends the runs that a killed scheduler left, and keeps their work. It is called once, with the
// scheduler's lock.
func (pb *Playbook) recoverRuns(ctx context.Context) error {
	l, err := pb.ledger()
	if err != nil {
		return err
	}
	if err := l.Pin(ctx); err != nil {
		return err
	}
	return pb.eachIdleWorkspace(l, func(w *workspace) error {
		if w.record.Saved {
			return w.recordEnd(ctx)
		}
		return w.recover(ctx)
	})
}

// eachIdleWorkspace calls f for the latest run of each worktree that no process is using.
func (pb *Playbook) eachIdleWorkspace(l *ledger.Ledger, f func(*workspace) error) error {
	pool, err := pb.pool(l.Git())
	if err != nil {
		return err
	}
	return pool.EachIdle(func(tree *worktree.Tree) error {
		record, ok := tree.Record()
		if !ok {
			return nil
		}
		return f(&workspace{pb: pb, ledger: l, tree: tree, record: record})
	})
}

// recover stops the agent of a run whose scheduler has gone, keeps its work and records its end.
func (w *workspace) recover(ctx context.Context) error {
	if w.record.Saved {
		return nil
	}
	r := w.record.Run
	if stop := w.pb.opts.StopAgent; stop != nil {
		if err := stop(ctx, w.dir()); err != nil {
			return fmt.Errorf("stop the run of %s that a killed scheduler left: %w", r.Agent, err)
		}
	}
	if r.Outcome == rules.Running {
		r.Outcome = rules.Lost
	}
	w.finish(ctx, r)
	return w.recordEnd(ctx)
}

var errRecorded = fault.New(fault.Refused, "the run's end has been recorded")

// recordEnd records how the workspace's run ended, unless that has been done.
func (w *workspace) recordEnd(ctx context.Context) error {
	r := w.record.Run
	if _, open := w.pb.read().OpenRun(r); !open {
		return nil
	}
	_, err := change(ctx, w.pb, r.Agent, func(b *rules.Board) (rules.Run, string, error) {
		row, open := b.OpenRun(r)
		if !open {
			return r, "", errRecorded
		}
		row.Outcome = r.Outcome
		row.Tokens = r.Tokens
		row.CostUSD = r.CostUSD
		row.Note = shortNote(r.Note)
		start := rules.Start{Run: row, Turn: w.record.Turn, Bugs: w.record.Bugs}
		return row, "ends a run: " + string(r.Outcome), b.EndRun(start)
	})
	if errors.Is(err, errRecorded) {
		return nil
	}
	return err
}
