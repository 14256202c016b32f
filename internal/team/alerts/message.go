package alerts

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/messages"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/verdict"
)

// messageKind brings an agent a message, or the outcome of a task that it gave to a peer.
type messageKind struct{ defaults }

// toAnswer asks an agent to answer a question.
const toAnswer state.Demand = "answer"

// IsTaskOutcome reports whether an alert reports the end of a task, which its agent asked to hear of.
func IsTaskOutcome(al *team.Alert) bool { return team.DetailOf[team.MessageDetail](al).Outcome != nil }

// viaOf returns the role, or Everyone, that a message went to, or "" if it was sent to its agent by name.
func viaOf(al *team.Alert) team.Name { return team.DetailOf[team.MessageDetail](al).Via }

func (messageKind) Rank(al *team.Alert) Rank {
	if al.With[0].IsPerson() {
		return rankUrgent
	}
	return rankMessage
}

func (messageKind) Interrupts(_ *state.State, al *team.Alert) Interruption {
	if viaOf(al) != "" {
		return ProlongsTurn
	}
	return StartsTurn
}

func (messageKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	if outcome := team.DetailOf[team.MessageDetail](&q.Alert).Outcome; outcome != nil {
		return outcomeText(outcome)
	}
	return messageText(st.Now, a, speaker(a, q.With[0]), q)
}

func messageText(now time.Time, a *state.Agent, from string, q *state.Queued) string {
	to := cmp.Or(viaOf(&q.Alert), "you")
	when := quote.Ago(now, q.At) + " ago"
	detail := team.DetailOf[team.MessageDetail](&q.Alert)
	if detail.Pieces > 0 {
		when += fmt.Sprintf("; part %d of %d", detail.Piece, detail.Pieces)
	}
	text := fmt.Sprintf("%s to %s (%s)%s: %s", from, to, when, attribution(a, q.With[0]), quote.Whole(q.Text))
	if detail.Piece < detail.Pieces {
		text += fmt.Sprintf(" The rest follows your next tool call; query %s gives it all.",
			team.MessageID(detail.Sent))
	}
	return text
}

// MessageLine words a message for an agent that has had it before, or looks it up. If it is longer than
// limit, the line says how to get the rest.
func MessageLine(now time.Time, a *state.Agent, m *messages.Message, limit int) string {
	id := team.MessageID(m.Seq)
	from := speaker(a, m.From)
	if m.Directive {
		from += leadsTeam
	}
	line := fmt.Sprintf("%s: %s to %s (%s ago)%s: %s",
		id, from, quote.Name(m.To), quote.Ago(now, m.At), attribution(a, m.From), quote.Text(m.Text, limit))
	if len(m.Text) > limit {
		line += " (query " + id + " gives it all)"
	}
	return line
}

// Raised records the agent as a recipient, who may then look the message up.
func (messageKind) Raised(st *state.State, a *state.Agent, q *state.Queued) {
	if detail := team.DetailOf[team.MessageDetail](&q.Alert); detail.Piece <= 1 {
		st.Messages.AddRecipient(detail.Sent, a.Name)
	}
}

func (messageKind) Outdated(*team.Alert) string { return nothingToSay }

func (messageKind) Reason(al *team.Alert) team.Reason {
	if o := team.DetailOf[team.MessageDetail](al).Outcome; o != nil {
		task, peer := quote.Name(o.Task), quote.Name(o.Peer)
		return because("task-ended", fmt.Sprintf("it gave %s to %s, and that is %s", task, peer, quote.Name(o.State)))
	}
	return because("addressed", fmt.Sprintf("%s wrote to %s", quote.Few(al.With), cmp.Or(viaOf(al), "it by name")))
}

func (messageKind) Headline(al *team.Alert) string { return generalHeadline(al) }

func (messageKind) PrivateNames(*team.Alert) []team.PrivateName { return nil }

func (messageKind) Redact(*team.Alert) {}

// Ask expects no answer to a person, who may be answered in the agent's own terminal.
func (messageKind) Ask(c verdict.Case, al *team.Alert) {
	switch {
	case IsTaskOutcome(al):
		c.NothingAsked()
	case viaOf(al) == "" && !al.With[0].IsPerson() && isQuestion(al.Text):
		c.Demand = toAnswer
	}
}

func (messageKind) Weigh(c verdict.Case, e *team.Event) {
	c.CountChange(e)
	c.CreditOtherWork(e)
}

func (messageKind) WeighCall(verdict.Case, *team.Call) {}

func (messageKind) Conclude(c verdict.Case) {
	if c.Demand == toAnswer && c.WorkedOn() {
		c.Ignored("worked on without answering " + quote.Few(c.With))
	}
}

// speaker names a sender at the start of an alert for a. No agent's name has a space,
// so none can pass for the person, who is not the user of a member's agent.
func speaker(a *state.Agent, n team.Name) string {
	switch {
	case n != team.Person:
		return string(n)
	case a.Member != "":
		return string(team.OwnersPerson)
	}
	return "The person"
}

func outcomeText(o *team.Outcome) string {
	text := fmt.Sprintf("%s, which you asked of %s in context %s, is %s", quote.Name(o.Task), quote.Name(o.Peer),
		quote.Name(o.Context), quote.Name(o.State))
	if o.Partial {
		text += fmt.Sprintf(". For the whole reply, call ask_peer(task=%q)", o.Task)
	}
	if o.Text == "" {
		return text + "."
	}
	return text + ": " + quote.Text(o.Text, 2*team.MaxOutcome)
}

func isQuestion(text string) bool {
	return strings.Contains(text+" ", "? ") || strings.Contains(text, "?\n") || strings.Contains(text, "？")
}
