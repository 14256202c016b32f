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
	var index *gitcmd.IndexUpdate
	if at.use == checkedOut {
		if err := writeJSON(l.journalPath(), e); err != nil {
			return err
		}
		// The index is locked before the ref moves, since a commit of the old index on the new ref would undo the
		// change. If that fails, finish tries again.
		index, _ = beginIndexUpdate(ctx, at.git, e)
		defer at.git.AbortIndexUpdate()
	}
	if _, err := at.git.Run(ctx, "update-ref", "-m", "playbook", at.ref, e.Commit, at.tip); err != nil {
		if index != nil {
			index.Abort()
		}
		_ = os.Remove(l.journalPath()) // recover would drop it too
		if l.sync {                    // it has been pushed, so it must not be decided again
			_, err = l.pull(ctx, at)
		} else if tip, _ := at.git.Resolve(ctx, at.ref); tip != at.tip {
			err = errRaced
		}
		return err
	}
	// The person may have been switching to or from the branch as it moved.
	if index == nil {
		_ = waitForIndex(ctx, at) // finish waits too
	}
	now, err := l.locate(ctx)
	if err != nil || now.ref != at.ref || now.use != checkedOut {
		return l.removeJournal()
	}
	if now.git.Root != at.git.Root {
		index = nil
	}
	e.Dir = l.DirIn(now.git.Root)
	return l.finish(ctx, now.git, e, index)
}

// finish writes the entry's files and index entries, and removes the journal. It is safe to repeat,
// and leaves alone a file that has been edited since. index is nil unless the caller has begun that update.
func (l *Ledger) finish(ctx context.Context, git gitcmd.Git, e journalEntry, index *gitcmd.IndexUpdate) (err error) {
	for _, f := range e.Files {
		ok, err := unchanged(e.Dir, f)
		if ok {
			err = Write(e.Dir, f)
		}
		if err != nil {
			return fault.New(fault.Unavailable, "the change is committed, and the next command will write it: %w", err)
		}
	}
	if index == nil && e.Index != "" {
		index, err = beginIndexUpdate(ctx, git, e)
	}
	if index != nil {
		err = index.Commit()
	}
	if err != nil {
		return fmt.Errorf("the change is committed, and the next command will update the index: %w", err)
	}
	// Without the files' times, git's merges would take them for changed. Any git status records them too.
	if refresh, err := git.BeginIndexUpdate(ctx, "", "-q", "--refresh"); err == nil {
		_ = refresh.Commit()
	}
	return l.removeJournal()
}

func (l *Ledger) removeJournal() error {
	if _, err := os.Stat(l.journalPath()); err != nil { // there is none if no checkout had the branch
		return nil //nolint:nilerr // In a sandbox, even to remove a missing file would fail.
	}
	return os.Remove(l.journalPath())
}

// beginIndexUpdate begins to put the entry's files in the person's index. It retries, as another git command may be
// changing that.
func beginIndexUpdate(ctx context.Context, git gitcmd.Git, e journalEntry) (*gitcmd.IndexUpdate, error) {
	deadline := time.Now().Add(indexTimeout)
	for {
		index, err := git.BeginIndexUpdate(ctx, e.Index, "-z", "--index-info")
		if err == nil || time.Now().After(deadline) {
			return index, err
		}
		time.Sleep(lockPollInterval)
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
	git.AbortIndexUpdate()
	if head, _ := git.Resolve(ctx, "HEAD"); head == e.Commit {
		return l.finish(ctx, git, e, nil)
	}
	if git.Contains(ctx, "HEAD", e.Commit) { // the user has committed since, so the index is theirs
		e.Index = ""
		return l.finish(ctx, git, e, nil)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return os.Remove(l.journalPath())
}
