package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// fillDelay is how long a file that has just been emptied is given to be filled again.
const fillDelay = 200 * time.Millisecond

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

// A pass is one call of [Recorder.Take].
type pass struct {
	*Recorder
	Request
	disk     disk
	now      time.Time
	result   Result
	replaced []replacement

	savedEdit bool // an agent's edit is among the changes
}

// A replacement is a version that the last snapshot had, and this one does not.
type replacement struct {
	path   string
	before entry
	was    savedFile
}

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

func (p *pass) run(ctx context.Context) error {
	dirty, clean, err := p.scope(ctx)
	if err != nil {
		return err
	}
	if p.awaitsRemoval(dirty) {
		for _, file := range slices.Concat(dirty, clean) {
			p.deferred[file] = p.removalEnds
		}
		return nil
	}
	for _, file := range clean {
		p.drop(file)
	}
	for _, file := range dirty {
		if err := cmp.Or(ctx.Err(), p.save(ctx, file)); err != nil {
			return err
		}
	}
	if err := p.recordLoss(ctx); err != nil {
		return err
	}
	p.unsettled = p.Unsettled
	return p.record()
}

// awaitsRemoval reports whether to save nothing yet, because the checkout may be halfway through being
// removed. Its last snapshot must be of its work, and not of that.
func (p *pass) awaitsRemoval(dirty []string) bool {
	deleted := 0
	for _, file := range dirty {
		if len(dirty) > massDeletion && p.files[file] == nil && p.disk.stat(file) == nil {
			deleted++
		}
	}
	if p.Force || deleted <= massDeletion {
		return false
	}
	if firstSight := p.now.Sub(p.removalEnds) > time.Minute; firstSight {
		p.removalEnds = p.now.Add(removalTime)
	}
	return p.now.Before(p.removalEnds)
}

// scope returns the files to save, and those that are no longer changed. The files that agents have
// edited come first, since they are the most valuable.
func (p *pass) scope(ctx context.Context) (dirty, clean []string, err error) {
	var tracked, untracked []string
	for _, file := range p.Dirty {
		_, edited := p.Edited[file]
		if edited || p.files[file] != nil && p.files[file].edited {
			dirty = append(dirty, file)
			continue
		}
		isTracked, err := p.isTracked(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		if isTracked {
			tracked = append(tracked, file)
		} else {
			untracked = append(untracked, file)
		}
	}
	clean = p.Clean
	if !p.Partial {
		p.crowded = crowdedFolders(untracked)
		clear(p.skipped)
		clear(p.deferred)
		gone := maps.Clone(p.files)
		for _, file := range p.Dirty {
			delete(gone, file)
		}
		clean = slices.Collect(maps.Keys(gone))
	}
	// What was saved before its folder became crowded stays saved.
	untracked = slices.DeleteFunc(untracked, func(file string) bool {
		return p.files[file] == nil && inAny(p.crowded, file)
	})
	slices.Sort(tracked)
	slices.Sort(untracked)
	return slices.Concat(dirty, tracked, untracked), clean, nil
}

func (p *pass) isTracked(ctx context.Context, file string) (bool, error) {
	committed, err := p.history.Version(ctx, p.Head, file)
	return committed.IsFile() || p.Index[file].IsFile(), err
}

// drop takes a file out of the snapshot.
func (p *pass) drop(file string) {
	delete(p.skipped, file)
	delete(p.deferred, file)
	was := p.files[file]
	if was == nil {
		return
	}
	p.replaced = append(p.replaced, replacement{path: file, before: p.tree.entries[file], was: *was})
	p.result.Cleaned = append(p.result.Cleaned, file)
	p.bytes -= max(was.size, 0)
	p.tree.remove(file)
	delete(p.files, file)
}

// save brings one changed file up to date in the snapshot. A file that is skipped or put off keeps the
// version that it had.
func (p *pass) save(ctx context.Context, file string) error {
	delete(p.skipped, file)
	delete(p.deferred, file)
	before, had := p.tree.entries[file]
	var was savedFile
	if had {
		was = *p.files[file]
	}
	info := p.disk.stat(file)
	tracked, err := p.isTracked(ctx, file)
	if err != nil {
		return err
	}
	if info == nil && !tracked { // it was deleted after git listed it
		p.drop(file)
		return nil
	}

	now := was
	now.head = p.Head
	now.firstSeen = cmp.Or(was.firstSeen, p.now)
	_, justEdited := p.Edited[file]
	now.edited = was.edited || justEdited
	after := before
	if !had || was.size == unknownSize || !was.stat.Matches(checkout.StatOf(info)) {
		if !p.admit(file, info, now) {
			return nil
		}
		if after.file, err = p.saveContent(file, info, &now); err != nil || p.skipped[file] != "" {
			return err
		}
	}
	if after.staged, err = p.saveStaged(ctx, file, after.file); err != nil {
		return err
	}
	p.bytes += now.size - max(was.size, 0)
	p.files[file] = &now
	if had && after == before {
		return nil
	}
	if had {
		p.replaced = append(p.replaced, replacement{path: file, before: before, was: was})
	}
	p.tree.set(file, after)
	p.savedEdit = p.savedEdit || justEdited
	p.result.Saved = append(p.result.Saved, Saved{Path: file, Blob: after.file.ID, At: now.changedAt, Tracked: tracked})
	return nil
}

// admit reports whether a file is to be read now. If not, it notes why.
func (p *pass) admit(file string, info fs.FileInfo, saved savedFile) bool {
	if info == nil {
		return true
	}
	_, justEdited := p.Edited[file]
	filled := info.ModTime().Add(fillDelay)
	justEmptied := info.Size() == 0 && saved.size != 0 && p.now.Before(filled) && !p.now.Before(info.ModTime())
	switch {
	case info.Size() > maxFileBytes:
		p.skipped[file] = tooLarge
	case !saved.edited && p.bytes+info.Size()-saved.size > maxSnapshotBytes:
		p.skipped[file] = noRoom
	case justEdited || p.Force:
		return true
	case justEmptied:
		p.deferred[file] = filled
	case p.now.Before(saved.limit.next()):
		p.deferred[file] = saved.limit.next()
	default:
		return true
	}
	return false
}

// saveContent stores a file's bytes, and notes its metadata in saved. Info is nil for a deleted file.
func (p *pass) saveContent(file string, info fs.FileInfo, saved *savedFile) (conflict.Version, error) {
	saved.stat = checkout.StatOf(info)
	saved.size = 0
	if info == nil {
		saved.changedAt = ChangedAt(p.checkout.Root, file)
		return conflict.Version{}, nil
	}
	content, mode, err := p.disk.read(file, info)
	if err != nil {
		p.skipped[file] = unreadable
		return conflict.Version{}, nil //nolint:nilerr // The snapshot says so, and goes on without it.
	}
	saved.changedAt = info.ModTime()
	saved.size = info.Size()
	saved.limit.charge(p.now, info.Size())
	id, err := p.store.put(blobType, content)
	return conflict.Version{ID: id, Mode: mode}, err
}

// saveStaged copies a file's staged content out of the repository, unless the working tree has the same.
func (p *pass) saveStaged(ctx context.Context, file string, working conflict.Version) (conflict.Version, error) {
	staged := p.Index[file]
	if !staged.IsFile() || staged.ID == working.ID {
		return conflict.Version{}, nil
	}
	if staged == p.tree.entries[file].staged {
		return staged, nil
	}
	content, ok, err := p.history.Content(ctx, staged.ID)
	if errors.Is(err, conflict.ErrMissing) {
		return conflict.Version{}, nil
	}
	if err != nil || !ok || len(content) > maxFileBytes || hashObject(blobType, content) == working.ID {
		return conflict.Version{}, err
	}
	staged.ID, err = p.store.put(blobType, content)
	return staged, err
}

// record adds a snapshot, unless it would be the same as the last. One with no files is recorded too, so
// that the next process does not find the same loss again.
func (p *pass) record() error {
	snap := p.describe(Change)
	if p.savedEdit || p.Force {
		snap.Kind = Edit
	}
	snap.Skipped = p.skips()
	changed := slices.Clone(p.result.Cleaned)
	for _, s := range p.result.Saved {
		changed = append(changed, s.Path)
	}
	if len(changed) == 0 && slices.Equal(snap.Skipped, p.last.Skipped) {
		return nil
	}
	snap.Changed = sample(changed)
	var err error
	p.last, err = p.store.add(snap, p.tree)
	return err
}

func (p *pass) describe(kind Kind) Snapshot {
	return Snapshot{
		Kind: kind, Team: p.Team, Checkout: p.checkout.Root, CheckoutID: p.checkoutID, Branch: p.Branch, Head: p.Head,
	}
}

func (p *pass) skips() (skips []Skip) {
	for _, dir := range slices.Sorted(maps.Keys(p.crowded)) {
		skips = append(skips, Skip{Path: dir + "/", Reason: tooCrowded})
	}
	for _, file := range slices.Sorted(maps.Keys(p.skipped)) {
		skips = append(skips, Skip{Path: file, Reason: p.skipped[file]})
	}
	return skips[:min(len(skips), maxSkips)]
}

// sample returns the first few of the paths, which it sorts.
func sample(paths []string) []string {
	slices.Sort(paths)
	return slices.Clone(paths[:min(len(paths), sampleSize)])
}
