package ledger

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/playbook/gitcmd"
)

// An upstream is the remote's branch that this one follows.
type upstream struct {
	remote, branch string
	tracking       string // the local reference that mirrors it
	tip            string // as last fetched
}

// mergeChange returns the author and subject of a commit that merges the upstream.
func (up upstream) mergeChange() Change {
	return Change{Author: "Huddle", Subject: "Merge " + up.remote}
}

// Pull brings in the upstream's commits, if the ledger syncs.
func (l *Ledger) Pull(ctx context.Context) error {
	if !l.sync {
		return nil
	}
	return l.Locked(ctx, func() error {
		_, _, err := l.prepare(ctx)
		return err
	})
}

func (l *Ledger) upstream(ctx context.Context, branch string) (upstream, error) {
	var fields []string
	if branch != "" {
		const format = "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream)"
		out, _ := l.git.Run(ctx, "for-each-ref", format, branchRef(branch))
		fields = strings.Fields(out)
	}
	if len(fields) != 3 {
		return upstream{}, fault.New(fault.Unavailable,
			"the playbook's branch has no upstream to sync with; set one with git push -u")
	}
	return upstream{remote: fields[0], branch: fields[1], tracking: fields[2]}, nil
}

// Remote returns the remote that the ledger syncs with, or "" if it does not sync.
func (l *Ledger) Remote(ctx context.Context) (string, error) {
	if !l.sync {
		return "", nil
	}
	branch, err := l.branch(ctx)
	if err != nil {
		return "", err
	}
	up, err := l.upstream(ctx, branch)
	return up.remote, err
}

// fetch returns the upstream's tip.
func (l *Ledger) fetch(ctx context.Context, up upstream) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	refspec := "+" + up.branch + ":" + up.tracking
	if _, err := l.git.Run(ctx, "fetch", "-q", "--no-tags", "--", up.remote, refspec); err != nil {
		return "", err
	}
	return l.git.Resolve(ctx, up.tracking)
}

// pull makes a position's ref contain the upstream. Where both have new commits, their
// merge is made apart from the checkout and then fast-forwarded to, which keeps
// staged work and can never leave a conflict in the files.
func (l *Ledger) pull(ctx context.Context, at position) (upstream, error) {
	up, err := l.upstream(ctx, at.branch)
	if err != nil {
		return up, err
	}
	if up.tip, err = l.fetch(ctx, up); err != nil {
		return up, err
	}
	if at.tip, err = at.git.Resolve(ctx, at.ref); err != nil || l.git.Contains(ctx, at.tip, up.tip) {
		return up, err
	}
	target := up.tip
	if !l.git.Contains(ctx, up.tip, at.tip) {
		tree, err := l.git.Run(ctx, "merge-tree", "--write-tree", "--no-messages", at.tip, up.tip)
		if err != nil {
			return up, fault.New(fault.Unavailable,
				"your commits and those of %s do not merge by themselves; run git pull, then try again", up.remote)
		}
		if target, err = l.commit(ctx, tree, up.mergeChange(), at.tip, up.tip); err != nil {
			return up, err
		}
	}
	if err := waitForIndex(ctx, at); err != nil {
		return up, err
	}
	if err := moveRef(ctx, at, target); err != nil {
		return up, fault.New(fault.Unavailable,
			"commit your edits to the files that %s has changed, then try again: %w", up.remote, err)
	}
	return up, nil
}

// moveRef moves a position's ref to a descendant of its tip, along with any checkout that has it.
func moveRef(ctx context.Context, at position, commit string) error {
	args := []string{"update-ref", "-m", "playbook", at.ref, commit, at.tip}
	if at.use == checkedOut {
		if at.ref != "HEAD" && branchRef(at.git.Branch()) != at.ref { // the person has switched during the fetch
			return errRaced
		}
		args = []string{"merge", "-q", "--ff-only", "--no-autostash", commit}
	}
	_, err := at.git.Run(context.WithoutCancel(ctx), args...)
	return err
}

// publish pushes a change, and returns the commit that the branch is to move to.
//
// If the branch has unpushed commits that touch other files than the playbook's, they stay here:
// the change is made again on the upstream's tip, and the branch merges that.
func (l *Ledger) publish(ctx context.Context, up upstream, parent string, e journalEntry, c Change) (string, error) {
	private := func(path string) bool { return !l.owns(path) && !slices.Contains(e.paths, path) }
	unpushed, err := l.git.Lines(ctx, "log", "--format=", "--name-only", "-z", "-c", "--no-renames",
		"--no-show-signature", "--ignore-submodules=none", up.tip+".."+parent, "--")
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(unpushed, private) {
		return e.Commit, l.push(ctx, up, e.Commit)
	}
	entries, err := l.git.Diff(ctx, up.tip, e.Commit)
	if err != nil {
		return "", err
	}
	shared := slices.DeleteFunc(entries, func(e gitcmd.Entry) bool { return private(e.Path) })
	tree, err := l.git.WriteTree(ctx, up.tip, shared)
	if err != nil {
		return "", err
	}
	public, err := l.commit(ctx, tree, c, up.tip)
	if err != nil {
		return "", err
	}
	merge, err := l.commit(ctx, e.Commit+"^{tree}", up.mergeChange(), parent, public)
	if err != nil {
		return "", err
	}
	return merge, l.push(ctx, up, public)
}

// push moves the upstream to the commit. A failure is judged by where the
// upstream then is, since the push may have arrived though its answer did not.
func (l *Ledger) push(ctx context.Context, up upstream, commit string) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, pushErr := l.git.Run(limited, "push", "-q", "--no-follow-tags", "--", up.remote, commit+":"+up.branch)
	if pushErr == nil {
		return nil
	}
	tip, err := l.fetch(ctx, up)
	switch {
	case err != nil:
		return pushErr
	case l.git.Contains(ctx, tip, commit):
		return nil
	case tip != up.tip || strings.Contains(pushErr.Error(), "cannot lock ref"):
		return errRaced
	}
	return pushErr
}
