// Package ledger keeps a playbook's files on one git branch, and stores each change to them as a commit.
//
// Every checkout of the repository reaches the same branch. While a checkout has that branch, its files are the
// playbook, so that the person can edit them. Otherwise the playbook is read from the branch itself.
//
// A change is built as a commit before anything is touched, in an index of its own, so it holds those files
// alone. Moving the branch (or, with a remote, the push) is the moment at which it happens; a journal lets the
// next writer finish the files after a crash. The user's commit hooks are not run.
package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/repo"
	"huddle/internal/retry"
)

const (
	// timeout limits each of these: waiting for the lock, retrying a change, a fetch, and a push.
	timeout = 2 * time.Minute
	// lockPollInterval is how often a lock that another process holds is checked.
	lockPollInterval = 5 * time.Millisecond
)

// A Ledger is the playbook in one folder of a repository. It is safe for concurrent use,
// by goroutines and by processes.
type Ledger struct {
	git    gitcmd.Git // runs in the person's checkout
	caller gitcmd.Git // runs in the checkout from which the ledger was opened
	folder string     // from the top of a checkout, with slashes; "." is the top
	sync   bool
}

// Open returns the ledger of a folder in any checkout. With sync, each change starts from the
// branch's upstream and is pushed to it. Open starts no process.
func Open(dir string, sync bool) (*Ledger, error) {
	caller, ok := repo.Find(dir)
	if !ok {
		return nil, fault.New(fault.Unavailable,
			"%s is not in a git repository, and each change is a commit; run git init", dir)
	}
	folder, _ := caller.Rel(dir) // Find has shown that it is inside
	l := &Ledger{caller: gitcmd.Git{Checkout: caller}, folder: cmp.Or(folder, "."), sync: sync}
	l.git.Checkout = l.personsCheckout()
	return l, nil
}

// Dir returns the playbook's folder in the person's checkout. It is the same for every caller, and does not
// exist if that checkout is on a branch that lacks it.
func (l *Ledger) Dir() string { return l.DirIn(l.git.Root) }

// DirIn returns the playbook's folder in the checkout whose top is root.
func (l *Ledger) DirIn(root string) string { return filepath.Join(root, l.folder) }

// Git returns the person's checkout.
func (l *Ledger) Git() gitcmd.Git { return l.git }

// Caller returns the checkout from which the ledger was opened.
func (l *Ledger) Caller() gitcmd.Git { return l.caller }

// Path returns the path of one of the folder's files from the top of a checkout.
func (l *Ledger) Path(file string) string { return path.Join(l.folder, file) }

// A Change is one commit.
type Change struct {
	Author  string
	Subject string
	Files   []File // none means that there is nothing to do
}

// A File is one file of a [Change].
type File struct {
	Path   string // from the ledger's folder, with slashes
	Before []byte // what the decision saw; empty if it was not there
	After  []byte
}

// errRaced means that the files or the branch changed after the decision read them.
var errRaced = errors.New("the files or the branch kept changing")

// Update stores the change that decide makes to the playbook's files. decide runs under the lock, and
// again whenever an editor, git or another clone got in first.
func (l *Ledger) Update(ctx context.Context, decide func(files fs.FS) (Change, error)) error {
	return l.retryLocked(ctx, func() error { return l.attempt(ctx, decide) })
}

// retryLocked calls f under the lock, until it returns anything but [errRaced].
func (l *Ledger) retryLocked(ctx context.Context, f func() error) error {
	return l.Locked(ctx, func() error {
		deadline := time.Now().Add(timeout)
		backoff := retry.Backoff{First: 10 * time.Millisecond, Max: 200 * time.Millisecond}
		for failures := 0; ; failures++ {
			err := f()
			if !errors.Is(err, errRaced) {
				return err
			}
			if time.Now().After(deadline) {
				return fault.New(fault.Unavailable, "%w, so nothing was stored; try again", err)
			}
			if !backoff.Wait(ctx, failures) {
				return ctx.Err()
			}
		}
	})
}

// attempt decides and stores a change once. It returns [errRaced] if it should be tried again.
func (l *Ledger) attempt(ctx context.Context, decide func(fs.FS) (Change, error)) error {
	at, up, err := l.prepare(ctx)
	if err != nil {
		return err
	}
	v, err := l.read(ctx, at)
	if err != nil {
		return err
	}
	change, err := decide(v.files)
	if err != nil || len(change.Files) == 0 {
		return err
	}
	e, err := l.build(ctx, at, change)
	if err != nil {
		return err
	}
	if err := l.checkUnchanged(ctx, at, change); err != nil {
		return err
	}
	if l.sync {
		if e.Commit, err = l.publish(ctx, up, at.tip, e, change); err != nil {
			return err
		}
	}
	if err := l.apply(context.WithoutCancel(ctx), at, e); err != nil {
		return err
	}
	return l.markTaken(v, change.Files)
}

// prepare returns a position that may be written to, after a pull if the ledger syncs.
func (l *Ledger) prepare(ctx context.Context) (at position, up upstream, err error) {
	if at, err = l.locateForWriting(ctx); err != nil || !l.sync {
		return at, up, err
	}
	if up, err = l.pull(ctx, at); err != nil {
		return at, up, err
	}
	at.tip, err = at.git.Resolve(ctx, at.ref)
	return at, up, err
}

// checkUnchanged returns [errRaced] if the person has edited a change's files, or begun to use the branch in
// another way, since the decision.
func (l *Ledger) checkUnchanged(ctx context.Context, at position, c Change) error {
	if err := waitForIndex(ctx, at); err != nil {
		return err
	}
	now, err := l.locate(ctx)
	if err != nil || now.ref != at.ref || now.use != at.use {
		return cmp.Or(err, errRaced)
	}
	if at.use != checkedOut {
		return nil
	}
	for _, f := range c.Files {
		if ok, err := unchanged(l.DirIn(at.git.Root), f); !ok {
			return cmp.Or(err, errRaced)
		}
	}
	return nil
}

// Locked runs f while no change is under way. First it finishes any change that a crash cut short, and
// brings the branch up to date if changes have had to wait for it.
func (l *Ledger) Locked(ctx context.Context, f func() error) error {
	wait, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := os.MkdirAll(l.git.PrivateDir(), 0o777); err != nil {
		return fault.New(fault.Unavailable, "lock the playbook: %w", err)
	}
	lock := flock.New(l.privatePath("lock"))
	if ok, err := lock.TryLockContext(wait, lockPollInterval); !ok {
		return fault.New(fault.Unavailable, "lock the playbook: %w", err)
	}
	defer lock.Close()
	if err := l.recover(ctx); err != nil {
		return err
	}
	l.catchUp(ctx)
	return f()
}

// Unsettled reports whether [Ledger.Locked] has anything to finish: a change that is half written, or one that
// waits for the branch.
func (l *Ledger) Unsettled() bool {
	_, err := os.Stat(l.journalPath())
	home, _ := l.readHome()
	return err == nil || l.isPending(home.Branch)
}

// privatePath returns the path of one of the ledger's own files, which are in the git directory.
func (l *Ledger) privatePath(name string) string {
	return filepath.Join(l.git.PrivateDir(), name)
}

// Writable returns the folders in which a process must be able to write, to store changes. They hold neither
// hooks nor settings, and none of the person's files.
func (l *Ledger) Writable() []string {
	folders := []string{l.git.PrivateDir()}
	for _, name := range []string{"objects", "refs", "logs", "reftable"} {
		folder := filepath.Join(l.git.CommonDir, name)
		if _, err := os.Stat(folder); err == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}

// unchanged reports whether a file is still as the decision saw it.
func unchanged(dir string, f File) (bool, error) {
	data, err := os.ReadFile(filepath.Join(dir, f.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return bytes.Equal(data, f.Before), nil
}

// Write replaces a file under dir without a commit.
func Write(dir string, f File) error {
	path := filepath.Join(dir, f.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, f.After, 0o644)
}
