package conflict

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// stepFiles is how many files one [Engine.Step] merges, which takes a few milliseconds.
const stepFiles = 16

// An Engine holds the result for every pair of works. It is not safe for
// concurrent use.
//
// A change to a work puts the pairs that it can affect in a backlog, with the paths that
// changed. Only those paths are merged again, so an edit costs little however many other
// files the checkouts have changed.
type Engine struct {
	history        History
	caches         caches
	works          map[string]*work
	results        map[pair]*pairResult
	backlog        map[pair]*task
	failed         map[pair]*task         // put back in the backlog by the next [Engine.Put]
	include        func(a, b string) bool // whether a pair is to be merged
	sortedFindings sortedFindings
	revision       uint64
}

// A pair is two checkouts, in order.
type pair [2]string

func pairOf(a, b string) pair { return pair{min(a, b), max(a, b)} }

// A task is what remains to be done before a pair's result is up to date.
type task struct {
	whole    bool     // nothing of the result can be relied on
	changed  []string // the paths that have changed since the result's layout was made
	unmerged []string // the paths whose findings are out of date
}

// NewEngine returns an Engine that holds no work.
func NewEngine(history History) *Engine {
	return &Engine{
		history: history,
		caches:  newCaches(),
		works:   map[string]*work{},
		results: map[pair]*pairResult{},
		backlog: map[pair]*task{},
		failed:  map[pair]*task{},
		include: func(a, b string) bool { return a != b },
	}
}

// WithHistory returns an Engine that holds no work, and shares this one's caches. It may be called at any time,
// and the two may be used at once.
func (e *Engine) WithHistory(history History) *Engine {
	other := NewEngine(history)
	other.caches = e.caches
	return other
}

// Only limits the Engine to the pairs of checkouts for which include reports true. It must be called
// before any work is added, and include must report false for a checkout paired with itself.
func (e *Engine) Only(include func(a, b string) bool) { e.include = include }

// Set is [Engine.Put], followed by every [Engine.Step] that is due.
func (e *Engine) Set(ctx context.Context, works ...Work) error {
	err := e.Put(ctx, works...)
	for e.Busy() {
		if stepErr := e.Step(ctx); err == nil {
			err = stepErr
		}
	}
	return err
}

// Put adds or replaces works. The conflicts are out of date for as long as the Engine is then
// [Engine.Busy], but [Engine.Try] is not.
func (e *Engine) Put(ctx context.Context, works ...Work) error {
	maps.Copy(e.backlog, e.failed)
	clear(e.failed)

	var errs []error
	trunkMoved := false
	for _, w := range works {
		if old := e.works[w.Checkout]; w.Checkout == Trunk && (old == nil || old.Head != w.Head) {
			e.works[Trunk] = newWork(w)
			trunkMoved = true
		}
	}
	if trunkMoved {
		for checkout, old := range e.works {
			if p := pairOf(Trunk, checkout); e.include(p[0], p[1]) {
				e.taskFor(p).whole = true
			}
			errs = append(errs, e.replace(ctx, old.Work, true))
		}
	}
	for _, w := range works {
		errs = append(errs, e.replace(ctx, w, false))
	}
	return errors.Join(errs...)
}

func (e *Engine) taskFor(p pair) *task {
	if e.backlog[p] == nil {
		e.backlog[p] = &task{}
	}
	return e.backlog[p]
}

// replace stores a work, and adds to the backlog what that puts out of date.
func (e *Engine) replace(ctx context.Context, next Work, trunkMoved bool) error {
	r := e.reader(ctx)
	old := e.works[next.Checkout]
	w, d := r.derive(next, old, e.works[Trunk], trunkMoved)
	for _, p := range e.affected(r, w, d) {
		t := e.taskFor(p)
		t.whole = t.whole || d.whole || r.err != nil
		t.changed = append(t.changed, d.paths...)
	}
	for p, result := range e.results {
		if len(result.retry) > 0 && slices.Contains(p[:], w.Checkout) {
			t := e.taskFor(p)
			t.unmerged = slices.AppendSeq(t.unmerged, maps.Keys(result.retry))
		}
	}
	e.works[w.Checkout] = w
	e.revision++
	return r.err
}

// affected returns the pairs whose result may differ now that w has changed. After a mere
// edit to a file, those are the pairs whose other side has changed that file too.
func (e *Engine) affected(r *reader, w *work, d delta) []pair {
	if !d.whole && len(d.paths) == 0 && r.err == nil {
		return nil
	}
	var pairs []pair
	for checkout, other := range e.works {
		if !e.include(checkout, w.Checkout) {
			continue
		}
		p := pairOf(checkout, w.Checkout)
		result := e.results[p]
		otherChanged := func(path string) bool { return r.changed(result.layout.base, other, path) }
		upToDate := result != nil && e.backlog[p] == nil && e.failed[p] == nil && result.layout.survivesEdits()
		mereEdit := !d.whole && !d.pathsChanged
		if !mereEdit || !upToDate || slices.ContainsFunc(d.paths, otherChanged) || r.err != nil {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// Busy reports whether there is a backlog for [Engine.Step] to work on.
func (e *Engine) Busy() bool { return len(e.backlog) > 0 }

// Step does a small part of the backlog, so that its caller can answer questions between
// the parts. A pair that cannot be judged keeps its conflicts and is listed by
// [Engine.Uncompared], until the next [Engine.Put] has it tried again.
func (e *Engine) Step(ctx context.Context) error {
	for p, todo := range e.backlog {
		r := e.reader(ctx)
		e.updateLayout(r, p, todo)
		if r.err == nil {
			e.mergeSome(r, p, todo)
		}
		if r.err != nil {
			e.failed[p] = todo
		}
		if r.err != nil || len(todo.unmerged) == 0 {
			delete(e.backlog, p)
		}
		return r.err
	}
	return nil
}

func (e *Engine) sides(p pair) [2]*work { return [2]*work{e.works[p[0]], e.works[p[1]]} }

// updateLayout brings a pair's layout up to date, which tells what is left to merge.
func (e *Engine) updateLayout(r *reader, p pair, todo *task) {
	result := e.results[p]
	if result != nil && !todo.whole && len(todo.changed) == 0 {
		return
	}
	var last *layout
	if result != nil && !todo.whole {
		last = result.layout
	}
	next, stale := r.computeLayout(e.sides(p), last, todo.changed)
	if r.err != nil {
		return
	}
	if result == nil {
		result = &pairResult{layout: &layout{}, findings: map[string]finding{}, retry: map[string]bool{}}
		e.results[p] = result
	}
	if todo.whole {
		stale = slices.AppendSeq(stale, maps.Keys(result.findings))
	}
	e.sortedFindings.invalidate(result.layout.finding, next.finding)
	result.layout = next
	*todo = task{unmerged: sortedSet(append(todo.unmerged, stale...))}
}

// mergeSome merges the next few of a task's paths, and stores the findings.
func (e *Engine) mergeSome(r *reader, p pair, todo *task) {
	result := e.results[p]
	for range min(stepFiles, len(todo.unmerged)) {
		path := todo.unmerged[0]
		found := r.mergeAt(e.sides(p), result.layout, path)
		if r.err != nil {
			return
		}
		e.sortedFindings.invalidate(result.findings[path], found)
		result.store(path, found)
		todo.unmerged = todo.unmerged[1:]
	}
}

// Remove forgets a checkout's work and its conflicts.
func (e *Engine) Remove(checkout string) {
	if e.works[checkout] == nil {
		return
	}
	delete(e.works, checkout)
	e.revision++
	for other := range e.works {
		p := pairOf(checkout, other)
		delete(e.results, p)
		delete(e.backlog, p)
		delete(e.failed, p)
	}
	e.sortedFindings = sortedFindings{}
}

// Landed returns the paths at which the trunk has had a checkout's change, by whatever commit. Such a change no
// longer counts. The result must not be changed.
func (e *Engine) Landed(checkout string) map[string]bool {
	if w := e.works[checkout]; w != nil {
		return w.landed
	}
	return nil
}

// A HeldWork is a work as an [Engine] holds it. None of it ever changes, and the Work is at a new address
// whenever the Engine has replaced it.
type HeldWork struct {
	*Work
	Landed map[string]bool // as in [Engine.Landed]
}

// Works returns the works that the Engine holds, in no order.
func (e *Engine) Works() []HeldWork {
	held := make([]HeldWork, 0, len(e.works))
	for _, w := range e.works {
		held = append(held, HeldWork{Work: &w.Work, Landed: w.landed})
	}
	return held
}

// Revision returns a number that grows whenever the result of [Engine.Works] changes.
func (e *Engine) Revision() uint64 { return e.revision }
