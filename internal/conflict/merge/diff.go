// Package merge compares and merges texts by line, and reaches the result that
// git's default merge strategy does: changes conflict if they overlap or touch,
// unless they are the same.
//
// Where a text can be aligned with another in several ways, the result depends
// on the choice. [Diff] therefore chooses as git's merge does: by histogram
// diff, with each change then slid as far down as it will go.
//
// It also tells easy conflicts from hard ones, word by word, and can [Combine] the easy ones.
package merge

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// A Span is a run of lines in a text.
type Span struct {
	Start int      // how many lines come before it
	Lines []string // with their line endings; only a text's last line can lack one
}

// End returns how many lines come before the first line after the span.
func (s Span) End() int { return s.Start + len(s.Lines) }

// Touches reports whether two spans of one text overlap or are adjacent.
func (s Span) Touches(t Span) bool { return s.Start <= t.End() && t.Start <= s.End() }

// A Hunk replaces a span of the old text with a span of the new. Either may be
// empty.
type Hunk struct{ Old, New Span }

// Binary reports whether git takes content to be binary, and so does not merge
// it by line.
func Binary(content []byte) bool {
	const sniffed = 8000
	return bytes.IndexByte(content[:min(len(content), sniffed)], 0) >= 0
}

// Diff returns the hunks that turn before into after, in order. At least one
// unchanged line lies between any two. They share no memory with the texts,
// which must each be under 2 GiB.
func Diff(before, after []byte) []Hunk {
	a, b := newText(before), newText(after)
	var hunks []Hunk
	for w := range changes(a, b, lineEffort) {
		hunks = append(hunks, Hunk{Old: a.span(w.a0, w.a1), New: b.span(w.b0, w.b1)})
	}
	return hunks
}

// changes aligns two texts, and yields the windows in which they differ, in order.
func changes(a, b *text, limit effort) iter.Seq[window] {
	newAligner(a, b, number(a, b), limit).align(window{0, len(a.ids), 0, len(b.ids)})
	a.slide(b)
	b.slide(a)
	return func(yield func(window) bool) {
		for i, j := 0, 0; i <= len(a.ids); {
			w := window{a0: i, a1: a.runEnd(i), b0: j, b1: b.runEnd(j)}
			if (w.a1 > i || w.b1 > j) && !yield(w) {
				return
			}
			i, j = w.a1+1, w.b1+1
		}
	}
}

// A text is one side of a comparison.
type text struct {
	content []byte
	starts  []int32 // the offset of each line, and then of the end
	ids     []int32 // equal for equal lines, on both sides
	changed []bool  // the lines that have no partner on the other side
}

func newText(content []byte) *text {
	starts := make([]int32, 1, bytes.Count(content, []byte{'\n'})+2)
	for line := range bytes.Lines(content) {
		starts = append(starts, starts[len(starts)-1]+int32(len(line)))
	}
	lines := len(starts) - 1
	return &text{content: content, starts: starts, ids: make([]int32, lines), changed: make([]bool, lines)}
}

func (t *text) line(i int) []byte { return t.content[t.starts[i]:t.starts[i+1]] }

// split returns a copy of content, as lines.
func split(content []byte) []string {
	lines := make([]string, 0, bytes.Count(content, []byte{'\n'})+1)
	return slices.AppendSeq(lines, strings.Lines(string(content)))
}

func (t *text) span(start, end int) Span {
	if start == end {
		return Span{Start: start}
	}
	return Span{Start: start, Lines: split(t.content[t.starts[start]:t.starts[end]])}
}

func (t *text) mark(start, end int) {
	for i := start; i < end; i++ {
		t.changed[i] = true
	}
}

// runEnd returns the first unchanged position from i on.
func (t *text) runEnd(i int) int {
	for i < len(t.changed) && t.changed[i] {
		i++
	}
	return i
}

// runStart returns the start of the changed lines that come just before i.
func (t *text) runStart(i int) int {
	for i > 0 && t.changed[i-1] {
		i--
	}
	return i
}
