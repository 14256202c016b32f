package snapshot

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// maxReflogEntries is how far back a reflog is searched for work that has left a working tree.
const maxReflogEntries = 50

// recentCommits finds out whether work that has left a working tree went into a commit or the stash. HEAD
// alone cannot say, since one command may commit and then switch branches. It asks git only when needed.
type recentCommits struct {
	checkout repo.Checkout
	history  *history.Store
	head     conflict.Commit
	last     Snapshot // the one that had the work

	// overwritten reports whether the working tree has next to nothing of some work.
	overwritten func(LostFile) bool

	reflogs map[string][]reflogEntry // by ref
}

// A reflogEntry is one move of a ref.
type reflogEntry struct {
	commit  conflict.Commit
	at      time.Time
	subject string
}

// commitsFiles reports whether the entry is of a commit made from the checkout's own files.
func (e reflogEntry) commitsFiles() bool {
	action, _, _ := strings.Cut(e.subject, ":")
	return strings.HasPrefix(action, "commit") || strings.HasSuffix(action, "(continue)")
}

// reflog returns the latest moves of a ref, newest first. It returns none if the ref has no log.
func (c *recentCommits) reflog(ctx context.Context, dir, ref string) []reflogEntry {
	if entries, asked := c.reflogs[ref]; asked {
		return entries
	}
	out, _ := checkout.Git(ctx, dir, "log", "--walk-reflogs", "--no-show-signature", "--date=unix",
		"--format=%H %gd %gs", "--max-count="+strconv.Itoa(maxReflogEntries), ref, "--")
	var entries []reflogEntry
	for line := range strings.Lines(string(out)) { // "HASH REF@{TIME} SUBJECT"
		commit, rest, _ := strings.Cut(line, " ")
		_, rest, _ = strings.Cut(rest, "@{")
		unix, subject, _ := strings.Cut(rest, "} ")
		if seconds, err := strconv.ParseInt(unix, 10, 64); err == nil {
			e := reflogEntry{commit: conflict.Commit(commit), at: time.Unix(seconds, 0), subject: subject}
			entries = append(entries, e)
		}
	}
	if c.reflogs == nil {
		c.reflogs = map[string][]reflogEntry{}
	}
	c.reflogs[ref] = entries
	return entries
}

// blob returns the ID of a file in a commit, or "" if it has none or cannot be read.
func (c *recentCommits) blob(ctx context.Context, commit conflict.Commit, file string) conflict.ID {
	v, _ := c.history.Version(ctx, commit, file)
	return v.AsFile().ID
}

// committed reports whether a replaced version has been committed. Any change to the file in a commit made
// since counts, because git converts line endings, and hooks reformat what is committed. The exception is
// an agent's edit of which the checked-out commit has nothing: that was discarded before the commit.
func (c *recentCommits) committed(ctx context.Context, l LostFile, r replacement) bool {
	if sameContent(ctx, c.history, c.blob(ctx, c.head, l.Path), l.Blob) {
		return true
	}
	if _, err := os.Stat(c.checkout.GitDir); err != nil {
		return c.committedBeforeRemoval(ctx, l, r)
	}
	entries := c.reflog(ctx, c.checkout.Root, "HEAD")
	if len(entries) == 0 {
		return c.blob(ctx, c.head, l.Path) != l.Base
	}
	for _, e := range entries {
		older := !r.madeBy(e.at) || e.commitsFiles() && e.commit == r.was.head
		if older { // as are all that follow
			return false
		}
		// A file that was saved in the middle of a switch of branches is one of the branch's own.
		blob := c.blob(ctx, e.commit, l.Path)
		if l.Blob != "" && sameContent(ctx, c.history, blob, l.Blob) {
			return true
		}
		if !e.commitsFiles() || blob == l.Base {
			continue
		}
		discardedFirst := r.was.edited && e.commit == c.head && c.overwritten(l)
		if !discardedFirst {
			return true
		}
	}
	return false
}

// committedBeforeRemoval is [recentCommits.committed] for a worktree whose reflog has gone with it. Its
// branch may be gone too, after a merge into the main checkout's.
func (c *recentCommits) committedBeforeRemoval(ctx context.Context, l LostFile, r replacement) bool {
	onBranch := c.reflog(ctx, c.checkout.CommonDir, "refs/heads/"+c.last.Branch)
	if len(onBranch) > 0 {
		return c.blob(ctx, onBranch[0].commit, l.Path) != l.Base
	}
	return slices.ContainsFunc(c.reflog(ctx, c.checkout.CommonDir, "HEAD"), func(e reflogEntry) bool {
		return r.madeBy(e.at) && c.blob(ctx, e.commit, l.Path) != l.Base
	})
}

// stashed reports whether a stash has a replaced version.
func (c *recentCommits) stashed(ctx context.Context, l LostFile, r replacement) bool {
	const untrackedParent = 2 // see git-stash(1)
	return slices.ContainsFunc(c.reflog(ctx, c.checkout.CommonDir, "refs/stash"), func(e reflogEntry) bool {
		stash, err := c.history.Commit(ctx, e.commit)
		if err != nil || !r.madeBy(e.at) {
			return false
		}
		blob := c.blob(ctx, e.commit, l.Path)
		parents := stash.Parents()
		if blob == "" && len(parents) > untrackedParent {
			blob = c.blob(ctx, parents[untrackedParent], l.Path)
		}
		return len(parents) > 0 && parents[0] == r.was.head && blob != l.Base
	})
}

// madeBy reports whether the replaced version existed at a time that is in whole seconds.
func (r replacement) madeBy(at time.Time) bool {
	return !at.Before(r.was.changedAt.Truncate(time.Second))
}
