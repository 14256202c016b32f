package ledger

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"huddle/internal/fault"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/rules"
	"huddle/internal/repo"
	"huddle/internal/sleep"
)

// indexTimeout is how long another git command may hold the index.
const indexTimeout = 3 * time.Second

// A use says what the person is doing with a branch.
type use int

const (
	unused     use = iota // no checkout has it
	checkedOut            // a checkout has it, whose files must follow when it moves
	merging               // a merge, rebase or the like is under way on it, so it must not move
)

// A position is where the playbook's latest state is, at one moment.
type position struct {
	branch string // the playbook's
	ref    string // of the branch, or of its pending branch while there is one
	tip    string // the commit of ref; only [Ledger.locateForWriting] sets it
	use    use    // of ref
	git    gitcmd.Git
}

func branchRef(branch string) string { return "refs/heads/" + branch }

// branchOf returns the branch that a checkout is on or is rebasing, or "".
func branchOf(c repo.Checkout) string {
	if marker := c.Underway(); marker != "" {
		name, _ := os.ReadFile(filepath.Join(marker, "head-name")) // only a rebase has one
		if branch, ok := strings.CutPrefix(strings.TrimSpace(string(name)), "refs/heads/"); ok {
			return branch
		}
	}
	return c.Branch()
}

// locate returns the playbook's position. It starts no process while the person's checkout has the branch.
func (l *Ledger) locate(ctx context.Context) (position, error) {
	branch, err := l.branch(ctx)
	name := branch
	if l.isPending(branch) {
		name = pendingBranch(branch)
	}
	at := l.positionOf(name)
	at.branch = branch
	if at.use == unused {
		at.git = l.positionOf(branch).git
	}
	return at, err
}

// positionOf returns the position of a branch. Its git runs in the checkout that has the branch, if there is one.
func (l *Ledger) positionOf(branch string) position {
	at := position{branch: branch, ref: branchRef(branch), git: l.git}
	holder, held := l.git.Checkout, true
	if branch == "" {
		at.ref = "HEAD"
	} else {
		holder, held = l.checkoutOf(branch)
	}
	if !held {
		return at
	}
	at.git.Checkout = holder
	at.use = checkedOut
	if holder.Underway() != "" {
		at.use = merging
	}
	return at
}

// checkoutOf returns the checkout that has a branch, if there is one.
func (l *Ledger) checkoutOf(branch string) (repo.Checkout, bool) {
	roots := []string{l.git.Root, l.caller.Root, filepath.Dir(l.git.CommonDir)}
	linked := filepath.Join(l.git.CommonDir, "worktrees")
	entries, _ := os.ReadDir(linked) // most repositories have none
	for _, e := range entries {
		if root, ok := repo.RegisteredRoot(filepath.Join(linked, e.Name())); ok {
			roots = append(roots, root)
		}
	}
	for _, root := range roots {
		if c, ok := repo.Find(root); ok && c.CommonDir == l.git.CommonDir && branchOf(c) == branch {
			return c, true
		}
	}
	return repo.Checkout{}, false
}

// locateForWriting returns a position whose ref may move, and records the playbook's home. If the playbook's
// own branch cannot move now, changes go to a pending branch. The caller holds the lock.
func (l *Ledger) locateForWriting(ctx context.Context) (position, error) {
	at, err := l.locate(ctx)
	if err != nil {
		return at, err
	}
	if err := l.saveHome(at.branch); err != nil {
		return at, err
	}
	_ = waitForIndex(ctx, at) // if it stays locked, the ref cannot move
	if at.tip, err = at.git.Resolve(ctx, at.ref); err != nil || at.canMove() {
		return at, err
	}
	if at.branch == "" || at.tip == "" || l.isPending(at.branch) {
		return at, fault.New(fault.Unavailable,
			"a merge or rebase is under way in %s, or it is locked; finish that, then try again", at.git.Root)
	}
	if err := l.startPending(ctx, at); err != nil {
		return at, err
	}
	return l.locateForWriting(ctx)
}

// canMove reports whether this process can move the ref. The checkout that would have to follow may be locked
// by git, or an agent's sandbox may forbid it to write there. And a commit whose message the person is writing would
// fail if its branch moved.
func (at position) canMove() bool {
	if at.use == merging || at.indexLocked() {
		return false
	}
	if at.use == unused {
		return true
	}
	if at.branch != "" && at.ref == branchRef(at.branch) && at.git.EditingCommitMessage() {
		return false
	}
	probe, err := os.CreateTemp(at.git.GitDir, "huddle-probe-")
	if err != nil {
		return false
	}
	defer os.Remove(probe.Name())
	return probe.Close() == nil
}

// indexLocked reports whether a git command holds the index of the checkout that has the position's ref. The
// person's index counts even if they are on another branch, since that command may be switching to the playbook's.
func (at position) indexLocked() bool {
	_, err := os.Stat(filepath.Join(at.git.GitDir, "index.lock"))
	return err == nil && (at.use == checkedOut || at.ref == branchRef(at.branch))
}

// waitForIndex waits until [position.indexLocked] is false. It returns [errRaced] if that takes long.
func waitForIndex(ctx context.Context, at position) error {
	for deadline := time.Now().Add(indexTimeout); at.indexLocked(); {
		if time.Now().After(deadline) {
			return errRaced
		}
		if !sleep.For(ctx, lockPollInterval) {
			return ctx.Err()
		}
	}
	return nil
}

// Branch returns the branch on which the playbook lives, or "" if it is on a detached HEAD.
func (l *Ledger) Branch(ctx context.Context) (string, error) { return l.branch(ctx) }

// CheckedOut returns the folder in which edits to the playbook count. It reports whether that checkout is on the
// playbook's branch, so that its files are the playbook.
func (l *Ledger) CheckedOut(ctx context.Context) (dir string, ok bool) {
	at, err := l.locate(ctx)
	return l.DirIn(at.git.Root), err == nil && at.use == checkedOut
}

// Version returns a text that changes whenever the playbook's files or its branch do. It is cheap enough to poll.
func (l *Ledger) Version(ctx context.Context) string {
	at, err := l.locate(ctx)
	if err != nil {
		return err.Error()
	}
	var version strings.Builder
	fmt.Fprintln(&version, at.ref, at.use, at.git.Root)
	for _, ref := range []string{at.ref, branchRef(at.branch)} {
		tip, _ := at.git.LooseRef(ref)
		fmt.Fprintln(&version, tip)
	}
	describe := func(files fs.FS, names ...string) {
		for _, name := range names {
			if info, err := fs.Stat(files, name); err == nil {
				fmt.Fprintln(&version, name, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	describe(os.DirFS(l.git.CommonDir), "packed-refs", "reftable/tables.list")
	describe(os.DirFS(at.git.GitDir), "index")
	files := os.DirFS(l.DirIn(at.git.Root))
	describe(files, ownedFiles(files)...)
	return version.String()
}

// ownedFiles returns the playbook's files in a folder.
func ownedFiles(folder fs.FS) (files []string) {
	for _, glob := range rules.OwnedGlobs() {
		matches, _ := doublestar.Glob(folder, glob, doublestar.WithFilesOnly()) // the pattern is valid
		files = append(files, matches...)
	}
	return files
}
