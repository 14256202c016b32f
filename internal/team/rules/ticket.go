package rules

import (
	"cmp"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/match"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/tickets"
)

func (t *Team) handleTicket(a *state.Agent, r team.TicketRequest, reply *team.Reply) error {
	switch r.Action {
	case team.ListTickets:
		return nil
	case team.OpenTicket:
		return t.openTicket(a, r, "", reply)
	default:
	}
	k := t.state.Tickets.Get(r.ID)
	switch {
	case k == nil || k.Forgotten:
		return fault.New(
			fault.NotFound,
			"there is no ticket %s: list the tickets to see their ids",
			quote.Text(r.ID, team.MaxName),
		)
	case r.Action == team.ReopenTicket:
		if err := t.reopenTicket(a, k); err != nil {
			return err
		}
	case k.Status == team.StatusClosed:
		return fault.New(fault.Refused, "%s was already closed by %s", k.ID, k.Closer)
	case k.Status == team.StatusTaken && k.Taker != a.Name && (r.Action == team.TakeTicket || !mayClose(t.state, a, k)):
		return fault.New(fault.Refused, "%s was already taken by %s: leave it to them", k.ID, k.Taker)
	case r.Action == team.CloseTicket:
		t.closeTicket(a, k, r.Text)
	case k.Status == team.StatusOpen:
		t.emit(team.Event{Kind: team.TicketTaken, Agent: a.Name, ID: k.ID})
	}
	reply.ID = k.ID
	return nil
}

// mayClose reports whether a may close a ticket that another has taken.
func mayClose(st *state.State, a *state.Agent, k *team.Ticket) bool {
	return a.Name == k.Opener || st.IsPersonOf(a, k.Opener) || st.IsPersonOf(a, k.Taker)
}

// closeTicket closes a ticket, and tells its opener and its taker.
func (t *Team) closeTicket(a *state.Agent, k *team.Ticket, outcome string) {
	t.emit(team.Event{Kind: team.TicketClosed, Agent: a.Name, ID: k.ID, Text: outcome, To: k.Opener})
	for _, name := range slices.Compact([]team.Name{k.Opener, k.Taker}) {
		if b := t.state.Agent(name); b != nil && b != a {
			t.raise(
				b,
				team.Alert{
					Kind:   team.TicketAlert,
					With:   []team.Name{a.Name},
					ID:     k.ID,
					Detail: team.TicketDetail{Closing: true},
				},
			)
		}
	}
}

// reopenTicket gives a closed ticket back to whoever had it, and tells its opener that it stands again.
func (t *Team) reopenTicket(a *state.Agent, k *team.Ticket) error {
	switch {
	case k.Status != team.StatusClosed:
		return fault.New(fault.Refused, "%s is not closed", k.ID)
	case a.Name != k.Closer && !t.state.IsPersonOf(a, k.Closer) && !mayClose(t.state, a, k):
		return fault.New(fault.Refused, "%s was closed by %s: ask them to reopen it, or open another", k.ID, k.Closer)
	}
	if err := checkTicketRoom(t.state, t.state.MemberOf(k.Opener)); err != nil {
		return err
	}
	to := cmp.Or(k.Taker, k.To)
	t.emit(team.Event{Kind: team.TicketRouted, Agent: a.Name, ID: k.ID, Text: tickets.StoredText(k), To: to})
	t.offer(k)
	if opener := t.state.Agent(k.Opener); opener != nil && opener != a {
		detail := team.TicketDetail{Reopening: true}
		t.raise(opener, team.Alert{Kind: team.TicketAlert, With: []team.Name{a.Name}, ID: k.ID, Detail: detail})
	}
	return nil
}

// checkTicketRoom fails if a member may have no more open tickets.
func checkTicketRoom(st *state.State, member string) error {
	if len(st.Tickets.Pending) >= team.MaxOpenTickets {
		return fault.New(fault.Limit,
			"the team is at its limit of %d open tickets: close some first", team.MaxOpenTickets)
	}
	if overTicketShare(&st.Tickets, member) {
		return errOverShare(member, team.MaxOpenTickets, "open tickets")
	}
	return nil
}

// openTicket opens a ticket, which may come from a note.
func (t *Team) openTicket(a *state.Agent, r team.TicketRequest, note string, reply *team.Reply) (err error) {
	if err := checkTicketRoom(t.state, a.Member); err != nil {
		return err
	}
	if r.To, err = resolveAddress(t.state, a, r.To); err != nil {
		return err
	}
	switch to := handlers(t.state, a.Name, r.To); {
	case r.To == "":
		r.To = bestPlaced(t.state, a.Name, notes.TopicOf(r.Text, nil, &t.state.Words))
	case r.To.IsPerson():
	case len(to) == 0 && t.state.Agent(r.To) == a:
		return fault.New(fault.Invalid, "%s is you: name another agent or a role, or nobody to have it routed", r.To)
	case len(to) == 0: // nobody by that name is here; the ticket must not be lost
		r.To = team.PersonOf(a.Member)
	default:
		if to[0].Name.Is(r.To) {
			r.To = to[0].Name
		}
		if _, err := withRoom(to, a); err != nil {
			return err
		}
	}
	reply.ID = t.state.Tickets.NextID()
	t.emit(
		team.Event{
			Kind:   team.TicketOpened,
			Agent:  a.Name,
			ID:     reply.ID,
			Note:   note,
			Text:   r.Text,
			To:     r.To,
			Urgent: r.Urgent,
		},
	)
	reply.To = t.offer(t.state.Tickets.Get(reply.ID))
	return nil
}

// hasTicketFor reports whether one of the admitted tickets is not closed, and says the
// same as a text.
func hasTicketFor(st *state.State, text string, admit func(*team.Ticket) bool) bool {
	work := st.Words.Work(quote.Clip(text, team.MaxIntent))
	pending := func(k *team.Ticket) bool { return k.Status != team.StatusClosed && admit(k) }
	alike := st.Tickets.ByWords.SearchFunc(work.Terms, state.MaxOthers, pending)
	return slices.ContainsFunc(alike, func(k *team.Ticket) bool {
		return match.Restates(&work, new(st.Words.Work(quote.Clip(k.Text, team.MaxIntent))))
	})
}

// bestPlaced picks who should get a ticket: a role that it names, else the
// agent that it most concerns, else the opener's person.
func bestPlaced(st *state.State, opener team.Name, p notes.Topic) team.Name {
	eligible := func(a *state.Agent) bool { return a.Name != opener && a.Parent == "" && len(a.Queue) < team.MaxQueue }
	for _, a := range st.Others(nil) {
		if a.Role != "" && eligible(a) && p.Terms.HasAll(st.Words.Terms(string(a.Role))) {
			return a.Role
		}
	}
	for _, a := range st.Concerned(p, 0) {
		if eligible(a) {
			return a.Name
		}
	}
	return team.PersonOf(st.MemberOf(opener))
}

// handlers returns the agents at an address that can be expected to act.
func handlers(st *state.State, opener, to team.Name) []*state.Agent {
	if to == "" || to.IsPerson() {
		return nil
	}
	return st.AgentsAt(to, st.Agent(opener))
}

// offer alerts those that a ticket is addressed to, and returns their names.
func (t *Team) offer(k *team.Ticket) []team.Name {
	to := handlers(t.state, k.Opener, k.To)
	for _, a := range to {
		t.raise(
			a,
			team.Alert{
				Kind:   team.TicketAlert,
				With:   []team.Name{k.Opener},
				ID:     k.ID,
				Urgent: k.Urgent,
				Why:    helpRequestReason(k),
			},
		)
	}
	if len(to) == 0 {
		return []team.Name{k.To}
	}
	return state.NamesOf(to)
}

// reroute finds someone else for each ticket whose taker or addressees have gone.
func (t *Team) reroute() {
	for _, k := range t.state.Tickets.Pending {
		holder := k.To
		if k.Status == team.StatusTaken {
			holder = k.Taker
		}
		a := t.state.Agent(holder)
		here := holder.IsPerson() || a != nil && t.state.Reachable(a)
		if here || len(handlers(t.state, k.Opener, holder)) > 0 {
			continue
		}
		to := k.To // others of its role may be left
		if !to.IsPerson() && len(handlers(t.state, k.Opener, to)) == 0 {
			to = bestPlaced(t.state, k.Opener, notes.TopicOf(k.Text, nil, &t.state.Words))
		}
		t.emit(team.Event{Kind: team.TicketRouted, ID: k.ID, Text: tickets.StoredText(k), To: to})
		t.offer(k)
	}
}

// Tickets returns the tickets that are not closed, or all, oldest first.
func (t *Team) Tickets(all bool) []team.Ticket { return t.state.ListTickets(all) }
