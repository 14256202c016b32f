package rules

import (
	"fmt"

	"huddle/internal/team"
	"huddle/internal/team/match"
	"huddle/internal/team/notes"
	"huddle/internal/team/state"
	"huddle/internal/team/tickets"
)

// escalate opens a ticket for a note that plainly calls for help, unless its
// author has one open for the same thing. The ticket's events only point to the
// note, so that forgetting the note deletes the only copy of its text.
func (t *Team) escalate(a *state.Agent, n *notes.Note) {
	request := match.ReadHelpRequest(n.Text)
	if !request.Complete() || len(t.state.Tickets.Pending) >= team.MaxOpenTickets {
		return
	}
	if hasTicketFor(t.state, n.Text, func(k *team.Ticket) bool { return k.Opener == a.Name }) {
		return
	}
	id := t.state.Tickets.NextID()
	t.emit(team.Event{
		Kind: team.TicketOpened, Agent: a.Name, ID: id, Note: n.ID, Text: tickets.Placeholder(n.ID),
		To: bestPlaced(t.state, a.Name, n.Topic), Urgent: request.Urgent,
	})
	k := t.state.Tickets.Get(id)
	t.offer(k)
	for _, b := range handlers(t.state, k.Opener, k.To) { // the ticket quotes the note
		t.raise(b, team.Alert{Kind: team.Context, With: []team.Name{a.Name}, ID: n.ID, Known: true})
	}
}

// helpRequestReason explains a ticket that a rule opened, and is nil for any other.
func helpRequestReason(k *team.Ticket) *team.Reason {
	if k.Note == "" || k.Opener == team.Model {
		return nil
	}
	what := "that holds up work"
	if k.Urgent {
		what = "urgent"
	}
	return &team.Reason{
		Rule:  "call-for-help",
		Facts: []string{fmt.Sprintf("note %s asks for help with something %s", k.Note, what)},
	}
}

// syncTicketText gives the ticket that a note became, if any, the note's text, or says
// that it has been forgotten. The model's tickets have words of their own until then.
func syncTicketText(st *state.State, id string) {
	k := st.Tickets.ByNote[id]
	if k == nil {
		return
	}
	if n := st.Notes.ByID[id]; n == nil {
		k.Text = tickets.Placeholder(id) + tickets.SinceForgotten
	} else if k.Opener != team.Model {
		k.Text = n.Text
	}
	st.Tickets.ByWords.Put(k, st.Words.Terms(k.Text))
}

// escalationNotice tells the author of a note that it became a ticket, if it did.
func escalationNotice(st *state.State, note string) string {
	k := st.Tickets.ByNote[note]
	if k == nil {
		return ""
	}
	return fmt.Sprintf(
		"That reads as a call for help, so it is now ticket %s%s, for %s. If none is needed: ticket close %[1]s.",
		k.ID,
		tickets.Urgency(k.Urgent),
		k.To,
	)
}
