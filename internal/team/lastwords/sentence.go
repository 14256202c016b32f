package lastwords

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	questionMarks = "?？؟"
	closers       = "*_)" // may follow the mark that ends a sentence
)

// sentences splits the prose of a markdown message. It leaves out blocks of code, quotations, tables and
// headings.
func sentences(message string) (all []sentence) {
	inCode := false
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCode = !inCode
			continue
		}
		if inCode || line == "" || strings.ContainsAny(line[:1], ">|#") {
			continue
		}
		line, listed := cutListMarker(line)
		for line != "" {
			var s sentence
			s, line = cutSentence(line)
			s.listed = listed
			all = append(all, s)
		}
	}
	return all
}

// cutListMarker removes a bullet, or a label such as "2." or "b)", and reports whether the line had one.
func cutListMarker(line string) (rest string, listed bool) {
	const maxLabel = len("**10.**")
	marker, rest, _ := strings.Cut(line, " ")
	bullet := marker == "-" || marker == "*" || marker == "+" || marker == "•"
	label := strings.Trim(marker, "*(")
	name := strings.TrimRight(label, ".)")
	labelled := name != label && len(marker) <= maxLabel && (len(name) == 1 || strings.Trim(name, "0123456789") == "")
	if bullet || labelled {
		return strings.TrimSpace(rest), true
	}
	return line, false
}

// cutSentence returns the first sentence of a line, and the rest. No sentence ends inside a quotation or code.
func cutSentence(line string) (s sentence, rest string) {
	var prose strings.Builder
	end := 0
	for end < len(line) {
		if n := quotationLength(line[end:]); n > 0 {
			prose.WriteByte(' ')
			end += n
			continue
		}
		r, size := utf8.DecodeRuneInString(line[end:])
		prose.WriteRune(r)
		end += size
		after := strings.TrimLeft(line[end:], closers)
		if endsSentence(r, after) {
			end = len(line) - len(after)
			break
		}
	}
	return sentence{text: line[:end], words: wordsOf(prose.String())}, strings.TrimSpace(line[end:])
}

// endsSentence reports whether a character ends a sentence, given what comes after it.
func endsSentence(r rune, after string) bool {
	if strings.ContainsRune("？。！", r) {
		return true
	}
	next, _ := utf8.DecodeRuneInString(strings.TrimSpace(after))
	spaced := strings.HasPrefix(after, " ")
	if r == '.' {
		return spaced && !unicode.IsLower(next) // not after an abbreviation
	}
	return spaced && strings.ContainsRune(questionMarks+"!", r)
}

// quotationLength returns the length of the quotation or code that a text starts with, or 0.
func quotationLength(text string) int {
	for _, marks := range [][2]string{{"`", "`"}, {`"`, `"`}, {"“", "”"}} {
		inside, opened := strings.CutPrefix(text, marks[0])
		if !opened {
			continue
		}
		if _, after, closed := strings.Cut(inside, marks[1]); closed {
			return len(text) - len(after)
		}
	}
	return 0
}
