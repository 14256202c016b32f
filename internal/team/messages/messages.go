// Package messages keeps a team's latest messages, so that an agent can find one again, and can be
// reminded of the directives that it was given. The log has the older ones.
package messages

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/match"
)

// Directives are counted apart, so that no amount of chatter pushes one out.
const (
	maxMessages   = 1_000
	maxDirectives = 100
)

// A Message is one that has been sent. Its fields are part of a snapshot.
type Message struct {
	Seq       team.Seq  `json:"seq"`
	At        time.Time `json:"at"`
	From      team.Name `json:"from"`
	To        team.Name `json:"to"`
	Text      string    `json:"text"`
	Directive bool      `json:"directive,omitempty"`

	// Recipients are the agents that it went to. They are not recorded for a plain message to everyone.
	Recipients []team.Name `json:"recipients,omitempty"`
}

// ReadableBy reports whether an agent or person wrote the message, or is among those that it was for.
func (m *Message) ReadableBy(n team.Name) bool {
	return m.From == n || m.To.Is(n) || m.To.Is(team.Everyone) || slices.Contains(m.Recipients, n)
}

// A Book holds messages. The zero value is empty.
type Book struct {
	All     []*Message // oldest first
	ByWords match.Index[*Message]

	directives int // how many of All are
}

// Add adds the newest message, and drops the oldest of its sort if there are then too many.
func (b *Book) Add(m *Message, words *match.Analyzer) {
	b.All = append(b.All, m)
	b.ByWords.Put(m, words.Terms(m.Text))
	if m.Directive {
		b.directives++
	}
	if b.directives > maxDirectives || len(b.All)-b.directives > maxMessages {
		oldest := slices.IndexFunc(b.All, func(old *Message) bool { return old.Directive == m.Directive })
		b.Remove(b.All[oldest].Seq)
	}
}

// Remove drops the message that an event sent, if it is here.
func (b *Book) Remove(seq team.Seq) {
	i, found := b.search(seq)
	if !found {
		return
	}
	if b.All[i].Directive {
		b.directives--
	}
	b.ByWords.Remove(b.All[i])
	b.All = slices.Delete(b.All, i, i+1)
}

// Get returns the message that an event sent, or nil.
func (b *Book) Get(seq team.Seq) *Message {
	if i, found := b.search(seq); found {
		return b.All[i]
	}
	return nil
}

// AddRecipient records that a message went to an agent.
func (b *Book) AddRecipient(seq team.Seq, n team.Name) {
	if m := b.Get(seq); m != nil && (m.Directive || !m.To.Is(team.Everyone)) {
		m.Recipients = append(m.Recipients, n)
	}
}

func (b *Book) search(seq team.Seq) (i int, found bool) {
	return slices.BinarySearchFunc(b.All, seq, func(m *Message, seq team.Seq) int { return cmp.Compare(m.Seq, seq) })
}
