package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/conflict"
)

const (
	// MaxAge is how long a snapshot is kept.
	MaxAge = 7 * 24 * time.Hour
	// MaxBytes bounds the store of one repository.
	MaxBytes = 1 << 30

	// keptUnthinned is how many of a checkout's latest snapshots of each rank are never thinned out.
	keptUnthinned = 100
	// thinningFactor spaces the older ones: those kept are a twentieth of their age apart.
	thinningFactor = 20
)

// A rank orders snapshots by their worth, the highest first. When a store is full, no snapshot is kept
// at the expense of one of a better rank.
type rank int

const (
	rankCurrent rank = iota // the latest of a checkout that still exists, which is always kept
	rankLoss
	rankEdit
	rankMinorLoss
	rankChange
)

func (s Snapshot) rank() rank {
	switch {
	case s.Kind == Change:
		return rankChange
	case s.Kind == Edit:
		return rankEdit
	case s.Minor:
		return rankMinorLoss
	}
	return rankLoss
}

// Bounds say what [Store.Prune] keeps.
type Bounds struct {
	Now      time.Time
	MaxBytes int64
	// Followed reports whether a checkout's work is still being saved. It may be nil.
	Followed func(checkoutID string) bool
}

// NeedsPruning reports whether this process has written enough since it last pruned the store.
func (s *Store) NeedsPruning() bool { return s.written.Load() > MaxBytes/8 }

// Prune deletes the snapshots that are too old, that are close in time to another, or that do not fit.
func (s *Store) Prune(ctx context.Context, b Bounds) error {
	s.written.Store(0)
	return s.retain(ctx, b.MaxBytes, b.candidates)
}

// Forget deletes a team's snapshots, and returns how many there were.
func (s *Store) Forget(ctx context.Context, teamName string) (forgotten int, err error) {
	err = s.retain(ctx, 0, func(all []Snapshot) (kept []candidate) {
		for _, snap := range all {
			if snap.Team != teamName {
				kept = append(kept, candidate{Snapshot: snap, rank: rankCurrent})
			}
		}
		forgotten = len(all) - len(kept)
		return kept
	})
	return forgotten, err
}

// A candidate is a snapshot that is kept if it fits.
type candidate struct {
	Snapshot
	rank rank
}

// candidates returns the snapshots that are worth keeping, the most valuable first.
func (b Bounds) candidates(all []Snapshot) (kept []candidate) {
	type series struct {
		checkoutID string
		rank       rank
	}
	hasLatest := map[string]bool{}
	counts := map[series]int{}
	lastKept := map[series]time.Time{}
	for _, snap := range slices.Backward(all) {
		c := candidate{Snapshot: snap, rank: snap.rank()}
		if snap.Whole() && !hasLatest[snap.CheckoutID] {
			hasLatest[snap.CheckoutID] = true
			c.rank = rankLoss // it may be all that is left of a removed worktree
			if b.Followed != nil && b.Followed(snap.CheckoutID) {
				c.rank = rankCurrent
			}
		}
		key := series{snap.CheckoutID, c.rank}
		age := b.Now.Sub(snap.Time)
		thinned := c.rank != rankLoss && counts[key] >= keptUnthinned &&
			lastKept[key].Sub(snap.Time) < age/thinningFactor
		if c.rank == rankCurrent || age <= MaxAge && !thinned {
			kept = append(kept, c)
			counts[key]++
			lastKept[key] = snap.Time
		}
	}
	slices.SortStableFunc(kept, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	return kept
}

// retain keeps those of the chosen snapshots that fit in maxBytes, and deletes all else.
func (s *Store) retain(ctx context.Context, maxBytes int64, choose func([]Snapshot) []candidate) error {
	unlock, err := s.lockExclusive(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := s.List()
	if err != nil {
		return err
	}
	needed := map[conflict.ID]bool{}
	keptIDs := map[string]bool{}
	var total int64
	for _, c := range choose(all) {
		added := map[conflict.ID]bool{}
		size, err := s.mark(c.Tree, needed, added)
		if _, failed := errors.AsType[*fs.PathError](err); failed && !errors.Is(err, fs.ErrNotExist) {
			return err // the snapshot may be sound
		}
		if err == nil && (c.rank == rankCurrent || total+size <= maxBytes) {
			maps.Copy(needed, added)
			keptIDs[c.ID] = true
			total += size
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(snap Snapshot) bool { return !keptIDs[snap.ID] })
	if len(kept) < len(all) {
		if err := s.replaceLog(kept); err != nil {
			return err
		}
	}
	if len(kept) == 0 {
		return os.RemoveAll(s.dir)
	}
	return s.sweep(needed)
}

// mark puts in added the objects of a tree that are not yet needed, and returns their size on the disk.
func (s *Store) mark(id conflict.ID, needed, added map[conflict.ID]bool) (int64, error) {
	if needed[id] || added[id] {
		return 0, nil
	}
	entries, err := s.readFolder(id)
	added[id] = true
	size := s.diskSize(id)
	for _, e := range entries {
		switch {
		case e.Mode == conflict.Folder:
			below, err := s.mark(e.ID, needed, added)
			if err != nil {
				return 0, err
			}
			size += below
		case !needed[e.ID] && !added[e.ID]:
			added[e.ID] = true
			size += s.diskSize(e.ID)
		}
	}
	return size, err
}

// sweep deletes the objects that are not needed, and any temporary file that a crash has left.
func (s *Store) sweep(needed map[conflict.ID]bool) error {
	return filepath.WalkDir(filepath.Join(s.dir, objectsDir), func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || needed[conflict.ID(filepath.Base(filepath.Dir(path))+e.Name())] {
			return err
		}
		return os.Remove(path)
	})
}
