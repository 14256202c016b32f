package radar

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A track is what the radar keeps of a checkout that it follows.
type track struct {
	repo.Checkout
	ignorer *checkout.Ignorer

	queue   sync.Mutex
	pending request // what the next reading must cover

	reading   sync.Mutex // guards these, and orders readings
	reader    *checkout.Reader
	committed committed
	// searching is set during a reading that looks for edits which no hook has
	// reported. A question about one file does not wait for that, as it can take seconds.
	searching atomic.Bool

	imagining sync.Mutex       // guards imaginer
	imaginer  *checkout.Reader // a second reader, for the same reason; nil until needed

	// Guarded by Radar.mu. A writer of seen also holds reading.
	name     string
	seen     sighting
	packed   packing
	contents contentIndex // of seen
	unlanded *unlanded    // nil while it is out of date
}

// A sighting is the result of reading a track.
type sighting struct {
	checkout.State
	read    bool
	problem string
	ignored bool            // by the options
	trunk   conflict.Commit // against which work was worked out
	work    conflict.Work
	paths   []string // the keys of work.Files, sorted

	submodules submodules
}

// committed is how a head differs from its fork.
type committed struct {
	fork, head conflict.Commit
	versions   map[string]conflict.Version // head's, by path; zero where it has no file
}

func (t *track) counts() bool { return t.seen.read && !t.seen.ignored }

func (t *track) unsettled() bool { return t.seen.Unsettled || t.seen.problem != "" }

// A request says what may have changed in a checkout. The zero request only
// checks whether git has been at work there.
type request struct {
	paths []string
	all   bool
	named []string // paths that a hook has named, which are read at once however large
	pace  checkout.Pace
}

// owe adds to what the track's next reading must cover.
func (t *track) owe(req request) {
	t.queue.Lock()
	defer t.queue.Unlock()
	t.pending.paths = append(t.pending.paths, req.paths...)
	t.pending.named = append(t.pending.named, req.named...)
	t.pending.all = t.pending.all || req.all
}

// requestFor returns what must be read after some activity in a track, and
// whether its folders have changed.
func (r *Radar) requestFor(ctx context.Context, t *track, activity checkout.Activity) (req request, reshaped bool) {
	ignored := func(rel string) bool {
		ignored, _ := r.gitIgnores(ctx, t, rel) // in doubt, git status decides
		return ignored
	}
	if activity.Reshaped || len(slices.DeleteFunc(activity.Folders, ignored)) > 0 {
		return request{all: true}, true
	}
	return request{paths: slices.DeleteFunc(activity.Paths, ignored), all: activity.Flooded}, false
}

// refresh returns once the engine has a reading of t that covers req. Requests
// that arrive during a reading are all served by the next.
func (r *Radar) refresh(ctx context.Context, t *track, req request) error {
	t.owe(req)
	t.reading.Lock()
	defer t.reading.Unlock()
	t.queue.Lock()
	t.pending.pace = req.pace
	req, t.pending = t.pending, request{}
	t.queue.Unlock()

	trunk := r.currentTrunk().Commit
	req.paths = append(req.paths, req.named...)
	current := t.hasCommitsLocked(trunk)
	if current && !req.all && len(req.paths) == 0 {
		return nil
	}
	t.searching.Store(current && (req.all || len(req.named) == 0))
	defer t.searching.Store(false)
	t.reader.Expedite(req.named)
	seen, err := r.sight(ctx, t, req, trunk)
	if err == nil && !seen.Unsettled {
		seen.submodules, err = r.readSubmodules(ctx, t, req.paths, seen)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	sameSubmodules := slices.Equal(seen.submodules.changed, t.seen.submodules.changed)
	if err == nil && current && seen.Partial && len(seen.Reread) == 0 && sameSubmodules {
		return nil
	}
	if err != nil {
		if err.Error() != t.seen.problem {
			r.opts.Logger.Warn("cannot read a checkout", "root", t.Root, "error", err)
		}
		seen = sighting{State: checkout.State{Branch: t.Branch()}, problem: err.Error()}
	}
	seen.read, seen.ignored = true, r.opts.ignoresCheckout(t.Root, seen.Branch)
	r.feed(ctx, t, seen)
	return err
}

// refreshCommits catches up on what git has done in a track, before a question about one file.
func (r *Radar) refreshCommits(ctx context.Context, t *track) error {
	if t.searching.Load() {
		return nil
	}
	t.reading.Lock()
	current := t.hasCommitsLocked(r.currentTrunk().Commit)
	t.reading.Unlock()
	if current {
		return nil // a refresh would also do the whole reading that may be pending
	}
	return r.refresh(ctx, t, request{})
}

// hasCommitsLocked reports whether t was last read against the trunk, and git has not been
// at work in it since. Its caller holds reading.
func (t *track) hasCommitsLocked(trunk conflict.Commit) bool {
	return t.seen.trunk == trunk && t.seen.problem == "" && !t.reader.Moved()
}

// refreshRivals catches up on edits to the paths that nothing has reported yet,
// in every track but one, so that a hook's answer does not wait on the patrol.
func (r *Radar) refreshRivals(ctx context.Context, except *track, paths []string) {
	r.mu.Lock()
	tracks := r.tracksLocked()
	r.mu.Unlock()
	for _, t := range tracks {
		if t == except || len(paths) == 0 || !t.reading.TryLock() {
			continue
		}
		var edited []string
		if t.counts() && !t.unsettled() {
			edited = t.reader.Edited(paths)
		}
		due := len(edited) > 0 && !t.reader.Busy()
		t.reading.Unlock()
		if due {
			_ = r.refresh(ctx, t, request{named: edited}) // the report says what went wrong
		}
	}
}

// sight reads a track and works out how it differs from where it left the trunk.
func (r *Radar) sight(ctx context.Context, t *track, req request, trunk conflict.Commit) (seen sighting, err error) {
	seen.trunk = trunk
	if req.all {
		seen.State, err = t.reader.Read(ctx, req.pace)
	} else {
		slices.Sort(req.paths)
		seen.State, err = t.reader.ReadPaths(ctx, req.pace, slices.Compact(req.paths))
	}
	if err != nil || seen.Unsettled {
		return seen, err
	}
	if last := &t.seen; seen.Partial && last.trunk == trunk && last.problem == "" {
		return seen, r.reviseWork(ctx, t, &seen)
	}
	if seen.work, err = r.committedWork(ctx, t, seen.Head, trunk); err != nil {
		return seen, err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(seen.work.Files)), maps.Keys(seen.Dirty))
	slices.Sort(paths)
	seen.paths, err = r.applyDirty(ctx, t, &seen, slices.Compact(paths))
	return seen, err
}

// reviseWork gives a partial sighting the track's last work, revised at the paths that
// were read again.
func (r *Radar) reviseWork(ctx context.Context, t *track, seen *sighting) error {
	seen.work, seen.paths = t.seen.work, t.seen.paths
	if len(seen.Reread) == 0 {
		return nil
	}
	seen.work.Files = maps.Clone(seen.work.Files)
	for _, path := range seen.Reread {
		delete(seen.work.Files, path)
		if version, ok := t.committed.versions[path]; ok {
			seen.work.Files[path] = conflict.File{Version: version, Changed: seen.work.Time}
		}
	}
	kept, err := r.applyDirty(ctx, t, seen, seen.Reread)
	seen.paths = replaceSorted(seen.paths, seen.Reread, kept)
	return err
}

// applyDirty puts a sighting's dirty files over its committed work, at the given paths. It
// returns those of the paths at which there is then work.
func (r *Radar) applyDirty(ctx context.Context, t *track, seen *sighting, paths []string) (kept []string, err error) {
	files := seen.work.Files
	for _, path := range paths {
		if f := seen.Dirty[path]; f != nil {
			forked, err := r.history.Version(ctx, seen.work.Fork, path)
			if err != nil {
				return nil, err
			}
			files[path] = conflict.File{Version: f.Version, Changed: f.Changed}
			if f.Version == forked.AsFile() {
				delete(files, path)
			}
		}
		if _, ok := files[path]; ok && !r.opts.ignoresPath(path) {
			kept = append(kept, path)
		} else {
			delete(files, path)
		}
	}
	attributes, err := t.reader.Attributes(ctx, kept)
	for path, a := range attributes {
		f := files[path]
		f.Attributes = a
		files[path] = f
	}
	return kept, err
}

// replaceSorted returns a copy of all, with the removed paths taken out and the added ones
// put in. Each list is sorted, and added is a part of removed.
func replaceSorted(all, removed, added []string) []string {
	result := make([]string, 0, len(all)+len(added))
	for _, path := range removed {
		i, found := slices.BinarySearch(all, path)
		result = append(result, all[:i]...)
		if all = all[i:]; found {
			all = all[1:]
		}
		if len(added) > 0 && added[0] == path {
			result, added = append(result, path), added[1:]
		}
	}
	return append(result, all...)
}

// committedWork returns a track's work as far as it is committed.
func (r *Radar) committedWork(ctx context.Context, t *track, head, trunk conflict.Commit) (conflict.Work, error) {
	w := conflict.Work{Checkout: t.Root, Head: head, Files: map[string]conflict.File{}}
	if head == "" {
		t.committed = committed{}
		return w, nil
	}
	commit, err := r.history.Commit(ctx, head)
	if err != nil {
		return w, err
	}
	w.Time = commit.Time
	if trunk != "" {
		forks, err := r.history.Bases(ctx, head, trunk)
		if err != nil {
			return w, err
		}
		if len(forks) > 0 {
			w.Fork = forks[0]
		}
	}
	if t.committed.fork != w.Fork || t.committed.head != head {
		changes, err := conflict.Changes(ctx, r.history, w.Fork, head)
		if err != nil {
			return w, err
		}
		t.committed = committed{w.Fork, head, make(map[string]conflict.Version, len(changes))}
		for _, c := range changes {
			t.committed.versions[c.Path] = c.New
		}
	}
	for path, version := range t.committed.versions {
		w.Files[path] = conflict.File{Version: version, Changed: w.Time}
	}
	return w, nil
}

// imagine returns the file that t would have if content were written to path or
// path were deleted, and the content as git would store it, if that is known.
func (r *Radar) imagine(
	ctx context.Context, t *track, path string, content []byte, deleted bool,
) (conflict.File, []byte, error) {
	r.mu.Lock()
	state := t.seen.State
	r.mu.Unlock()
	t.imagining.Lock()
	defer t.imagining.Unlock()
	if t.imaginer == nil {
		t.imaginer = checkout.NewReader(t.Checkout, r.history)
	}
	if deleted {
		attributes, err := t.imaginer.Attributes(ctx, []string{path})
		return conflict.File{Attributes: attributes[path], Changed: time.Now()}, nil, err
	}
	f, err := t.imaginer.Imagine(ctx, state, path, content)
	if err != nil {
		return conflict.File{}, nil, err
	}
	stored, _, err := f.Content()
	return conflict.File{Version: f.Version, Attributes: f.Attributes(), Changed: f.Changed}, stored, err
}

// feed gives the engine a new sighting of t.
func (r *Radar) feed(ctx context.Context, t *track, seen sighting) {
	var contents contentIndex
	if !seen.Partial || t.seen.problem != "" {
		contents = newContentIndex(seen.Dirty) // outside the lock, since it can be large
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if contents == nil {
		contents = t.contents
		contents.update(t.seen.Dirty, seen.Dirty, seen.Reread)
	}
	t.seen, t.contents = seen, contents
	if r.tracks[t.Root] == t {
		r.judgeLocked(ctx, append(r.nameLocked(), t))
	}
}

// judgeLocked gives the engine the work of some tracks, and the trunk's if it is among
// the works. [Radar.publish] has the engine merge them.
func (r *Radar) judgeLocked(ctx context.Context, tracks []*track, works ...conflict.Work) {
	if len(works) > 0 { // the trunk may have moved, and more may have landed
		for _, t := range r.tracks {
			t.unlanded = nil
		}
	}
	for _, t := range tracks {
		t.unlanded = nil
		if t.packed.current = false; !t.counts() || t.unsettled() {
			r.engine.Remove(t.Root)
			continue
		}
		work := t.seen.work
		work.Name = t.name
		works = append(works, work)
	}
	err := r.engine.Put(ctx, works...)
	r.unjudged, r.unpublished = nil, true
	r.noteFailureLocked(ctx, err)
}

// noteFailureLocked records that the engine could not judge something, if it could not.
func (r *Radar) noteFailureLocked(ctx context.Context, err error) {
	if err == nil {
		return
	}
	if err.Error() != r.logged && ctx.Err() == nil {
		r.logged = err.Error()
		r.opts.Logger.Warn("cannot merge the work in some checkouts", "repository", r.commonDir, "error", err)
	}
	r.unjudged = err
}
