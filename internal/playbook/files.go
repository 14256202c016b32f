package playbook

import (
	"context"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/playbook/fileset"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/worktree"
	"huddle/internal/team/quote"
)

// schedulerLock is the file, in the state folder, that a scheduler locks.
const schedulerLock = "scheduler.lock"

// judgesLanded reports whether gates judge only the work that has landed. They do once others build on that work:
// a scheduler's runs, or other clones. Until then they judge the files of the person's checkout as they are.
func (pb *Playbook) judgesLanded(b *rules.Board) bool {
	return pb.opts.Sync || pb.trust.Has(schedulerLock) || b.HasRuns()
}

// judgedFiles returns the files that gates judge.
func (pb *Playbook) judgedFiles(ctx context.Context, b *rules.Board) (fileset.Set, error) {
	l, err := pb.ledger()
	if err != nil {
		return fileset.Folder(pb.dir), nil //nolint:nilerr // Outside git, a folder can still say what exists.
	}
	if dir, checkedOut := l.CheckedOut(ctx); checkedOut && !pb.judgesLanded(b) {
		return fileset.Folder(dir), nil
	}
	commit, err := l.Landed(ctx)
	return pb.tree(l, commit), err
}

// givenFiles returns the files that an approver decides on. For an agent they are those of its own checkout,
// which for a run is its worktree.
func (pb *Playbook) givenFiles(ctx context.Context, b *rules.Board, by string) (fileset.Set, error) {
	_, inRun := worktree.RunIn(pb.callerDir)
	if rules.IsPerson(by) || pb.opts.Person && !inRun {
		return pb.judgedFiles(ctx, b)
	}
	if !pb.judgesLanded(b) {
		return fileset.Folder(pb.callerDir), nil
	}
	l, err := pb.ledger()
	if err != nil {
		return nil, err
	}
	tree, err := l.Caller().WorkingTree(ctx)
	return pb.tree(l, tree), err
}

func (pb *Playbook) tree(l *ledger.Ledger, id string) fileset.Tree {
	return fileset.Tree{Git: l.Git(), ID: id, Folder: l.Path("."), Cache: pb.objects}
}

// unlanded returns the wanted files that the person has changed, but that gates do not see yet.
func (pb *Playbook) unlanded(ctx context.Context, b *rules.Board, want fileset.Filter) ([]string, error) {
	l, err := pb.ledger()
	if err != nil || !pb.judgesLanded(b) {
		return nil, err
	}
	files, err := l.Unlanded(ctx)
	return slices.DeleteFunc(files, func(file string) bool { return rules.Owns(file) || !want(file) }), err
}

// checkEarned refuses to sync while a product's phase is ahead of the upstream's, and the files that earned it have
// not been pushed. Any change could take that phase along.
func (pb *Playbook) checkEarned(ctx context.Context, l *ledger.Ledger, b *rules.Board) error {
	if !pb.opts.Sync {
		return nil
	}
	unpushed, err := l.Unlanded(ctx)
	if err != nil || len(unpushed) == 0 {
		return err
	}
	upstream, err := l.Landed(ctx)
	if err != nil {
		return err
	}
	files, err := l.ReadAt(ctx, upstream)
	if err != nil {
		return err
	}
	if p, file, found := b.Unearned(rules.Read(files, pb.opts.Now()), unpushed); found {
		return fault.New(fault.Unavailable,
			"%s reached %s here with work that the upstream lacks, such as %s; commit and push that, then try again",
			p.Name, p.Phase, file)
	}
	return nil
}

// pool returns the playbook's worktrees.
func (pb *Playbook) pool(source gitcmd.Git) (worktree.Pool, error) {
	dir, err := pb.trust.Path("worktrees")
	return worktree.Pool{Dir: dir, Home: pb.opts.Home, Source: source, Mutex: pb.poolMu}, err
}

// howToLand says what the person must do with their changes for gates and runs to see them.
func (pb *Playbook) howToLand() string {
	if pb.opts.Sync {
		return "commit and push"
	}
	return "commit"
}

// FewFiles names the first few of some files.
func FewFiles(files []string) string {
	const named = 3
	return quote.Names(files, len(files), named)
}
