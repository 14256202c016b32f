package match

import (
	"math"
	"slices"
	"strings"
)

// Work is a description of a piece of work, ready to be compared.
type Work struct {
	Terms     Terms
	words     []word // in order, less the grammar
	compounds []compound
	craft     craft   // that its opening words name
	crafts    []craft // that it names anywhere
}

type word struct {
	stem string
	term Term // zero if it is generic
}

// A compound is a word such as "GraphQL", which another may write "graphql".
type compound struct {
	whole Term
	parts Terms
}

// Work analyses a description such as "add rate limiting to the login route".
func (a *Analyzer) Work(text string) Work {
	const openingWords = 3 // as in "write unit tests"
	w := Work{Terms: a.Terms(text)}
	for s := range Words(text) {
		lower := strings.ToLower(s)
		if isFiller(lower) || lower == "a" || lower == "i" {
			continue
		}
		stem := Stem(lower)
		if c := craftOf(stem); c != building {
			if w.crafts = append(w.crafts, c); w.craft == building && len(w.words) < openingWords {
				w.craft = c
			}
		}
		w.words = append(w.words, word{stem, a.term(s)})
	}
	for s := range compounds(text) {
		w.compounds = append(w.compounds, compound{a.term(s), a.Terms(s)})
	}
	return w
}

// SameWorkCosine is the least similarity at which two descriptions are taken
// for the same work.
const SameWorkCosine = 0.6

// SameWork reports whether a and b describe the same work, weighing each term
// by its rarity in the index.
func (x *Index[D]) SameWork(a, b Work) bool {
	if !a.shares(b.craft) || !b.shares(a.craft) || hasOwnNumber(a.Terms, b.Terms) && hasOwnNumber(b.Terms, a.Terms) {
		return false
	}
	p, q := a.spelledAs(b.Terms), b.spelledAs(a.Terms)
	both, sizeP, shared := x.share(p, q, 2)
	_, sizeQ, _ := x.share(q, nil, 2)
	if len(shared) < 2 {
		return len(shared) == 1 && len(p) == 1 && len(q) == 1
	}
	return both/math.Sqrt(sizeP*sizeQ) >= SameWorkCosine && !siblings(a, b, p, q)
}

// Cosine is the similarity of two descriptions' terms, from 0 to 1.
func (x *Index[D]) Cosine(a, b Work) float64 {
	both, sizeA, _ := x.share(a.Terms, b.Terms, 2)
	_, sizeB, _ := x.share(b.Terms, nil, 2)
	return both / max(math.Sqrt(sizeA*sizeB), 1)
}

func (w Work) shares(c craft) bool { return c == building || slices.Contains(w.crafts, c) }

// spelledAs returns w's terms, with those compounds whole that other has whole.
func (w Work) spelledAs(other Terms) Terms {
	terms := w.Terms
	for _, c := range w.compounds {
		if other.Has(c.whole) {
			terms = setOf(append(slices.DeleteFunc(slices.Clone(terms), c.parts.Has), c.whole))
		}
	}
	return terms
}

// hasOwnNumber reports whether a holds a number that b lacks. "Port chapter 3"
// and "port chapter 4" are different work.
func hasOwnNumber(a, b Terms) bool {
	return slices.ContainsFunc(a, func(t Term) bool { return t.isNumber() && !b.Has(t) })
}

// siblings reports whether a and b, whose terms are p and q, are one sentence
// with a different subject filled in. That is how work is dealt out, whereas
// two who hit on the same work seldom agree on all the other words.
func siblings(a, b Work, p, q Terms) bool {
	const longestSubject = 2
	v, w := a.words, b.words
	for len(v) > 0 && len(w) > 0 && v[0] == w[0] {
		v, w = v[1:], w[1:]
	}
	opensAlike, endsAlike := len(v) < len(a.words), false
	for len(v) > 0 && len(w) > 0 && v[len(v)-1] == w[len(w)-1] {
		v, w, endsAlike = v[:len(v)-1], w[:len(w)-1], true
	}
	if !opensAlike || min(len(v), len(w)) == 0 || max(len(v), len(w)) > longestSubject {
		return false
	}
	own := func(words []word, mine, theirs Terms) bool {
		return slices.ContainsFunc(words, func(w word) bool { return mine.Has(w.term) && !theirs.Has(w.term) })
	}
	// A generic word is a subject in "the create user route", but not in "the login bug".
	if endsAlike {
		return own(v, p, q) || own(w, q, p)
	}
	return own(v, p, q) && own(w, q, p)
}
