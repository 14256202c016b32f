package playbook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"huddle/internal/mask"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
)

// Work that cannot land is kept on a branch, one for each agent and product, until the agent's next run there.
// The last commit of that branch is empty. Its message says why, and its parents are the work and the work's fork.

const (
	keptPrefix  = ledger.BranchPrefix + "kept/"
	keptSubject = "playbook: this work did not land"
	// remoteTimeout limits a push or fetch of kept work.
	remoteTimeout = 2 * time.Minute
)

// keptWork is work that did not land, and why.
type keptWork struct {
	commit string
	fork   string // the landed commit that it builds on, if that is known
	why    string
}

func keptBranch(r rules.Run) string {
	return keptPrefix + refSafe(r.Agent) + "/" + cmp.Or(refSafe(r.Product), "+")
}

func (w *workspace) keptBranch() string { return keptBranch(w.record.Run) }

// refSafe escapes all but letters, digits, hyphens and underscores, since git forbids much in a branch's name.
func refSafe(name string) string {
	var safe strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "%%%X", r)
		}
	}
	return safe.String()
}

// keep puts work on the run's branch, and returns the branch.
func (w *workspace) keep(ctx context.Context, work keptWork) (string, error) {
	git := w.ledger.Git()
	branch := w.keptBranch()
	commit, err := git.Commit(ctx, gitcmd.Commit{
		Tree:    work.commit + "^{tree}",
		Parents: []string{work.commit, work.fork},
		Author:  "Huddle",
		Subject: keptSubject,
		Body:    mask.Secrets(work.why),
	})
	if err != nil {
		return "", err
	}
	// The branch may hold work that this run was not given, or the person may have checked it out.
	earlier, err := w.readKept(ctx)
	if err == nil && earlier.commit != "" && earlier.commit != w.record.Kept {
		err = fmt.Errorf("%s has other work", branch)
	}
	if err == nil {
		_, err = git.Run(ctx, "branch", "--force", "--no-track", branch, commit)
	}
	if err != nil {
		branch += "-" + commit[:8]
		_, err = git.Run(ctx, "branch", "--force", "--no-track", branch, commit)
	}
	if err == nil && w.pb.opts.Sync && !w.ledger.BuildsOnUnpushed(ctx, commit) {
		w.withRemote(ctx, "push", "+"+commit+":refs/heads/"+branch)
	}
	return branch, err
}

// withRemote pushes or fetches kept work if the playbook syncs, since a clone in CI lasts for one job only. A
// failure changes nothing here, and to fetch fails whenever no work is kept.
func (w *workspace) withRemote(ctx context.Context, command, refspec string) {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	if remote, _ := w.ledger.Remote(ctx); remote != "" {
		_, _ = w.ledger.Git().Run(ctx, command, "-q", "--", remote, refspec)
	}
}

// readKept returns the work that is kept for the run's agent and product. Its commit is "" if there is none.
func (w *workspace) readKept(ctx context.Context) (keptWork, error) {
	return readKept(ctx, w.ledger.Git(), w.keptBranch())
}

func readKept(ctx context.Context, git gitcmd.Git, branch string) (keptWork, error) {
	const format = "--format=%(objectname)%00%(parent)%00%(subject)%00%(body)"
	out, err := git.Run(ctx, "for-each-ref", format, "refs/heads/"+branch)
	fields := strings.Split(out, "\x00")
	switch {
	case err != nil || out == "":
		return keptWork{}, err
	case fields[2] != keptSubject:
		return keptWork{commit: fields[0], why: "see git log, since the person has added to it"}, nil
	}
	commit, fork, _ := strings.Cut(fields[1], " ")
	return keptWork{commit: commit, fork: fork, why: fields[3]}, nil
}

// restoreKept merges the kept work into the worktree, if there is any.
func (w *workspace) restoreKept(ctx context.Context) (err error) {
	ref := "refs/heads/" + w.keptBranch()
	w.withRemote(ctx, "fetch", ref+":"+ref)
	if w.kept, err = w.readKept(ctx); err != nil || w.kept.commit == "" {
		return err
	}
	w.record.Kept = w.kept.commit
	if w.conflicts, err = w.tree.Merge(ctx, w.kept.commit, w.kept.fork); err != nil {
		return fmt.Errorf("put back the work on %s: %w", w.keptBranch(), err)
	}
	if len(w.conflicts) == 0 { // so that the agent starts with a clean worktree
		if _, _, err := w.tree.Save(ctx, "Huddle", "Put back the work that did not land"); err != nil {
			return err
		}
	}
	w.record.Given, err = w.tree.WorkingTree(ctx)
	return err
}

// forgetKept deletes the branch of the work that the run was given. If that fails, the branch only stays.
func (w *workspace) forgetKept(ctx context.Context) {
	if w.record.Kept == "" {
		return
	}
	if now, _ := w.readKept(ctx); now.commit == w.record.Kept {
		_, _ = w.ledger.Git().Run(ctx, "branch", "--delete", "--force", w.keptBranch())
		w.withRemote(ctx, "push", ":refs/heads/"+w.keptBranch())
	}
}

// inTheWay is [rules.Evidence.InTheWay]. If git cannot say, there are no files, and the next run finds out.
func (pb *Playbook) inTheWay(ctx context.Context, r rules.Run) []string {
	l, err := pb.ledger()
	if err != nil {
		return nil
	}
	kept, _ := readKept(ctx, l.Git(), keptBranch(r))
	if kept.fork == "" {
		return nil
	}
	changes, _ := l.Git().Diff(ctx, kept.fork, kept.commit)
	changed := gitcmd.Paths(changes)
	edited, _ := l.Uncommitted(ctx, ".")
	return slices.DeleteFunc(
		edited,
		func(path string) bool { return l.HoldsState(path) || !slices.Contains(changed, path) },
	)
}
