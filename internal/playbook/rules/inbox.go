package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/shorten"
)

// An Item is a handoff or an escalation that waits for someone.
type Item struct {
	ID string `json:"id"`
	Place
	Product string `json:"product,omitempty"`
	Text    string `json:"text"`
	Command string `json:"command"` // what to run about it
}

// fillInbox gathers what waits for the agent. It returns an error for a row that
// is the agent's but whose status cannot be read.
func (b *Board) fillInbox(r *Brief, a Agent) (unreadable error) {
	only := r.Product
	add := func(product string, item func() Item) {
		if _, halted := b.Halted(Agent{}, product); halted || only != "" && product != "" && product != only {
			return
		}
		if len(r.Inbox) < briefItems {
			r.Inbox = append(r.Inbox, item())
		} else {
			r.More++
		}
	}
	for _, e := range b.Escalations {
		if b.awaits(e, a) {
			add(e.Product, func() Item { return b.escalationItem(e, a) })
		}
	}
	for _, h := range b.Handoffs {
		if h.Status == Unknown && b.addresses(h.To, a) {
			unreadable = cmp.Or(unreadable, unknownStatus(h.Place))
		}
		if b.owes(h, a) {
			add(h.Product, func() Item { return handoffItem(h, a) })
		}
	}
	return unreadable
}

// owes reports whether a handoff's next step is the agent's.
func (b *Board) owes(h Handoff, a Agent) bool {
	switch h.Status {
	case Pending, InProgress:
		return b.addresses(h.To, a) && !b.takenFrom(h, a)
	case Done, Failed:
		return b.addresses(h.From, a)
	default:
		return false
	}
}

// awaits reports whether an escalation's next step is the agent's. A question
// that nobody at its tier can answer goes back to the asker, to be raised.
func (b *Board) awaits(e Escalation, a Agent) bool {
	switch {
	case e.Answered():
		return b.addresses(e.From, a)
	case e.Status != Pending || e.Tier == TierPerson:
		return false
	case b.is(a, e.From):
		return !slices.ContainsFunc(b.Agents, func(other Agent) bool { return b.asked(e, other) })
	}
	return b.asked(e, a)
}

// as returns the end of a command that a is to run.
func as(id string, a Agent) string {
	if a.Name == Person {
		return id
	}
	return id + " --as " + Quote(a.Name)
}

func handoffItem(h Handoff, a Agent) Item {
	item := Item{ID: h.ID, Place: h.Place, Product: h.Product, Text: fmt.Sprintf("%s from %q: %q", h.ID, h.From, h.Action)}
	steps := []Step{Finish}
	switch h.Status {
	case Pending:
		steps = []Step{Take, Finish}
	case Done:
		item.Text, steps = fmt.Sprintf("%s to %q is done; check it: %q", h.ID, h.To, h.Action), []Step{Verify}
	case Failed:
		item.Text, steps = fmt.Sprintf("%s to %q failed; reopen or cancel it: %q", h.ID, h.To, h.Action), []Step{Cancel}
	default:
	}
	if h.Note != "" {
		item.Text += fmt.Sprintf(" (note: %q)", h.Note)
	}
	var commands []string
	for _, step := range steps {
		commands = append(commands, "huddle playbook handoff "+string(step)+" "+as(h.ID, a))
	}
	item.Command = strings.Join(commands, ", then: ")
	return item
}

func (b *Board) escalationItem(e Escalation, a Agent) Item {
	const command = "huddle playbook escalation "
	item := Item{ID: e.ID, Place: e.Place, Product: e.Product}
	switch {
	case e.Answered():
		item.Text = fmt.Sprintf("%s: you asked %q, and %s answered: %q", e.ID, e.Question, cmp.Or(e.By, string(e.Tier)), e.Note)
		item.Command = command + "close " + as(e.ID, a)
	case b.is(a, e.From) && a.Name != Person:
		item.Text = fmt.Sprintf("%s: nobody else reads %s, so raise your question: %q", e.ID, e.File, e.Question)
		item.Command = command + "raise " + as(e.ID, a)
	default:
		item.Text = fmt.Sprintf("%s: %q asks: %q", e.ID, e.From, e.Question)
		item.Command = command + "answer " + as(e.ID, a) + " ANSWER"
		if e.Tier != TierPerson {
			item.Command += ", or: " + command + "raise " + as(e.ID, a)
		}
	}
	return item
}

// ForPerson returns the questions and handoffs that wait for the person.
func (b *Board) ForPerson() (items []Item) {
	person := Agent{Name: Person}
	for _, e := range b.Escalations {
		if e.Tier == TierPerson && e.Open() {
			items = append(items, b.escalationItem(e, person))
		}
	}
	for _, h := range b.Handoffs {
		if b.owes(h, person) {
			items = append(items, handoffItem(h, person))
		}
	}
	return items
}

// Notice returns what to tell a conversation with these names of a new handoff, if
// it is one of the receivers. The handoff's text is quoted, and cut short.
func (b *Board) Notice(h Handoff, names ...string) (string, bool) {
	const longest = 500
	a, ok := b.Identify(names...)
	if _, halted := b.Halted(a, h.Product); !ok || halted || h.Status != Pending || !b.owes(h, a) || b.is(a, h.From) {
		return "", false
	}
	h.Action, h.Note = shorten.Chars(h.Action, longest), shorten.Chars(h.Note, longest)
	item := handoffItem(h, a)
	return "Handoff " + item.Text + ". Run: " + item.Command, true
}
