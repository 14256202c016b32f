package radar

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/sleep"
)

// A Report is what a radar knows at one moment. It must not be changed.
type Report struct {
	// Version is 0 until every checkout has been read once. It then grows with each
	// change, except to the work of a remote checkout where that meets nothing here.
	Version   uint64
	Trunk     Trunk
	Checkouts []Checkout          // ordered by Root
	Remotes   []Remote            // ordered by Root
	Conflicts []conflict.Conflict // those with remote checkouts last
	Shared    []conflict.Shared   // likewise

	// Uncompared is all that was not compared, other than what the options leave out.
	// Where nothing in it applies, the absence of a conflict means that there is none.
	Uncompared []conflict.Uncompared
	Problem    string // why some pair is uncompared as [conflict.Failed], if one is

	Submodules []string // the paths of those that any checkout has, sorted
}

// A Checkout is one working tree in a [Report].
type Checkout struct {
	Root  string
	ID    string // as [repo.Checkout.ID] gives it
	Name  string // its branch, or else its folder's name; unique among checkouts
	Trunk bool   // it has the trunk's branch checked out
	// Unsettled is set in the middle of a merge or rebase, and while the checkout
	// cannot be read. Its conflicts are then unknown, not cleared.
	Unsettled  bool
	Problem    string    // why it cannot be read, if it cannot
	Changed    []string  // the paths of its work that has not landed, sorted
	LastChange time.Time // the newest of that work; zero if it has none

	// SharedWork is its work as others are to have it, after [Radar.Share]. It is zero if
	// that cannot be shared.
	SharedWork worksync.SharedWork
}

// Checkout returns the checkout at root, and whether there is one.
func (r Report) Checkout(root string) (Checkout, bool) {
	i, ok := slices.BinarySearchFunc(r.Checkouts, root, func(c Checkout, root string) int { return cmp.Compare(c.Root, root) })
	if !ok {
		return Checkout{}, false
	}
	return r.Checkouts[i], true
}

// Report returns the latest report, without waiting.
func (r *Radar) Report() Report { return *r.report.Load() }

// publish makes a new report if anything has changed since the last. It waits
// for an inventory to end, so as never to show some checkouts read against a new
// trunk and others not.
func (r *Radar) publish() {
	for done := false; !done; runtime.Gosched() { // which lets a waiting question take the locks
		r.listing.Lock()
		done = r.stepLocked()
		r.listing.Unlock()
	}
}

// publishLocked is [Radar.publish] for a caller that holds listing, and not mu.
func (r *Radar) publishLocked() {
	for done := false; !done; {
		done = r.stepLocked()
	}
}

// stepLocked has the engine do a part of its backlog or, if there is none, makes the report
// and returns true. The locks are free between the parts, so that edits are still held while
// thousands of files are merged. Its caller holds listing, and not mu.
func (r *Radar) stepLocked() (done bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.engine.Busy() {
		r.noteFailureLocked(r.ctx, r.engine.Step(r.ctx))
		return false
	}
	r.renewReportLocked()
	return true
}

func (r *Radar) renewReportLocked() {
	if !r.unpublished || r.layout.shared == nil {
		return
	}
	r.unpublished = false
	r.crossLocked(r.ctx)
	last := r.Report()
	next := Report{
		Version:    last.Version,
		Trunk:      r.trunk,
		Conflicts:  r.engine.Conflicts(),
		Shared:     r.engine.Shared(),
		Uncompared: r.uncomparedLocked(),
		Submodules: r.submodulesLocked(),
	}
	if r.unjudged != nil {
		next.Problem = r.unjudged.Error()
	}
	r.crossing.addTo(&next)
	next.Conflicts = slices.DeleteFunc(next.Conflicts, r.opts.ignoresConflict)
	next.Uncompared = slices.DeleteFunc(conflict.SortUncompared(next.Uncompared), func(u conflict.Uncompared) bool {
		return u.File != "" && r.opts.ignoresPath(u.File)
	})
	for _, root := range slices.Sorted(maps.Keys(r.tracks)) {
		if t := r.tracks[root]; t.counts() {
			next.Checkouts = append(next.Checkouts, r.describeLocked(t))
		}
	}
	news := last.Version == 0 || last.Trunk != next.Trunk ||
		!reflect.DeepEqual(last.Conflicts, next.Conflicts) ||
		!reflect.DeepEqual(last.Shared, next.Shared) ||
		!reflect.DeepEqual(last.Uncompared, next.Uncompared) ||
		!slices.Equal(last.Submodules, next.Submodules) ||
		!slices.EqualFunc(last.Checkouts, next.Checkouts, func(a, b Checkout) bool {
			return a.Root == b.Root && a.Unsettled == b.Unsettled && a.SharedWork.Manifest == b.SharedWork.Manifest
		}) ||
		!slices.EqualFunc(last.Remotes, next.Remotes, func(a, b Remote) bool {
			return a.Root == b.Root && a.Guessed == b.Guessed && slices.Equal(a.Behind, b.Behind) && slices.Equal(a.Withheld, b.Withheld)
		})
	if news || !reflect.DeepEqual(last.Checkouts, next.Checkouts) {
		next.Version++
	}
	r.report.Store(&next)
	if news {
		sleep.Wake(r.news)
	}
}

// uncomparedLocked returns what was not compared among this clone's checkouts.
func (r *Radar) uncomparedLocked() []conflict.Uncompared {
	all := append(r.engine.Uncompared(), r.uncomparedSubmodulesLocked()...)
	for _, t := range r.tracks {
		if why := t.skipped(); why != "" && !t.seen.ignored {
			all = append(all, conflict.Uncompared{Checkouts: []string{t.Root}, Reason: why})
		}
	}
	return all
}

// skipped returns why the whole of a track is not compared, or "" if it is.
func (t *track) skipped() conflict.Reason {
	switch {
	case t.seen.problem != "":
		return conflict.Unreadable
	case t.seen.Unsettled:
		return conflict.Unsettled
	}
	return ""
}

func (r *Radar) describeLocked(t *track) Checkout {
	c := Checkout{
		Root:       t.Root,
		ID:         r.layout.ids[t.Root],
		Name:       t.name,
		Trunk:      t.seen.Branch != "" && t.seen.Branch == r.trunk.Branch,
		Unsettled:  t.unsettled(),
		Problem:    t.seen.problem,
		SharedWork: t.packed.SharedWork,
	}
	work := r.unlandedLocked(t)
	c.Changed, c.LastChange = work.paths, work.last
	return c
}

// nameLocked gives each track a name of its own, and returns those whose name
// has changed.
func (r *Radar) nameLocked() []*track {
	preferred := func(t *track) string { return cmp.Or(t.seen.Branch, filepath.Base(t.Root)) }
	claims := map[string]int{}
	for _, t := range r.tracks {
		claims[preferred(t)]++
	}
	var renamed []*track
	for _, t := range r.tracks {
		name := preferred(t)
		if claims[name] > 1 {
			name += " (" + t.Root + ")"
		}
		if name != t.name {
			t.name, renamed = name, append(renamed, t)
		}
	}
	return renamed
}
