package broken

import (
	"slices"
	"strings"

	"huddle/internal/conflict/symbols"
)

// A wordFilter is the sorted hashes of the words in some lines, with those of comments and strings. It says at
// little cost which files need not be scanned for a name.
type wordFilter []uint32

// newWordFilter returns the words on the lines that one text has more often than another.
func newWordFilter(before, after string) wordFilter {
	old := map[string]int{}
	for line := range strings.Lines(before) {
		old[line]++
	}
	f := wordFilter{}
	for line := range strings.Lines(after) {
		if old[line] > 0 {
			old[line]--
			continue
		}
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			f = append(f, uint32(symbols.Hash(word)))
		}
	}
	slices.Sort(f)
	return slices.Clone(slices.Compact(f))
}

// isSeparator agrees with "git grep -w" on what is no part of a word.
func isSeparator(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// wordOf returns the longest word of a name, which may also hold punctuation as "empty?" does. It returns "" for a
// name that has none.
func wordOf(name string) (longest string) {
	for word := range strings.FieldsFuncSeq(name, isSeparator) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

// mayHold reports whether the lines may hold a word. It is false only if they do not.
func (f wordFilter) mayHold(word string) bool {
	_, found := slices.BinarySearch(f, uint32(symbols.Hash(word)))
	return found || word == ""
}

// similarity returns the share of two filters' words that are in both, from 0 to 1.
func (f wordFilter) similarity(other wordFilter) float64 {
	common := 0
	for _, hash := range f {
		if _, found := slices.BinarySearch(other, hash); found {
			common++
		}
	}
	return float64(2*common) / float64(max(len(f)+len(other), 1))
}
