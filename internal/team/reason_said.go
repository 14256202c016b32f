package team

import (
	"slices"
	"strconv"
	"strings"
)

// Said is what is kept of an alert's words when it is delivered.
type Said struct {
	// Tokens is an estimate from the length of the text, since each agent's model
	// counts in its own way. It is 0 for an alert that its reply had said already.
	Tokens int `json:"tokens,omitempty"`

	// Text is left out if it quotes a note, message or ticket, which has its own event.
	// It may quote a prompt, so it leaves the machine only [WithoutQuotes] unless prompts
	// are shared.
	Text string `json:"text,omitempty"`
}

// SaidOf returns what a [Delivered] event keeps of an alert. Older ones kept nothing.
func (e *Event) SaidOf(alert Seq) Said {
	i := slices.Index(e.Seqs, alert)
	if i < 0 || i >= len(e.Said) {
		return Said{}
	}
	return e.Said[i]
}

// quotesRecord reports whether an alert is worded from something that is kept anyway.
func (al *Alert) quotesRecord() bool { return al.addressed() || al.Kind == Context && al.ID != "" }

func (q *queued) record() Said {
	said := Said{Tokens: Tokens(q.said)}
	if q.quotesRecord() {
		return said
	}
	said.Text = q.said
	// The lines of a conflict are a checkout's, and are never stored.
	if before, lines, found := strings.Cut(q.said, " Theirs: "); found && q.Kind == ConflictAlert {
		said.Text = before + " Theirs: " + WithoutQuotes(lines)
	}
	return said
}

// WithoutQuotes empties the quotations in an alert's text, which leaves the hub's own
// words: every intent, prompt and line of a file is in one.
func WithoutQuotes(text string) string {
	var b strings.Builder
	for {
		i := strings.IndexByte(text, '"')
		if i < 0 {
			return b.String() + text
		}
		b.WriteString(text[:i] + `"…"`)
		quoted, err := strconv.QuotedPrefix(text[i:])
		if err != nil {
			return b.String()
		}
		text = text[i+len(quoted):]
	}
}
