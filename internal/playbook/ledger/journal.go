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

// journal is the file that holds the [entry] of a change that is under way.
const journal = "journal"

// land moves the branch from parent to the entry's commit, and brings the files
// and the index into line.
func (l *Ledger) land(ctx context.Context, parent string, e entry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(l.own(journal), data, 0o600); err != nil {
		return err
	}
	if _, err := l.run(ctx, "update-ref", "-m", "playbook", "HEAD", e.Commit, parent); err != nil {
		_ = os.Remove(l.own(journal)) // recover would drop it too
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

// finish may be repeated. It leaves alone a file that has been edited since.
func (l *Ledger) finish(ctx context.Context, e entry) error {
	for _, f := range e.Files {
		ok, err := unchanged(e.Dir, f)
		if ok {
			err = Write(e.Dir, f)
		}
		if err != nil {
			return fault.New(fault.Unavailable, "the change is committed, and the next command will write it: %w", err)
		}
	}
	for deadline := time.Now().Add(indexPatience); e.Index != ""; time.Sleep(10 * lockRetry) {
		_, err := l.git(ctx, e.Index, nil, "update-index", "-z", "--index-info")
		if err == nil {
			// Without the files' times, git's merges would take them for changed.
			_, _ = l.run(ctx, "update-index", "-q", "--refresh")
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the change is committed, and the next command will update the index: %w", err)
		}
	}
	return os.Remove(l.own(journal))
}

// recover finishes the change in the journal if the branch reached it, and
// otherwise forgets it.
func (l *Ledger) recover(ctx context.Context) error {
	data, err := os.ReadFile(l.own(journal))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var e entry
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "read %s: %w; see that git status is as you expect, then delete it", l.own(journal), err)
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
	return os.Remove(l.own(journal))
}
