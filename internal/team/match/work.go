package match

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// Work is a description of a piece of work, ready to be compared.
type Work struct {
	Terms     Terms
	words     []word   // those that have a term, in order
	trigrams  []uint32 // of the terms' stems; a sorted set
	compounds []compound
	goal      goal // what its opening verb names

	// details are words that are no use in a search, yet can be all that tells two
	// tasks apart: "-v" from "-q", or "before_save" from "after_save".
	details Terms
}

type word struct {
	lexeme
	parts int  // how many terms its identifier or path has, itself included
	label bool // it is in an opening label, such as "mailer:" or "[Form]"
}

// A compound is a word such as "GraphQL", which another may write "graphql".
type compound struct {
	whole lexeme
	parts Terms
}

// Work analyses a description such as "add rate limiting to the login route".
func (a *Analyzer) Work(text string) Work {
	const longestLabel = 4 // words, less the grammar
	var (
		w     Work
		count int
	)
	for field := range strings.FieldsSeq(text) {
		first := len(w.words)
		for s := range Words(field) {
			l := a.lexeme(s)
			if l.stem != "" {
				count++
			}
			if count == 1 && l.stem != "" {
				w.goal = goalOf(l.stem)
			}
			w.addWord(l, s, field)
		}
		for i := first; i < len(w.words); i++ {
			w.words[i].parts = len(w.words) - first
		}
		if count <= longestLabel && (strings.HasSuffix(field, ":") || strings.HasSuffix(field, "]")) {
			for i := range w.words {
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
	w.details = setOf(w.details)
	return w
}

// addWord adds a word, which is spelled s in a field of the text.
func (w *Work) addWord(l lexeme, s, field string) {
	if l.term != 0 {
		w.words = append(w.words, word{lexeme: l})
		w.Terms = append(w.Terms, l.term)
		w.trigrams = appendTrigrams(w.trigrams, l.stem)
		return
	}
	inIdentifier := strings.Contains(field, "_") || strings.Contains(field, "()")
	loneLetter := l.stem != "" && len(s) == 1 && strings.TrimFunc(field, unicode.IsPunct) == s
	if inIdentifier || loneLetter || isContrast(s) {
		w.details = append(w.details, hash(strings.ToLower(s)))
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
				joined.words[i] = word{lexeme: c.whole, parts: 1, label: part.label}
			}
		}
		w = &joined
	}
	return w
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
