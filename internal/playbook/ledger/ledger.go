// Package ledger stores changes to a folder's files as git commits.
//
// A change is built as a commit before anything is touched, in an index of its
// own, so it holds those files alone. Moving the branch (or, with a remote, the
// push) is the moment at which it happens; a journal lets the next writer finish
// the files after a crash. The user's commit hooks are not run.
package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/retry"
)

const (
	// timeout limits each of these: waiting for the lock, retrying a change, a fetch, and a push.
	timeout = 2 * time.Minute
	// lockPollInterval is how often a lock that another process holds is checked.
	lockPollInterval = 5 * time.Millisecond
)

// A Ledger is a folder inside a git checkout. It is safe for concurrent use,
// by goroutines and by processes.
type Ledger struct {
	dir      string
	checkout repo.Checkout
	sync     bool
}

// Open returns the ledger of a folder. With sync, each change starts from the
// branch's upstream and is pushed to it.
func Open(dir string, sync bool) (*Ledger, error) {
	checkout, ok := repo.Find(dir)
	if !ok {
		return nil, fault.New(fault.Unavailable,
			"%s is not in a git repository, and each change is a commit; run git init", dir)
	}
	return &Ledger{dir: repo.Resolve(dir), checkout: checkout, sync: sync}, nil
}

// A Change is one commit.
type Change struct {
	Author  string
	Subject string
	Files   []File // none means that there is nothing to do
	// Shared says which of the folder's other files belong with these. Of the user's
	// own commits, a sync publishes those files and nothing else. Nil means none.
	Shared func(file string) bool
}

// A File is one file of a [Change].
type File struct {
	Path   string // from the ledger's folder, with slashes
	Before []byte // what the decision saw; empty if it was not there
	After  []byte
}

// errRaced means that the files or the branch changed after the decision read them.
var errRaced = errors.New("the files or the branch kept changing")

// Update stores the change that decide returns. decide runs under the lock, and
// again whenever an editor, git or another clone got in first.
func (l *Ledger) Update(ctx context.Context, decide func() (Change, error)) error {
	return l.Locked(ctx, func() error {
		deadline := time.Now().Add(timeout)
		backoff := retry.Backoff{First: 10 * time.Millisecond, Max: 200 * time.Millisecond}
		for failures := 0; ; failures++ {
			err := l.attempt(ctx, decide)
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
func (l *Ledger) attempt(ctx context.Context, decide func() (Change, error)) (err error) {
	var up upstream
	if l.sync {
		if up, err = l.pull(ctx); err != nil {
			return err
		}
	}
	parent := l.resolve(ctx, "HEAD")
	change, err := decide()
	if err != nil || len(change.Files) == 0 {
		return err
	}
	if err := l.waitForGit(ctx); err != nil {
		return err
	}
	e, err := l.build(ctx, parent, change)
	if err != nil {
		return err
	}
	for _, f := range change.Files {
		if ok, err := unchanged(l.dir, f); !ok {
			return cmp.Or(err, errRaced)
		}
	}
	if l.sync {
		if e.Commit, err = l.publish(ctx, up, parent, e, change); err != nil {
			return err
		}
	}
	return l.apply(context.WithoutCancel(ctx), parent, e)
}

// Locked runs f while no change is under way, after finishing any that a crash
// cut short.
func (l *Ledger) Locked(ctx context.Context, f func() error) error {
	wait, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(l.privatePath("lock"))
	if ok, err := lock.TryLockContext(wait, lockPollInterval); !ok {
		return fault.New(fault.Unavailable, "lock the playbook: %w", err)
	}
	defer lock.Close()
	if err := l.recover(ctx); err != nil {
		return err
	}
	return f()
}

// Unsettled reports whether a change is half written, now or since a crash.
func (l *Ledger) Unsettled() bool {
	_, err := os.Stat(l.privatePath(journalFile))
	return err == nil
}

// privatePath returns the path of one of the ledger's own files, which are in the git directory.
func (l *Ledger) privatePath(name string) string {
	return filepath.Join(l.checkout.GitDir, "huddle-playbook."+name)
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
