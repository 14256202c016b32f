package rules

import (
	"strings"

	"huddle/internal/playbook/markdown"
)

// A Status is how far a handoff or an escalation has come.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Done       Status = "done" // of an escalation: answered
	Closed     Status = "closed"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
	Escalated  Status = "escalated"
	Waiting    Status = "waiting" // set aside by hand
	Unknown    Status = "unknown"
)

// A Progress is a Status cell, which is written "WORD (by): note".
type Progress struct {
	Status Status `json:"status"`
	By     string `json:"by,omitempty"`
	Note   string `json:"note,omitempty"`

	word string
}

func statusOf(word string) Status {
	switch word {
	case "", "pending", "open", "todo", "new":
		return Pending
	case "in_progress", "taken", "wip", "doing", "started":
		return InProgress
	case "done", "complete", "completed", "fixed", "answered", "resolved", "approved", "go", "yes":
		return Done
	case "verified", "closed":
		return Closed
	case "failed", "rejected", "denied", "declined", "no", "no_go":
		return Failed
	case "cancelled", "canceled", "dropped":
		return Cancelled
	case "escalated":
		return Escalated
	case "blocked", "waiting", "deferred", "on_hold":
		return Waiting
	}
	return Unknown
}

func readProgress(cell string) Progress {
	if markdown.Word(cell) == "" {
		return Progress{Status: Pending}
	}
	word, rest := firstWord(cell)
	if word == "in" || word == "on" || word == "no" {
		if second, after := firstWord(rest); statusOf(word+"_"+second) != Unknown {
			word += "_" + second
			rest = after
		}
	}
	p := Progress{Status: statusOf(word), word: word}
	if word == "" {
		p.Status = Unknown
	}
	rest = strings.TrimLeft(rest, "*_`\"' ")
	if inside, ok := strings.CutPrefix(rest, "("); ok {
		p.By, rest, _ = strings.Cut(inside, ")")
	}
	if note, ok := strings.CutPrefix(rest, ":"); ok {
		p.Note = strings.TrimSpace(note)
	} else {
		p.Note = strings.TrimLeft(rest, " ,-–—")
	}
	return p
}

// statusColumn returns the place of a table's Status column, or -1.
func statusColumn(t markdown.Table) int { return t.Column("status", statusSynonym) }

// statusSynonym is the key of the other heading that a Status column may have.
const statusSynonym = "state"

// setStatus writes a row's Status cell, and returns the cell as it will be read back.
func (b *Board) setStatus(row Place, word, by, note string) Progress {
	cell := word + " (" + by + ")"
	note = strings.TrimSpace(note)
	if note != "" {
		cell += ": " + note
	}
	heading := "Status"
	t := b.tableAt(row)
	if at := statusColumn(t); at >= 0 {
		heading = t.Columns[at]
	}
	b.doc(row.File).SetCell(row.Line, heading, cell)
	return readProgress(cell)
}
