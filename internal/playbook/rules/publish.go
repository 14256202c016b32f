package rules

import (
	"slices"
	"strings"
)

// Unearned returns a product that is in a later phase here than on a published board, and one of the
// unpublished files that its gates judged on the way. It reports false if there is none. Publishing
// such a phase would show it without the work that earned it.
func (b *Board) Unearned(published *Board, unpublished []string) (p *Product, file string, found bool) {
	for _, p := range b.Products {
		from := 0
		if earlier := published.products[productKey(p.Name)]; earlier != nil {
			from = b.Plan.phaseIndex(earlier.Phase)
		}
		to := b.Plan.phaseIndex(p.Phase)
		if from < 0 || to <= from {
			continue
		}
		for _, file := range unpublished {
			judged := func(ph Phase) bool { return ph.judges(p.Name, file) }
			if !Owns(file) && slices.ContainsFunc(b.Plan.Phases[from:to], judged) {
				return p, file, true
			}
		}
	}
	return nil, "", false
}

// Judges reports whether a file is the product's own, or one that the gates of its phase look at.
func (p *Product) Judges(file string) bool { return p.phase.judges(p.Name, file) }

// judges reports whether a file is the product's own, or one that the phase's gates look at for it.
func (ph Phase) judges(product, file string) bool {
	if InProduct(product, file) {
		return true
	}
	return slices.ContainsFunc(ph.Gates, func(g Gate) bool {
		if g.Exists != nil {
			return MatchesAny(Globs(g.Exists, product), file)
		}
		return g.Covers(product)(file)
	})
}

// InProduct reports whether a file is in a product's folder.
func InProduct(product, file string) bool { return strings.HasPrefix(file, "products/"+product+"/") }
