package radar

import (
	"context"
	"maps"
	"slices"
	"sync"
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

	// Guarded by Radar.mu. A writer of seen also holds reading.
	name   string
	seen   sighting
	packed packing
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
}

// committed is how a head differs from its fork.
type committed struct {
	fork, head conflict.Commit
	changes    []conflict.Change
}

func (t *track) counts() bool { return t.seen.read && !t.seen.ignored }

func (t *track) unsettled() bool { return t.seen.Unsettled || t.seen.problem != "" }

// A request says what may have changed in a checkout. The zero request only
// checks whether git has been at work there.
type request struct {
	paths []string
	all   bool
	pace  checkout.Pace
}

// owe adds to what the track's next reading must cover.
func (t *track) owe(req request) {
	t.queue.Lock()
	defer t.queue.Unlock()
	t.pending.paths = append(t.pending.paths, req.paths...)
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
	req.paths, req.all, t.pending = t.pending.paths, t.pending.all, request{}
	t.queue.Unlock()

	trunk := r.currentTrunk().Commit
	if !req.all && len(req.paths) == 0 && t.seen.trunk == trunk && t.seen.problem == "" && !t.reader.Moved() {
		return nil
	}
	seen, err := r.sight(ctx, t, req, trunk)
	if ctx.Err() != nil {
		return ctx.Err()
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
			_ = r.refresh(ctx, t, request{paths: edited}) // the report says what went wrong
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
	if seen.work, err = r.committedWork(ctx, t, seen.Head, trunk); err != nil {
		return seen, err
	}
	files := seen.work.Files
	for path, f := range seen.Dirty {
		forked, err := r.history.Version(ctx, seen.work.Fork, path)
		if err != nil {
			return seen, err
		}
		files[path] = conflict.File{Version: f.Version, Changed: f.Changed}
		if f.Version == forked.AsFile() {
			delete(files, path)
		}
	}
	maps.DeleteFunc(files, func(path string, _ conflict.File) bool { return r.opts.ignoresPath(path) })

	seen.paths = slices.Sorted(maps.Keys(files))
	attributes, err := t.reader.Attributes(ctx, seen.paths)
	for path, f := range files {
		f.Attributes = attributes[path]
		files[path] = f
	}
	return seen, err
}

// committedWork returns a track's work as far as it is committed.
func (r *Radar) committedWork(ctx context.Context, t *track, head, trunk conflict.Commit) (conflict.Work, error) {
	w := conflict.Work{Checkout: t.Root, Head: head, Files: map[string]conflict.File{}}
	if head == "" {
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
		t.committed = committed{w.Fork, head, changes}
	}
	for _, c := range t.committed.changes {
		w.Files[c.Path] = conflict.File{Version: c.New, Changed: w.Time}
	}
	return w, nil
}

// imagine returns the file that t would have if content were written to path or
// path were deleted, and the content as git would store it, if that is known.
func (t *track) imagine(ctx context.Context, path string, content []byte, deleted bool) (conflict.File, []byte, error) {
	t.reading.Lock()
	defer t.reading.Unlock()
	if deleted {
		attributes, err := t.reader.Attributes(ctx, []string{path})
		return conflict.File{Attributes: attributes[path], Changed: time.Now()}, nil, err
	}
	f, err := t.reader.Imagine(ctx, path, content)
	if err != nil {
		return conflict.File{}, nil, err
	}
	stored, _, err := f.Content()
	return conflict.File{Version: f.Version, Attributes: f.Attributes(), Changed: f.Changed}, stored, err
}

// feed gives the engine a new sighting of t.
func (r *Radar) feed(ctx context.Context, t *track, seen sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.seen = seen
	if r.tracks[t.Root] == t {
		r.judgeLocked(ctx, append(r.nameLocked(), t))
	}
}

// judgeLocked brings the engine up to date with some tracks.
func (r *Radar) judgeLocked(ctx context.Context, tracks []*track, works ...conflict.Work) {
	for _, t := range tracks {
		if t.packed.current = false; !t.counts() || t.unsettled() {
			r.engine.Remove(t.Root)
			continue
		}
		work := t.seen.work
		work.Name = t.name
		works = append(works, work)
	}
	err := r.engine.Set(ctx, works...)
	if err != nil && r.unjudged == nil && ctx.Err() == nil {
		r.opts.Logger.Warn("cannot merge the work in some checkouts", "repository", r.commonDir, "error", err)
	}
	r.unjudged, r.unpublished = err, true
}
