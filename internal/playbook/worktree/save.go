package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/playbook/gitcmd"
)

// Save commits whatever is uncommitted in the worktree, apart from ignored files, and returns the last commit.
// The worktree is then at that commit, on no branch. Nothing else may be running in it.
func (t *Tree) Save(ctx context.Context, author, subject string) (string, error) {
	_ = os.Remove(filepath.Join(t.GitDir, "index.lock")) // a git command that was killed leaves one
	head, err := t.Resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	changed, err := t.Uncommitted(ctx)
	if err != nil || len(changed) == 0 && t.Underway() == "" {
		return head, err
	}
	if err := t.unnest(changed); err != nil {
		return "", err
	}
	tree, err := t.WorkingTree(ctx)
	if err != nil {
		return "", err
	}
	merged, _ := t.Resolve(ctx, "MERGE_HEAD") // there is one only during a merge
	parents := []string{head, merged}
	commit, err := t.Commit(ctx, gitcmd.Commit{Tree: tree, Parents: parents, Author: author, Subject: subject})
	if err != nil {
		return "", err
	}
	_ = t.Detach(ctx, commit) // if it fails, the next Reset makes the worktree anew
	return commit, nil
}

// unnest makes plain folders of the repositories that were created in the worktree, as project generators do.
// Git would otherwise commit none of their files. Their histories are moved beside the worktree.
func (t *Tree) unnest(changed []string) error {
	for _, path := range changed {
		if !strings.HasSuffix(path, "/") { // git lists a folder only if it is a repository
			continue
		}
		dir, err := os.MkdirTemp(filepath.Dir(t.Root), "nested-")
		if err == nil {
			err = os.Rename(filepath.Join(t.Root, path, ".git"), filepath.Join(dir, ".git"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Merge brings the changes from fork to commit into the worktree, without committing. If fork is empty, git finds
// it. Merge returns the files that conflict, which are left with git's markers in them.
func (t *Tree) Merge(ctx context.Context, commit, fork string) (conflicts []string, _ error) {
	args := []string{"merge", "-q", "--no-commit", "--no-ff", "--no-verify-signatures", commit}
	if fork != "" && !t.Contains(ctx, "HEAD", fork) { // a merge would bring back commits that have been rebased
		c := gitcmd.Commit{Tree: commit + "^{tree}", Parents: []string{fork}, Author: "Huddle", Subject: "Kept work"}
		squashed, err := t.Commit(ctx, c)
		if err != nil {
			return nil, err
		}
		args = []string{"cherry-pick", "--no-commit", squashed}
	}
	// Git wants an identity, although it makes no commit.
	in := gitcmd.Input{Env: append(gitcmd.FallbackIdentity(), "GIT_AUTHOR_NAME=Huddle")}
	_, mergeErr := t.RunWith(ctx, in, args...)
	if mergeErr == nil {
		return nil, nil
	}
	conflicts, err := t.Lines(ctx, "diff-files", "-z", "--name-only", "--diff-filter=U")
	if err != nil || len(conflicts) == 0 {
		return nil, mergeErr
	}
	return slices.Compact(conflicts), nil
}
