package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
)

// journalFile holds the [journalEntry] of a change that is under way.
const journalFile = "journal"

// apply moves the branch from parent to the entry's commit, and then updates the files and the index.
func (l *Ledger) apply(ctx context.Context, parent string, e journalEntry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(l.privatePath(journalFile), data, 0o600); err != nil {
		return err
	}
	if _, err := l.run(ctx, "update-ref", "-m", "playbook", "HEAD", e.Commit, parent); err != nil {
		_ = os.Remove(l.privatePath(journalFile)) // recover would drop it too
		switch {
		case l.sync: // it has been pushed, so it must not be decided again
			_, err = l.pull(ctx)
		case l.resolve(ctx, "HEAD") != parent:
			err = errRaced
		}
		return err
	}
	return l.finish(ctx, e)
}

// finish writes the entry's files and index entries, and removes the journal. It is safe to repeat,
// and leaves alone a file that has been edited since.
func (l *Ledger) finish(ctx context.Context, e journalEntry) error {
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
		if err := l.updateIndex(ctx, e.Index); err != nil {
			return fmt.Errorf("the change is committed, and the next command will update the index: %w", err)
		}
	}
	return os.Remove(l.privatePath(journalFile))
}

// updateIndex puts entries in the user's index. It retries, as another git command may hold the index.
func (l *Ledger) updateIndex(ctx context.Context, entries string) error {
	const retryInterval = 50 * time.Millisecond
	deadline := time.Now().Add(indexTimeout)
	for {
		_, err := l.git(ctx, entries, nil, "update-index", "-z", "--index-info")
		if err == nil {
			// Without the files' times, git's merges would take them for changed.
			_, _ = l.run(ctx, "update-index", "-q", "--refresh")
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
	data, err := os.ReadFile(l.privatePath(journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var e journalEntry
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "read %s: %w; see that git status is as you expect, then delete it",
			l.privatePath(journalFile), err)
	}
	if l.resolve(ctx, "HEAD") == e.Commit {
		return l.finish(ctx, e)
	}
	if l.contains(ctx, "HEAD", e.Commit) { // the user has committed since, so the index is theirs
		e.Index = ""
		return l.finish(ctx, e)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return os.Remove(l.privatePath(journalFile))
}
