package match

import "slices"

// A Relevance says how much a document bears on a topic.
type Relevance struct {
	Covered float64 // the weighted part of the topic that the document covers, up to 1
	Needed  float64 // what it must cover, given the sort of terms shared, not to be chance
}

// Relevant reports whether the document bears on the topic.
func (b Relevance) Relevant() bool { return b.Covered >= b.Needed }

// Relevance weighs a document against a topic.
func (x *Index[D]) Relevance(doc, topic Terms) Relevance {
	const (
		enoughOfSeveral  = 0.25
		enoughOfOne      = 0.45
		enoughOfDecision = 0.3 // to miss a decision costs more than to miss a finding
		enoughTerms      = 4   // a long topic, such as a whole prompt, is never mostly covered
	)
	both, size, shared := x.share(topic, doc)
	if len(shared) == 0 {
		return Relevance{0, enoughOfOne}
	}
	b := Relevance{both / size * focus(doc), enoughOfOne}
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

// Holders counts the documents, besides one, that hold a term.
func (x *Index[D]) Holders(t Term, besides D) int {
	if i, ok := x.slotOf[besides]; ok && x.slots[i].terms.Has(t) {
		return len(x.postings[t]) - 1
	}
	return len(x.postings[t])
}

// Rare reports whether few enough documents hold one of the terms for a mention
// of them all to single a document out.
func (x *Index[D]) Rare(terms Terms) bool {
	const few = 5
	return slices.ContainsFunc(terms, func(t Term) bool { return len(x.postings[t]) <= few })
}

// share sums the weights of the terms of a that b holds and
// of all the terms of a, and returns the first.
func (x *Index[D]) share(a, b Terms) (both, all float64, shared Terms) {
	const commonWeight = 0.5
	for _, t := range a {
		w := x.weight(t)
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
