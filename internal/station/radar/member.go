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

// A member is a checkout that the radar follows.
type member struct {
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

// A sighting is the result of reading a member.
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

func (m *member) counts() bool { return m.seen.read && !m.seen.ignored }

func (m *member) unsettled() bool { return m.seen.Unsettled || m.seen.problem != "" }

// A request says what may have changed in a checkout. The zero request only
// checks whether git has been at work there.
type request struct {
	paths []string
	all   bool
	pace  checkout.Pace
}

// owe adds to what the member's next reading must cover.
func (m *member) owe(req request) {
	m.queue.Lock()
	defer m.queue.Unlock()
	m.pending.paths = append(m.pending.paths, req.paths...)
	m.pending.all = m.pending.all || req.all
}

// requestFor returns what must be read after some activity in a member, and
// whether its folders have changed.
func (r *Radar) requestFor(ctx context.Context, m *member, activity checkout.Activity) (req request, reshaped bool) {
	ignored := func(rel string) bool {
		ignored, _ := r.gitIgnores(ctx, m, rel) // in doubt, git status decides
		return ignored
	}
	if activity.Reshaped || len(slices.DeleteFunc(activity.Folders, ignored)) > 0 {
		return request{all: true}, true
	}
	return request{paths: slices.DeleteFunc(activity.Paths, ignored), all: activity.Flooded}, false
}

// refresh returns once the engine has a reading of m that covers req. Requests
// that arrive during a reading are all served by the next.
func (r *Radar) refresh(ctx context.Context, m *member, req request) error {
	m.owe(req)
	m.reading.Lock()
	defer m.reading.Unlock()
	m.queue.Lock()
	req.paths, req.all, m.pending = m.pending.paths, m.pending.all, request{}
	m.queue.Unlock()

	trunk := r.currentTrunk().Commit
	if !req.all && len(req.paths) == 0 && m.seen.trunk == trunk && m.seen.problem == "" && !m.reader.Moved() {
		return nil
	}
	seen, err := r.sight(ctx, m, req, trunk)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		if err.Error() != m.seen.problem {
			r.opts.Logger.Warn("cannot read a checkout", "root", m.Root, "error", err)
		}
		seen = sighting{State: checkout.State{Branch: m.Branch()}, problem: err.Error()}
	}
	seen.read, seen.ignored = true, r.opts.ignoresCheckout(m.Root, seen.Branch)
	r.feed(ctx, m, seen)
	return err
}

// refreshRivals catches up on edits to the paths that nothing has reported yet,
// in every member but one, so that a hook's answer does not wait on the patrol.
func (r *Radar) refreshRivals(ctx context.Context, except *member, paths []string) {
	r.mu.Lock()
	members := r.membersLocked()
	r.mu.Unlock()
	for _, m := range members {
		if m == except || len(paths) == 0 || !m.reading.TryLock() {
			continue
		}
		var edited []string
		if m.counts() && !m.unsettled() {
			edited = m.reader.Edited(paths)
		}
		due := len(edited) > 0 && !m.reader.Busy()
		m.reading.Unlock()
		if due {
			_ = r.refresh(ctx, m, request{paths: edited}) // the report says what went wrong
		}
	}
}

// sight reads a member and works out how it differs from where it left the trunk.
func (r *Radar) sight(ctx context.Context, m *member, req request, trunk conflict.Commit) (seen sighting, err error) {
	seen.trunk = trunk
	if req.all {
		seen.State, err = m.reader.Read(ctx, req.pace)
	} else {
		slices.Sort(req.paths)
		seen.State, err = m.reader.ReadPaths(ctx, req.pace, slices.Compact(req.paths))
	}
	if err != nil || seen.Unsettled {
		return seen, err
	}
	if seen.work, err = r.committedWork(ctx, m, seen.Head, trunk); err != nil {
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
	attributes, err := m.reader.Attributes(ctx, seen.paths)
	for path, f := range files {
		f.Attributes = attributes[path]
		files[path] = f
	}
	return seen, err
}

// committedWork returns a member's work as far as it is committed.
func (r *Radar) committedWork(ctx context.Context, m *member, head, trunk conflict.Commit) (conflict.Work, error) {
	w := conflict.Work{Checkout: m.Root, Head: head, Files: map[string]conflict.File{}}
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
	if m.committed.fork != w.Fork || m.committed.head != head {
		changes, err := conflict.Changes(ctx, r.history, w.Fork, head)
		if err != nil {
			return w, err
		}
		m.committed = committed{w.Fork, head, changes}
	}
	for _, c := range m.committed.changes {
		w.Files[c.Path] = conflict.File{Version: c.New, Changed: w.Time}
	}
	return w, nil
}

// imagine returns the file that m would have if content were written to path or
// path were deleted, and the content as git would store it, if that is known.
func (m *member) imagine(ctx context.Context, path string, content []byte, deleted bool) (conflict.File, []byte, error) {
	m.reading.Lock()
	defer m.reading.Unlock()
	if deleted {
		attributes, err := m.reader.Attributes(ctx, []string{path})
		return conflict.File{Attributes: attributes[path], Changed: time.Now()}, nil, err
	}
	f, err := m.reader.Imagine(ctx, path, content)
	if err != nil {
		return conflict.File{}, nil, err
	}
	stored, _, err := f.Content()
	return conflict.File{Version: f.Version, Attributes: f.Attributes(), Changed: f.Changed}, stored, err
}

// feed gives the engine a new sighting of m.
func (r *Radar) feed(ctx context.Context, m *member, seen sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.seen = seen
	if r.members[m.Root] == m {
		r.judgeLocked(ctx, append(r.nameLocked(), m))
	}
}

// judgeLocked brings the engine up to date with some members.
func (r *Radar) judgeLocked(ctx context.Context, members []*member, works ...conflict.Work) {
	for _, m := range members {
		if m.packed.current = false; !m.counts() || m.unsettled() {
			r.engine.Remove(m.Root)
			continue
		}
		work := m.seen.work
		work.Name = m.name
		works = append(works, work)
	}
	err := r.engine.Set(ctx, works...)
	if err != nil && r.unjudged == nil && ctx.Err() == nil {
		r.opts.Logger.Warn("cannot merge the work in some checkouts", "repository", r.commonDir, "error", err)
	}
	r.unjudged, r.unpublished = err, true
}
