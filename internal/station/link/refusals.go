package link

import (
	"fmt"
	"slices"
	"time"

	"huddle/internal/team"
)

// claimTimeout is how long a refusal waits for its agent before the user is told instead.
const claimTimeout = 15 * time.Minute

// keepRefusal keeps the refusal of a queued call for whoever made it.
func (o *outbox) keepRefusal(e *entry, refusal error, now time.Time) {
	o.log.Warn("the hub refused a queued call", "error", refusal)
	if !e.isDurable() { // nobody is counting on it
		o.remove(e)
		return
	}
	e.Refusal = cause(refusal)
	e.RefusedAt = now
	o.queued = without(o.queued, e)
	o.refused = append(o.refused, e)
	if err := o.write(e); err != nil {
		o.log.Warn("a restart would lose that refusal", "error", err)
	}
}

// refusal says what the hub refused, and why.
func (e *entry) refusal() string {
	var what, text string
	switch c := e.Call; {
	case c.Intent != nil:
		what, text = "intent", c.Intent.Text
	case c.Note != nil:
		what, text = "note", c.Note.Text
	case c.Message != nil:
		what, text = "message to "+string(c.Message.To), c.Message.Text
	case c.Ticket.Action == team.CloseTicket:
		what, text = "closing of "+team.Show(c.Ticket.ID), c.Ticket.Text
	default:
		what, text = "ticket", c.Ticket.Text
	}
	return fmt.Sprintf("queued %s (%.200q) was refused by the team's hub: %s", what, text, e.Refusal)
}

// deliverRefusals adds an agent's refusals to a reply, as alerts. They are leased
// like the hub's, under negative numbers so that the two cannot be confused.
func (o *outbox) deliverRefusals(agent string, reply *team.Reply, now time.Time) {
	for _, e := range o.refused {
		switch {
		case e.agent != agent || e.leased.After(now):
		case len(reply.Alerts) >= team.MaxAlerts:
			reply.Waiting++
		default:
			e.leased = now.Add(team.LeaseTime)
			reply.Alerts = append(reply.Alerts, fmt.Sprintf("[%s] Your %s", team.MessageAlert, e.refusal()))
			reply.Receipt.Alerts = append(reply.Receipt.Alerts, team.Seq(-e.Post.N))
		}
	}
}

// settleRefusals settles the refusals in a receipt, and returns the hub's part of it.
func (o *outbox) settleRefusals(r team.Receipt, carried bool) team.Receipt {
	for _, e := range slices.Clone(o.refused) {
		if !slices.Contains(r.Alerts, team.Seq(-e.Post.N)) {
			continue
		}
		e.leased = time.Time{}
		if carried {
			o.remove(e)
		}
	}
	r.Alerts = slices.DeleteFunc(slices.Clone(r.Alerts), func(seq team.Seq) bool { return seq < 0 })
	return r
}

// takeUnclaimed returns, for the user, a few of their own refusals and of those whose
// agent has not come back.
func (o *outbox) takeUnclaimed(now time.Time) (lines []string) {
	for _, e := range slices.Clone(o.refused) {
		whose := "your"
		if !e.Call.Who.Person {
			whose = "an agent's"
		}
		abandoned := now.Sub(e.RefusedAt) > claimTimeout && !e.leased.After(now)
		if len(lines) < team.MaxAlerts && (e.Call.Who.Person || abandoned) {
			lines = append(lines, fmt.Sprintf("Huddle: %s %s", whose, e.refusal()))
			o.remove(e)
		}
	}
	return lines
}
