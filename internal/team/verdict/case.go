// Package verdict judges whether a delivered alert was acted on, from what its agent does next. It holds the
// evidence that counts for every alert; each kind of alert adds its own through [Criteria].
package verdict

import (
	"path"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// Criteria say what one kind of alert asks, and what counts as acting on it. The grounds that they give
// for a verdict must quote no intent, prompt or note.
type Criteria interface {
	// Ask sets the case's demand when the alert is delivered, or decides the case at once if there will be
	// nothing to see. An alert that makes no demand can be acted on, but not ignored.
	Ask(c Case, al *team.Alert)

	// Weigh takes an event as evidence, before the event changes the team. It is given the agent's own
	// events, and those that concern everyone, such as the end of a conflict.
	Weigh(c Case, e *team.Event)

	// WeighCall takes as evidence the parts of the agent's call that leave no event.
	WeighCall(c Case, call *team.Call)

	// Conclude decides the case on what has been seen so far. If it does not, the verdict is unclear.
	Conclude(c Case)
}

// EnoughChanges is how many changes show which way an agent has decided. One or two may have been under
// way before it read the alert.
const EnoughChanges = 3

// ChangedIntent is the grounds for crediting an agent that has turned to other work.
const ChangedIntent = "changed its intent"

// A Case is one delivered alert that awaits its verdict, with the agent and the team that it is judged in.
// The first verdict that it is given stands.
type Case struct {
	*state.Watch
	State *state.State
	Agent *state.Agent

	criteria Criteria
}

// NothingAsked decides the case of an alert that only informs.
func (c Case) NothingAsked() { c.Decide(team.Unclear, "was asked for nothing") }

// Ignored decides that the agent ignored the alert, unless the other party has written to it, and may
// have told it to go on.
func (c Case) Ignored(grounds string) {
	if !c.Contacted {
		c.Decide(team.Ignored, grounds)
	}
}

// Left judges an agent that has left the work that it shared with another. It gets no credit for leaving
// only after it has done that work.
func (c Case) Left(grounds string) {
	if c.On == 0 {
		c.Decide(team.ActedOn, grounds)
	} else {
		c.Conclude()
	}
}

// Conclude gives the verdict on what has been seen so far.
func (c Case) Conclude() {
	c.criteria.Conclude(c)
	switch {
	case c.Contacted:
		c.Decide(team.Unclear, "heard from "+quote.Few(c.With)+", who may have settled it")
	case c.Demand == "":
		c.Decide(team.Unclear, "was asked for nothing that can be seen")
	default:
		c.Decide(team.Unclear, "did nothing that shows either way")
	}
}

// CountChange counts an event, if it is a change, as one on the alert's target or elsewhere.
func (c Case) CountChange(e *team.Event) {
	switch {
	case e.Kind != team.Touched || e.Reading:
	case c.Target != "" && c.Target.Overlaps(e.Targets[0]):
		c.On++
	default:
		c.Elsewhere++
	}
}

// Changes returns how many changes have been counted.
func (c Case) Changes() int { return c.On + c.Elsewhere }

// Busy reports whether the agent has called since the delivery, and is still in a turn. An idle one may be
// asking its user what to do.
func (c Case) Busy() bool {
	return c.Agent.State == team.Busy && team.StampOf(c.Agent.Seen) > team.StampOf(c.Delivered)
}

// WorkedOn reports whether the agent has gone on working since the delivery.
func (c Case) WorkedOn() bool { return c.Changes() > 0 || c.Busy() }

// Revises reports whether a [team.Intended] event replaces the agent's own words by other words of its own.
func (c Case) Revises(e *team.Event) bool {
	old := &c.Agent.Intent
	return !e.Prompted && !old.Prompted && old.Text != "" && old.Text != e.Text
}

// CreditOtherWork decides that the agent has acted, if the event is its turning to other work.
func (c Case) CreditOtherWork(e *team.Event) {
	if e.Kind == team.Intended && !e.Reworded && c.Revises(e) {
		c.Decide(team.ActedOn, ChangedIntent)
	}
}

// weigh takes one event as evidence. Said holds the words that the event says to others, if any.
func (c Case) weigh(e *team.Event, said Words) {
	switch {
	case saysSomething(e):
		c.weighWords(e, said)
	case e.Kind == team.Raised:
		c.Contacted = c.Contacted || c.isContact(e.Alert)
	case e.Kind == team.Forgot && e.ID == c.ID:
		c.Decide(team.Unclear, "did nothing that can be seen before it was forgotten")
	case e.Kind == team.Expired, e.State == team.Gone, e.Loss == team.LostAll:
		c.Conclude()
	}
	c.criteria.Weigh(c, e)
}

func saysSomething(e *team.Event) bool {
	return e.Kind == team.Sent || e.Kind == team.TicketOpened || e.Kind == team.Shared
}

// weighWords credits a word to the other party, or a word about the alert to anyone.
func (c Case) weighWords(e *team.Event, said Words) {
	about := said.Mention(c.ID)
	if file := string(c.Target); file != "" {
		about = about || said.Mention(file) || said.Mention(path.Base(file))
	}
	for _, name := range c.With {
		other := c.State.Agent(name)
		toItsRole := other != nil && other.Role != "" && e.To.Is(other.Role)
		if e.To.Is(name) || toItsRole {
			c.Decide(team.ActedOn, "wrote to "+quote.Name(name))
			return
		}
		about = about || said.Mention(string(name))
	}
	switch {
	case !about:
	case e.Kind == team.Sent:
		c.Decide(team.ActedOn, "wrote to "+quote.Name(e.To)+" about it")
	default:
		c.Decide(team.ActedOn, "wrote about it in "+e.ID)
	}
}

// isContact reports whether an alert is a direct message from the case's other party, about something that
// the two have to agree on.
func (c Case) isContact(al *team.Alert) bool {
	if al.Kind != team.MessageAlert || c.Kind == team.MessageAlert {
		return false
	}
	return team.DetailOf[team.MessageDetail](al).Via == "" && slices.Contains(c.With, al.With[0])
}
