package match

import (
	"math"
	"slices"
)

// An Index finds the documents that share terms with a text, and knows how rare
// each term is among them. The zero value is empty. It is not safe for
// concurrent use, even by readers.
type Index[D comparable] struct {
	postings map[Term][]int32 // slots of the documents that hold each term
	slots    []slot[D]
	slotOf   map[D]int32
	free     []int32
	added    uint64
	scores   []float32 // scratch for Search, by slot; all zero between searches
}

type slot[D comparable] struct {
	doc           D
	terms         Terms
	lengthPenalty float32
	order         uint64
}

// Put adds a document, or replaces its terms.
func (x *Index[D]) Put(doc D, terms Terms) {
	x.Remove(doc)
	if x.postings == nil {
		x.postings = make(map[Term][]int32)
		x.slotOf = make(map[D]int32)
	}
	i := int32(len(x.slots))
	if n := len(x.free); n > 0 {
		i = x.free[n-1]
		x.free = x.free[:n-1]
	} else {
		x.slots = append(x.slots, slot[D]{})
		x.scores = append(x.scores, 0)
	}
	x.added++
	x.slots[i] = slot[D]{doc: doc, terms: terms, lengthPenalty: float32(lengthPenalty(terms)), order: x.added}
	x.slotOf[doc] = i
	for _, t := range terms {
		x.postings[t] = append(x.postings[t], i)
	}
}

// Remove takes a document out, if it is there.
func (x *Index[D]) Remove(doc D) {
	i, ok := x.slotOf[doc]
	if !ok {
		return
	}
	for _, t := range x.slots[i].terms {
		x.postings[t] = slices.DeleteFunc(x.postings[t], func(j int32) bool { return j == i })
		if len(x.postings[t]) == 0 {
			delete(x.postings, t)
		}
	}
	delete(x.slotOf, doc)
	x.slots[i] = slot[D]{}
	x.free = append(x.free, i)
}

// Search returns up to limit documents that share terms with the query: those
// that share the rarest first and, among equals, the latest added.
func (x *Index[D]) Search(query Terms, limit int) []D {
	return x.SearchFunc(query, limit, func(D) bool { return true })
}

// SearchFunc is [Index.Search] among the documents that admit accepts. Admit must
// not search the index.
func (x *Index[D]) SearchFunc(query Terms, limit int, admit func(D) bool) []D {
	for _, t := range query {
		w := float32(x.weight(t))
		for _, i := range x.postings[t] {
			x.scores[i] += w
		}
	}
	best := make([]int32, 0, limit+1)
	least := float32(math.SmallestNonzeroFloat32) // the lowest score that can still get into best
	for i := int32(len(x.scores)) - 1; i >= 0; i-- {
		if x.scores[i] < least { // lengthPenalty can only lower it
			continue
		}
		x.scores[i] *= x.slots[i].lengthPenalty
		at := len(best)
		for at > 0 && x.outranks(i, best[at-1]) {
			at--
		}
		if at < limit && admit(x.slots[i].doc) {
			best = slices.Insert(best, at, i)
			best = best[:min(len(best), limit)]
			if len(best) == limit {
				least = x.scores[best[limit-1]]
			}
		}
	}
	clear(x.scores)
	docs := make([]D, len(best))
	for n, i := range best {
		docs[n] = x.slots[i].doc
	}
	return docs
}

// WithAll returns the documents that hold all of the terms, unless each of the terms
// is in more than limit documents. It takes no longer in a large index than in a small one.
func (x *Index[D]) WithAll(terms Terms, limit int) (docs []D) {
	if len(terms) == 0 {
		return nil
	}
	rarest := slices.MinFunc(terms, func(s, t Term) int { return len(x.postings[s]) - len(x.postings[t]) })
	if len(x.postings[rarest]) > limit {
		return nil
	}
	for _, i := range x.postings[rarest] {
		if x.slots[i].terms.HasAll(terms) {
			docs = append(docs, x.slots[i].doc)
		}
	}
	return docs
}

func (x *Index[D]) outranks(i, j int32) bool {
	return x.scores[i] > x.scores[j] || x.scores[i] == x.scores[j] && x.slots[i].order > x.slots[j].order
}

// unseenDocuments is added to the size of an index when terms are weighed.
// Without it, a term that the only two documents share would count for nothing.
const unseenDocuments = 30

// weight is the term's inverse document frequency.
func (x *Index[D]) weight(t Term) float64 {
	return math.Log(float64(len(x.slotOf)+unseenDocuments) / float64(max(len(x.postings[t]), 1)))
}

// lengthPenalty discounts a long document, which shares some words with anything.
func lengthPenalty(doc Terms) float64 {
	const usual = 30
	return math.Pow(usual/float64(max(len(doc), usual)), 0.3)
}
