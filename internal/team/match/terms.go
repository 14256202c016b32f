// Package match compares short texts by the words that carry their meaning. It
// needs no model and does no I/O.
package match

import (
	"hash/fnv"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// A Term stands for a stemmed word: "retries", "retrying" and the second half
// of "maxRetry" are one Term. It is a hash, so indexes hold no pointers for the
// collector to follow. Its lowest bits say what sort of word it is.
type Term uint64

const (
	numberBit Term = 1 << iota
	commonBit
	decisionBit
	flagBits = iota
)

func (t Term) isNumber() bool { return t&numberBit != 0 }

func (t Term) isCommon() bool { return t&commonBit != 0 }

func (t Term) isDecision() bool { return t&decisionBit != 0 }

// Terms is a sorted set.
type Terms []Term

// Has reports whether t is in the set.
func (ts Terms) Has(t Term) bool {
	_, ok := slices.BinarySearch(ts, t)
	return ok
}

// HasAll reports whether other is not empty and wholly in the set.
func (ts Terms) HasAll(other Terms) bool {
	return len(other) > 0 && !slices.ContainsFunc(other, func(t Term) bool { return !ts.Has(t) })
}

// Shares reports whether the sets have at least n terms in common.
func (ts Terms) Shares(other Terms, n int) bool { return ts.countShared(other) >= n }

// countShared counts the terms that both sets have.
func (ts Terms) countShared(other Terms) (n int) {
	for _, t := range ts {
		if other.Has(t) {
			n++
		}
	}
	return n
}

// HasSpecific reports whether any of the terms is not common to all software.
func (ts Terms) HasSpecific() bool { return ts.countSpecific() > 0 }

// countSpecific counts the terms that are not common to all software.
func (ts Terms) countSpecific() (n int) {
	for _, t := range ts {
		if !t.isCommon() {
			n++
		}
	}
	return n
}

// An Analyzer turns text into [Terms], remembering the words that it has met.
// The zero value is ready; it is not safe for concurrent use.
type Analyzer struct {
	known map[string]lexeme
	bytes int // about what known takes
}

// A lexeme is an analysed word. It is zero for a filler word, such as "the".
type lexeme struct {
	stem string
	term Term // zero if the word is generic
}

const (
	maxKnownBytes = 4 << 20
	lexemeBytes   = 64 // what a known word takes besides its letters and its stem's
)

// Terms returns the meaningful words of the texts.
func (a *Analyzer) Terms(texts ...string) Terms {
	terms := make(Terms, 0, 64)
	for _, text := range texts {
		for word := range Words(text) {
			if term := a.lexeme(word).term; term != 0 {
				terms = append(terms, term)
			}
		}
	}
	return setOf(terms)
}

func setOf(terms []Term) Terms {
	slices.Sort(terms)
	return slices.Clone(slices.Compact(terms))
}

// Spellings is [Analyzer.Terms] for a document that others will look for. It
// holds "GraphQL" whole as well as in parts, since they may type "graphql".
func (a *Analyzer) Spellings(texts ...string) Terms {
	terms := a.Terms(texts...)
	n := len(terms)
	for _, text := range texts {
		for word := range compounds(text) {
			if term := a.lexeme(word).term; term != 0 {
				terms = append(terms, term)
			}
		}
	}
	if len(terms) == n {
		return terms
	}
	return setOf(terms)
}

// compounds yields the runs of letters that have a capital inside them.
func compounds(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
			mixedCase := strings.LastIndexFunc(word, unicode.IsUpper) > 0 && strings.ContainsFunc(word, unicode.IsLower)
			if mixedCase && !yield(word) {
				return
			}
		}
	}
}

func (a *Analyzer) lexeme(word string) lexeme {
	l, ok := a.known[word]
	if !ok {
		if a.known == nil || a.bytes >= maxKnownBytes {
			a.known = make(map[string]lexeme)
			a.bytes = 0
		}
		word = strings.Clone(word) // or the whole text would be kept
		l = lexemeOf(strings.ToLower(singular(word)))
		a.known[word] = l
		a.bytes += lexemeBytes + len(word) + len(l.stem)
	}
	return l
}

// singular turns "APIs" into "API", which the stemmer would not.
func singular(word string) string {
	if acronym, ok := strings.CutSuffix(word, "s"); ok && len(acronym) > 1 && acronym == strings.ToUpper(acronym) {
		return acronym
	}
	return word
}

func lexemeOf(word string) lexeme {
	number := word[0] >= '0' && word[0] <= '9'
	if isFiller(word) || word == "a" || word == "i" {
		return lexeme{}
	}
	stem := Stem(word)
	if isGeneric(stem) || len(word) == 1 && !number {
		return lexeme{stem: stem}
	}
	term := hash(stem)
	if number {
		term |= numberBit
	}
	if isCommon(stem) || number && len(word) < 3 {
		term |= commonBit
	}
	if isDecision(stem) {
		term |= decisionBit
	}
	return lexeme{stem, term}
}

// hash returns the term for a stem, with no flags set.
func hash(stem string) Term {
	h := fnv.New64a()
	h.Write([]byte(stem))
	return Term(h.Sum64()) << flagBits
}

// Stem returns the English stem of a word in lower case.
func Stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Words splits text at punctuation and inside identifiers: "parseHTTPDate_v2"
// is parse, HTTP, Date, v and 2. Scripts that are written without spaces give
// each pair of neighbouring characters.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var (
			start, last int // of the current word, and of the rune before this one
			was         class
		)
		for i, r := range text + " " {
			is := classOf(r)
			if was == upper && last > start && isPluralEnding(text[i:]) {
				is = upper
			}
			end, next := cut(was, is, i, last)
			if was == unspaced && is == unspaced {
				end = i + len(string(r))
				next = i
			}
			if end > start && was != space && !yield(text[start:end]) {
				return
			}
			if next >= 0 {
				start = next
			}
			was, last = is, i
		}
	}
}

// isPluralEnding reports whether rest starts with the last letter of "APIs".
func isPluralEnding(rest string) bool {
	return strings.HasPrefix(rest, "s") && (len(rest) == 1 || rest[1] < 'a' || rest[1] > 'z')
}

// cut returns where a word ends and the next starts, given the classes of the
// runes at last and i; or -1, -1 inside a word.
func cut(was, is class, i, last int) (end, next int) {
	switch was {
	case is:
		return -1, -1
	case upper:
		if is == lower { // the capital belongs to the word that follows
			return last, last
		}
	case unspaced: // its pairs have been given
		return -1, i
	default:
	}
	return i, i
}

type class int

const (
	space class = iota
	lower
	upper
	digit
	unspaced
)

func classOf(r rune) class {
	switch {
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.IsDigit(r):
		return digit
	case r <= unicode.MaxASCII:
		return space
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
		return unspaced
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return lower
	}
	return space
}
