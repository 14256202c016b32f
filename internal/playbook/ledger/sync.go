package ledger

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/fault"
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
		_, err := l.pull(ctx)
		return err
	})
}

func (l *Ledger) upstream(ctx context.Context) (upstream, error) {
	var fields []string
	if branch, err := l.run(ctx, "symbolic-ref", "-q", "HEAD"); err == nil {
		out, _ := l.run(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream)",
			branch)
		fields = strings.Fields(out)
	}
	if len(fields) != 3 {
		return upstream{}, fault.New(fault.Unavailable,
			"this branch has no upstream to sync with; set one with git push -u")
	}
	return upstream{remote: fields[0], branch: fields[1], tracking: fields[2]}, nil
}

// fetch returns the upstream's tip.
func (l *Ledger) fetch(ctx context.Context, up upstream) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if _, err := l.run(ctx, "fetch", "-q", "--no-tags", "--", up.remote, "+"+up.branch+":"+up.tracking); err != nil {
		return "", err
	}
	return l.resolve(ctx, up.tracking), nil
}

// pull makes the branch contain its upstream. Where both have new commits, their
// merge is made apart from the checkout and then fast-forwarded to, which keeps
// staged work and can never leave a conflict in the files.
func (l *Ledger) pull(ctx context.Context) (upstream, error) {
	up, err := l.upstream(ctx)
	if err != nil {
		return up, err
	}
	if up.tip, err = l.fetch(ctx, up); err != nil {
		return up, err
	}
	head := l.resolve(ctx, "HEAD")
	target := up.tip
	if head == up.tip || l.contains(ctx, head, up.tip) {
		return up, nil
	}
	if err := l.waitForGit(ctx); err != nil {
		return up, err
	}
	if !l.contains(ctx, up.tip, head) {
		tree, err := l.run(ctx, "merge-tree", "--write-tree", "--no-messages", head, up.tip)
		if err != nil {
			return up, fault.New(fault.Unavailable,
				"your commits and those of %s do not merge by themselves; run git pull, then try again", up.remote)
		}
		if target, err = l.commit(ctx, tree, up.mergeChange(), head, up.tip); err != nil {
			return up, err
		}
	}
	if _, err := l.run(ctx, "merge", "-q", "--ff-only", "--no-autostash", target); err != nil {
		return up, fault.New(fault.Unavailable,
			"commit your edits to the files that %s has changed, then try again: %w", up.remote, err)
	}
	return up, nil
}

// publish pushes a change, and returns the commit that the branch is to move to.
//
// If the branch has unpushed commits that touch other files, they stay here:
// the change is made again on the upstream's tip, and the branch merges that.
func (l *Ledger) publish(ctx context.Context, up upstream, parent string, e journalEntry, c Change) (string, error) {
	private := func(path string) bool {
		file, _ := filepath.Rel(l.dir, filepath.Join(l.checkout.Root, path)) // both are absolute
		shared := c.Shared != nil && c.Shared(filepath.ToSlash(file))
		return path != "" && !shared && !slices.Contains(e.paths, path)
	}
	unpushed, err := l.run(ctx, "log", "--format=", "--name-only", "-z", "-c", "--no-renames",
		"--no-show-signature", "--ignore-submodules=none", up.tip+".."+parent, "--")
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(strings.Split(unpushed, "\x00"), private) {
		return e.Commit, l.push(ctx, up, e.Commit)
	}
	entries, err := l.sharedChanges(ctx, up.tip, e.Commit, private)
	if err != nil {
		return "", err
	}
	tree, err := l.writeTree(ctx, up.tip, entries)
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

// sharedChanges returns how two commits differ in the files that are not private, in the format of
// [journalEntry.Index].
func (l *Ledger) sharedChanges(ctx context.Context, from, to string, private func(path string) bool) (string, error) {
	diff, err := l.run(ctx, "diff-tree", "-r", "-z", "--no-renames", from, to)
	var entries strings.Builder
	for pair := range slices.Chunk(strings.Split(diff, "\x00"), 2) {
		if len(pair) == 2 && !private(pair[1]) {
			fields := strings.Fields(pair[0]) // the old and new mode, the old and new blob
			entries.WriteString(fields[1] + " " + fields[3] + "\t" + pair[1] + "\x00")
		}
	}
	return entries.String(), err
}

// push moves the upstream to the commit. A failure is judged by where the
// upstream then is, since the push may have arrived though its answer did not.
func (l *Ledger) push(ctx context.Context, up upstream, commit string) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, pushErr := l.run(limited, "push", "-q", "--no-follow-tags", "--", up.remote, commit+":"+up.branch)
	if pushErr == nil {
		return nil
	}
	tip, err := l.fetch(ctx, up)
	switch {
	case err != nil:
		return pushErr
	case l.contains(ctx, tip, commit):
		return nil
	case tip != up.tip || strings.Contains(pushErr.Error(), "cannot lock ref"):
		return errRaced
	}
	return pushErr
}
