package team

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team/match"
)

// A TicketAction is what a [TicketRequest] asks for.
type TicketAction string

// The actions on tickets.
const (
	OpenTicket  TicketAction = "open"  // Text; To and Urgent are optional
	TakeTicket  TicketAction = "take"  // ID
	CloseTicket TicketAction = "close" // ID; Text is the outcome
	ListTickets TicketAction = "list"
)

// A TicketRequest opens, takes, closes or lists tickets.
type TicketRequest struct {
	Action TicketAction `json:"action"`
	ID     string       `json:"id,omitempty"`
	Text   string       `json:"text,omitempty"`
	To     Name         `json:"to,omitempty"`
	Urgent bool         `json:"urgent,omitempty"`
}

// A Ticket is an escalation that someone must take and close.
type Ticket struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"` // open, taken or closed
	Text    string    `json:"text"`
	Note    string    `json:"note,omitempty"` // the id of the note that it came from
	Urgent  bool      `json:"urgent,omitempty"`
	Opener  Name      `json:"opener"`
	Opened  time.Time `json:"opened"`
	To      Name      `json:"to"` // an agent, a role, Everyone or the Person
	Taker   Name      `json:"taker,omitempty"`
	Closer  Name      `json:"closer,omitempty"`
	Closed  time.Time `json:"closed,omitzero"`
	Outcome string    `json:"outcome,omitempty"`

	seq       Seq  // of the event that opened it
	routedAt  Seq  // alerts from before this are out of date
	forgotten bool // it only keeps its number from being used again
}

const (
	open   = "open"
	taken  = "taken"
	closed = "closed"
)

// A ticketbook holds a team's tickets.
type ticketbook struct {
	all     []*Ticket          // ticket "t1" is first
	pending []*Ticket          // those not closed
	byNote  map[string]*Ticket // those that notes became
	byWords match.Index[*Ticket]
}

func (b *ticketbook) get(id string) *Ticket {
	if n := number(id); n >= 1 && n <= len(b.all) && !strings.ContainsAny(id, "nN") {
		return b.all[n-1]
	}
	return nil
}

func (b *ticketbook) nextID() string { return "t" + strconv.Itoa(len(b.all)+1) }

func (b *ticketbook) apply(e Event, words *match.Analyzer) {
	k := b.get(e.ID)
	if e.Forgotten {
		if e.Kind == TicketOpened {
			b.all = append(b.all, &Ticket{ID: e.ID, Status: closed, Note: e.Note, Opener: e.Agent, forgotten: true})
		}
		return
	}
	switch e.Kind {
	case TicketOpened:
		k = &Ticket{ID: e.ID, Status: open, Text: e.Text, Note: e.Note, Urgent: e.Urgent, Opener: e.Agent, Opened: e.At, To: e.To}
		k.seq, k.routedAt = e.Seq, e.Seq
		b.all, b.pending = append(b.all, k), append(b.pending, k)
		b.byWords.Put(k, words.Terms(k.Text))
		if k.Note != "" {
			b.byNote[k.Note] = k
		}
	case TicketRouted:
		k.Status, k.To, k.Taker, k.routedAt = open, e.To, "", e.Seq
	case TicketTaken:
		k.Status, k.Taker = taken, e.Agent
	default:
		k.Status, k.Closer, k.Closed, k.Outcome = closed, e.Agent, e.At, e.Text
		b.pending = slices.DeleteFunc(b.pending, func(p *Ticket) bool { return p == k })
	}
}

func (b *ticketbook) forget(k *Ticket) {
	b.pending = slices.DeleteFunc(b.pending, func(p *Ticket) bool { return p == k })
	b.byWords.Remove(k)
	delete(b.byNote, k.Note)
	*k = Ticket{ID: k.ID, Status: closed, Note: k.Note, Opener: k.Opener, forgotten: true}
}

// remembered returns all the tickets but those that have been forgotten.
func (b *ticketbook) remembered() []*Ticket {
	return slices.DeleteFunc(slices.Clone(b.all), func(k *Ticket) bool { return k.forgotten })
}

func (b *ticketbook) overShare(member string) bool {
	return overShare(member, MaxOpenTickets, len(b.pending), slices.Values(b.pending), func(k *Ticket) Name { return k.Opener })
}

// Tickets returns the tickets that are not closed, or all, oldest first.
func (t *Team) Tickets(all bool) []Ticket {
	from := t.tickets.pending
	if all {
		from = t.tickets.remembered()
	}
	out := make([]Ticket, len(from))
	for i, k := range from {
		out[i] = *k
	}
	return out
}

func (t *Team) handleTicket(a *agent, r TicketRequest, reply *Reply) error {
	switch r.Action {
	case ListTickets:
		return nil
	case OpenTicket:
		return t.openTicket(a, r, "", reply)
	default:
	}
	k := t.tickets.get(r.ID)
	switch {
	case k == nil || k.forgotten:
		return fault.New(fault.NotFound, "there is no ticket %s: list the tickets to see their ids", quote(r.ID, MaxName))
	case k.Status == closed:
		return fault.New(fault.Refused, "%s was already closed by %s", k.ID, k.Closer)
	case k.Status == taken && k.Taker != a.Name && (r.Action == TakeTicket || !t.mayClose(a, k)):
		return fault.New(fault.Refused, "%s was already taken by %s: leave it to them", k.ID, k.Taker)
	case r.Action == CloseTicket:
		t.closeTicket(a, k, r.Text)
	case k.Status == open:
		t.emit(Event{Kind: TicketTaken, Agent: a.Name, ID: k.ID})
	}
	reply.ID = k.ID
	return nil
}

// mayClose reports whether a may close a ticket that another has taken.
func (t *Team) mayClose(a *agent, k *Ticket) bool {
	return a.Name == k.Opener || t.answersFor(a, k.Opener) || t.answersFor(a, k.Taker)
}

// closeTicket closes a ticket, and tells its opener and its taker.
func (t *Team) closeTicket(a *agent, k *Ticket, outcome string) {
	t.emit(Event{Kind: TicketClosed, Agent: a.Name, ID: k.ID, Text: outcome, To: k.Opener})
	for _, name := range slices.Compact([]Name{k.Opener, k.Taker}) {
		if b := t.agent(name); b != nil && b != a {
			t.raise(b, Alert{Kind: TicketAlert, With: []Name{a.Name}, ID: k.ID, Closing: true})
		}
	}
}

// openTicket opens a ticket, which may come from a note.
func (t *Team) openTicket(a *agent, r TicketRequest, note string, reply *Reply) (err error) {
	if len(t.tickets.pending) >= MaxOpenTickets {
		return fault.New(fault.Limit, "the team is at its limit of %d open tickets: close some first", MaxOpenTickets)
	}
	if t.tickets.overShare(a.Member) {
		return errOverShare(a.Member, MaxOpenTickets, "open tickets")
	}
	if r.To, err = t.resolveAddress(a, r.To); err != nil {
		return err
	}
	switch to := t.handlers(a.Name, r.To); {
	case r.To == "":
		r.To = t.bestPlaced(a.Name, topicOf(r.Text, nil, &t.words))
	case r.To.IsPerson():
	case len(to) == 0 && t.agent(r.To) == a:
		return fault.New(fault.Invalid, "%s is you: name another agent or a role, or nobody to have it routed", r.To)
	case len(to) == 0: // nobody by that name is here; the ticket must not be lost
		r.To = PersonOf(a.Member)
	default:
		if to[0].Name.is(r.To) {
			r.To = to[0].Name
		}
		if _, err := withRoom(to, a); err != nil {
			return err
		}
	}
	reply.ID = t.tickets.nextID()
	t.emit(Event{Kind: TicketOpened, Agent: a.Name, ID: reply.ID, Note: note, Text: r.Text, To: r.To, Urgent: r.Urgent})
	reply.To = t.offer(t.tickets.get(reply.ID))
	return nil
}

// hasTicketFor reports whether one of the admitted tickets is not closed, and says the
// same as a text.
func (t *Team) hasTicketFor(text string, admit func(*Ticket) bool) bool {
	work := t.words.Work(clip(text, MaxIntent))
	alike := t.tickets.byWords.SearchFunc(work.Terms, crowd, func(k *Ticket) bool { return k.Status != closed && admit(k) })
	return slices.ContainsFunc(alike, func(k *Ticket) bool {
		return t.sameness.SameWork(&work, new(t.words.Work(clip(k.Text, MaxIntent))))
	})
}

// bestPlaced picks who should get a ticket: a role that it names, else the
// agent that it most concerns, else the opener's person.
func (t *Team) bestPlaced(opener Name, p topic) Name {
	eligible := func(a *agent) bool { return a.Name != opener && a.Parent == "" && len(a.Queue) < MaxQueue }
	for _, a := range t.others(nil) {
		if a.Role != "" && eligible(a) && p.terms.HasAll(t.words.Terms(string(a.Role))) {
			return a.Role
		}
	}
	for _, a := range t.concerned(p, 0) {
		if eligible(a) {
			return a.Name
		}
	}
	return PersonOf(t.memberOf(opener))
}

// handlers returns the agents at an address that can be expected to act.
func (t *Team) handlers(opener, to Name) []*agent {
	if to == "" || to.IsPerson() {
		return nil
	}
	return t.at(to, t.agent(opener))
}

// offer alerts those that a ticket is addressed to, and returns their names.
func (t *Team) offer(k *Ticket) []Name {
	to := t.handlers(k.Opener, k.To)
	for _, a := range to {
		t.raise(a, Alert{Kind: TicketAlert, With: []Name{k.Opener}, ID: k.ID, Urgent: k.Urgent, Why: k.reason()})
	}
	if len(to) == 0 {
		return []Name{k.To}
	}
	return namesOf(to)
}

// reroute finds someone else for each ticket whose taker or addressees have gone.
func (t *Team) reroute() {
	for _, k := range t.tickets.pending {
		holder := k.To
		if k.Status == taken {
			holder = k.Taker
		}
		if a := t.agent(holder); holder.IsPerson() || a != nil && t.reachable(a) || len(t.handlers(k.Opener, holder)) > 0 {
			continue
		}
		to := k.To // others of its role may be left
		if !to.IsPerson() && len(t.handlers(k.Opener, to)) == 0 {
			to = t.bestPlaced(k.Opener, topicOf(k.Text, nil, &t.words))
		}
		t.emit(Event{Kind: TicketRouted, ID: k.ID, Text: k.storedText(), To: to})
		t.offer(k)
	}
}
