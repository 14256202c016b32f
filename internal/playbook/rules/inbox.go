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
		otherProduct := only != "" && product != "" && product != only
		if _, halted := b.Halted(Agent{}, product); halted || otherProduct {
			return
		}
		if len(r.Inbox) < maxInboxItems {
			r.Inbox = append(r.Inbox, item())
		} else {
			r.More++
		}
	}
	for _, e := range b.Escalations {
		if b.escalationWaitsFor(e, a) {
			add(e.Product, func() Item { return b.escalationItem(e, a) })
		}
	}
	for _, h := range b.Handoffs {
		if h.Status == Unknown && b.addresses(h.To, a) {
			unreadable = cmp.Or(unreadable, unknownStatus(h.Place))
		}
		if b.handoffWaitsFor(h, a) {
			add(h.Product, func() Item { return handoffItem(h, a) })
		}
	}
	return unreadable
}

// handoffWaitsFor reports whether a handoff's next step is the agent's.
func (b *Board) handoffWaitsFor(h Handoff, a Agent) bool {
	switch h.Status {
	case Pending, InProgress:
		return b.addresses(h.To, a) && !b.takenFrom(h, a)
	case Done, Failed:
		return b.addresses(h.From, a)
	default:
		return false
	}
}

// escalationWaitsFor reports whether an escalation's next step is the agent's. A question
// that nobody at its tier can answer goes back to the asker, to be raised.
func (b *Board) escalationWaitsFor(e Escalation, a Agent) bool {
	switch {
	case e.Answered():
		return b.addresses(e.From, a)
	case e.Status != Pending || e.Tier == TierPerson:
		return false
	case b.isNamed(a, e.From):
		return !slices.ContainsFunc(b.Agents, func(other Agent) bool { return b.shouldAnswer(e, other) })
	}
	return b.shouldAnswer(e, a)
}

// idAndActor returns the last arguments of a command that the agent is to run: the id, and who acts.
func idAndActor(id string, a Agent) string {
	if a.Name == Person {
		return id
	}
	return id + " --as " + Quote(a.Name)
}

func handoffItem(h Handoff, a Agent) Item {
	item := Item{
		ID:      h.ID,
		Place:   h.Place,
		Product: h.Product,
		Text:    fmt.Sprintf("%s from %q: %q", h.ID, h.From, h.Action),
	}
	steps := []Step{Finish}
	switch h.Status {
	case Pending:
		steps = []Step{Take, Finish}
	case Done:
		item.Text = fmt.Sprintf("%s to %q is done; check it: %q", h.ID, h.To, h.Action)
		steps = []Step{Verify}
	case Failed:
		item.Text = fmt.Sprintf("%s to %q failed; reopen or cancel it: %q", h.ID, h.To, h.Action)
		steps = []Step{Cancel}
	default:
	}
	if h.Note != "" {
		item.Text += fmt.Sprintf(" (note: %q)", h.Note)
	}
	var commands []string
	for _, step := range steps {
		commands = append(commands, "huddle playbook handoff "+string(step)+" "+idAndActor(h.ID, a))
	}
	item.Command = strings.Join(commands, ", then: ")
	return item
}

func (b *Board) escalationItem(e Escalation, a Agent) Item {
	const command = "huddle playbook escalation "
	item := Item{ID: e.ID, Place: e.Place, Product: e.Product}
	switch {
	case e.Answered():
		item.Text = fmt.Sprintf("%s: you asked %q, and %s answered: %q",
			e.ID, e.Question, cmp.Or(e.By, string(e.Tier)), e.Note)
		item.Command = command + "close " + idAndActor(e.ID, a)
	case b.isNamed(a, e.From) && a.Name != Person:
		item.Text = fmt.Sprintf("%s: nobody else reads %s, so raise your question: %q", e.ID, e.File, e.Question)
		item.Command = command + "raise " + idAndActor(e.ID, a)
	default:
		item.Text = fmt.Sprintf("%s: %q asks: %q", e.ID, e.From, e.Question)
		item.Command = command + "answer " + idAndActor(e.ID, a) + " ANSWER"
		if e.Tier != TierPerson {
			item.Command += ", or: " + command + "raise " + idAndActor(e.ID, a)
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
		if b.handoffWaitsFor(h, person) {
			items = append(items, handoffItem(h, person))
		}
	}
	return items
}

// Notice returns the text that tells a conversation with these names of a new handoff. It reports
// false unless the conversation is a receiver. The handoff's text is quoted and shortened.
func (b *Board) Notice(h Handoff, names ...string) (string, bool) {
	const longest = 500
	a, ok := b.Identify(names...)
	_, halted := b.Halted(a, h.Product)
	isReceiver := ok && h.Status == Pending && b.handoffWaitsFor(h, a) && !b.isNamed(a, h.From)
	if halted || !isReceiver {
		return "", false
	}
	h.Action = shorten.Chars(h.Action, longest)
	h.Note = shorten.Chars(h.Note, longest)
	item := handoffItem(h, a)
	return "Handoff " + item.Text + ". Run: " + item.Command, true
}
