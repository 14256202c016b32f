package team

import (
	"slices"
	"time"
)

// A Letter is a message to a person that they have neither answered nor dismissed.
// Writing to its sender answers it, unless that is a reply to another letter.
type Letter struct {
	Seq  Seq       `json:"seq"`
	At   time.Time `json:"at"`
	From Name      `json:"from"`
	To   Name      `json:"to"`
	Text string    `json:"text"`
}

// maxLetters is how many wait at once. Older ones are still in the log.
const maxLetters = 200

// applyLetter applies a [Sent] or [Dismissed] event.
func (t *Team) applyLetter(e Event) {
	t.letters = slices.DeleteFunc(t.letters, func(l Letter) bool {
		answered := l.From.is(e.To) && (e.Answers == 0 || e.Answers == l.Seq)
		return l.To == e.Agent && (answered || slices.Contains(e.Seqs, l.Seq))
	})
	if e.To.IsPerson() && e.To != e.Agent {
		t.letters = lastN(append(t.letters, Letter{e.Seq, e.At, e.Agent, e.To, e.Text}), maxLetters)
	}
}

// Dismiss records that a person needs to see one of their letters no more. It does
// nothing if no such letter waits.
func (t *Team) Dismiss(person Name, letter Seq, now time.Time) []Event {
	return t.decide(now, func() {
		if slices.ContainsFunc(t.letters, func(l Letter) bool { return l.Seq == letter && l.To == person }) {
			t.emit(Event{Kind: Dismissed, Agent: person, Seqs: []Seq{letter}})
		}
	})
}
