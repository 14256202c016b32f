package radar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/sleep"
	"huddle/internal/station/checkout"
)

// A layout is the stamps of the files that say which checkouts there are and
// where the trunk is.
type layout struct {
	shared    checkout.FileStats // a few for the repository; nil until there is something to report
	checkouts checkout.FileStats // a few for each checkout
	failed    bool               // git could not read the repository

	// These tell the repository and its checkouts from others that take their paths.
	fileID string            // of the common folder
	ids    map[string]string // by root, as [repo.Checkout.ID] gives them
}

// A depth is how hard an inventory looks for changes.
type depth uint8

const (
	glance   depth = iota // at the trunk, and for worktrees that git has added or removed
	thorough              // also for worktrees that were deleted or moved by other means
)

// inventory brings the trunk and the set of tracks up to date, and reads the
// tracks that are new. Known are checkouts that git may not list.
func (r *Radar) inventory(ctx context.Context, d depth, known ...repo.Checkout) error {
	r.listing.Lock()
	defer r.listing.Unlock()
	if len(known) == 0 && r.layout.holds(d) {
		return nil
	}
	if r.layout.ids == nil {
		r.layout.fileID, r.layout.ids = repo.FileID(r.commonDir), make(map[string]string)
	}
	r.layout.shared, r.layout.failed = nil, false
	err := r.takeInventory(ctx, known)
	if err != nil && ctx.Err() == nil {
		err = cmp.Or(checkout.CheckVersion(ctx), err) // which says more, if it is the cause
		r.markUnreadable(ctx, err)
	}
	return err
}

// holds reports whether an inventory of some depth would find nothing new.
func (l layout) holds(d depth) bool {
	return l.shared != nil && !l.failed && l.shared.Unchanged() && (d == glance || l.checkouts.Unchanged())
}

// markUnreadable has every checkout reported as not compared, because git cannot read their repository.
func (r *Radar) markUnreadable(ctx context.Context, cause error) {
	r.mu.Lock()
	tracks := r.tracksLocked()
	r.mu.Unlock()
	for _, t := range tracks {
		t.reading.Lock()
		seen := sighting{read: true, ignored: t.seen.ignored, problem: cause.Error()}
		seen.Branch = t.seen.Branch
		r.feed(ctx, t, seen)
		t.reading.Unlock()
	}
	if len(tracks) > 0 { // a report with no checkouts would say that nothing conflicts
		r.layout.shared, r.layout.failed = checkout.FileStats{}, true
		r.publishLocked()
	}
}

// listCheckouts is [checkout.List], except that it never catches a worktree half way through
// git worktree move, which renames the folder before it records where to.
func (r *Radar) listCheckouts(ctx context.Context, stamps checkout.FileStats) ([]repo.Checkout, error) {
	const moveTime = 100 * time.Millisecond
	if repo.FileID(r.commonDir) != r.layout.fileID {
		return nil, fmt.Errorf("%s has been moved or deleted", r.commonDir)
	}
	listed, err := checkout.List(ctx, r.commonDir, stamps)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	tracks := r.tracksLocked()
	r.mu.Unlock()
	for _, t := range tracks {
		if slices.ContainsFunc(listed, func(c repo.Checkout) bool { return c.GitDir == t.GitDir }) {
			continue
		}
		if _, there := checkout.At(t.Root, r.commonDir); !there && checkout.Registered(t.Checkout) {
			sleep.For(ctx, moveTime)
			return checkout.List(ctx, r.commonDir, stamps)
		}
	}
	return listed, nil
}

func (r *Radar) takeInventory(ctx context.Context, known []repo.Checkout) error {
	next := r.layout
	next.shared, next.checkouts = checkout.FileStats{}, checkout.FileStats{}
	next.shared.Check(filepath.Join(r.commonDir, "worktrees"))
	listed, err := r.listCheckouts(ctx, next.checkouts)
	if err != nil {
		return err
	}
	trunk, upstream, err := r.findTrunk(ctx, next.shared)
	if err != nil {
		return err
	}
	lineage := r.lineage // only an inventory writes it
	if r.crossing != nil && upstream != "" && lineage.Name == "" {
		if lineage, err = r.findLineage(ctx, upstream); err != nil {
			return err
		}
	}
	work := conflict.Work{Checkout: conflict.Trunk, Name: trunk.Name, Head: trunk.Commit, Fork: trunk.Commit}
	if trunk.Commit != "" {
		commit, err := r.history.Commit(ctx, trunk.Commit)
		if err != nil {
			return err
		}
		work.Time = commit.Time
	}

	r.mu.Lock()
	r.trunk, r.upstream, r.lineage = trunk, upstream, lineage
	r.retrackLocked(append(listed, known...))
	r.judgeLocked(ctx, r.nameLocked(), work)
	behind := slices.DeleteFunc(r.tracksLocked(), func(t *track) bool { return t.seen.read && t.seen.trunk == trunk.Commit })
	r.mu.Unlock()

	// One reader more than there are cores keeps them busy between processes.
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for _, t := range behind {
		readers.Go(func() error {
			_ = r.refresh(ctx, t, request{pace: checkout.Gently}) // the report says what went wrong
			return ctx.Err()
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	r.layout = next
	return nil
}

// retrackLocked drops the tracks that are gone from the disk, and makes tracks
// of the checkouts that are not.
func (r *Radar) retrackLocked(checkouts []repo.Checkout) {
	for root, t := range r.tracks {
		c, _ := checkout.At(root, r.commonDir)
		if c != t.Checkout && !slices.Contains(checkouts, t.Checkout) || t.ID() != r.layout.ids[root] {
			t.ignorer.Close()
			delete(r.tracks, root)
			delete(r.layout.ids, root)
			r.engine.Remove(root)
		}
	}
	for _, c := range checkouts {
		if r.tracks[c.Root] == nil {
			r.tracks[c.Root] = &track{Checkout: c, ignorer: checkout.NewIgnorer(c), reader: checkout.NewReader(c, r.history)}
			r.layout.ids[c.Root] = c.ID()
		}
	}
}

func (r *Radar) tracksLocked() []*track { return slices.Collect(maps.Values(r.tracks)) }

func (r *Radar) track(root string) *track {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tracks[root]
}

func (r *Radar) currentTrunk() Trunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trunk
}
