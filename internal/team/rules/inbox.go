package rules

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/state"
)

// applyToInbox applies a [team.Sent] or [team.Dismissed] event.
func applyToInbox(st *state.State, e team.Event) {
	st.Inbox = slices.DeleteFunc(st.Inbox, func(l team.InboxMessage) bool {
		answered := l.From.Is(e.To) && (e.Answers == 0 || e.Answers == l.Seq)
		return l.To == e.Agent && (answered || slices.Contains(e.Seqs, l.Seq))
	})
	if e.To.IsPerson() && e.To != e.Agent {
		st.Inbox = bounded.Last(
			append(st.Inbox, team.InboxMessage{Seq: e.Seq, At: e.At, From: e.Agent, To: e.To, Text: e.Text}),
			team.MaxInbox,
		)
	}
}

// Dismiss records that a person needs to see one of their inbox messages no more. It does
// nothing if no such inbox message waits.
func (t *Team) Dismiss(person team.Name, message team.Seq, now time.Time) []team.Event {
	return t.decide(now, func() {
		matches := func(m team.InboxMessage) bool { return m.Seq == message && m.To == person }
		if slices.ContainsFunc(t.state.Inbox, matches) {
			t.emit(team.Event{Kind: team.Dismissed, Agent: person, Seqs: []team.Seq{message}})
		}
	})
}
