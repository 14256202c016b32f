package playbook

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/worktree"
)

// A workspace is the worktree of one run.
type workspace struct {
	pb     *Playbook
	ledger *ledger.Ledger
	tree   *worktree.Tree
	record worktree.Record

	kept      keptWork // what an earlier run left, which has been merged into the worktree
	conflicts []string // the files in which that conflicts with what has landed since
}

// takeWorktree returns a worktree that holds a commit.
func (pb *Playbook) takeWorktree(ctx context.Context, l *ledger.Ledger, commit string) (*worktree.Tree, error) {
	pool, err := pb.pool(l.Git())
	if err != nil {
		return nil, err
	}
	tree, err := pool.Take()
	if err != nil {
		return nil, err
	}
	if err := tree.Reset(ctx, commit); err != nil {
		tree.Close()
		return nil, fmt.Errorf("prepare a worktree: %w", err)
	}
	return tree, nil
}

// openWorkspace gives a run a worktree with the landed work, and with any that the agent's last run on the
// product could not land.
func (pb *Playbook) openWorkspace(ctx context.Context, s rules.Start) (*workspace, error) {
	l, err := pb.ledger()
	if err != nil {
		return nil, err
	}
	// Neither is worth refusing the run for. The brief has the person's edits, and unsaved work stays where it is.
	_ = l.CommitTyped(ctx, rules.HoldsState)
	_ = pb.eachIdleWorkspace(l, func(w *workspace) error { return w.recover(ctx) })

	record := worktree.Record{Run: s.Run, Turn: s.Turn, Bugs: s.Bugs, Opened: time.Now()}
	w := &workspace{pb: pb, ledger: l, record: record}
	if w.record.Base, err = l.Landed(ctx); err != nil {
		return nil, err
	}
	if w.tree, err = pb.takeWorktree(ctx, l, w.record.Base); err != nil {
		return nil, err
	}
	if err = w.restoreKept(ctx); err == nil {
		err = w.tree.SetRecord(w.record)
	}
	if err != nil {
		w.tree.Close()
		return nil, err
	}
	return w, nil
}

// dir returns the playbook's folder in the worktree.
func (w *workspace) dir() string { return w.ledger.DirIn(w.tree.Root) }

// describe tells the agent where it works, and what became of its earlier work.
func (w *workspace) describe() string {
	lines := []string{
		"You are in a git worktree of your own. When you finish, what you have changed here is committed, " +
			"tested and landed for you, so do not push, merge or switch branches. " +
			"Files that git ignores do not land, and later runs will not have them. " +
			"The playbook's files here are a copy: huddle playbook commands act on the real ones at once, " +
			"and your edits to the copy follow with your work. " +
			"An approval is of the files as they are here, so give it after your last edit.",
	}
	if w.kept.commit != "" {
		lines = append(lines, fmt.Sprintf(
			"Your earlier work did not land, and has been put back here for you to finish. The reason was: %q",
			w.kept.why))
	}
	if len(w.conflicts) > 0 {
		lines = append(lines, fmt.Sprintf(
			"It conflicts with what has landed since. Resolve the conflict markers in: %q", w.conflicts))
	}
	return strings.Join(lines, "\n")
}

// finish lands the work of a run that has succeeded, and keeps any other on a branch. It returns the run, which
// has failed if its work could not land. Only the landing ends with ctx.
func (w *workspace) finish(ctx context.Context, r rules.Run) rules.Run {
	w.record.Run = r
	_ = w.tree.SetRecord(w.record) // if this process is killed, the next then knows how the agent ended
	if err := w.save(ctx); err != nil {
		w.fail(fmt.Sprintf("Its work could not be saved, and stays in %s: %v", w.tree.Root, err))
	} else {
		w.keepIgnored(ctx)
		w.record.Saved = true
	}
	_ = w.tree.SetRecord(w.record) // without it, a later run only saves the work again
	return w.record.Run
}

// keepIgnored keeps the ignored files that the run has written. A failure is noted, but the run's work stands.
func (w *workspace) keepIgnored(ctx context.Context) {
	if err := w.tree.KeepIgnored(context.WithoutCancel(ctx), w.record.Opened); err != nil {
		r := &w.record.Run
		r.Note = strings.TrimSpace(fmt.Sprintf("%s Some ignored files that it wrote were not kept: %v", r.Note, err))
	}
}

func (w *workspace) fail(why string) {
	w.record.Run.Outcome = rules.Errored
	w.record.Run.Note = why
}

// save puts all that is in the worktree somewhere else, so that the worktree can be used again.
func (w *workspace) save(ctx context.Context) error {
	whole := context.WithoutCancel(ctx)
	r := &w.record.Run
	commit, setAside, err := w.tree.Save(whole, r.Agent, w.subject())
	if err != nil {
		return err
	}
	if len(setAside) > 0 {
		w.fail(fmt.Sprintf("Changes to a submodule or to .git cannot land. They are in %s", setAside[0]))
	}
	switch {
	case commit == w.record.Base && r.Outcome == rules.Succeeded: // it has dropped any work that was kept for it
		w.forgetKept(whole)
		return nil
	case commit == w.record.Base || commit == "":
		return nil
	case r.Outcome != rules.Succeeded && w.isAsGiven(whole, commit): // what was kept is still all there is
	default:
		if err := w.deliver(ctx, commit); err != nil {
			return err
		}
	}
	if landed, err := w.ledger.Landed(whole); err == nil {
		_ = w.tree.Detach(whole, landed) // or the hub would show an idle checkout that has work
	}
	return nil
}

func (w *workspace) subject() string {
	r := w.record.Run
	if r.Product == "" {
		return "Work of " + r.Agent
	}
	return fmt.Sprintf("Work of %s on %s, in %s", r.Agent, r.Product, r.Phase)
}

func (w *workspace) isAsGiven(ctx context.Context, commit string) bool {
	tree, _ := w.tree.Resolve(ctx, commit+"^{tree}")
	return tree != "" && tree == w.record.Given
}

// deliver lands or keeps a run's commit, and applies its edits to the playbook's state.
func (w *workspace) deliver(ctx context.Context, commit string) error {
	whole := context.WithoutCancel(ctx)
	r := &w.record.Run
	work, err := w.split(whole, commit)
	if err != nil {
		return err
	}
	var notLanded error
	switch {
	case work.commit == "":
	case r.Outcome != rules.Succeeded:
		notLanded = fmt.Errorf("the run did not finish: %s", cmp.Or(r.Note, "its scheduler was killed"))
	default:
		notLanded = w.land(ctx, work)
		if cause := cmp.Or(context.Cause(ctx), notLanded); notLanded != nil && isInterruption(ctx, cause) {
			r.Outcome, r.Note = outcomeOf(notLanded, cause)
			notLanded = fmt.Errorf("it was stopped before it could land: %s", r.Note)
		}
	}
	if notLanded != nil {
		work.dropProgress()
	}
	if err := w.applyEdits(whole, work.edits); err != nil && notLanded == nil {
		work.commit = commit // it has the edits too
		notLanded = fmt.Errorf("its edits to the playbook's files were not taken: %w", err)
	}
	if notLanded == nil {
		w.forgetKept(whole)
		return nil
	}
	branch, err := w.keep(whole, keptWork{commit: work.commit, fork: work.fork, why: notLanded.Error()})
	if r.Outcome == rules.Succeeded {
		summary, _, _ := strings.Cut(notLanded.Error(), "\n")
		w.fail(fmt.Sprintf("Its work did not land: %s. It is kept on %s.", summary, branch))
	}
	return err
}

// A runWork is what a run has changed.
type runWork struct {
	fork   string // the landed commit that it builds on
	commit string // all its changes but those to state files; "" if there are none
	edits  []stateEdit
}

// split separates a run's edits to state files from the rest of its work. The state has moved on since the run
// began, and its edits must not keep the rest from merging.
func (w *workspace) split(ctx context.Context, commit string) (work runWork, _ error) {
	git := w.tree.Git
	landed, err := w.ledger.Landed(ctx)
	if err != nil {
		return work, err
	}
	if work.fork, err = git.Run(ctx, "merge-base", commit, landed); err != nil {
		work.fork = w.record.Base
	}
	base := w.record.Base
	if work.fork != base && git.Contains(ctx, base, work.fork) && git.Contains(ctx, commit, base) {
		work.fork = base // the person has rebased or amended the branch since
	}
	undo, err := git.Diff(ctx, commit, work.fork)
	if err != nil {
		return work, err
	}
	var undoState []gitcmd.Entry
	for _, e := range undo {
		if w.ledger.HoldsState(e.Path) {
			undoState = append(undoState, e)
		}
	}
	if work.edits, err = w.readEdits(ctx, work.fork, commit, gitcmd.Paths(undoState)); err != nil {
		return work, err
	}
	switch len(undoState) {
	case len(undo):
	case 0:
		work.commit = commit
	default:
		c := gitcmd.Commit{Parents: []string{commit}, Author: "Huddle", Subject: "Leave the state to the playbook"}
		if c.Tree, err = git.WriteTree(ctx, commit, undoState); err == nil {
			work.commit, err = git.Commit(ctx, c)
		}
	}
	return work, err
}
