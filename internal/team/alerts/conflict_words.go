package alerts

import (
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// Bounds, in bytes, on what is quoted of one change in a conflict.
const (
	contextBytes = 40 // of its line, on either side of the words that differ
	nowBytes     = 240
	wasBytes     = 120
)

// theirWords quotes at most limit of the other side's changes where they meet the agent's own. The lines
// are masked before they are cut into words, because a secret is recognised by what is around it.
func theirWords(v state.ConflictView, limit int) string {
	paths := conflicts.Paths(v.Conflict)
	mine := v.WorstHunks(v.Side)
	theirs := v.WorstHunks(1 - v.Side)
	var all []team.Excerpt
	for i, h := range bounded.First(theirs, limit) {
		var own conflict.Hunk
		if v.Kind == conflict.Content && i < len(mine) {
			own = mine[i]
		}
		share := max(limit/len(theirs), 1)
		all = append(all, bounded.First(changedWords(h, own, paths), share)...)
	}
	return showExcerpts(all)
}

// changedWords returns the excerpts of a hunk, given the reader's own hunk of the same lines, if there is one.
func changedWords(h, own conflict.Hunk, paths []string) []team.Excerpt {
	base := maskedText(h.Base, paths)
	now := maskedText(h.Lines, paths)
	var in string
	if h.Function != "" && !slices.ContainsFunc(paths, mask.SecretFile) {
		in = " (in " + quote.Text(mask.Secrets(h.Function), quote.Short) + ")"
	}
	edits := merge.DiffWords(base, now)
	if len(edits) == 0 { // the lines are withheld, or differ only in what is masked or cut
		whole := excerpts([]conflict.Hunk{h}, paths...)
		whole[0].Lines += in
		return whole
	}
	var ownEdits []merge.WordEdit
	if len(own.Lines)+len(own.Base) > 0 {
		ownEdits = merge.DiffWords(base, maskedText(own.Lines, paths))
	}
	var all []team.Excerpt
	for _, p := range mostRelevant(base, passages(base, edits), ownEdits) {
		first := h.Start + strings.Count(now[:p.nowStart], "\n")
		text := strings.TrimSuffix(now[p.nowStart:p.nowEnd], "\n")
		all = append(all, team.Excerpt{
			Lines: span(conflict.Hunk{Start: first, End: first + strings.Count(text, "\n")}) + in,
			Now:   cutOut(now, p.nowStart, p.nowEnd, nowBytes),
			Was:   cutOut(base, p.start, p.end, wasBytes),
		})
		in = ""
	}
	return all
}

// maskedText joins quoted lines, within the bounds that a station keeps to.
func maskedText(lines, paths []string) string {
	var text strings.Builder
	for _, line := range bounded.First(mask.Lines(lines, paths...), conflict.MaxLines) {
		text.WriteString(quote.Clip(line, conflict.MaxLineBytes) + "\n")
	}
	return text.String()
}

// A passage is some nearby edits, with a little of their lines around them.
type passage struct {
	start, end       int // its bytes in the base
	nowStart, nowEnd int // and in the changed text
	edits            []merge.WordEdit
}

// passages gathers the edits of base whose context overlaps.
func passages(base string, edits []merge.WordEdit) (all []passage) {
	shift := 0 // the bytes gained through the edits so far
	for _, e := range edits {
		start, end := withContext(base, e)
		if len(all) == 0 || start >= all[len(all)-1].end {
			all = append(all, passage{start: start, nowStart: start + shift})
		}
		shift += len(e.Text) - (e.End - e.Start)
		p := &all[len(all)-1]
		p.end = max(p.end, end)
		p.nowEnd = p.end + shift
		p.edits = append(p.edits, e)
	}
	return all
}

// withContext widens an edit to the ends of its lines, or to a space if those are far off. Whole lines that
// are added or removed need no context.
func withContext(base string, e merge.WordEdit) (start, end int) {
	start = strings.LastIndexByte(base[:e.Start], '\n') + 1
	endsLine := func(s string) bool { return s == "" || strings.HasSuffix(s, "\n") }
	if start == e.Start && endsLine(base[e.Start:e.End]) && endsLine(e.Text) {
		return e.Start, e.End
	}
	end = e.End + max(strings.IndexByte(base[e.End:], '\n'), 0)
	if far := e.Start - contextBytes; far > start {
		start = strings.LastIndexByte(base[start:far], ' ') + start + 1
	}
	if far := e.End + contextBytes; far < end {
		if space := strings.IndexByte(base[far:end], ' '); space >= 0 {
			end = far + space
		}
	}
	return start, end
}

// mostRelevant returns the passages that change the same words as the reader's own edits, or else the same
// or adjacent lines, or else all. One that changes only white space counts only if there is no other.
func mostRelevant(base string, all []passage, own []merge.WordEdit) []passage {
	sameWords := func(p passage) bool {
		return slices.ContainsFunc(own, func(e merge.WordEdit) bool {
			return !slices.Contains(p.edits, e) && slices.ContainsFunc(p.edits, e.Overlaps)
		})
	}
	// With a margin of 1, a passage also counts if it is next to the reader's lines.
	nearOwn := func(margin int) func(passage) bool {
		return func(p passage) bool {
			return slices.ContainsFunc(own, func(e merge.WordEdit) bool {
				start, end := withContext(base, e)
				return start < p.end+margin && p.start < end+margin
			})
		}
	}
	changesWords := func(p passage) bool {
		return slices.ContainsFunc(p.edits, func(e merge.WordEdit) bool {
			return strings.TrimSpace(base[e.Start:e.End]) != strings.TrimSpace(e.Text)
		})
	}
	for _, keep := range []func(passage) bool{sameWords, nearOwn(0), nearOwn(1), changesWords} {
		if kept := slices.DeleteFunc(slices.Clone(all), func(p passage) bool { return !keep(p) }); len(kept) > 0 {
			all = kept
		}
	}
	return all
}

// cutOut returns a part of a text, with an ellipsis where it cuts a line.
func cutOut(text string, start, end, limit int) string {
	part := strings.TrimSuffix(text[start:end], "\n")
	if strings.TrimSpace(part) == "" {
		return text[start:end]
	}
	var before, after string
	if start > 0 && strings.TrimLeft(text[strings.LastIndexByte(text[:start], '\n')+1:start], " \t") != "" {
		before = "…"
	}
	if end < len(text) && text[end] != '\n' && text[end-1] != '\n' {
		after = "…"
	}
	return before + quote.Clip(strings.TrimSpace(part)+after, limit)
}

// ownLines lists the lines of the agent's own side that are in the worst of a conflict.
func ownLines(v state.ConflictView) string {
	var at []string
	for _, h := range v.WorstHunks(v.Side) {
		at = append(at, span(h))
	}
	if len(at) == 0 {
		return ""
	}
	return " at " + quote.List(at, len(at), shownHunks)
}
