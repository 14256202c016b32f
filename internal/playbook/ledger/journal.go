package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/repo"
)

// journalPath returns the file that holds the [journalEntry] of a change that is under way.
func (l *Ledger) journalPath() string { return l.git.PrivateDir() + ".journal" }

// apply moves a position's ref to the entry's commit. If a checkout has it, it then updates the files and the index.
func (l *Ledger) apply(ctx context.Context, at position, e journalEntry) error {
	if at.use == checkedOut {
		if err := writeJSON(l.journalPath(), e); err != nil {
			return err
		}
	}
	if _, err := at.git.Run(ctx, "update-ref", "-m", "playbook", at.ref, e.Commit, at.tip); err != nil {
		_ = os.Remove(l.journalPath()) // recover would drop it too
		if l.sync {                    // it has been pushed, so it must not be decided again
			_, err = l.pull(ctx, at)
		} else if tip, _ := at.git.Resolve(ctx, at.ref); tip != at.tip {
			err = errRaced
		}
		return err
	}
	// The person may have been switching to or from the branch as it moved.
	_ = waitForIndex(ctx, at) // finish waits too
	if now, err := l.locate(ctx); err == nil && now.ref == at.ref && now.use == checkedOut {
		e.Dir = l.DirIn(now.git.Root)
		return l.finish(ctx, now.git, e)
	}
	return l.removeJournal()
}

// finish writes the entry's files and index entries, and removes the journal. It is safe to repeat,
// and leaves alone a file that has been edited since.
func (l *Ledger) finish(ctx context.Context, git gitcmd.Git, e journalEntry) error {
	for _, f := range e.Files {
		ok, err := unchanged(e.Dir, f)
		if ok {
			err = Write(e.Dir, f)
		}
		if err != nil {
			return fault.New(fault.Unavailable, "the change is committed, and the next command will write it: %w", err)
		}
	}
	if e.Index != "" {
		if err := updateIndex(ctx, git, e.Index); err != nil {
			return fmt.Errorf("the change is committed, and the next command will update the index: %w", err)
		}
	}
	return l.removeJournal()
}

func (l *Ledger) removeJournal() error {
	if _, err := os.Stat(l.journalPath()); err != nil { // there is none if no checkout had the branch
		return nil //nolint:nilerr // In a sandbox, even to remove a missing file would fail.
	}
	return os.Remove(l.journalPath())
}

// updateIndex puts entries in the user's index. It retries, as another git command may hold the index.
func updateIndex(ctx context.Context, git gitcmd.Git, entries string) error {
	const retryInterval = 50 * time.Millisecond
	deadline := time.Now().Add(indexTimeout)
	for {
		_, err := git.RunWith(ctx, gitcmd.Input{Stdin: entries}, "update-index", "-z", "--index-info")
		if err == nil {
			// Without the files' times, git's merges would take them for changed.
			_, _ = git.Run(ctx, "update-index", "-q", "--refresh")
			return nil
		}
		if time.Now().After(deadline) {
			return err
		}
		time.Sleep(retryInterval)
	}
}

// recover finishes the change in the journal if the branch reached it, and
// otherwise forgets it.
func (l *Ledger) recover(ctx context.Context) error {
	data, err := os.ReadFile(l.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var e journalEntry
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "read %s: %w; see that git status is as you expect, then delete it",
			l.journalPath(), err)
	}
	git := l.git
	if c, ok := repo.Find(e.Dir); ok {
		git.Checkout = c
	}
	if head, _ := git.Resolve(ctx, "HEAD"); head == e.Commit {
		return l.finish(ctx, git, e)
	}
	if git.Contains(ctx, "HEAD", e.Commit) { // the user has committed since, so the index is theirs
		e.Index = ""
		return l.finish(ctx, git, e)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return os.Remove(l.journalPath())
}
