package conflict

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/conflict/merge"
)

// Bounds on what a [Side] quotes.
const (
	MaxHunks     = 8
	MaxLines     = 20  // in each of a hunk's Lines and Base
	MaxLineBytes = 240 // a longer line is cut, and ends in an ellipsis
)

// A Hunk quotes a change, without line endings.
type Hunk struct {
	// Start and End are the numbers, from 1, of its first and last line in the
	// side's own file. If it only removes lines, both number the next line.
	Start, End int
	Lines      []string // what the side has there
	Base       []string // what was there before
	Function   string   `json:",omitempty"` // the name of the function or type around it, if that is known
}

// An Omission says what the hunks of a [Conflict] leave out.
type Omission struct {
	Hunks int  `json:",omitempty"` // how many are missing, from the side that has most
	Lines bool `json:",omitempty"` // some of those that are there lack lines, or the ends of lines
}

// A quoter turns diffs into hunks within its limits, and records what it leaves out.
type quoter struct {
	maxHunks, maxLines, maxLineBytes int

	omitted Omission
}

// newQuoter returns one with the bounds of a [Side] or, if whole is set, with room for all that a person
// could read.
func newQuoter(whole bool) *quoter {
	if whole {
		return &quoter{maxHunks: 1_000, maxLines: 5_000, maxLineBytes: 20_000}
	}
	return &quoter{maxHunks: MaxHunks, maxLines: MaxLines, maxLineBytes: MaxLineBytes}
}

// Quote returns the start of a diff, within the bounds of a [Side].
func Quote(diff []merge.Hunk) []Hunk { return newQuoter(false).quote(diff) }

// room returns how many of n hunks may be quoted.
func (q *quoter) room(n int) int {
	q.omitted.Hunks = max(q.omitted.Hunks, n-q.maxHunks)
	return min(n, q.maxHunks)
}

func (q *quoter) quote(diff []merge.Hunk) []Hunk {
	var hunks []Hunk
	for _, h := range diff[:q.room(len(diff))] {
		start := h.New.Start + 1
		hunks = append(hunks, Hunk{
			Start: start, End: max(start, h.New.End()),
			Lines: q.quoteLines(h.New.Lines), Base: q.quoteLines(h.Old.Lines),
		})
	}
	return hunks
}

func (q *quoter) quoteLines(lines []string) []string {
	if len(lines) > q.maxLines {
		lines = lines[:q.maxLines]
		q.omitted.Lines = true
	}
	var quoted []string
	for _, line := range lines {
		line = strings.TrimRight(line, "\r\n")
		if len(line) > q.maxLineBytes {
			line = strings.ToValidUTF8(line[:q.maxLineBytes], "") + "…"
			q.omitted.Lines = true
		}
		quoted = append(quoted, strings.Clone(line)) // or the whole hunk would be kept
	}
	return quoted
}

// focus narrows a region that is too long to quote to where its two sides differ. Its first lines could
// otherwise be the same on both, as when both have indented a block.
func (q *quoter) focus(r merge.Region) merge.Region {
	if max(len(r.Ours.Lines), len(r.Theirs.Lines)) <= q.maxLines {
		return r
	}
	q.omitted.Lines = true
	ours, theirs, base := r.Ours.Lines, r.Theirs.Lines, r.Base.Lines
	// A line that both have added has no line of the base to go with it.
	replaces := func(line, old string) bool {
		return len(base) >= min(len(ours), len(theirs)) || strings.TrimSpace(line) == strings.TrimSpace(old)
	}
	for len(ours) > 1 && len(theirs) > 1 && ours[0] == theirs[0] {
		if len(base) > 1 && replaces(ours[0], base[0]) {
			base = base[1:]
			r.Base.Start++
		}
		ours, theirs = ours[1:], theirs[1:]
		r.Ours.Start++
		r.Theirs.Start++
	}
	for len(ours) > 1 && len(theirs) > 1 && ours[len(ours)-1] == theirs[len(theirs)-1] {
		if len(base) > 1 && replaces(ours[len(ours)-1], base[len(base)-1]) {
			base = base[:len(base)-1]
		}
		ours, theirs = ours[:len(ours)-1], theirs[:len(theirs)-1]
	}
	r.Ours.Lines, r.Theirs.Lines, r.Base.Lines = ours, theirs, base
	return r
}

// Whole returns the conflict in a file between two checkouts, with hunks that are far less bounded than
// those of [Engine.Conflicts]. It reports false if they have no such conflict.
func (e *Engine) Whole(ctx context.Context, file string, checkouts [2]string) (Conflict, bool, error) {
	p := pairOf(checkouts[0], checkouts[1])
	result := e.results[p]
	if result == nil {
		return Conflict{}, false, nil
	}
	inFile := func(c Conflict) bool { return c.File == file }
	for path, known := range result.findings {
		if !slices.ContainsFunc(known.conflicts, inFile) {
			continue
		}
		r := e.reader(ctx)
		r.quotesWhole = true
		found := r.mergeAt(e.sides(p), result.layout, path).conflicts
		if i := slices.IndexFunc(found, inFile); i >= 0 && r.err == nil {
			return found[i], true, nil
		}
		return Conflict{}, false, r.err
	}
	return Conflict{}, false, nil
}
