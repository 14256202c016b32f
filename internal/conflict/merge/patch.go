package merge

import (
	"bytes"
	"errors"
)

// A Patch turns one text into another, and is about as large as their difference. Its
// edits are in order.
type Patch []Edit

// An Edit keeps some bytes of the old text, skips some, and inserts others. What follows
// the last edit is kept.
type Edit struct {
	Keep   int    `json:"keep,omitempty"`
	Skip   int    `json:"skip,omitempty"`
	Insert []byte `json:"insert,omitempty"`
}

// NewPatch returns the patch that turns before into after.
func NewPatch(before, after []byte) Patch {
	// An append, or a single edit, needs no diff of the whole text.
	keep, before, after := trimCommon(before, after)
	lineStarts := []int{0}
	for line := range bytes.Lines(before) {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(line))
	}
	var patch Patch
	done := -keep // how far the edits so far reach into before
	for _, h := range Diff(before, after) {
		start, end := lineStarts[h.Old.Start], lineStarts[h.Old.End()]
		var lines []byte
		for _, line := range h.New.Lines {
			lines = append(lines, line...)
		}
		same, skipped, inserted := trimCommon(before[start:end], lines)
		patch = append(patch, Edit{Keep: start + same - done, Skip: len(skipped), Insert: inserted})
		done = start + same + len(skipped)
	}
	return patch
}

// trimCommon returns the length of two texts' common start, and what is left of each
// without that and their common end.
func trimCommon(a, b []byte) (start int, restA, restB []byte) {
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	a, b = a[start:], b[start:]
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return start, a, b
}

// Apply returns the patched text. It is never longer than before and the insertions together.
func (p Patch) Apply(before []byte) ([]byte, error) {
	after := make([]byte, 0, len(before)+p.inserted())
	for _, e := range p {
		if e.Keep < 0 || e.Skip < 0 || e.Keep > len(before) || e.Skip > len(before)-e.Keep {
			return nil, errors.New("the patch reaches outside the text")
		}
		after = append(after, before[:e.Keep]...)
		after = append(after, e.Insert...)
		before = before[e.Keep+e.Skip:]
	}
	return append(after, before...), nil
}

// Size returns about how many bytes the patch takes to send.
func (p Patch) Size() int {
	const perEdit = 32
	return len(p)*perEdit + p.inserted()
}

func (p Patch) inserted() (n int) {
	for _, e := range p {
		n += len(e.Insert)
	}
	return n
}
