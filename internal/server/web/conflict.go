package web

import (
	"context"
	"strings"

	"huddle/internal/conflict/merge"
	"huddle/internal/team"
)

type (
	wholeConflictRequest struct {
		File      string    `json:"file"`
		Checkouts [2]string `json:"checkouts"`
	}
	linesReply struct {
		Hunks     [][2]*hunk `json:"hunks"` // each place, on either side; nil where a side has none
		Secret    bool       `json:"secret,omitempty"`
		Cut       bool       `json:"cut,omitempty"` // hunks, lines or ends of lines are left out
		MoreHunks int        `json:"more_hunks,omitempty"`

		Definition *team.DefinitionView `json:"definition,omitempty"`
		Tests      *team.TestsView      `json:"tests,omitempty"`
	}
	hunk struct {
		Start int          `json:"start"`
		End   int          `json:"end"`
		Base  []string     `json:"base,omitempty"`
		Lines []markedLine `json:"lines,omitempty"`
	}

	// A markedLine is a line in pieces, of which every second one differs from the other side.
	markedLine []string
)

func (d *Dashboard) conflict(ctx context.Context, r request[idRequest]) (linesReply, error) {
	lines, err := d.opts.Hub.ConflictLines(ctx, r.Team, r.in.ID)
	return sideBySide(lines), err
}

func (d *Dashboard) wholeConflict(ctx context.Context, r request[wholeConflictRequest]) (linesReply, error) {
	lines, err := d.opts.WholeConflict(ctx, r.Team, r.in.File, r.in.Checkouts)
	return sideBySide(lines), err
}

// sideBySide pairs the two sides' hunks, and marks the words in which they differ.
func sideBySide(lines team.ConflictLines) linesReply {
	reply := linesReply{
		Hunks:      make([][2]*hunk, max(len(lines.Hunks[0]), len(lines.Hunks[1]))),
		Secret:     lines.Secret,
		Cut:        lines.Omitted.Lines || lines.Omitted.Hunks > 0,
		MoreHunks:  lines.Omitted.Hunks,
		Definition: lines.Definition,
		Tests:      lines.Tests,
	}
	for side, hunks := range lines.Hunks {
		others := lines.Hunks[1-side]
		for i, h := range hunks {
			var other []string
			if lines.Paired && i < len(others) {
				other = others[i].Lines
			}
			reply.Hunks[i][side] = &hunk{Start: h.Start, End: h.End, Base: h.Base, Lines: markWords(h.Lines, other)}
		}
	}
	return reply
}

// markWords marks the words of some lines that the other side's lack. If it has none, nothing is marked.
func markWords(lines, other []string) []markedLine {
	if len(lines) == 0 {
		return nil
	}
	text := strings.Join(lines, "\n")
	var edits []merge.WordEdit
	if len(other) > 0 {
		edits = merge.DiffWords(text+"\n", strings.Join(other, "\n")+"\n")
	}
	marked := []markedLine{{""}}
	done := 0 // bytes of the text
	addUntil := func(end int, differs bool) {
		end = min(end, len(text))
		for i, piece := range strings.Split(text[done:end], "\n") {
			if i > 0 {
				marked = append(marked, markedLine{""})
			}
			marked[len(marked)-1].add(piece, differs)
		}
		done = end
	}
	for _, e := range edits {
		addUntil(e.Start, false)
		addUntil(e.End, true)
	}
	addUntil(len(text), false)
	return marked
}

// add puts a piece at the end of a line, which must have one already.
func (l *markedLine) add(piece string, differs bool) {
	lastDiffers := len(*l)%2 == 0
	if differs == lastDiffers || piece == "" {
		(*l)[len(*l)-1] += piece
	} else {
		*l = append(*l, piece)
	}
}
