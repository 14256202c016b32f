// Package tickets keeps a team's tickets, and words them.
package tickets

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/match"
)

// A Book holds a team's tickets.
type Book struct {
	All     []*team.Ticket          // ticket "t1" is first
	Pending []*team.Ticket          // those not closed
	ByNote  map[string]*team.Ticket // those that notes became
	ByWords match.Index[*team.Ticket]

	lastClosed []*team.Ticket // at most [maxLastClosed], in the order of their closing
}

const maxLastClosed = 10

// Get returns the ticket that has an id, or nil.
func (b *Book) Get(id string) *team.Ticket {
	if n := team.IDNumber(id); n >= 1 && n <= len(b.All) && !strings.ContainsAny(id, "nN") {
		return b.All[n-1]
	}
	return nil
}

// NextID returns the id that the next ticket will have.
func (b *Book) NextID() string { return "t" + strconv.Itoa(len(b.All)+1) }

// Apply applies an event that opens, routes, takes, closes or reopens a ticket.
func (b *Book) Apply(e team.Event, words *match.Analyzer) {
	k := b.Get(e.ID)
	if e.Forgotten {
		if e.Kind == team.TicketOpened {
			b.All = append(
				b.All,
				&team.Ticket{ID: e.ID, Status: team.StatusClosed, Note: e.Note, Opener: e.Agent, Forgotten: true},
			)
		}
		return
	}
	switch e.Kind {
	case team.TicketOpened:
		k = &team.Ticket{
			ID:     e.ID,
			Status: team.StatusOpen,
			Text:   e.Text,
			Note:   e.Note,
			Urgent: e.Urgent,
			Opener: e.Agent,
			Opened: e.At,
			To:     e.To,
		}
		k.Seq = e.Seq
		k.RoutedAt = e.Seq
		b.All = append(b.All, k)
		b.Pending = append(b.Pending, k)
		b.ByWords.Put(k, words.Terms(k.Text))
		if k.Note != "" {
			b.ByNote[k.Note] = k
		}
	case team.TicketRouted:
		if k.Status == team.StatusClosed {
			b.reopen(k)
		}
		k.Status = team.StatusOpen
		k.To = e.To
		k.Taker = ""
		k.RoutedAt = e.Seq
	case team.TicketTaken:
		k.Status = team.StatusTaken
		k.Taker = e.Agent
	default:
		k.Status = team.StatusClosed
		k.Closer = e.Agent
		k.Closed = e.At
		k.Outcome = e.Text
		b.Pending = slices.DeleteFunc(b.Pending, func(p *team.Ticket) bool { return p == k })
		b.lastClosed = bounded.Last(append(b.lastClosed, k), maxLastClosed)
	}
}

// reopen forgets how a ticket was closed, and puts it back among those that are pending.
func (b *Book) reopen(k *team.Ticket) {
	k.Closer, k.Closed, k.Outcome = "", time.Time{}, ""
	b.lastClosed = slices.DeleteFunc(b.lastClosed, func(closed *team.Ticket) bool { return closed == k })
	b.Pending = append(b.Pending, k)
	slices.SortFunc(b.Pending, func(j, k *team.Ticket) int { return cmp.Compare(j.Seq, k.Seq) })
}

// LastClosed returns the last few tickets that were closed after a time.
func (b *Book) LastClosed(after time.Time) (closed []team.Ticket) {
	for _, k := range b.lastClosed {
		if !k.Forgotten && k.Closed.After(after) {
			closed = append(closed, *k)
		}
	}
	return closed
}

// Forget empties a ticket. What is left only keeps its number from being used again.
func (b *Book) Forget(k *team.Ticket) {
	b.Pending = slices.DeleteFunc(b.Pending, func(p *team.Ticket) bool { return p == k })
	b.ByWords.Remove(k)
	delete(b.ByNote, k.Note)
	*k = team.Ticket{ID: k.ID, Status: team.StatusClosed, Note: k.Note, Opener: k.Opener, Forgotten: true}
}

// Remembered returns all the tickets but those that have been forgotten.
func (b *Book) Remembered() []*team.Ticket {
	return slices.DeleteFunc(slices.Clone(b.All), func(k *team.Ticket) bool { return k.Forgotten })
}

// UrgentFirst returns a copy of the tickets with the urgent ones at the front.
func UrgentFirst(tickets []*team.Ticket) []*team.Ticket {
	urgent := slices.DeleteFunc(slices.Clone(tickets), func(k *team.Ticket) bool { return !k.Urgent })
	return append(urgent, slices.DeleteFunc(slices.Clone(tickets), func(k *team.Ticket) bool { return k.Urgent })...)
}
