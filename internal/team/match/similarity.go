package match

import (
	"math"
	"slices"
)

// A Similarity is the evidence, in their words, that two descriptions are of the
// same work.
type Similarity struct {
	Shared []string // the stems that both have

	// Rarity grows with each shared term, and by more the fewer others use it.
	// That is what makes a phrase count for more in a small team.
	Rarity float64

	Spelling float64 // how alike their letters are, from 0 to 1
	RunnerUp float64 // the best Spelling of some other work: if high, this is just how the team talks

	Identical bool        // they have the very same terms, and not only common ones
	Distinct  Distinction // if set, it outweighs the rest
}

// Compare compares a description with each of the candidates. Holders counts all the
// descriptions other than w that have a term, whether or not they are candidates.
func Compare(w *Work, candidates []*Work, holders func(Term) int) []Similarity {
	all := make([]Similarity, len(candidates))
	for i, r := range candidates {
		all[i].Spelling = spelling(w, r)
	}
	for i, r := range candidates {
		l := &all[i]
		a := w.spelledAs(r)
		b := r.spelledAs(w)
		l.Distinct = distinguish(a, b)
		l.Identical = slices.Equal(a.Terms, b.Terms) && slices.ContainsFunc(a.words, word.isSpecific)
		// Near copies of this candidate do not count against it: several agents may be on the same work.
		var nearCopies []*Work
		for j, other := range candidates {
			switch {
			case j == i:
			case l.Distinct == "" && areNearCopies(r, other):
				nearCopies = append(nearCopies, other)
			default:
				l.RunnerUp = max(l.RunnerUp, all[j].Spelling)
			}
		}
		l.Shared, l.Rarity = rarity(a, b, func(t Term) int {
			n := holders(t)
			for _, nearCopy := range nearCopies {
				if nearCopy.Terms.Has(t) {
					n--
				}
			}
			return n
		})
	}
	return all
}

// areNearCopies reports whether one description only adds a little to the other.
func areNearCopies(a, b *Work) bool {
	const alike = 0.7
	if spelling(a, b) < alike {
		return false
	}
	oneHasAll := a.Terms.HasAll(b.Terms) || b.Terms.HasAll(a.Terms)
	return oneHasAll && distinguish(a, b) == ""
}

func rarity(a, b *Work, holders func(Term) int) (shared []string, rarity float64) {
	const (
		commonWeight = 0.6
		usualPairs   = 7 * 7 // what two descriptions share by chance grows as the product of their sizes
	)
	for _, t := range a.Terms {
		if !b.Terms.Has(t) {
			continue
		}
		// The parts of one identifier occur together, so each counts for less.
		v := a.simplestUse(t)
		w := b.simplestUse(t)
		weight := 1 / math.Sqrt(float64(min(v.parts, w.parts))) / float64(max(holders(t), 1))
		if t.isCommon() {
			weight *= commonWeight
		}
		if v.label || w.label { // it names an area, in which there is other work
			weight *= commonWeight
		}
		shared = append(shared, v.stem)
		rarity += weight
	}
	slices.Sort(shared)
	return shared, math.Log1p(rarity * usualPairs / float64(max(len(a.Terms)*len(b.Terms), usualPairs)))
}

// simplestUse returns the occurrence of a term in w whose identifier has the fewest parts.
func (w *Work) simplestUse(t Term) (best word) {
	for _, x := range w.words {
		if x.term == t && (best.parts == 0 || x.parts < best.parts) {
			best = x
		}
	}
	return best
}

// Weights turn a [Similarity] into the log-odds that it is the same work.
type Weights struct {
	Bias, Rarity, Spelling, RunnerUp float64

	Threshold float64 // the log-odds that are worth an alert
}

// Tuned returns the weights that bench/duplicate fits to pull requests whose
// reviewers marked them as duplicates.
func Tuned() Weights {
	return Weights{Bias: -4.51, Rarity: 3.51, Spelling: 5.19, RunnerUp: -3.00, Threshold: 0.74}
}

// Odds returns the log-odds of a similarity, whatever its [Similarity.Distinct].
func (w Weights) Odds(l Similarity) float64 {
	const ofIdentical = 2 // when many agents have the same task, none of its terms is rare
	odds := w.Bias + w.Rarity*l.Rarity + w.Spelling*l.Spelling + w.RunnerUp*l.RunnerUp
	if l.Identical {
		return max(odds, ofIdentical)
	}
	return odds
}

// SameWork reports whether two descriptions are of the same work, with no others
// to go by.
func (w Weights) SameWork(a, b *Work) bool {
	l := Compare(a, []*Work{b}, func(Term) int { return 1 })[0]
	return l.Distinct == "" && w.Odds(l) >= w.Threshold
}
