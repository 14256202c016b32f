// Package bounded keeps the first, the last or the best few items of a list.
package bounded

import "slices"

// First returns the first n elements of s.
func First[E any](s []E, n int) []E { return s[:min(len(s), n)] }

// Last returns the last n elements of s, reusing its storage.
func Last[E any](s []E, n int) []E { return slices.Delete(s, 0, max(len(s)-n, 0)) }

// A Top keeps the first few of the distinct items offered to it, in order.
type Top[E comparable] struct {
	Limit   int
	Compare func(a, b E) int // a total order, as for [slices.SortFunc]
	Items   []E
}

// Offer keeps an item if it is new and among the first few.
func (t *Top[E]) Offer(e E) {
	if len(t.Items) == t.Limit && t.Compare(e, t.Items[t.Limit-1]) >= 0 {
		return
	}
	if i, found := slices.BinarySearchFunc(t.Items, e, t.Compare); !found {
		t.Items = First(slices.Insert(t.Items, i, e), t.Limit)
	}
}
