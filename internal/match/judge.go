package match

import (
	"math"
	"slices"
)

// A Bearing says how much a document bears on a topic.
type Bearing struct {
	Covered float64 // the weighted part of the topic that the document covers, up to 1
	Needed  float64 // what it must cover, given the sort of terms shared, not to be chance
}

// Holds reports whether the document bears on the topic.
func (b Bearing) Holds() bool { return b.Covered >= b.Needed }

// Bearing weighs a document against a topic.
func (x *Index[D]) Bearing(doc, topic Terms) Bearing {
	const (
		enoughOfSeveral  = 0.25
		enoughOfOne      = 0.45
		enoughOfDecision = 0.3 // to miss a decision costs more than to miss a finding
		enoughTerms      = 4   // a long topic, such as a whole prompt, is never mostly covered
	)
	both, size, shared := x.share(topic, doc, 1)
	if len(shared) == 0 {
		return Bearing{0, enoughOfOne}
	}
	b := Bearing{both / size * focus(doc), enoughOfOne}
	switch telling := len(slices.DeleteFunc(shared, Term.isCommon)); {
	case telling >= enoughTerms && 3*len(shared) >= len(doc):
		b.Needed = min(enoughOfSeveral, b.Covered*(enoughTerms/float64(telling)))
	case telling > 1:
		b.Needed = enoughOfSeveral
	case telling > 0 && slices.ContainsFunc(doc, Term.isDecision):
		b.Needed = enoughOfDecision
	}
	return b
}

// Rare reports whether few enough documents hold one of the terms for a mention
// of them all to single a document out.
func (x *Index[D]) Rare(terms Terms) bool {
	const few = 5
	return slices.ContainsFunc(terms, func(t Term) bool { return len(x.postings[t]) <= few })
}

// share sums the weights, raised to a power, of the terms of a that b holds and
// of all the terms of a, and returns the first.
func (x *Index[D]) share(a, b Terms, power float64) (both, all float64, shared Terms) {
	const commonWeight = 0.5
	for _, t := range a {
		w := math.Pow(x.weight(t), power)
		if t.isCommon() {
			w *= commonWeight
		}
		all += w
		if b.Has(t) {
			both += w
			shared = append(shared, t)
		}
	}
	return both, all, shared
}
