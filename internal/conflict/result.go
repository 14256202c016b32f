package conflict

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"slices"
)

// A pairResult is the outcome of merging a pair.
type pairResult struct {
	layout   *layout
	findings map[string]finding // by contested path
	retry    map[string]bool    // the paths that were not compared for a reason that may pass
}

// A finding is the outcome of merging one path, or of computing a pair's layout.
type finding struct {
	conflicts  []Conflict
	shared     []string
	uncompared []Uncompared
	hard       []Region // all the path's hard regions, of which a conflict has only the first few
}

func (r *pairResult) store(path string, f finding) {
	delete(r.findings, path)
	delete(r.retry, path)
	if len(f.conflicts)+len(f.shared)+len(f.uncompared) > 0 {
		r.findings[path] = f
	}
	// Asking a partial clone for a missing blob costs two processes, so that is left
	// until the file or a commit changes.
	if len(f.uncompared) > 0 && f.uncompared[0].Reason != Missing {
		r.retry[path] = true
	}
}

// findings yields every finding of every pair.
func (e *Engine) findings() iter.Seq2[pair, finding] {
	return func(yield func(pair, finding) bool) {
		for p, r := range e.results {
			if !yield(p, r.layout.finding) {
				return
			}
			for _, f := range r.findings {
				if !yield(p, f) {
					return
				}
			}
		}
	}
}

// sortedFindings caches the sorted findings of all pairs. Each list is nil while it is out of date. Sorting
// thousands of findings costs more than merging a file, and most edits change none.
type sortedFindings struct {
	conflicts  *[]*Conflict
	shared     *[]Shared
	uncompared *[]Uncompared
}

// invalidate drops the lists that differ once one finding replaces another.
func (l *sortedFindings) invalidate(old, next finding) {
	if !reflect.DeepEqual(old.conflicts, next.conflicts) {
		l.conflicts = nil
	}
	if !slices.Equal(old.shared, next.shared) {
		l.shared = nil
	}
	if !reflect.DeepEqual(old.uncompared, next.uncompared) {
		l.uncompared = nil
	}
}

// Conflicts returns every conflict, ordered by file and then by checkout. Their
// hunks are shared and must not be changed.
func (e *Engine) Conflicts() []Conflict {
	if e.sortedFindings.conflicts == nil {
		var all []*Conflict
		for _, f := range e.findings() {
			for i := range f.conflicts {
				all = append(all, &f.conflicts[i])
			}
		}
		slices.SortFunc(all, compareWithPaths)
		all = slices.CompactFunc(all, func(a, b *Conflict) bool { return Compare(a, b) == 0 })
		e.sortedFindings.conflicts = &all
	}
	all := slices.Grow([]Conflict(nil), len(*e.sortedFindings.conflicts))
	for _, c := range *e.sortedFindings.conflicts {
		all = append(all, *c)
	}
	return all
}

// distinct sorts conflicts in place, and keeps one of those that are about the same thing.
func distinct(conflicts []Conflict) []Conflict {
	slices.SortFunc(conflicts, func(a, b Conflict) int { return compareWithPaths(&a, &b) })
	return slices.CompactFunc(conflicts, func(a, b Conflict) bool { return Compare(&a, &b) == 0 })
}

// compareWithPaths is [Compare] with its ties broken. Several paths can lead to one
// conflict, and the first of them stands for all.
func compareWithPaths(a, b *Conflict) int {
	if order := Compare(a, b); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Sides[0].Path, b.Sides[0].Path), cmp.Compare(a.Sides[1].Path, b.Sides[1].Path))
}

// Shared returns, in order, the files that two or more checkouts have changed
// without conflict. Their lists of checkouts must not be changed.
func (e *Engine) Shared() []Shared {
	if e.sortedFindings.shared == nil {
		checkouts := map[string][]string{}
		for p, f := range e.findings() {
			for _, file := range f.shared {
				checkouts[file] = append(checkouts[file], p[:]...)
			}
		}
		var all []Shared
		for _, file := range slices.Sorted(maps.Keys(checkouts)) {
			all = append(all, Shared{File: file, Checkouts: slices.Clone(sortedSet(checkouts[file]))})
		}
		e.sortedFindings.shared = &all
	}
	return slices.Clone(*e.sortedFindings.shared)
}
