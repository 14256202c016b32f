package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// LastID stands for the latest loss, wherever a snapshot's ID is asked for.
const LastID = "last"

// minorYields is how long after a loss [LastID] goes on meaning it, in spite of later minor ones.
const minorYields = time.Hour

// A Catalog offers the snapshots that can be put back in one checkout: its own, and those of the
// repository's removed worktrees.
type Catalog struct {
	Checkout repo.Checkout

	store *Store
	team  string
}

// NewCatalog returns the catalog of a checkout. The snapshots that it adds are the team's.
func NewCatalog(store *Store, c repo.Checkout, teamName string) *Catalog {
	return &Catalog{Checkout: c, store: store, team: teamName}
}

// Listed is a snapshot as a catalog lists it. Its JSON names are part of the command's output.
type Listed struct {
	Snapshot
	Removed bool `json:"removed,omitempty"` // its worktree is gone
	Last    bool `json:"last,omitempty"`    // [LastID] stands for it
}

// SaveNow takes a snapshot of the checkout, and so also finds a loss that no hub has seen.
func (c *Catalog) SaveNow(ctx context.Context) error {
	changes, err := checkout.ListChanges(ctx, c.Checkout)
	if err != nil {
		return err
	}
	commits := history.New(c.Checkout.CommonDir)
	defer commits.Close()
	_, err = NewRecorder(c.store, c.Checkout, commits).Take(ctx, Request{Changes: changes, Team: c.team, Force: true})
	return err
}

// List returns the snapshots that have something to show, newest first.
func (c *Catalog) List() ([]Listed, error) {
	all, err := c.store.List()
	if err != nil {
		return nil, err
	}
	last, _ := c.last(all)
	own := c.Checkout.ID()
	exists := c.existing()
	listed := []Listed{}
	for _, s := range slices.Backward(all) {
		removed := !exists[s.CheckoutID]
		if (s.CheckoutID == own || removed) && s.Files+len(s.Skipped) > 0 {
			listed = append(listed, Listed{Snapshot: s, Removed: removed, Last: s.ID == last.ID})
		}
	}
	return listed, nil
}

// existing returns the IDs of the repository's checkouts that are still where git has them.
func (c *Catalog) existing() map[string]bool {
	ids := map[string]bool{repo.MainID: true, c.Checkout.ID(): true}
	worktrees := filepath.Join(c.Checkout.CommonDir, "worktrees")
	entries, _ := os.ReadDir(worktrees) // there need be none
	for _, e := range entries {
		root, _ := repo.RegisteredRoot(filepath.Join(worktrees, e.Name()))
		if other, ok := checkout.At(root, c.Checkout.CommonDir); ok {
			ids[other.ID()] = true
		}
	}
	return ids
}

// last returns the checkout's latest loss. If it has had none, that is the last work of the worktree
// that was removed last.
func (c *Catalog) last(all []Snapshot) (Snapshot, bool) {
	exists := c.existing()
	id := c.Checkout.ID()
	own := slices.DeleteFunc(slices.Clone(all), func(s Snapshot) bool {
		madeAgain := !exists[s.CheckoutID] && s.Checkout == c.Checkout.Root
		return s.CheckoutID != id && !madeAgain
	})
	if s, ok := lastLoss(own); ok {
		return s, true
	}
	removed := slices.DeleteFunc(slices.Clone(all), func(s Snapshot) bool { return exists[s.CheckoutID] })
	if s, ok := newest(removed, Snapshot.Whole); ok && s.Files > 0 { // no hub saw it go
		return s, true
	}
	return lastLoss(removed)
}

// lastLoss returns the latest loss among the snapshots, which are oldest first. A minor one gives way to
// a recent loss of real work that nobody has put back, so that a temporary file cannot hide that.
func lastLoss(all []Snapshot) (Snapshot, bool) {
	latest, found := newest(all, func(s Snapshot) bool { return s.Kind == Loss })
	for _, s := range slices.Backward(all) {
		if s.Kind == Undo || latest.Time.Sub(s.Time) > minorYields {
			break
		}
		if s.Kind == Loss && !s.Minor {
			return s, true
		}
	}
	return latest, found
}

// Restore puts back the files of the snapshot with an ID, as [Store.Restore] does.
func (c *Catalog) Restore(ctx context.Context, id string, paths []string, staged bool) (Restored, error) {
	from, err := c.find(id)
	if err != nil {
		return Restored{}, err
	}
	return c.store.Restore(ctx, from, RestoreOptions{Into: c.Checkout, Team: c.team, Paths: paths, Staged: staged})
}

func (c *Catalog) find(id string) (Snapshot, error) {
	all, err := c.store.List()
	if err != nil {
		return Snapshot{}, err
	}
	if id == LastID {
		if s, ok := c.last(all); ok {
			return s, nil
		}
		return Snapshot{}, fault.New(fault.NotFound,
			"no work is known to have been lost in this checkout: huddle recover lists its snapshots")
	}
	s, ok := newest(all, func(s Snapshot) bool { return s.ID == id })
	switch {
	case !ok:
		return Snapshot{}, fault.New(fault.NotFound, "there is no snapshot %q: huddle recover lists them", id)
	case s.CheckoutID != c.Checkout.ID() && c.existing()[s.CheckoutID]:
		return Snapshot{}, fault.New(fault.Invalid, "snapshot %s is of another checkout: run this in %q", id,
			s.Checkout)
	}
	return s, nil
}
