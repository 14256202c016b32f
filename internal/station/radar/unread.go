package radar

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/station/checkout"
)

// This file decides which worktrees a radar reads before its first answer, and reads the others afterwards. Dozens
// of forgotten ones take many seconds, for which no agent should wait. Until one is read, reports say so.

const (
	// idlePeriod is how long git must have done nothing in a worktree for its first read to be put off.
	idlePeriod = 24 * time.Hour
	// farBehind is how many commits must lie between a worktree and the trunk for the same.
	farBehind = 200
)

// putOffFirstReads marks as unread those of some worktrees that are new and seem to be out of use. It returns
// the others. Its caller holds listMu.
func (r *Radar) putOffFirstReads(ctx context.Context, worktrees []*worktree) []*worktree {
	if r.watcher == nil { // there is no monitor to read them later
		return worktrees
	}
	return slices.DeleteFunc(worktrees, func(wt *worktree) bool {
		wt.readMu.Lock()
		defer wt.readMu.Unlock()
		if !wt.seen.read && !r.seemsInUse(ctx, wt) {
			seen := snapshot{read: true, unread: true}
			seen.Branch = wt.Branch()
			seen.ignored = r.opts.ignoresCheckout(wt.Root, seen.Branch)
			r.storeSnapshot(ctx, wt, seen)
		}
		return wt.seen.unread
	})
}

// seemsInUse reports whether someone may be at work in a worktree. It reads none of its files.
func (r *Radar) seemsInUse(ctx context.Context, wt *worktree) bool {
	if r.opts.InUse != nil && r.opts.InUse(wt.Root) {
		return true
	}
	if time.Since(wt.lastUsed()) > idlePeriod {
		return false
	}
	head, err := r.history.Head(ctx, wt.GitDir)
	trunk := r.currentTrunk().Commit
	return err != nil || trunk == "" || r.history.Near(ctx, head, trunk, farBehind)
}

// lastUsed returns when git last wrote a worktree's index, or the present time if it has none yet.
func (wt *worktree) lastUsed() time.Time {
	info, err := os.Stat(filepath.Join(wt.GitDir, "index"))
	if err != nil {
		return time.Now()
	}
	return info.ModTime()
}

// readIfUnread reads a worktree whose first read has been put off, and does nothing for any other.
func (r *Radar) readIfUnread(ctx context.Context, wt *worktree) {
	r.mu.Lock()
	unread := wt.seen.unread
	r.mu.Unlock()
	if unread {
		_ = r.refresh(ctx, wt, request{}) // the report says what went wrong
	}
}

// readNextUnread reads the unread worktree that was used last, and reports whether there was one.
func (r *Radar) readNextUnread(ctx context.Context) bool {
	r.mu.Lock()
	unread := slices.DeleteFunc(r.worktreesLocked(), func(wt *worktree) bool { return !wt.seen.unread })
	r.mu.Unlock()
	if len(unread) == 0 {
		return false
	}
	next := slices.MaxFunc(unread, func(a, b *worktree) int { return a.lastUsed().Compare(b.lastUsed()) })
	_ = r.refresh(ctx, next, request{pace: checkout.OneCore}) // the report says what went wrong
	r.publish()
	return true
}
