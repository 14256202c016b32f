package team

import (
	"cmp"
	"slices"
	"time"
)

// An Inquiry is the model's own question. The zero value asks for the whole team.
type Inquiry struct {
	Agent  Name   // all about one agent
	Search string // the notes, tickets and earlier work that match words or ids
}

// Inquire answers the model in at most about [MaxAnswer] bytes. It changes nothing.
func (t *Team) Inquire(q Inquiry, now time.Time) string {
	t.now = now
	var p page
	switch a := t.agent(q.Agent); {
	case q.Search != "":
		t.searchForModel(&p, clip(q.Search, MaxQuestion))
	case a != nil:
		p.line(t.agentForModel(a, t.allChanges(a)))
		if t.live(a) && len(a.Intent.Text) > shortQuote && t.readable(a.Intent.Prompted) {
			p.line("Its whole intent: " + quote(a.Intent.Text, MaxIntent))
		}
		all := func(*note) bool { return true }
		section(&p, "Its notes", newest(t.notes.byAuthor[a.Name], all), shownRecords, func(n *note) string { return t.noteLine(n, longQuote) })
	default:
		t.describeTeam(&p, nil)
	}
	return cmp.Or(p.String(), "Nothing on record bears on that.")
}

func (t *Team) searchForModel(p *page, words string) {
	q := t.parseQuestion(words)
	t.answerIDs(p, q.ids, MaxAnswer/3, MaxAnswer/6)
	if len(q.ids) > 0 && q.general() {
		return
	}
	section(p, "Notes", t.notesFor(&q), shownRecords, func(n *note) string { return t.noteLine(n, 2*longQuote) })
	section(p, "Tickets", t.ticketsFor(&q), shownRecords, func(k *Ticket) string { return t.ticketLine(k, longQuote) })
	jobs := slices.DeleteFunc(t.jobsFor(&q), func(j *job) bool { return !t.readable(j.Prompted) })
	section(p, "Earlier work", jobs, shownRecords, t.jobLine)
}
