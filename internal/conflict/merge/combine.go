package merge

import (
	"cmp"
	"slices"
	"strings"
)

// Bounds on the bytes that are compared word by word, counting the base and both sides. A conflict
// that is past them is hard. Lines that both sides only add are not compared, and do not count.
const (
	maxRegionBytes = 32 << 10
	maxFileBytes   = 128 << 10
)

// A Conflict is a region that git does not merge.
type Conflict struct {
	Region

	// Easy is set if both sides only insert at one place, or change different words. Such changes
	// can be combined, although only a test can tell whether the result is right.
	Easy bool
	// SharedLines are the lines of the base whose words both sides change, if the conflict is easy.
	SharedLines []string

	combined string // with our insertions before theirs, if it is easy
}

// Conflicts returns the conflicts between two results of [Diff] from the same base. It needs no texts, so
// a side's diff can be made once and set against any number of others. Which side is ours makes no
// difference to what is easy.
func Conflicts(ours, theirs []Hunk) []Conflict {
	var conflicts []Conflict
	c := combiner{budget: maxFileBytes}
	for r := range regions(ours, theirs) {
		if r.conflicts() {
			conflicts = append(conflicts, c.combine(r))
		}
	}
	return conflicts
}

// Combine returns base with the changes of both sides, or false if they have a hard conflict. Where both
// insert at one place, the text of first comes before that of second.
func Combine(base, first, second []byte) ([]byte, bool) {
	combined, easy := CombineOrKeep(base, first, second, true)
	if !easy {
		return nil, false
	}
	return combined, true
}

// CombineOrKeep is [Combine] for callers that need a text in any case. Where there is a hard conflict
// it keeps the lines of one side, and then reports false.
func CombineOrKeep(base, first, second []byte, keepFirst bool) ([]byte, bool) {
	easy := true
	c := combiner{budget: maxFileBytes}
	combined := mergeWith(base, first, second, func(r region) string {
		conflict := c.combine(r)
		easy = easy && conflict.Easy
		switch {
		case conflict.Easy:
			return conflict.combined
		case keepFirst:
			return strings.Join(r.Ours.Lines, "")
		}
		return strings.Join(r.Theirs.Lines, "")
	})
	return combined, easy
}

// A combiner combines the conflicts of one file, in order.
type combiner struct {
	budget int // the bytes that may yet be compared word by word
}

func (c *combiner) combine(r region) Conflict {
	conflict := Conflict{Region: r.Region}
	if len(r.Base.Lines) == 0 {
		conflict.Easy = true
		conflict.combined = joinLines(strings.Join(r.Ours.Lines, ""), strings.Join(r.Theirs.Lines, ""))
		return conflict
	}
	size := r.Base.bytes() + replacementBytes(r.ours) + replacementBytes(r.theirs)
	if size > min(c.budget, maxRegionBytes) {
		return conflict
	}
	c.budget -= size

	base := strings.Join(r.Base.Lines, "")
	ours := refine(r.Base.Lines, r.Base.Start, r.ours)
	theirs := refine(r.Base.Lines, r.Base.Start, r.theirs)
	shared, ok := sharedLines(r.Base.Lines, without(ours, theirs), without(theirs, ours))
	if !ok || misindents(base, ours, theirs) || misindents(base, theirs, ours) {
		return conflict
	}
	combined, ok := applyBoth(base, ours, theirs)
	if _, okReversed := applyBoth(base, theirs, ours); ok && okReversed {
		conflict.Easy = true
		conflict.SharedLines = shared
		conflict.combined = combined
	}
	return conflict
}

func (s Span) bytes() (n int) {
	for _, line := range s.Lines {
		n += len(line)
	}
	return n
}

// replacementBytes returns the size of the lines that the hunks put in the place of others.
func replacementBytes(hunks []Hunk) (n int) {
	for _, h := range hunks {
		if len(h.Old.Lines) > 0 {
			n += h.New.bytes()
		}
	}
	return n
}

// without returns the edits that are not also among others. Both lists are in order.
func without(edits, others []WordEdit) []WordEdit {
	return slices.DeleteFunc(slices.Clone(edits), func(e WordEdit) bool {
		i, found := slices.BinarySearchFunc(others, e, compareEdits)
		return found && others[i] == e
	})
}

func compareEdits(a, b WordEdit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }

// sharedLines returns the lines whose words both sides change. It returns false if a side rewrites one
// of them, since the other's change then has nothing left to apply to.
func sharedLines(lines []string, ours, theirs []WordEdit) (shared []string, ok bool) {
	offset := 0
	for _, line := range lines {
		a, b := editsOfLine(line, offset, ours), editsOfLine(line, offset, theirs)
		if len(a) > 0 && len(b) > 0 {
			if rewrites(line, a) || rewrites(line, b) {
				return nil, false
			}
			shared = append(shared, line)
		}
		offset += len(line)
	}
	return shared, true
}

// editsOfLine returns the edits that change a line which starts at offset, with their bounds cut to
// that line and counted from its start. Lines added before or after it do not change it.
func editsOfLine(line string, offset int, edits []WordEdit) (found []WordEdit) {
	body := len(strings.TrimRight(line, "\r\n"))
	first, _ := slices.BinarySearchFunc(edits, offset, func(e WordEdit, offset int) int { return e.End - offset })
	for _, e := range edits[first:] {
		start, end := e.Start-offset, e.End-offset
		if start > body {
			break
		}
		endsBefore := end == 0 && (start < 0 || strings.HasSuffix(e.Text, "\n"))
		// A list's last item gains a comma when another is added below it.
		addsBelow := start == body && e.inserts() && startsWithLineEnding(strings.TrimPrefix(e.Text, ","))
		if !endsBefore && !addsBelow {
			found = append(found, WordEdit{Start: max(start, 0), End: min(end, len(line)), Text: e.Text})
		}
	}
	return found
}

func startsWithLineEnding(s string) bool { return strings.HasPrefix(strings.TrimPrefix(s, "\r"), "\n") }

// rewrites reports whether edits remove all of a line, or all of its several names.
func rewrites(line string, edits []WordEdit) bool {
	var kept strings.Builder
	done := 0
	for _, e := range edits {
		kept.WriteString(line[done:e.Start])
		done = e.End
	}
	kept.WriteString(line[done:])
	removesAll := strings.TrimSpace(kept.String()) == "" && strings.TrimSpace(line) != ""
	return removesAll || countNames(kept.String()) == 0 && countNames(line) > 1
}

func countNames(s string) (n int) {
	for ; s != ""; s = s[wordLength(s):] {
		if isNameByte(s[0]) {
			n++
		}
	}
	return n
}

// misindents reports whether one side adds lines just above a line whose indentation the other changes, as
// by wrapping it in a block. Nothing says whether the added lines belong in that block.
func misindents(base string, adding, indenting []WordEdit) bool {
	indentOf := func(s string) string { return s[:len(s)-len(strings.TrimLeft(s, " \t"))] }
	return slices.ContainsFunc(indenting, func(e WordEdit) bool {
		start := lineStart(base, e.Start)
		head := base[start:e.Start]
		if head != indentOf(head) || strings.Contains(base[e.Start:e.End], "\n") {
			return false
		}
		i, inserts := slices.BinarySearchFunc(adding, WordEdit{Start: start, End: start}, compareEdits)
		if !inserts || !strings.HasSuffix(adding[i].Text, "\n") {
			return false
		}
		rest, _, _ := strings.Cut(base[e.End:], "\n")
		changed := head + e.Text + rest
		return indentOf(changed[lineStart(changed, len(changed)):]) != indentOf(base[start:])
	})
}

// applyBoth applies two sides' edits to base. It returns false if they overlap, or if they would run two
// words together.
func applyBoth(base string, first, second []WordEdit) (string, bool) {
	edits := slices.Concat(first, without(second, first))
	slices.SortStableFunc(edits, compareEdits)
	var out strings.Builder
	done := 0
	for i := 0; i < len(edits); i++ {
		e := edits[i]
		if e.Start < done {
			return "", false
		}
		if i+1 < len(edits) && e.inserts() && compareEdits(e, edits[i+1]) == 0 {
			i++
			joined, ok := joinInsertions(base, e.Start, e.Text, edits[i].Text)
			if !ok {
				return "", false
			}
			e.Text = joined
		}
		if i+1 < len(edits) && edits[i+1].Start == e.End {
			e.Text = withoutDoubleComma(e.Text, edits[i+1].Text)
		}
		if !appendWords(&out, base[done:e.Start]) || !appendWords(&out, e.Text) {
			return "", false
		}
		done = e.End
	}
	ok := appendWords(&out, base[done:])
	return out.String(), ok
}

// appendWords appends s to out, and reports whether its first word stayed apart from the last one there.
func appendWords(out *strings.Builder, s string) bool {
	apart := !runTogether(out.String(), s)
	out.WriteString(s)
	return apart
}

func runTogether(a, b string) bool {
	return a != "" && b != "" && isNameByte(a[len(a)-1]) && isNameByte(b[0])
}

// joinInsertions joins two texts that are inserted at one offset of base.
func joinInsertions(base string, offset int, first, second string) (string, bool) {
	atLineStart := offset == lineStart(base, offset)
	firstIsLines := atLineStart && strings.HasSuffix(first, "\n")
	secondIsLines := atLineStart && strings.HasSuffix(second, "\n")
	around := base[max(offset-1, 0):min(offset+1, len(base))]
	switch {
	case firstIsLines && secondIsLines:
		return joinLines(first, second), true
	case secondIsLines: // first belongs to the line that follows
		return second + first, true
	case startsWithLineEnding(first) && !startsWithLineEnding(second): // second belongs to the line before
		return second + first, !runTogether(second, first)
	case around == "()" || around == "[]" || around == "{}":
		return first + ", " + second, true
	case around == `""` || around == "''": // each gives the string a value
		return "", false
	}
	return withoutDoubleComma(first, second) + second, !runTogether(first, second)
}

// withoutDoubleComma returns text without its trailing comma, if the text that comes next starts with one.
func withoutDoubleComma(text, next string) string {
	items, trailing := strings.CutSuffix(strings.TrimRight(text, whiteSpace), ",")
	if trailing && strings.HasPrefix(next, ",") {
		return items
	}
	return text
}

// joinLines joins two runs of lines that are added at one place. Lines that they merely have in common,
// such as a closing brace, are kept twice, because each run needs its own.
func joinLines(first, second string) string {
	switch {
	case hasLines(first, second):
		return first
	case hasLines(second, first):
		return second
	case !strings.HasSuffix(first, "\n"):
		return first + "\n" + second
	}
	return first + second
}

// hasLines reports whether whole starts or ends with the lines of part.
func hasLines(whole, part string) bool {
	starts := strings.HasSuffix(part, "\n") && strings.HasPrefix(whole, part)
	return starts || strings.HasSuffix(whole, "\n"+part)
}
