package export

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"huddle/internal/rpc"
	"huddle/internal/team"
)

func noteFile(id string) string   { return "notes/" + url.PathEscape(id) + ".md" }
func ticketFile(id string) string { return "tickets/" + url.PathEscape(id) + ".md" }

func aboutTicket(e team.Event) bool { return e.Kind.Restores() && e.Kind != team.Shared }

// forget deletes what an event forgets.
func (x *Exporter) forget(f *folder, e team.Event) error {
	switch {
	case e.ForgetsNote():
		delete(x.notes, noteNumber(e.ID))
		return f.remove(noteFile(e.ID))
	case e.ForgetsTicket():
		delete(x.tickets, e.ID)
		return f.remove(ticketFile(e.ID))
	case e.Made != nil:
		return x.eventLog.remove(f, *e.Made, e.Seqs)
	}
	return nil
}

func noteNumber(id string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(id, "n"))
	return n
}

// keepNote writes the note that an event shares, or deletes what it forgets. A gap in
// the numbers is a forgotten note too: the event that said so may have been pruned.
func (x *Exporter) keepNote(f *folder, e team.Event) error {
	if e.Kind == team.Forgot {
		return x.forget(f, e)
	}
	n := noteNumber(e.ID)
	if e.Kind != team.Shared {
		return nil
	}
	for x.lastNote++; x.lastNote < min(n, team.MaxNotes); x.lastNote++ {
		if err := f.remove(noteFile("n" + strconv.Itoa(x.lastNote))); err != nil {
			return err
		}
	}
	x.notes[n] = true
	p := newPage("Note " + e.ID)
	p.field("From", who(e.Agent)+", "+when(e.At))
	p.field("About", targets(e.Targets))
	p.text(e.Text)
	return f.write(noteFile(e.ID), p.String())
}

func (x *Exporter) writeTickets(ctx context.Context, f *folder) error {
	tickets, err := rpc.Tickets.DoFor(ctx, x.hub, x.opts.Team, rpc.TicketsQuery{All: true})
	if err != nil {
		return err
	}
	for _, k := range tickets {
		if x.tickets[k.ID] == k {
			continue
		}
		if err := f.write(ticketFile(k.ID), ticketPage(k)); err != nil {
			return err
		}
		x.tickets[k.ID] = k
	}
	return nil
}

func ticketPage(k team.Ticket) string {
	p := newPage("Ticket " + k.ID)
	if k.Urgent {
		k.Status += ", urgent"
	}
	p.field("Status", inline(k.Status))
	p.field("From", who(k.Opener)+", "+when(k.Opened))
	p.field("For", inline(k.To))
	p.field("Taken by", who(k.Taker))
	if k.Closer != "" {
		p.field("Closed by", who(k.Closer)+", "+when(k.Closed))
	}
	p.text(k.Text)
	p.section("Outcome", k.Outcome)
	return p.String()
}
