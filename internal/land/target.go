package land

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A target is the branch that work lands on, as it was when an attempt began.
type target struct {
	git    *git // it runs in the branch's checkout, if there is one
	branch string
	start  commit
	exists bool

	checkout repo.Checkout // zero if the branch is not checked out
	edited   []string      // the checkout's tracked files that have uncommitted changes
}

func (t *target) ref() string { return "refs/heads/" + t.branch }

func (t *target) checkedOut() bool { return t.checkout.Root != "" }

// findTarget reads the state of the target branch and of its checkout.
func (l *lander) findTarget(ctx context.Context) (*target, error) {
	t := &target{git: l.git, branch: l.Target}
	var err error
	if l.Target == "" {
		t.start, err = l.git.resolve(ctx, l.Start)
		return t, err
	}
	if name, err := l.git.run(ctx, "check-ref-format", "--branch", l.Target); err != nil || name != l.Target {
		return nil, fault.New(fault.Invalid, "%q is not a valid name for a branch", l.Target)
	}
	t.start, err = l.git.resolve(ctx, t.ref())
	t.exists = err == nil
	if fault.KindOf(err) == fault.NotFound && l.Start != "" {
		t.start, err = l.git.resolve(ctx, l.Start)
	}
	if err != nil {
		return nil, err
	}
	if t.checkout, err = t.findCheckout(ctx); err != nil || !t.checkedOut() {
		return t, err
	}
	t.git = l.git.in(t.checkout.Root)
	if !l.DryRun {
		if err := t.undoInterruptedMove(ctx); err != nil {
			return nil, err
		}
	}
	t.edited, err = t.editedFiles(ctx)
	return t, err
}

// findCheckout returns the checkout that has the branch, or zero if none has. It refuses one in which git is
// in the middle of something, because that would later undo the landing or fail.
func (t *target) findCheckout(ctx context.Context) (repo.Checkout, error) {
	all, err := checkout.List(ctx, t.git.commonDir, checkout.FileStats{})
	if err != nil {
		return repo.Checkout{}, err
	}
	var found repo.Checkout
	for _, c := range all {
		marker := c.Underway()
		if checkout.Lost(c) || c.Branch() != t.branch && !t.isRebasedIn(marker) {
			continue
		}
		if marker != "" {
			return repo.Checkout{}, fault.New(fault.Unavailable,
				"%s is in the middle of a merge, rebase or cherry-pick in %s: finish or abort that first",
				t.branch, c.Root)
		}
		if found.Root != "" {
			return repo.Checkout{}, fault.New(fault.Unavailable,
				"%s is checked out in both %s and %s: switch one to another branch", t.branch, found.Root, c.Root)
		}
		found = c
	}
	return found, nil
}

// isRebasedIn reports whether a marker from [repo.Checkout.Underway] is that of a rebase of the branch.
func (t *target) isRebasedIn(marker string) bool {
	name, err := os.ReadFile(filepath.Join(marker, "head-name"))
	return marker != "" && err == nil && strings.TrimSpace(string(name)) == t.ref()
}
