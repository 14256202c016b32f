package conflict

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// An Engine holds the ruling on every pair of works. It is not safe for
// concurrent use.
type Engine struct {
	history History
	memo    memo
	works   map[string]*work
	rulings map[pair]ruling
	stale   map[pair]bool // to be judged again
	judges  func(a, b string) bool
}

// A pair is two checkouts, in order.
type pair [2]string

func pairOf(a, b string) pair { return pair{min(a, b), max(a, b)} }

// A ruling is what came of merging a pair.
type ruling struct {
	base       *ancestor
	conflicts  []Conflict
	shared     []string
	uncompared []Uncompared
	renamed    bool // it rests on a search for renames, which any new file's content can sway
}

// A work is a [Work] with what the engine derives from it.
type work struct {
	Work
	folders map[string]bool // those that hold a file in Files
	deletes bool            // whether Files deletes anything
	landed  map[string]bool // the paths in Files whose change the trunk has had
	sound   bool            // no error got in the way of finding those
}

// NewEngine returns an Engine that holds no work.
func NewEngine(history History) *Engine {
	return &Engine{
		history: history,
		memo:    newMemo(),
		works:   map[string]*work{},
		rulings: map[pair]ruling{},
		stale:   map[pair]bool{},
		judges:  func(a, b string) bool { return a != b },
	}
}

// Only confines an Engine that holds no work yet to some pairs of checkouts, which
// must each be of two.
func (e *Engine) Only(judges func(a, b string) bool) { e.judges = judges }

// Set adds or replaces works, whose Files must not be changed afterwards. It
// judges again only the pairs that the difference can affect: after an edit to a
// file, those whose other side has changed that file too. A pair that cannot be
// judged keeps its ruling and is listed by [Engine.Uncompared], and the next call
// tries it again.
func (e *Engine) Set(ctx context.Context, works ...Work) error {
	var errs []error
	trunkMoved := false
	for _, w := range works {
		if old := e.works[w.Checkout]; w.Checkout == Trunk && (old == nil || old.Head != w.Head) {
			e.works[Trunk], trunkMoved = &work{Work: w}, true
		}
	}
	if trunkMoved {
		for checkout, old := range e.works {
			e.stale[pairOf(Trunk, checkout)] = true
			errs = append(errs, e.replace(ctx, old.Work, true))
		}
	}
	for _, w := range works {
		errs = append(errs, e.replace(ctx, w, false))
	}
	return errors.Join(append(errs, e.settle(ctx))...)
}

func (e *Engine) replace(ctx context.Context, next Work, trunkMoved bool) error {
	r := e.reader(ctx)
	old := e.works[next.Checkout]
	w := r.derive(next, old, e.works[Trunk], trunkMoved)
	for _, p := range e.affected(r, old, w) {
		e.stale[p] = true
	}
	e.works[w.Checkout] = w
	return r.err
}

func (e *Engine) settle(ctx context.Context) error {
	var first error
	for p := range e.stale {
		a, b := e.works[p[0]], e.works[p[1]]
		if a != nil && b != nil && e.judges(p[0], p[1]) {
			r := e.reader(ctx)
			v := r.judge(a, b, e.rulings[p].base)
			if r.err != nil {
				first = r.err
				continue
			}
			e.rulings[p] = v
		}
		delete(e.stale, p)
	}
	return first
}

// affected returns the pairs whose ruling may differ once w replaces old.
func (e *Engine) affected(r *reader, old, w *work) []pair {
	edited, onlyEdits := r.edits(old, w)
	var pairs []pair
	for checkout, other := range e.works {
		if !e.judges(checkout, w.Checkout) {
			continue
		}
		p := pairOf(checkout, w.Checkout)
		v, judged := e.rulings[p]
		concerns := func(path string) bool { return v.renamed || r.changed(v.base, other, path) }
		if !onlyEdits || !judged || slices.ContainsFunc(edited, concerns) || r.err != nil {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// edits returns the paths at which w differs from old, and whether that is all:
// no file came or went, and nothing else about the work changed.
func (r *reader) edits(old, w *work) (paths []string, only bool) {
	if old == nil || old.Head != w.Head || old.Fork != w.Fork || old.Name != w.Name || !maps.Equal(old.landed, w.landed) {
		return nil, false
	}
	for path, file := range w.Files {
		if before, ok := old.Files[path]; !ok || before != file {
			paths = append(paths, path)
		}
	}
	for path := range old.Files {
		if _, ok := w.Files[path]; !ok {
			paths = append(paths, path)
		}
	}
	return paths, !slices.ContainsFunc(paths, func(path string) bool {
		return r.file(old, path).IsFile() != r.file(w, path).IsFile()
	})
}

// Remove forgets a checkout's work and its conflicts.
func (e *Engine) Remove(checkout string) {
	delete(e.works, checkout)
	for other := range e.works {
		delete(e.rulings, pairOf(checkout, other))
	}
}

// Try returns the conflicts that a checkout does not have now, and would have if
// path held file, whose content is given, or nil if it is not to be had. It
// changes nothing.
func (e *Engine) Try(ctx context.Context, checkout, path string, file File, content []byte) ([]Conflict, error) {
	old := e.works[checkout]
	if old == nil {
		return nil, nil
	}
	r := e.reader(ctx)
	if content != nil {
		r.contents[file.ID] = content
	}
	next := old.Work
	next.Files = map[string]File{}
	maps.Copy(next.Files, old.Files)
	next.Files[path] = file
	if file.Version == r.version(old.Fork, path).AsFile() {
		delete(next.Files, path)
	}
	w := r.derive(next, old, e.works[Trunk], false)

	var created []Conflict
	for _, p := range e.affected(r, old, w) {
		sides := [2]*work{e.works[p[0]], e.works[p[1]]}
		sides[slices.Index(p[:], checkout)] = w
		before := e.rulings[p]
		for _, c := range r.judge(sides[0], sides[1], before.base).conflicts {
			known := func(k Conflict) bool { return compare(k, c) == 0 && (c.Inherited || !k.Inherited) }
			if !slices.ContainsFunc(before.conflicts, known) {
				created = append(created, c)
			}
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	slices.SortFunc(created, compare)
	return created, nil
}

// Conflicts returns every conflict, ordered by file and then by checkout. Their
// hunks are shared and must not be changed.
func (e *Engine) Conflicts() []Conflict {
	var all []Conflict
	for _, v := range e.rulings {
		all = append(all, v.conflicts...)
	}
	slices.SortFunc(all, compare)
	return all
}

// Shared returns, in order, the files that two or more checkouts have changed
// without conflict.
func (e *Engine) Shared() []Shared {
	checkouts := map[string][]string{}
	for p, v := range e.rulings {
		for _, file := range v.shared {
			checkouts[file] = append(checkouts[file], p[:]...)
		}
	}
	var all []Shared
	for _, file := range slices.Sorted(maps.Keys(checkouts)) {
		slices.Sort(checkouts[file])
		all = append(all, Shared{File: file, Checkouts: slices.Clone(slices.Compact(checkouts[file]))})
	}
	return all
}

// Landed reports whether the trunk has had a checkout's change to path, by
// whatever commit. Such a change no longer counts.
func (e *Engine) Landed(checkout, path string) bool {
	w := e.works[checkout]
	return w != nil && w.landed[path]
}
