package verdict

import (
	"slices"
	"strings"
	"unicode"
)

// A Words is the bare words of a text. It is made once, for all of an agent's watches.
type Words []string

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
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

func (w Words) Mention(subject string) bool {
	return len(w) > 0 && subject != "" && slices.Contains(w, bare(subject))
}
