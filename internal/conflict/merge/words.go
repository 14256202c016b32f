package merge

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A WordEdit replaces some whole words of a text. A word is a name, a number, an operator, a run of
// blanks, a line ending, or any other single character.
type WordEdit struct {
	Start, End int    // the bytes of the old text that it replaces
	Text       string // what takes their place
}

// Overlaps reports whether two edits of one text replace a word in common, or one inserts among the
// words that the other replaces.
func (e WordEdit) Overlaps(other WordEdit) bool { return e.Start < other.End && other.Start < e.End }

func (e WordEdit) inserts() bool { return e.Start == e.End }

// DiffWords returns the edits that turn before into after, in order. It is meant for texts of a few
// kilobytes.
func DiffWords(before, after string) []WordEdit {
	return refine(split([]byte(before)), 0, Diff([]byte(before), []byte(after)))
}

// refine turns hunks into edits of the lines in base, the first of which has the index start. Lines that
// are only added or only removed stay whole, so that their words are not mistaken for a neighbour's.
func refine(base []string, start int, hunks []Hunk) []WordEdit {
	offsets := make([]int, len(base)+1)
	for i, line := range base {
		offsets[i+1] = offsets[i] + len(line)
	}
	var edits []WordEdit
	for _, h := range hunks {
		offset := offsets[h.Old.Start-start]
		before := strings.Join(h.Old.Lines, "")
		after := strings.Join(h.New.Lines, "")
		if before == "" || after == "" {
			edits = append(edits, WordEdit{Start: offset, End: offset + len(before), Text: after})
			continue
		}
		for _, e := range alignWords(before, after) {
			edits = append(edits, WordEdit{Start: offset + e.Start, End: offset + e.End, Text: e.Text})
		}
	}
	return edits
}

// alignWords compares two texts word by word.
func alignWords(before, after string) []WordEdit {
	a, b := newWordText(before), newWordText(after)
	var edits []WordEdit
	for w := range changes(a, b, wordEffort) {
		e := WordEdit{Start: int(a.starts[w.a0]), End: int(a.starts[w.a1]), Text: after[b.starts[w.b0]:b.starts[w.b1]]}
		done := 0
		if len(edits) > 0 {
			last := &edits[len(edits)-1]
			done = last.End
			// A blank that happens to match does not split a rewritten phrase in two.
			if gap := before[done:e.Start]; strings.Trim(gap, " \t") == "" {
				last.End = e.End
				last.Text += gap + e.Text
				continue
			}
		}
		edits = append(edits, slideToLineStart(before, done, e))
	}
	return edits
}

// slideToLineStart moves an insertion or a removal back to the start of its line, if it then covers
// whole lines and means the same. It moves no further back than limit.
func slideToLineStart(text string, limit int, e WordEdit) WordEdit {
	start := lineStart(text, e.Start)
	head := text[start:e.Start]
	switch {
	case start < limit:
	case e.inserts() && strings.HasSuffix(e.Text, "\n"+head):
		return WordEdit{Start: start, End: start, Text: head + strings.TrimSuffix(e.Text, head)}
	case e.Text == "" && strings.HasSuffix(text[e.Start:e.End], "\n"+head):
		return WordEdit{Start: start, End: e.End - len(head)}
	}
	return e
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// newWordText returns a text whose units are words instead of lines.
func newWordText(s string) *text {
	starts := []int32{0}
	for done := 0; done < len(s); {
		done += wordLength(s[done:])
		starts = append(starts, int32(done))
	}
	words := len(starts) - 1
	return &text{content: []byte(s), starts: starts, ids: make([]int32, words), changed: make([]bool, words)}
}

// wordLength returns the length of the first word of s, which must not be empty.
func wordLength(s string) int {
	if strings.HasPrefix(s, "\r\n") {
		return len("\r\n")
	}
	n := 1
	for _, class := range []string{" \t", "+-*/%=<>!&|^"} {
		if strings.IndexByte(class, s[0]) >= 0 {
			return len(s) - len(strings.TrimLeft(s, class))
		}
	}
	for isNameByte(s[0]) && n < len(s) && (isNameByte(s[n]) || joinsDigits(s, n)) {
		n++
	}
	return n
}

// joinsDigits reports whether s[i] is inside a number, version, date or time. Those are single words:
// 1.3.0 and 1.2.1 must not be combined into 1.3.1.
func joinsDigits(s string, i int) bool {
	return i+1 < len(s) && slices.Contains([]byte(".-:"), s[i]) && isDigit(s[i-1]) && isDigit(s[i+1])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	return isLetter || isDigit(c) || c == '_' || c >= utf8.RuneSelf
}
