package modelinput

import (
	"cmp"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/history"
	"huddle/internal/team/notes"
	"huddle/internal/team/query"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/tickets"
)

// Inquire answers the model in at most about [quote.MaxAnswer] bytes. It changes nothing.
func Inquire(st *state.State, q team.Inquiry) string {
	var p quote.Page
	switch a := st.Agent(q.Agent); {
	case q.Search != "":
		searchForModel(st, &p, quote.Clip(q.Search, team.MaxQuestion))
	case a != nil:
		p.Line(agentForModel(st, a, st.AllChanges(a)))
		if st.Live(a) && len(a.Intent.Text) > quote.Short && st.ModelMayRead(a.Intent.Prompted) {
			p.Line("Its whole intent: " + quote.Text(a.Intent.Text, team.MaxIntent))
		}
		all := func(*notes.Note) bool { return true }
		quote.Section(
			&p,
			"Its notes",
			query.Newest(st.Notes.ByAuthor[a.Name], all),
			query.ShownRecords,
			func(n *notes.Note) string { return notes.Line(st.Now, n, quote.Long) },
		)
	default:
		describeTeam(st, &p, nil)
	}
	return cmp.Or(p.String(), "Nothing on record bears on that.")
}

func searchForModel(st *state.State, p *quote.Page, words string) {
	q := query.ParseQuestion(st, words)
	query.AnswerIDs(st, p, q.IDs, quote.MaxAnswer/3, quote.MaxAnswer/6)
	if len(q.IDs) > 0 && q.General() {
		return
	}
	quote.Section(
		p,
		"Notes",
		query.NotesFor(st, &q),
		query.ShownRecords,
		func(n *notes.Note) string { return notes.Line(st.Now, n, 2*quote.Long) },
	)
	quote.Section(
		p,
		"Tickets",
		query.TicketsFor(st, &q),
		query.ShownRecords,
		func(k *team.Ticket) string { return tickets.Line(st.Now, k, quote.Long) },
	)
	jobs := slices.DeleteFunc(query.JobsFor(st, &q), func(j *history.Job) bool { return !st.ModelMayRead(j.Prompted) })
	quote.Section(
		p,
		"Earlier work",
		jobs,
		query.ShownRecords,
		func(j *history.Job) string { return history.Line(st.Now, j) },
	)
}
