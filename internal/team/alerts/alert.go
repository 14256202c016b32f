package alerts

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// Text words an alert for its agent, or returns "" if it is out of date.
func Text(st *state.State, a *state.Agent, q *state.Queued) string {
	if q.Advised != "" {
		return adviceText(st, q)
	}
	text := Of(q.Kind).Text(st, a, q)
	if text == "" {
		return ""
	}
	return tagged(q.Kind, text)
}

func tagged(kind team.AlertKind, text string) string { return "[" + string(kind) + "] " + text }

// Compare orders alerts for delivery, the most urgent first.
func Compare(p, q *state.Queued) int { return cmp.Compare(rank(&p.Alert), rank(&q.Alert)) }

func rank(al *team.Alert) Rank {
	if al.Urgent {
		return rankUrgent
	}
	return Of(al.Kind).Rank(al)
}

// Detect returns the alerts of every kind that an agent's call gives rise to.
func Detect(st *state.State, a *state.Agent, c *team.Call) (found []Found) {
	for _, e := range table {
		found = append(found, e.kind.Detect(st, a, c)...)
	}
	return found
}

// Holds returns the alerts of every kind that refuses an agent's tool call. All are said at once, so that
// a repeat of the call goes through.
func Holds(st *state.State, a *state.Agent, c *team.Call) (holds []Held) {
	for _, e := range table {
		if held, ok := e.kind.Hold(st, a, c); ok {
			holds = append(holds, held)
		}
	}
	return holds
}

// Reason returns why an alert was raised: what its rule recorded, or else what its own fields say.
func Reason(al *team.Alert) team.Reason {
	if al.Why != nil {
		return *al.Why
	}
	return Of(al.Kind).Reason(al)
}

// Addressed reports whether someone chose to send a waiting alert.
func Addressed(q *state.Queued) bool { return IsAddressed(q.Kind) }

// Sender returns who chose to send a waiting alert, or "" if a rule raised it.
func Sender(q *state.Queued) team.Name {
	if !Addressed(q) {
		return ""
	}
	return q.With[0]
}

// HasMail reports whether a message or ticket waits for the agent.
func HasMail(a *state.Agent) bool { return slices.ContainsFunc(a.Queue, Addressed) }

// Conveys reports whether the alert only brings its agent a message or ticket, whose own event comes
// just before it in the log.
func Conveys(al *team.Alert) bool { return IsAddressed(al.Kind) && !IsTaskOutcome(al) }

// QuotesRecord reports whether an alert is worded from a note, message or ticket, which is stored anyway.
func QuotesRecord(al *team.Alert) bool { return IsAddressed(al.Kind) || al.ID != "" }

// Said returns what is stored of an alert's words when it is delivered.
func Said(q *state.Queued) team.Said {
	said := team.Said{Tokens: quote.Tokens(q.Said)}
	if !QuotesRecord(&q.Alert) {
		said.Text = Of(q.Kind).StoredText(q.Said)
	}
	return said
}

// AsDelivered words an alert for which [QuotesRecord] holds as it read when it was delivered. It returns ""
// if its note has been forgotten.
func AsDelivered(st *state.State, raised team.Event, delivered time.Time) string {
	defer func(now time.Time) { st.Now = now }(st.Now)
	st.Now = delivered
	al := raised.Alert
	a := cmp.Or(st.Agent(raised.Agent), &state.Agent{Name: raised.Agent})
	q := &state.Queued{Alert: *al, Seq: raised.Seq, At: raised.At}
	if al.Kind == team.TicketAlert { // which is out of date once the ticket has moved on
		return tagged(al.Kind, ticketText(st.Tickets.Get(al.ID), a, q))
	}
	return Text(st, a, q)
}
