package land

import (
	"cmp"
	"slices"
)

// rank puts unfinished work last, so that a dry run gives the finished work the results that a landing would.
func (p *piece) rank() int {
	if p.Checkout != "" {
		return 1
	}
	return 0
}

// order returns the pieces with parents before their children, and otherwise the oldest first, so that newer
// work cannot keep older work waiting. Age goes by the author's date, which a rebase keeps.
func order(pieces []*piece) []*piece {
	byAge := slices.Clone(pieces)
	slices.SortStableFunc(byAge, func(a, b *piece) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.began, b.began))
	})

	var ordered []*piece
	seen := make(map[*piece]bool)
	var add func(*piece)
	add = func(p *piece) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, other := range byAge {
			if p.buildsOn(other) {
				add(other)
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range byAge {
		add(p)
	}
	return ordered
}
