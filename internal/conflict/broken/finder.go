// Package broken finds the work that git merges cleanly and that then cannot work, because one side has removed,
// renamed or changed a definition and the other has added a use of it. It is pure.
//
// A side is what a checkout has changed since it left the trunk or its parent branch, or what the trunk has
// changed since then. A use is new if its file has more such uses than it had, so a use that was only edited or
// moved is left to the merge. Package symbols says whether it refers to the definition for certain, or only
// may. It is then reported as follows.
//
//   - If the use is certain, and the definition was renamed or takes other arguments, at once. The side that
//     renamed it need not have updated all its own uses yet.
//   - If the use only names such a definition's type, as long as no other type of that name has that member.
//   - Otherwise only if that side is left with nothing that the use could refer to, and with no such use of its
//     own. That takes a search of the whole repository, and is what keeps a move that is half done, an inherited
//     method or a library's name from being reported.
//
// Nothing is reported if the definition has moved, or if the side with the use has itself changed or added a
// definition of that name. An ordinary edit costs one pass over the edited file: uses are read only once a side
// has lost a definition, and only in files that have gained a line with its name.
package broken

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"huddle/internal/conflict"
)

// A History is a [conflict.History] that can also be searched.
type History interface {
	conflict.History
	// Search returns the paths of a commit's files that have one of the extensions, and hold a word.
	Search(ctx context.Context, c conflict.Commit, word string, extensions []string) ([]string, error)
}

// A Finder finds the breaks among some works, and keeps what it has read for the next time. It is not safe for
// concurrent use.
type Finder struct {
	reader
	works   map[string]*work
	results map[direction]result
}

// A direction is a pair of checkouts, of which one may have changed a definition that the other uses.
type direction struct{ definer, user string }

// A result is the breaks in one direction, and the works that they were found in.
type result struct {
	definer, user *conflict.Work
	from          [2]conflict.Commit // where the changes of each begin
	breaks        []conflict.Conflict
	usages        map[usageKey]usage
}

// NewFinder returns a Finder that has read nothing yet.
func NewFinder(history History) *Finder {
	return &Finder{reader: newReader(history), works: map[string]*work{}, results: map[direction]result{}}
}

// WithHistory returns a Finder that knows no work, and shares this one's caches. It may be called at any time,
// and the two may be used at once.
func (f *Finder) WithHistory(history History) *Finder {
	other := NewFinder(history)
	other.reader = f.reader
	other.history = history
	return other
}

// Find returns, in order, the [conflict.Broken] conflicts of each pair of works that include accepts. If it
// accepts a checkout with itself, those are the new uses that the checkout's own changes have broken.
//
// What cannot be read raises nothing, and ends no break that the last call found.
func (f *Finder) Find(
	ctx context.Context,
	held []conflict.HeldWork,
	include func(a, b string) bool,
) []conflict.Conflict {
	f.update(held)
	var all []conflict.Conflict
	for _, definer := range f.works {
		for _, user := range f.works {
			d := direction{definer.Checkout, user.Checkout}
			if !definer.hasCode() || !user.hasCode() || !include(d.definer, d.user) {
				delete(f.results, d)
				continue
			}
			last := f.results[d]
			if last.definer != definer.Work || last.user != user.Work {
				last = f.compare(ctx, definer, user, last)
				f.results[d] = last
			}
			all = append(all, last.breaks...)
		}
	}
	f.forgetUnused()
	slices.SortFunc(all, func(a, b conflict.Conflict) int {
		return cmp.Or(conflict.Compare(&a, &b), cmp.Compare(a.Definer(), b.Definer()))
	})
	return slices.CompactFunc(all, func(a, b conflict.Conflict) bool { return conflict.Compare(&a, &b) == 0 })
}

// update replaces the works by the held ones.
func (f *Finder) update(held []conflict.HeldWork) {
	next := make(map[string]*work, len(held))
	for _, h := range held {
		w := cmp.Or(f.works[h.Checkout], newWork())
		if w.Work != h.Work {
			w.set(h)
		}
		next[h.Checkout] = w
	}
	f.works = next
}

// forgetUnused drops the results of works that have gone, and the sides that no result rests on.
func (f *Finder) forgetUnused() {
	used := map[*side]bool{}
	for d, r := range f.results {
		definer, user := f.works[d.definer], f.works[d.user]
		if definer == nil || user == nil {
			delete(f.results, d)
			continue
		}
		used[definer.sides[r.from[0]]] = true
		used[user.sides[r.from[1]]] = true
	}
	for _, w := range f.works {
		maps.DeleteFunc(w.sides, func(_ conflict.Commit, s *side) bool { return !used[s] })
	}
}

// compare finds the breaks in one direction, given its last result.
func (f *Finder) compare(ctx context.Context, definer, user *work, last result) result {
	r := result{definer: definer.Work, user: user.Work}
	from, related, err := f.starts(ctx, definer.Work, user.Work)
	r.from = from
	if err != nil {
		r.breaks = last.breaks
		return r
	}
	if !related {
		return r
	}
	c := comparison{reader: &f.reader, definer: definer.since(r.from[0]), user: user.since(r.from[1])}
	r.usages = map[usageKey]usage{}
	c.lastUsages, c.usages = last.usages, r.usages
	r.breaks = c.breaks(ctx, last.breaks)
	return r
}

// starts returns the commit from which each of two works has its own changes. It reports false if the two are not
// to be compared.
func (f *Finder) starts(ctx context.Context, a, b *conflict.Work) (from [2]conflict.Commit, ok bool, err error) {
	if awaitsRebase(a, b) || awaitsRebase(b, a) || a.Fork == "" || b.Fork == "" {
		return from, false, nil
	}
	if a == b {
		return [2]conflict.Commit{ownStart(a), ownStart(a)}, a.Checkout != conflict.Trunk, nil
	}
	bases, err := f.history.Bases(ctx, a.Head, b.Head)
	if err != nil || len(bases) == 0 {
		return from, false, err
	}
	for i, w := range []*conflict.Work{a, b} {
		if from[i], err = f.start(ctx, w, bases[0]); err != nil {
			return from, false, err
		}
	}
	return from, true, nil
}

// awaitsRebase reports whether a work is stacked on commits that another has replaced. Until it is rebased, the
// two hold two versions of one change.
func awaitsRebase(child, parent *conflict.Work) bool {
	return child.Parent.Replaced && child.Parent.Checkout == parent.Checkout
}

// ownStart returns the commit after which a checkout's changes are its own.
func ownStart(w *conflict.Work) conflict.Commit { return cmp.Or(w.Parent.Base, w.Fork) }

// start returns the later of a merge base and a work's own start. What a checkout has from the trunk or from its
// parent is reported as theirs.
func (f *Finder) start(ctx context.Context, w *conflict.Work, base conflict.Commit) (conflict.Commit, error) {
	own := ownStart(w)
	if w.Checkout == conflict.Trunk || base == own {
		return base, nil
	}
	common, err := f.history.Bases(ctx, own, base)
	if slices.Contains(common, own) {
		return base, err
	}
	return own, err
}
