package match

import (
	"strings"
	"unicode"
)

// A clause is the words between two punctuation marks, in lower case and without apostrophes.
type clause []string

type sentence []clause

// sentences splits text, leaving out what is between quotation marks or backticks.
func sentences(text string) []sentence {
	var (
		all     []sentence
		current sentence
		words   clause
	)
	endClause := func() {
		if len(words) > 0 {
			current = append(current, words)
			words = nil
		}
	}
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	text = strings.ReplaceAll(text, "we're", "we are") // or it would read as "were"
	for line := range strings.Lines(unquoted(text)) {
		for field := range strings.FieldsSeq(line + " .") {
			word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			if word == "" || word == "but" || word == "so" {
				endClause()
			} else {
				words = append(words, strings.ReplaceAll(word, "'", ""))
			}
			tail := field[strings.Index(field, word)+len(word):]
			if strings.ContainsAny(tail, ",:;.!?)") {
				endClause()
			}
			if strings.ContainsAny(tail, ";.!?") && len(current) > 0 {
				all = append(all, current)
				current = nil
			}
		}
	}
	return all
}

// unquoted drops what is quoted. A quotation mark that is never closed is ignored.
func unquoted(text string) string {
	for _, r := range [][2]string{{"```", "`"}, {"“", `"`}, {"”", `"`}, {"—", " - "}} {
		text = strings.ReplaceAll(text, r[0], r[1])
	}
	var b strings.Builder
	for {
		i := strings.IndexAny(text, "\"`")
		if i < 0 {
			return b.String() + text
		}
		b.WriteString(text[:i] + " ")
		_, rest, closed := strings.Cut(text[i+1:], text[i:i+1])
		if !closed {
			rest = text[i+1:]
		}
		text = rest
	}
}

// is reports whether there is a word at i, and it is in a list separated by spaces.
func (c clause) is(i int, list string) bool {
	if i < 0 || i >= len(c) {
		return false
	}
	word := c[i]
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		start := from + at
		from = start + len(word)
		if (start == 0 || list[start-1] == ' ') && (from == len(list) || list[from] == ' ') {
			return true
		}
	}
	return false
}

// within is [clause.is] for any word between two indexes, both included.
func (c clause) within(from, to int, list string) bool {
	for i := max(from, 0); i <= min(to, len(c)-1); i++ {
		if c.is(i, list) {
			return true
		}
	}
	return false
}

// has is [clause.is] for any of the words.
func (c clause) has(list string) bool { return c.within(0, len(c), list) }
