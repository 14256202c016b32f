package team

import (
	"fmt"
	"strconv"
	"strings"

	"huddle/internal/team/match"
)

// escalate opens a ticket for a note that plainly calls for help, unless its
// author has one open for the same thing. The ticket's events only point to the
// note, so that forgetting the note deletes the only copy of its text.
func (t *Team) escalate(a *agent, n *note) {
	plea := match.ReadHelpRequest(n.Text)
	if !plea.Complete() || len(t.tickets.pending) >= MaxOpenTickets || t.hasTicketFor(n.Text, func(k *Ticket) bool { return k.Opener == a.Name }) {
		return
	}
	id := t.tickets.nextID()
	t.emit(Event{
		Kind: TicketOpened, Agent: a.Name, ID: id, Note: n.id, Text: pleaStandIn(n.id),
		To: t.bestPlaced(a.Name, n.topic), Urgent: plea.Urgent,
	})
	k := t.tickets.get(id)
	t.offer(k)
	for _, b := range t.handlers(k.Opener, k.To) { // the ticket quotes the note
		t.raise(b, Alert{Kind: Context, With: []Name{a.Name}, ID: n.id, Known: true})
	}
}

// What stands in for the text of a ticket that came from a note.
const (
	standInPrefix  = "the call for help in note "
	sinceForgotten = ", since forgotten"
)

func pleaStandIn(note string) string { return standInPrefix + note }

// quoteTicket is [quote] for a ticket's text. A stand-in is the hub's own words, so it
// goes unquoted. It is known by its exact form, since that is all that some events hold.
func quoteTicket(text string, limit int) string {
	if id, ok := strings.CutPrefix(strings.TrimSuffix(text, sinceForgotten), standInPrefix); ok && id == "n"+strconv.Itoa(number(id)) {
		return text
	}
	return quote(text, limit)
}

// storedText returns what events may say of the ticket.
func (k *Ticket) storedText() string {
	if k.Note != "" {
		return pleaStandIn(k.Note)
	}
	return k.Text
}

// reason explains a ticket that a rule opened, and is nil for any other.
func (k *Ticket) reason() *Reason {
	if k.Note == "" || k.Opener == Model {
		return nil
	}
	what := "that holds up work"
	if k.Urgent {
		what = "urgent"
	}
	return &Reason{Rule: "call-for-help", Facts: []string{fmt.Sprintf("note %s asks for help with something %s", k.Note, what)}}
}

// quoteNote gives the ticket that a note became, if any, the note's text, or says
// that it has been forgotten. The model's tickets have words of their own until then.
func (t *Team) quoteNote(id string) {
	k := t.tickets.byNote[id]
	if k == nil {
		return
	}
	if n := t.notes.byID[id]; n == nil {
		k.Text = pleaStandIn(id) + sinceForgotten
	} else if k.Opener != Model {
		k.Text = n.Text
	}
	t.tickets.byWords.Put(k, t.words.Terms(k.Text))
}

// escalation tells the author of a note that it became a ticket, if it did.
func (t *Team) escalation(note string) string {
	k := t.tickets.byNote[note]
	if k == nil {
		return ""
	}
	return fmt.Sprintf("That reads as a call for help, so it is now ticket %s%s, for %s. If none is needed: ticket close %[1]s.", k.ID, urgency(k.Urgent), k.To)
}
