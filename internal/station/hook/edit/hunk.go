package edit

import (
	"slices"
	"strings"
	"unicode"
)

// A Hunk is one change in a patch for the apply_patch tool. It has no line numbers: it applies at
// the first match after the hunk before it, or, if it only adds, at the end of
// the file.
type Hunk struct {
	After string   `json:"after,omitempty"`  // a line to pass first, such as a function's heading
	Lines []string `json:"lines"`            // each starts with ' ' (keep), '-' or '+', and has no line break
	AtEnd bool     `json:"at_end,omitempty"` // it matches the file's last lines
}

// A line is a file's line, with the break that ends it kept apart.
type line struct{ text, end string }

// applyHunks does as apply_patch does: kept lines stay as they are in the file, added
// ones end as its first line does, and the last always ends in a break.
func applyHunks(file string, hunks []Hunk) (string, bool) {
	lines, newline := split(file)
	var out, tail strings.Builder
	next := 0 // the first line not yet copied or dropped
	copyUpTo := func(end int) {
		for ; next < end; next++ {
			out.WriteString(lines[next].text + lines[next].end)
		}
	}
	for _, h := range hunks {
		if h.After != "" {
			at, ok := seek(lines, []string{h.After}, next)
			if !ok {
				return "", false
			}
			copyUpTo(at + 1)
		}
		to := &tail
		if len(h.expected()) > 0 {
			at, ok := h.locate(lines, next)
			if !ok {
				return "", false
			}
			copyUpTo(at)
			to = &out
		}
		for _, l := range h.Lines {
			switch {
			case strings.HasPrefix(l, "+"):
				to.WriteString(l[1:] + newline)
			case strings.HasPrefix(l, "-"):
				next++
			default:
				copyUpTo(next + 1)
			}
		}
	}
	copyUpTo(len(lines))
	return out.String() + tail.String(), true
}

// split returns a file's lines, each with a break, and the first of the breaks.
func split(file string) (lines []line, newline string) {
	newline = "\n"
	for raw := range strings.Lines(file) {
		l := line{text: raw, end: newline}
		if text, ok := strings.CutSuffix(raw, "\n"); ok {
			l.text = strings.TrimSuffix(text, "\r")
			l.end = raw[len(l.text):]
		}
		lines = append(lines, l)
		if len(lines) == 1 {
			newline = l.end
		}
	}
	return lines, newline
}

// expected returns the lines that the file must have.
func (h *Hunk) expected() []string {
	var want []string
	for _, l := range h.Lines {
		if !strings.HasPrefix(l, "+") {
			want = append(want, l[min(1, len(l)):])
		}
	}
	return want
}

// locate returns where the hunk applies. A blank last line that the file lacks
// stood for the file's final line break, and is dropped from the hunk.
func (h *Hunk) locate(lines []line, from int) (int, bool) {
	find := func() (int, bool) {
		want := h.expected()
		if h.AtEnd {
			return seek(lines, want, max(from, len(lines)-len(want)))
		}
		return seek(lines, want, from)
	}
	at, ok := find()
	if last := len(h.Lines) - 1; !ok && h.Lines[last] == " " {
		h.Lines = h.Lines[:last]
		return find()
	}
	return at, ok
}

// seek returns the first place at or after from that holds want, preferring an
// exact match anywhere to one that overlooks white space.
func seek(lines []line, want []string, from int) (int, bool) {
	for _, normal := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) },
		strings.TrimSpace,
	} {
		same := func(l line, text string) bool { return normal(l.text) == normal(text) }
		for at := from; at+len(want) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(want)], want, same) {
				return at, true
			}
		}
	}
	return 0, false
}
