package guard

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/repo"
	"huddle/internal/station/hook/shell"
	"huddle/internal/team"
)

// checkoutOperation assesses a git command that works on the files of the checkout at root.
func (a *assessor) checkoutOperation(ctx context.Context, root string) {
	if a.op.More && len(a.op.Args) == 0 { // no pathspec would mean every file
		return
	}
	switch a.op.Verb {
	case shell.Reset:
		a.reset(ctx, root)
	case shell.Checkout:
		a.checkout(ctx, root)
	case shell.Switch:
		a.switchBranch(ctx, root)
	case shell.Restore:
		a.restore(ctx, root)
	case shell.Clean:
		a.clean(ctx, root)
	case shell.Add:
		a.add(ctx, root)
	case shell.Commit:
		a.commit(ctx, root)
	default:
	}
}

// discardTracked assesses the loss of changes to tracked files. It returns the command that discards only the
// agent's own, and reports whether others have any.
func (a *assessor) discardTracked(ctx context.Context, root string, keep func(change) bool) (string, bool) {
	paths := changes(ctx, root, nil, func(c change) bool {
		return keep(c) || a.staged[File{root, c.path}]
	})
	own, others := a.harms(team.HarmDiscard, root, paths)
	return a.gitOn(root, own, "restore", "--staged", "--worktree"), len(others) > 0
}

func (a *assessor) reset(ctx context.Context, root string) {
	discarded := isTracked
	if a.op.Staged { // --merge keeps what has not been staged
		discarded = func(c change) bool { return c.staged && !c.modified }
	}
	restore, harmful := a.discardTracked(ctx, root, discarded)
	if !harmful {
		return
	}
	a.replace("git reset", restore)
	if revision := a.op.Revision; !slices.Contains([]string{"", "HEAD", "@", shell.UnknownRevision}, revision) {
		a.replace("git reset", a.git("reset", "--keep", revision)) // which refuses to lose a change
	}
}

// checkout decides, as git does, whether the first argument is a revision or a path.
func (a *assessor) checkout(ctx context.Context, root string) {
	first, alone := a.op.Args[0], len(a.op.Args) == 1
	isRevision := !first.Glob && commitOf(ctx, a.op.Dir, first.Text) != ""
	if !isRevision && alone && !first.Glob { // git makes a branch for the one of that name on a remote
		isRevision = gitLine(ctx, root, "for-each-ref", "--count=1", "refs/remotes/*/"+escapeGlob(first.Text)) != ""
	}
	if isRevision {
		a.op.Revision = first.Text
		a.op.Args = a.op.Args[1:]
		a.op.Staged = true
	}
	if isRevision && alone && !a.op.More {
		a.switchBranch(ctx, root)
	} else if len(a.op.Args) > 0 {
		a.restore(ctx, root)
	}
}

func escapeGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(text)
}

// switchBranch assesses a change of branch, which takes all uncommitted work along unless it is forced. That
// matters only to an agent that is still there to commit it.
func (a *assessor) switchBranch(ctx context.Context, root string) {
	c, _ := repo.Find(root)
	stays := a.op.NewBranch == "" && slices.Contains([]string{"", "HEAD", "@", c.Branch()}, a.op.Revision)
	found := len(a.findings)
	restore := ""
	if a.op.Force {
		restore, _ = a.discardTracked(ctx, root, isTracked)
	}
	if !stays {
		for _, path := range changes(ctx, root, nil, anyChange) {
			for _, owner := range a.files[root][path].others {
				if !a.removed[File{root, path}] && !owner.gone() {
					a.record(team.HarmSwitch, owner, root, path)
				}
			}
		}
	}
	switch {
	case len(a.findings) == found:
	case stays:
		a.replace("the checkout", restore)
	default:
		a.replace("the change of branch", a.addWorktree(root))
	}
}

// addWorktree returns the command that checks the current operation's branch out beside root.
func (a *assessor) addWorktree(root string) string {
	name := a.op.NewBranch
	args := []string{"worktree", "add", "-b", name}
	if name == "" {
		name = a.op.Revision
		args = args[:2]
	}
	if name == shell.UnknownRevision || strings.Contains(name, "$") {
		return a.git("worktree", "add", "--detach", root+"-other")
	}
	args = append(args, root+"-"+strings.ReplaceAll(name, "/", "-"))
	if a.op.Revision != "" && a.op.Revision != shell.UnknownRevision {
		args = append(args, a.op.Revision)
	}
	return a.git(args...)
}

func (a *assessor) restore(ctx context.Context, root string) {
	specs := pathspecs(a.op)
	paths := changes(ctx, a.op.Dir, specs, func(c change) bool {
		return c.modified || c.staged && (a.op.Staged || a.op.Revision != "")
	})
	own, others := a.harms(team.HarmDiscard, root, paths)
	if len(others) == 0 {
		return
	}
	args := []string{"restore"}
	if a.op.Staged {
		args = append(args, "--staged", "--worktree")
	}
	if slices.Contains([]string{"", "HEAD", "@", shell.UnknownRevision}, a.op.Revision) {
		a.replace("the restore or checkout", a.gitOn(root, own, args...))
		return
	}
	// Another revision also changes files that nobody has touched, so the others' are excluded instead.
	var excludes []string
	for _, path := range others {
		rel := a.relative(root, path)
		specs = slices.DeleteFunc(
			specs,
			func(spec string) bool { return filepath.ToSlash(filepath.Clean(spec)) == rel },
		)
		excludes = append(excludes, ":(exclude,literal)"+rel)
	}
	args = []string{"restore", "--source", a.op.Revision, "--"}
	if a.op.Staged {
		args = []string{"checkout", a.op.Revision, "--"}
	}
	a.replace("the restore or checkout")
	if len(specs) > 0 {
		a.replace("the restore or checkout", a.git(slices.Concat(args, specs, excludes)...))
	}
}

func (a *assessor) clean(ctx context.Context, root string) {
	args := []string{"ls-files", "-z", "--others", "--exclude-standard", "--full-name"}
	if !a.op.Recursive {
		args = append(args, "--directory") // a folder's name then hides its files, which git clean leaves
	}
	var excludes []string
	for _, pattern := range a.op.Excludes {
		excludes = append(excludes, "--exclude="+pattern)
	}
	specs := slices.Concat([]string{"--"}, pathspecs(a.op))
	paths := gitList(ctx, a.op.Dir, slices.Concat(args, excludes, specs)...)
	own, others := a.harms(team.HarmDiscard, root, paths)
	if len(others) == 0 {
		return
	}
	a.replace("git clean", a.gitOn(root, own, "clean", "-f"))
	if a.op.Ignored && len(excludes) == 0 { // with -X, git would remove what the patterns exclude
		flags := "-fX"
		if a.op.Recursive {
			flags += "d"
		}
		a.replace("git clean", a.git(slices.Concat([]string{"clean", flags}, pathspecs(a.op))...))
	}
}

func (a *assessor) add(ctx context.Context, root string) {
	paths := changes(ctx, a.op.Dir, pathspecs(a.op), func(c change) bool {
		return c.modified || c.untracked && a.op.Untracked
	})
	for _, path := range paths {
		a.staged[File{root, path}] = true
	}
	if own, others := a.harms(team.HarmStage, root, paths); len(others) > 0 {
		a.replace("git add", a.gitOn(root, own, "add"))
	}
}

func (a *assessor) commit(ctx context.Context, root string) {
	var named []string
	if len(a.op.Args) > 0 {
		named = changes(ctx, a.op.Dir, pathspecs(a.op), func(c change) bool {
			return !c.untracked || a.staged[File{root, c.path}]
		})
	}
	paths := named
	if a.op.Staged {
		paths = changes(ctx, root, nil, func(c change) bool {
			staged := c.staged || a.staged[File{root, c.path}]
			return staged || c.modified && a.op.All || slices.Contains(named, c.path)
		})
	}
	if own, others := a.harms(team.HarmCommit, root, paths); len(others) > 0 {
		a.replace("git commit", a.gitOn(root, own, slices.Concat([]string{"commit"}, a.op.Options)...))
	}
}
