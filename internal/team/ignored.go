package team

import (
	"cmp"
	"slices"

	"huddle/internal/conflict"
)

// stillChanges reports whether each of the station's own sides of a conflict has work on its file.
func (s *survey) stillChanges(c *Conflict) bool {
	for _, side := range c.Sides {
		own := side.Checkout != conflict.Trunk && cmp.Or(side.Repository, c.Repository) == s.repository
		if own && !s.checkouts[side.Checkout].Has(cmp.Or(side.Path, c.File)) {
			return false
		}
	}
	return true
}

// dropIgnored ends, without telling anyone that they have cleared, the conflicts that a
// change of the ignore settings may have taken out of a survey. It returns the others.
func (t *Team) dropIgnored(over []*Conflict, last, next *survey) (cleared []*Conflict) {
	slices.SortFunc(over, byFile)
	for _, c := range over {
		if next.ignoring != "" && next.ignoring != last.ignoring && !next.stillChanges(c) {
			t.emitResolved(c)
		} else {
			cleared = append(cleared, c)
		}
	}
	return cleared
}
