package guard

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/station/hook/shell"
	"huddle/internal/team"
)

// worktreeNamed returns the root that git worktree remove means, in a list of at most one. Git also accepts the
// last elements of a worktree's path, if they are unique.
func (r Request) worktreeNamed(op shell.Operation) []string {
	if len(op.Args) == 0 {
		return nil
	}
	suffix := string(filepath.Separator) + filepath.FromSlash(op.Args[0].Text)
	matches := slices.DeleteFunc(
		slices.Clone(r.Roots),
		func(root string) bool { return !strings.HasSuffix(root, suffix) },
	)
	if len(matches) == 1 {
		return matches
	}
	paths := expandPaths(op)
	return slices.DeleteFunc(slices.Clone(r.Roots), func(root string) bool { return !slices.Contains(paths, root) })
}

func (a *assessor) removeWorktree(ctx context.Context) {
	for _, root := range a.worktreeNamed(a.op) {
		if !a.op.Force || !a.hasOthersWork(root) { // without force, git refuses to lose anything
			continue
		}
		if _, others := a.harms(team.HarmRemoveWorktree, root, changes(ctx, root, nil, anyChange)); len(others) > 0 {
			a.replace("git worktree remove")
		}
	}
}

// cleanWorktrees assesses a git clean with two -f, which also removes the worktrees that lie inside root.
func (a *assessor) cleanWorktrees(ctx context.Context, root string) {
	args := []string{"ls-files", "-z", "--others", "--directory", "--full-name"}
	if !a.op.Ignored {
		args = append(args, "--exclude-standard")
	}
	for _, path := range gitList(ctx, a.op.Dir, slices.Concat(args, []string{"--"}, pathspecs(a.op))...) {
		for _, nested := range a.rootsUnder(filepath.Join(root, path)) {
			_, others := a.harms(team.HarmRemoveWorktree, nested, changes(ctx, nested, nil, anyChange))
			if len(others) > 0 {
				a.replace("git clean")
			}
		}
	}
}

func (a *assessor) deleteBranches(ctx context.Context) {
	var names, harmless []string
	for _, arg := range a.op.Args {
		names = append(names, arg.Text)
	}
	for _, name := range names {
		var files []string
		owners := a.branches[name].others
		if len(owners) > 0 {
			files = a.strandedFiles(ctx, name, names)
		}
		if len(files) == 0 {
			harmless = append(harmless, name)
		}
		for _, owner := range owners {
			a.record(team.HarmDeleteBranch, owner, "", files...)
		}
	}
	if len(harmless) == len(names) {
		return
	}
	a.replace("git branch -D")
	if len(harmless) > 0 {
		a.replace("git branch -D", a.git(append([]string{"branch", "-D"}, harmless...)...))
	}
}

// strandedFiles returns the files of the commits that no other reference would keep, once some branches are
// deleted. It leaves out those that the trunk has as the branch does, since work may land squashed or rebased.
func (a *assessor) strandedFiles(ctx context.Context, branch string, deleted []string) []string {
	tip := "refs/heads/" + branch
	args := []string{"log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", tip, "--not"}
	for _, name := range deleted {
		args = append(args, "--exclude="+name)
	}
	files := gitList(ctx, a.op.Dir, append(args, "--branches", "--remotes", "--tags", "--")...)
	if len(files) == 0 || a.Trunk == "" {
		return files
	}
	differing := gitList(ctx, a.op.Dir, "diff-tree", "-r", "-z", "--name-only", string(a.Trunk), tip)
	return slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(differing, file) })
}
