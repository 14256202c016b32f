package snapshot

import (
	"context"
	"errors"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// A Recorder takes the snapshots of one checkout. It is not safe for concurrent use.
type Recorder struct {
	store      *Store
	checkout   repo.Checkout
	checkoutID string
	history    *history.Store

	tree     *tree // nil until the last snapshot has been loaded
	last     Snapshot
	files    map[string]*savedFile // one for each of the tree's entries
	bytes    int64                 // the sum of their sizes
	skipped  map[string]string     // reasons, by path
	crowded  map[string]bool
	deferred map[string]time.Time // when each file that was put off may be saved

	unsettled   bool // git was in the middle of a merge or the like at the last snapshot
	lastLoss    *recentLoss
	removalEnds time.Time // see [pass.awaitsRemoval]
}

// A savedFile is what a recorder knows about one of the files in its last snapshot.
type savedFile struct {
	stat      checkout.FileStat
	size      int64
	head      conflict.Commit // the commit that it differs from
	changedAt time.Time
	firstSeen time.Time
	edited    bool // by an agent
	limit     rateLimit
}

// NewRecorder returns a Recorder for a checkout with the given commits.
func NewRecorder(store *Store, c repo.Checkout, commits *history.Store) *Recorder {
	return &Recorder{store: store, checkout: c, checkoutID: c.ID(), history: commits}
}

// A Request says what to save.
type Request struct {
	checkout.Changes
	Team string

	// Edited holds the files that agents have just edited, which are saved however often they change.
	// The value is true if the edit changed only a part, and so cannot count as overwriting the file.
	Edited map[string]bool
	// Force saves every changed file, however often it changes.
	Force bool
	// Boundaries are times at which commands began or ended. Losses on either side of one are kept apart.
	Boundaries []time.Time
}

// A Result says how a checkout's work differs from the snapshot before.
type Result struct {
	Saved   []Saved  // the files that are new or have changed
	Cleaned []string // the files that no longer differ from HEAD
	Loss    *Lost    // nil unless work has vanished
}

// Saved is a file that a snapshot has a new version of.
type Saved struct {
	Path    string
	Blob    conflict.ID // empty for a deletion
	At      time.Time   // when it changed
	Tracked bool
}

// ErrNeedsAll is returned for a request that lists only some changes, when there is no earlier snapshot
// to add them to.
var ErrNeedsAll = errors.New("the snapshot needs a list of all changes")

// Take saves what has changed, and adds a snapshot if anything has. Work that has vanished since the
// last one, even if another process took that, is saved as a [Loss] too.
func (r *Recorder) Take(ctx context.Context, req Request) (Result, error) {
	unlock, err := r.store.lockShared(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if r.last.Tree != "" && r.store.diskSize(r.last.Tree) == 0 { // the snapshots have been forgotten
		r.Reset()
	}
	if r.tree == nil {
		if req.Partial {
			return Result{}, ErrNeedsAll
		}
		if err := r.load(); err != nil {
			return Result{}, err
		}
	}
	p := &pass{Recorder: r, Request: req, disk: newDisk(r.checkout.Root), now: time.Now()}
	if err := p.run(ctx); err != nil {
		r.Reset() // it is half updated
		return Result{}, err
	}
	return p.result, nil
}

// Reset has the next snapshot start from the log, and so need a list of all changes.
func (r *Recorder) Reset() {
	r.tree = nil
	r.deferred = nil
}

// Due returns the files whose saving was put off and may now be done, and when the next will be. That
// time is zero if there is none.
func (r *Recorder) Due() (files []string, next time.Time) {
	now := time.Now()
	for file, at := range r.deferred {
		if !at.After(now) {
			files = append(files, file)
		}
		if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	return files, next
}

// load starts from the checkout's last snapshot, or from nothing if that cannot be read.
func (r *Recorder) load() error {
	all, err := r.store.List()
	if err != nil {
		return err
	}
	*r = Recorder{
		store: r.store, checkout: r.checkout, checkoutID: r.checkoutID, history: r.history,
		tree: newTree(), files: map[string]*savedFile{}, skipped: map[string]string{}, deferred: map[string]time.Time{},
	}
	last, found := newest(all, func(s Snapshot) bool { return s.Whole() && s.CheckoutID == r.checkoutID })
	if !found {
		return nil
	}
	if t, err := r.store.readTree(last.Tree); err == nil {
		r.tree = t
		r.last = last
	}
	for file := range r.tree.entries {
		r.files[file] = &savedFile{head: last.Head, changedAt: last.Time, size: unknownSize}
	}
	return nil
}

// unknownSize marks a file that is known only from the log, and so must be read again.
const unknownSize = -1

// newest returns the last of the snapshots that match.
func newest(all []Snapshot, match func(Snapshot) bool) (Snapshot, bool) {
	for _, s := range slices.Backward(all) {
		if match(s) {
			return s, true
		}
	}
	return Snapshot{}, false
}
