package match

import (
	"math"
	"slices"
)

// A Similarity is the evidence, in their words, that two descriptions are of the
// same work. Rarity and Spelling rank well, but cannot tell the same work from a
// different feature of the same code. Only Agreement can.
type Similarity struct {
	Shared []string // the stems that both have

	// Rarity grows with each shared term, and by more the fewer others use it.
	Rarity float64

	// Spelling is how alike their letters are, from 0 to 1.
	Spelling float64

	// Agreement is the share of the fuller description that the other also says, from
	// 0 to 1. It is 0 if each says something that the other does not.
	Agreement float64

	// Comparable is false if what they share could be mere chance, or if they are
	// numbered parts of one job, such as "port chapter 3" and "port chapter 4".
	Comparable bool
}

// NearCertain is the [Similarity.Agreement] from which two descriptions are taken
// to be of the same work.
const NearCertain = 0.75

// Compare compares two descriptions. Holders counts the descriptions other than a that
// have a term.
func Compare(a, b *Work, holders func(Term) int) Similarity {
	const loneTermSpelling = 0.45 // one specific term in common must be about half of what they say
	a, b = a.spelledAs(b), b.spelledAs(a)
	s := Similarity{Spelling: spelling(a, b), Agreement: agreement(a, b)}
	s.Shared, s.Rarity = rarity(a, b, holders)
	specific := 0
	for _, t := range a.Terms {
		if !t.isCommon() && b.Terms.Has(t) {
			specific++
		}
	}
	sharesEnough := specific > 1 || specific == 1 && s.Spelling >= loneTermSpelling
	s.Comparable = sharesEnough && !areNumberedParts(a, b)
	return s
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

// agreement returns [Similarity.Agreement].
func agreement(a, b *Work) float64 {
	short, full := a, b
	if !full.saysAllOf(short) {
		short, full = b, a
	}
	goalsDiffer := a.goal != anyGoal && b.goal != anyGoal && a.goal != b.goal
	if goalsDiffer || !full.saysAllOf(short) {
		return 0
	}
	addsActivity := slices.ContainsFunc(full.words, func(w word) bool {
		return isOtherActivity(w.stem) && !short.Terms.Has(w.term)
	})
	// One word in common, as in "fix the cache", leaves room for any number of tasks.
	tooVague := short.Terms.countSpecific() == 0 ||
		short.Terms.countSpecific() == 1 && len(full.Terms) > len(short.Terms)
	if addsActivity || tooVague {
		return 0
	}
	return float64(
		short.Terms.countSpecific()+len(short.details),
	) / float64(
		full.Terms.countSpecific()+len(full.details),
	)
}

// saysAllOf reports whether w has every term and detail that other has.
func (w *Work) saysAllOf(other *Work) bool {
	return w.Terms.HasAll(other.Terms) && (len(other.details) == 0 || w.details.HasAll(other.details))
}

// areNumberedParts reports whether each has a number of its own, and nothing else.
func areNumberedParts(a, b *Work) bool {
	ownWord := func(v, w *Work) bool {
		return slices.ContainsFunc(v.Terms, func(t Term) bool { return !t.isNumber() && !w.Terms.Has(t) })
	}
	return !a.Terms.HasAll(b.Terms) && !b.Terms.HasAll(a.Terms) && !ownWord(a, b) && !ownWord(b, a)
}

// Restates reports whether one author's two descriptions are of one thing. That is likelier
// than it is for two authors, so it takes less than [NearCertain].
func Restates(a, b *Work) bool {
	const (
		leastAgreement = 0.5
		manyTerms      = 3
	)
	s := Compare(a, b, func(Term) int { return 1 })
	mostlyShared := 3*len(s.Shared) >= 2*max(len(a.Terms), len(b.Terms))
	return s.Agreement >= leastAgreement || s.Comparable && len(s.Shared) >= manyTerms && mostlyShared
}

// Weights turn a [Similarity] into the log-odds that it is the same work.
type Weights struct {
	Bias, Rarity, Spelling float64

	Threshold float64 // the log-odds that are worth a mention
}

// Tuned returns the weights that bench/duplicate fits to pull requests whose
// reviewers marked them as duplicates.
func Tuned() Weights {
	return Weights{Bias: -6.02, Rarity: 4.14, Spelling: 4.96, Threshold: -1.56}
}

// Odds returns the log-odds of a similarity.
func (w Weights) Odds(s Similarity) float64 {
	return w.Bias + w.Rarity*s.Rarity + w.Spelling*s.Spelling
}
