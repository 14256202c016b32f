package match

import (
	"math"
	"slices"
	"strings"
)

// Work is a description of a piece of work, ready to be compared.
type Work struct {
	Terms        Terms
	words        []word   // in order, less the grammar
	trigrams     []uint32 // of the terms' stems; a sorted set
	compounds    []compound
	mainActivity activity   // the one that its opening words name
	activities   []activity // all that it names, other than building
}

type word struct {
	lexeme
	parts int // how many terms its identifier or path has, itself included

	// place is set if it may only say where the work is, as "mailer" does in
	// "add metrics to the mailer" and in "mailer: add metrics".
	place bool
	label bool // it is in such an opening label
}

// A compound is a word such as "GraphQL", which another may write "graphql".
type compound struct {
	whole lexeme
	parts Terms
}

// Work analyses a description such as "add rate limiting to the login route".
func (a *Analyzer) Work(text string) Work {
	const longestLabel = 4
	var (
		w     Work
		place bool
	)
	for field := range strings.FieldsSeq(text) {
		// The first word is the verb: "move to Vitest" names no place.
		place = place || isPlace(field) && len(w.words) > 1 && slices.ContainsFunc(w.words[1:], word.isSpecific)
		first := len(w.words)
		terms := len(w.Terms)
		for s := range Words(field) {
			l := a.lexeme(s)
			if l.stem == "" {
				continue
			}
			w.addActivity(activityOf(l.stem))
			w.words = append(w.words, word{lexeme: l, place: place})
			if l.term != 0 {
				w.Terms = append(w.Terms, l.term)
				w.trigrams = appendTrigrams(w.trigrams, l.stem)
			}
		}
		for i := first; i < len(w.words); i++ {
			w.words[i].parts = len(w.Terms) - terms
		}
		if len(w.words) <= longestLabel && (strings.HasSuffix(field, ":") || strings.HasSuffix(field, "]")) {
			for i := range w.words {
				w.words[i].place = true
				w.words[i].label = true
			}
		}
	}
	for s := range compounds(text) {
		w.compounds = append(w.compounds, compound{a.lexeme(s), a.Terms(s)})
	}
	slices.Sort(w.trigrams)
	w.trigrams = slices.Compact(w.trigrams)
	w.Terms = setOf(w.Terms)
	return w
}

// addActivity records the activity that the next word names.
func (w *Work) addActivity(c activity) {
	const openingWords = 3 // as in "write unit tests"
	// One adds tests and documents, but to "add audit logs" is to build.
	built := c == reviewing && len(w.words) > 0 && isMaking(w.words[0].stem)
	if c == building || slices.Contains(w.activities, c) || built && len(w.words) == 1 {
		return
	}
	w.activities = append(w.activities, c)
	if !built && w.mainActivity == building && len(w.words) < openingWords {
		w.mainActivity = c
	}
}

// Spellings returns the terms to look for: "GraphQL" whole as well as in parts.
func (w *Work) Spellings() Terms {
	if len(w.compounds) == 0 {
		return w.Terms
	}
	terms := slices.Clone(w.Terms)
	for _, c := range w.compounds {
		terms = append(terms, c.whole.term)
	}
	return setOf(terms)
}

// isSpecific reports whether the word says something of which work is meant.
func (w word) isSpecific() bool { return w.term != 0 && !w.term.isCommon() }

// appendTrigrams appends each run of three bytes in a stem with a zero at each end.
func appendTrigrams(to []uint32, stem string) []uint32 {
	const three = 1<<24 - 1
	run := uint32(stem[0])
	for i := 1; i < len(stem); i++ {
		run = (run<<8 | uint32(stem[i])) & three
		to = append(to, run)
	}
	return append(to, run<<8&three)
}

// spelling is the cosine of two descriptions' trigrams. Unlike their terms, it
// sees through a typo, an abbreviation, or two words run together.
func spelling(a, b *Work) float64 {
	both := 0
	for p, q := a.trigrams, b.trigrams; len(p) > 0 && len(q) > 0; {
		switch {
		case p[0] < q[0]:
			p = p[1:]
		case p[0] > q[0]:
			q = q[1:]
		default:
			both++
			p, q = p[1:], q[1:]
		}
	}
	return float64(both) / max(math.Sqrt(float64(len(a.trigrams)*len(b.trigrams))), 1)
}

// spelledAs returns w with each compound joined into one term, if other writes it as
// one word. The trigrams stay as they are.
func (w *Work) spelledAs(other *Work) *Work {
	for _, c := range w.compounds {
		if !other.Terms.Has(c.whole.term) || w.Terms.Has(c.whole.term) {
			continue
		}
		joined := *w
		joined.Terms = setOf(append(slices.DeleteFunc(slices.Clone(w.Terms), c.parts.Has), c.whole.term))
		joined.words = slices.Clone(w.words)
		for i, part := range joined.words {
			if c.parts.Has(part.term) {
				joined.words[i] = word{lexeme: c.whole, parts: 1, place: part.place, label: part.label}
			}
		}
		w = &joined
	}
	return w
}

// A Distinction is a sign that two descriptions are of different work, however
// many words they share. Its value is a clause that can be shown to a user.
type Distinction string

// The values of [Distinction].
const (
	OtherActivity Distinction = "one builds, tests, documents or reviews, and the other does not"
	OtherNumber   Distinction = "each has a number that the other lacks"
	OtherSubject  Distinction = "they are one sentence with different subjects"
	OnlyThePlace  Distinction = "they share where the work is, but not what it is"
)

func distinguish(a, b *Work) Distinction {
	switch {
	case !a.hasActivity(b.mainActivity) || !b.hasActivity(a.mainActivity):
		return OtherActivity
	case hasOwnNumber(a.Terms, b.Terms) && hasOwnNumber(b.Terms, a.Terms):
		return OtherNumber
	case differInSubject(a, b):
		return OtherSubject
	case shareOnlyPlace(a, b) || shareOnlyPlace(b, a):
		return OnlyThePlace
	}
	return ""
}

func (w *Work) hasActivity(c activity) bool { return c == building || slices.Contains(w.activities, c) }

// hasOwnNumber reports whether a holds a number that b lacks. "Port chapter 3"
// and "port chapter 4" are different work.
func hasOwnNumber(a, b Terms) bool {
	return slices.ContainsFunc(a, func(t Term) bool { return t.isNumber() && !b.Has(t) })
}

// differInSubject reports whether a and b are the same sentence with different subjects.
// Assigned tasks are often worded so, whereas two agents who happen to choose the same
// work seldom agree on all the other words.
func differInSubject(a, b *Work) bool {
	const shortSubject = 2 // a longer one must be no more than the rest
	v, w := a.words, b.words
	for len(v) > 0 && len(w) > 0 && v[0].lexeme == w[0].lexeme {
		v, w = v[1:], w[1:]
	}
	opening := a.words[:len(a.words)-len(v)]
	opensAlike := slices.ContainsFunc(opening, func(x word) bool { return !x.label })
	endsAlike := false
	for len(v) > 0 && len(w) > 0 && v[len(v)-1].lexeme == w[len(w)-1].lexeme {
		v = v[:len(v)-1]
		w = w[:len(w)-1]
		endsAlike = true
	}
	if !opensAlike || min(len(v), len(w)) == 0 || max(len(v), len(w)) > max(shortSubject, len(a.words)-len(v)) {
		return false
	}
	// A generic word is a subject in "the create user route", but not in "the login bug".
	if endsAlike {
		return b.lacksAny(v) || a.lacksAny(w)
	}
	return b.lacksAny(v) && a.lacksAny(w)
}

// shareOnlyPlace reports whether a and b share only one name, which is not what a does.
// It may be where: "add metrics to the mail queue" and "translate the mail queue's
// errors". Or, if it is two words, it may be whose:
// "mail queue metrics" and "mail queue retries".
func shareOnlyPlace(a, b *Work) bool {
	name, one := a.onlyRun(b.Terms)
	if _, oneInB := b.onlyRun(a.Terms); !one || !oneInB {
		return false
	}
	ownOfB := func(w word) bool { return w.isSpecific() && !slices.ContainsFunc(a.words, w.sharesRoot) }
	next := name.end
	qualifiesAction := name.words == 2 && next < len(a.words) && a.words[next].isAction()
	if qualifiesAction && !slices.ContainsFunc(b.words, a.words[next].sharesRoot) {
		return slices.ContainsFunc(b.words, func(w word) bool { return w.isAction() && ownOfB(w) })
	}
	doneInB := func(w word) bool { return w.isAction() && slices.ContainsFunc(b.words, w.sharesRoot) }
	actionsDiffer := slices.ContainsFunc(a.words, word.isAction) && !slices.ContainsFunc(a.words, doneInB)
	shortName := name.words <= 2 && name.specific == 1
	return actionsDiffer && (shortName || slices.ContainsFunc(b.words, ownOfB))
}

// isAction reports whether the word says what is done.
func (w word) isAction() bool { return w.isSpecific() && !w.place }

// sharesRoot reports whether two words are one, or have a root that the stemmer misses,
// as "search" and "searchable" do.
func (w word) sharesRoot(v word) bool {
	const root = 5
	if min(len(w.stem), len(v.stem)) < root {
		return w.stem == v.stem
	}
	return strings.HasPrefix(w.stem, v.stem) || strings.HasPrefix(v.stem, w.stem)
}

// A run is a stretch of a description's words.
type run struct {
	end             int // the index after its last
	words, specific int
}

// onlyRun returns the words of w that are among some terms, if they stand together.
func (w *Work) onlyRun(terms Terms) (r run, ok bool) {
	for i, x := range w.words {
		if !terms.Has(x.term) {
			continue
		}
		if ok && r.end != i {
			return run{}, false
		}
		ok = true
		r.end = i + 1
		r.words++
		if x.isSpecific() {
			r.specific++
		}
	}
	return r, ok
}

func (w *Work) lacksAny(words []word) bool {
	return slices.ContainsFunc(words, func(x word) bool { return x.term != 0 && !w.Terms.Has(x.term) })
}
