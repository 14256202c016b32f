package tickets

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// Line describes a ticket, with its texts cut to about limit bytes.
func Line(now time.Time, k *team.Ticket, limit int) string {
	line := fmt.Sprintf(
		"%s%s from %s, %s ago: %s; ",
		k.ID,
		Urgency(k.Urgent),
		k.Opener,
		quote.Ago(now, k.Opened),
		Quote(k.Text, limit),
	)
	switch {
	case k.Status == team.StatusOpen:
		return line + "open, for " + string(k.To)
	case k.Status == team.StatusTaken:
		return line + "taken by " + string(k.Taker)
	case k.Outcome == "":
		return line + "closed by " + string(k.Closer)
	}
	return line + "closed by " + string(k.Closer) + ": " + quote.Text(k.Outcome, limit)
}

// Urgency returns what follows the id of an urgent ticket, or "".
func Urgency(urgent bool) string {
	if urgent {
		return " (urgent)"
	}
	return ""
}

// What stands in for the text of a ticket that came from a note.
const (
	placeholderPrefix = "the call for help in note "
	SinceForgotten    = ", since forgotten"
)

// Placeholder returns the text that is stored for a ticket which came from a note.
func Placeholder(note string) string { return placeholderPrefix + note }

// Quote is [quote.Text] for a ticket's text. A stand-in is the hub's own words, so it
// goes unquoted. It is known by its exact form, since that is all that some events hold.
func Quote(text string, limit int) string {
	id, ok := strings.CutPrefix(strings.TrimSuffix(text, SinceForgotten), placeholderPrefix)
	if ok && id == "n"+strconv.Itoa(team.IDNumber(id)) {
		return text
	}
	return quote.Text(text, limit)
}

// StoredText returns what events may say of the ticket.
func StoredText(k *team.Ticket) string {
	if k.Note != "" {
		return Placeholder(k.Note)
	}
	return k.Text
}
