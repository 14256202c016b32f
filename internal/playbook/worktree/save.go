package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/playbook/gitcmd"
)

// Save commits whatever is uncommitted in the worktree, apart from ignored files, and returns the last commit.
// The worktree is then at that commit, on no branch. Nothing else may be running in it.
//
// What git cannot commit is moved beside the worktree, and Save returns those folders too. That is a submodule that
// has been changed, or the whole worktree if its link to the repository is broken. The commit is then "".
func (t *Tree) Save(ctx context.Context, author, subject string) (commit string, setAside []string, _ error) {
	if t.find(); !t.Exists() {
		if _, err := os.Stat(t.Root); errors.Is(err, fs.ErrNotExist) {
			return "", nil, nil
		}
		dir, err := t.setAside(t.Root)
		return "", []string{dir}, err
	}
	_ = os.Remove(filepath.Join(t.GitDir, "index.lock")) // a git command that was killed leaves one
	head, err := t.Resolve(ctx, "HEAD")
	if err != nil {
		return "", nil, err
	}
	changed, err := t.Uncommitted(ctx)
	if err != nil {
		return "", nil, err
	}
	if len(changed) == 0 && t.Underway() == "" {
		if t.Branch() != "" { // nobody else could check out a branch that an idle worktree has
			err = t.Detach(ctx, head)
		}
		return head, nil, err
	}
	if setAside, err = t.removeRepositories(changed); err != nil {
		return "", nil, err
	}
	tree, err := t.WorkingTree(ctx)
	if err != nil {
		return "", nil, err
	}
	merged, _ := t.Resolve(ctx, "MERGE_HEAD") // there is one only during a merge
	parents := []string{head, merged}
	commit, err = t.Commit(ctx, gitcmd.Commit{Tree: tree, Parents: parents, Author: author, Subject: subject})
	if err != nil {
		return "", nil, err
	}
	_ = t.Detach(ctx, commit) // if it fails, the next Reset makes the worktree anew
	return commit, setAside, nil
}

// removeRepositories takes out the other repositories among some changed paths, and returns where it has put the
// submodules. A new repository, as project generators make, loses only its .git, so that its files are committed.
func (t *Tree) removeRepositories(changed []string) (submodules []string, _ error) {
	for _, path := range changed {
		dir := filepath.Join(t.Root, path)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !isRepository(dir) {
			continue
		}
		if isNew := strings.HasSuffix(path, "/"); isNew {
			if _, err := t.setAside(filepath.Join(dir, ".git")); err != nil {
				return nil, err
			}
			continue
		}
		moved, err := t.setAside(dir)
		if err = cmp.Or(err, os.Mkdir(dir, 0o777)); err != nil { // an empty folder is no change to git
			return nil, err
		}
		submodules = append(submodules, moved)
	}
	return submodules, nil
}

// setAside moves a file or folder to a new folder beside the worktree, and returns its new path.
func (t *Tree) setAside(path string) (string, error) {
	dir, err := os.MkdirTemp(filepath.Dir(t.Root), "set-aside-")
	if err != nil {
		return "", err
	}
	moved := filepath.Join(dir, filepath.Base(path))
	return moved, os.Rename(path, moved)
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
