package verdict

import (
	"slices"
	"strings"
	"unicode"
)

// Words are the words of a text, in lower case and without punctuation.
type Words []string

// WordsOf splits a text into its words.
func WordsOf(text string) (words Words) {
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimSuffix(strings.TrimSuffix(bare(word), "'s"), "’s")
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// bare returns a word in lower case, without the punctuation around it.
func bare(word string) string {
	punctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.ToLower(strings.TrimFunc(word, punctuation))
}

// Mention reports whether a subject is one of the words.
func (w Words) Mention(subject string) bool {
	return len(w) > 0 && subject != "" && slices.Contains(w, bare(subject))
}
