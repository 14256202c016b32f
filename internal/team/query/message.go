package query

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/bounded"
	"huddle/internal/team/messages"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// recentDirectives returns the directives that an agent must not lose with its context, newest first.
func recentDirectives(st *state.State, a *state.Agent) []*messages.Message {
	const maxAge = 7 * 24 * time.Hour
	recent := slices.DeleteFunc(alerts.DeliveredDirectives(st, a), func(m *messages.Message) bool {
		return st.Now.Sub(m.At) > maxAge
	})
	slices.Reverse(recent)
	return recent
}

// restateDirectives adds the first few of some directives to a briefing.
func restateDirectives(st *state.State, p *quote.Page, a *state.Agent, directives []*messages.Message) {
	const shown, shownBytes = 3, 1_000
	describe := func(m *messages.Message) string { return alerts.MessageLine(st.Now, a, m, shownBytes) }
	quote.Section(p, "Directives that you were given, newest first", directives, shown, describe)
}

// answerMessageIDs gives, whole, the first few messages that are asked for by id. It passes over a message
// between others, as it does one that does not exist.
func answerMessageIDs(st *state.State, p *quote.Page, asker *state.Agent, ids []team.Seq) {
	for _, id := range bounded.First(ids, 2) {
		if m := st.Messages.Get(id); m != nil && m.ReadableBy(asker.Name) {
			p.Line(alerts.MessageLine(st.Now, asker, m, len(m.Text)))
		}
	}
}

// answerMessages adds the messages to or from the asker that bear on a question.
func answerMessages(st *state.State, p *quote.Page, asker *state.Agent, q *Question) {
	admit := func(m *messages.Message) bool { return m.ReadableBy(asker.Name) && q.admits(m.At, m.From, m.To) }
	var found []*messages.Message
	switch {
	case q.asksOnlyFor("directive", "directives"):
		found = Newest(st.Messages.All, func(m *messages.Message) bool { return m.Directive && admit(m) })
	case q.asksOnlyFor("message", "messages", "say", "said", "tell", "told", "send", "sent", "person", "user"),
		q.General() && (len(q.agents) > 0 || !q.from.IsZero()):
		found = Newest(st.Messages.All, admit)
	default:
		found = st.Messages.ByWords.SearchFunc(q.terms, ShownRecords, admit)
	}
	describe := func(m *messages.Message) string { return alerts.MessageLine(st.Now, asker, m, quote.Long) }
	quote.Section(p, "Messages", found, ShownRecords, describe)
}

// asksOnlyFor reports whether the question has words that carry meaning, and all are among those given.
func (q *Question) asksOnlyFor(words ...string) bool {
	isOther := func(word string) bool { return !slices.Contains(words, word) }
	return len(q.words) > 0 && !slices.ContainsFunc(q.words, isOther)
}
