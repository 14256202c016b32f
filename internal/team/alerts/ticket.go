package alerts

import (
	"fmt"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/tickets"
	"huddle/internal/team/verdict"
)

// ticketKind offers an agent a ticket, or tells it that one which it opened or took has been closed
// or reopened.
type ticketKind struct{ defaults }

// toTake asks an agent to take a ticket.
const toTake state.Demand = "take"

func offersTicket(al *team.Alert) bool {
	return al.Kind == team.TicketAlert && team.DetailOf[team.TicketDetail](al) == team.TicketDetail{}
}

func reopensTicket(al *team.Alert) bool { return team.DetailOf[team.TicketDetail](al).Reopening }

func (ticketKind) Rank(*team.Alert) Rank { return rankTicket }

func (ticketKind) Interrupts(_ *state.State, al *team.Alert) Interruption {
	if al.Urgent {
		return StartsTurn
	}
	return ProlongsTurn
}

func (ticketKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	k := st.Tickets.Get(q.ID)
	var outdated bool
	switch {
	case offersTicket(&q.Alert):
		outdated = k.Status != team.StatusOpen || q.Seq < k.RoutedAt
	case reopensTicket(&q.Alert):
		outdated = k.Status == team.StatusClosed
	default:
		outdated = q.Seq < k.RoutedAt
	}
	if outdated {
		return ""
	}
	return ticketText(k, a, q)
}

// ticketText words an alert about a ticket, even if the alert is out of date.
func ticketText(k *team.Ticket, a *state.Agent, q *state.Queued) string {
	switch {
	case offersTicket(&q.Alert):
		return offerText(k, a)
	case reopensTicket(&q.Alert):
		return fmt.Sprintf("%s reopened %s: disregard its closing, and any answer that came with that.",
			speaker(a, q.With[0]), k.ID)
	case q.Seq < k.RoutedAt: // the ticket no longer has that outcome
		return fmt.Sprintf("%s closed %s, which has since been reopened.", speaker(a, q.With[0]), k.ID)
	}
	return closingText(k, a)
}

func offerText(k *team.Ticket, a *state.Agent) string {
	text := quote.FullStop(tickets.Quote(k.Text, team.MaxMessage))
	return fmt.Sprintf("%s opened %s%s%s: %s If you can act on it: ticket take %[2]s.",
		speaker(a, k.Opener), k.ID, tickets.Urgency(k.Urgent), attribution(a, k.Opener), text)
}

func closingText(k *team.Ticket, a *state.Agent) string {
	text := fmt.Sprintf("%s closed %s", speaker(a, k.Closer), k.ID)
	byTeammate := k.Opener != a.Name && !a.HasUser(k.Opener)
	if !byTeammate || !a.HasUser(k.Closer) { // an alert from the user must quote no teammate
		text += " (" + tickets.Quote(k.Text, quote.Short) + ")"
	}
	if k.Outcome == "" {
		return text + "."
	}
	return text + attribution(a, k.Closer) + ": " + quote.Text(k.Outcome, team.MaxMessage)
}

func (ticketKind) Outdated(*team.Alert) string {
	return "the ticket had been taken, closed, reopened or passed on"
}

func (ticketKind) Reason(al *team.Alert) team.Reason {
	by := quote.Few(al.With)
	if reopensTicket(al) {
		return because("ticket-reopened", fmt.Sprintf("%s reopened %s, which it had opened", by, al.ID))
	}
	if !offersTicket(al) {
		return because("ticket-closed", fmt.Sprintf("%s closed %s, which it had opened or taken", by, al.ID))
	}
	return because("ticket-routed",
		fmt.Sprintf("%s opened %s%s, which was addressed or routed to it", by, al.ID, tickets.Urgency(al.Urgent)))
}

func (ticketKind) Headline(al *team.Alert) string { return "was told of ticket " + al.ID }

func (ticketKind) PrivateNames(*team.Alert) []team.PrivateName { return nil }

func (ticketKind) Redact(*team.Alert) {}

func (ticketKind) Ask(c verdict.Case, al *team.Alert) {
	k := c.State.Tickets.Get(al.ID)
	switch {
	case !offersTicket(al):
		c.NothingAsked()
	case k != nil && k.Status == team.StatusOpen && !k.To.Is(team.Everyone):
		c.Demand = toTake
	}
}

func (ticketKind) Weigh(c verdict.Case, e *team.Event) {
	c.CountChange(e)
	if c.Demand != toTake {
		c.CreditOtherWork(e)
	}
	if e.ID != c.ID {
		return
	}
	switch {
	case e.Kind == team.TicketRouted:
		c.Decide(team.Unclear, "was not there when "+e.ID+" was passed on")
	case e.Kind != team.TicketTaken && e.Kind != team.TicketClosed:
	case e.Agent != c.Agent.Name:
		c.Decide(team.Unclear, "left "+e.ID+" to "+quote.Name(e.Agent))
	case e.Kind == team.TicketTaken:
		c.Decide(team.ActedOn, "took "+e.ID)
	default:
		c.Decide(team.ActedOn, "closed "+e.ID)
	}
}

func (ticketKind) WeighCall(verdict.Case, *team.Call) {}

func (ticketKind) Conclude(c verdict.Case) {
	if c.Demand == toTake && c.WorkedOn() {
		c.Ignored("worked on, and " + c.ID + " is still open")
	}
}
