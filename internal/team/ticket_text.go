package team

import (
	"fmt"
	"slices"
)

// ticketText words a ticket alert, or returns "" if there is no longer anything
// to take.
func (t *Team) ticketText(a *agent, q *queued) string {
	k := t.tickets.get(q.ID)
	switch {
	case q.Closing && k.Outcome == "":
		return fmt.Sprintf("%s closed %s (%s).", a.speaker(k.Closer), k.ID, quoteTicket(k.Text, shortQuote))
	case q.Closing:
		return fmt.Sprintf("%s closed %s (%s): %s", a.speaker(k.Closer), k.ID, quoteTicket(k.Text, shortQuote), quote(k.Outcome, MaxMessage))
	case k.Status != open || q.Seq < k.routedAt:
		return ""
	}
	return k.offerText(a)
}

func (k *Ticket) offerText(a *agent) string {
	return fmt.Sprintf("%s opened %s%s: %s If you can act on it: ticket take %[2]s.", a.speaker(k.Opener), k.ID, urgency(k.Urgent), fullStop(quoteTicket(k.Text, MaxMessage)))
}

func urgency(urgent bool) string {
	if urgent {
		return " (urgent)"
	}
	return ""
}

// ticketLine describes a ticket, with its texts cut to about limit bytes.
func (t *Team) ticketLine(k *Ticket, limit int) string {
	line := fmt.Sprintf("%s%s from %s, %s ago: %s; ", k.ID, urgency(k.Urgent), k.Opener, Ago(t.now, k.Opened), quoteTicket(k.Text, limit))
	switch {
	case k.Status == open:
		return line + "open, for " + string(k.To)
	case k.Status == taken:
		return line + "taken by " + string(k.Taker)
	case k.Outcome == "":
		return line + "closed by " + string(k.Closer)
	}
	return line + "closed by " + string(k.Closer) + ": " + quote(k.Outcome, limit)
}

func (t *Team) listTickets() string {
	const shown = 20
	if len(t.tickets.pending) == 0 {
		return "No ticket is open."
	}
	var p page
	section(&p, "Tickets", urgentFirst(t.tickets.pending), shown, func(k *Ticket) string { return t.ticketLine(k, longQuote) })
	return p.String()
}

func urgentFirst(tickets []*Ticket) []*Ticket {
	urgent := slices.DeleteFunc(slices.Clone(tickets), func(k *Ticket) bool { return !k.Urgent })
	return append(urgent, slices.DeleteFunc(slices.Clone(tickets), func(k *Ticket) bool { return k.Urgent })...)
}
