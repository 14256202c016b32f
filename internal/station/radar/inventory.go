package radar

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A layout is the stamps of the files that say which checkouts there are and
// where the trunk is.
type layout struct {
	shared    checkout.Stamps // a few for the repository; nil unless the last inventory succeeded
	checkouts checkout.Stamps // a few for each checkout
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
	if r.layout.shared != nil && len(known) == 0 && r.layout.shared.Hold() && (d == glance || r.layout.checkouts.Hold()) {
		return nil
	}
	r.layout = layout{}
	next := layout{checkout.Stamps{}, checkout.Stamps{}}
	next.shared.Check(filepath.Join(r.commonDir, "worktrees"))
	listed, err := checkout.List(ctx, r.commonDir, next.checkouts)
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
		if c, ok := checkout.At(root, r.commonDir); !ok || c != t.Checkout {
			t.ignorer.Close()
			delete(r.tracks, root)
			r.engine.Remove(root)
		}
	}
	for _, c := range checkouts {
		if r.tracks[c.Root] == nil {
			r.tracks[c.Root] = &track{Checkout: c, ignorer: checkout.NewIgnorer(c), reader: checkout.NewReader(c, r.history)}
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
