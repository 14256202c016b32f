package match

import "slices"

// A Relevance says how relevant a document is to a topic.
type Relevance struct {
	Covered float64 // the weighted share of the topic's terms that the document has, up to 1
	Needed  float64 // the least Covered that is not put down to chance, given the kinds of term shared
}

// Relevant reports whether the document covers enough of the topic.
func (b Relevance) Relevant() bool { return b.Covered >= b.Needed }

// Relevance weighs a document against a topic.
func (x *Index[D]) Relevance(doc, topic Terms) Relevance {
	const (
		enoughOfSeveral  = 0.25
		enoughOfOne      = 0.45
		enoughOfDecision = 0.3 // to miss a decision costs more than to miss a finding
		enoughTerms      = 4   // a long topic, such as a whole prompt, is never mostly covered
	)
	both, size, shared := x.weighShared(topic, doc)
	if len(shared) == 0 {
		return Relevance{0, enoughOfOne}
	}
	b := Relevance{Covered: both / size * lengthPenalty(doc), Needed: enoughOfOne}
	specific := len(slices.DeleteFunc(shared, Term.isCommon))
	sharesAThird := 3*len(shared) >= len(doc)
	switch {
	case specific >= enoughTerms && sharesAThird:
		b.Needed = min(enoughOfSeveral, b.Covered*(enoughTerms/float64(specific)))
	case specific > 1:
		b.Needed = enoughOfSeveral
	case specific > 0 && slices.ContainsFunc(doc, Term.isDecision):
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

// Rare reports whether one of the terms is in so few documents that a text with all
// of the terms must refer to one of those documents.
func (x *Index[D]) Rare(terms Terms) bool {
	const few = 5
	return slices.ContainsFunc(terms, func(t Term) bool { return len(x.postings[t]) <= few })
}

// weighShared returns the total weight of the terms that a and b both have, the total weight
// of a's terms, and the shared terms.
func (x *Index[D]) weighShared(a, b Terms) (both, all float64, shared Terms) {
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
