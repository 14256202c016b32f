package rules

import (
	"slices"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/messages"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// namedAgents is how many of the agents that are here a refusal lists.
const namedAgents = 12

func (t *Team) send(from *state.Agent, who team.Who, m team.Message) ([]team.Name, error) {
	if m.Directive && !who.Leads() {
		return nil, fault.New(fault.Refused,
			"only a member whose token has the role %s can issue a directive: send a plain message", team.Lead)
	}
	to, err := recipients(t.state, from, &m)
	if err != nil {
		return nil, err
	}
	sent := team.Event{
		Kind:      team.Sent,
		Agent:     from.Name,
		To:        m.To,
		Text:      m.Text,
		Directive: m.Directive,
		Answers:   m.Answers,
	}
	if m.To.IsPerson() {
		t.emit(sent)
		return []team.Name{m.To}, nil
	}
	if to, err = withRoom(to, from); err != nil {
		return nil, err
	}
	t.emit(sent)
	detail := team.MessageDetail{Sent: t.state.Seq}
	pieces := quote.Split(m.Text, team.MaxQuotedMessage)
	for _, a := range to {
		detail.Via = ""
		if m.To.Is(team.Everyone) || !a.Name.Is(m.To) && a.Role.Is(m.To) {
			detail.Via = m.To
		}
		for i, piece := range pieces {
			if len(pieces) > 1 {
				detail.Piece = i + 1
				detail.Pieces = len(pieces)
			}
			alert := team.Alert{Kind: team.MessageAlert, With: []team.Name{from.Name}, Text: piece, Detail: detail}
			if m.Directive {
				alert.Kind = team.Directive
				alert.Urgent = true
			}
			t.raise(a, alert)
		}
	}
	return state.NamesOf(to), nil
}

// recipients returns the agents that a message goes to, or none if it is for a person, and writes its
// address in full. An address means a branch only if it means nothing else.
func recipients(st *state.State, from *state.Agent, m *team.Message) (to []*state.Agent, err error) {
	address, err := resolveAddress(st, from, m.To)
	if err == nil && !address.IsPerson() {
		to, err = addressees(st, from, address)
	}
	if err == nil {
		m.To = address
		return to, nil
	}
	if fault.KindOf(err) != fault.NotFound || m.To.IsPerson() {
		return nil, err
	}
	if to = onBranch(st, from, team.Selector(m.To)); len(to) == 0 {
		return nil, err
	}
	if len(to) == 1 {
		m.To = to[0].Name
	}
	return to, nil
}

// onBranch returns the other agents that work on a branch or, if none does, the last that did. Every clone
// has a main, so the writer's own member's agents are preferred. A subagent hears through its parent, if
// that is on the branch too.
func onBranch(st *state.State, from *state.Agent, branch team.Selector) []*state.Agent {
	found := slices.DeleteFunc(st.SortedAgents(), func(a *state.Agent) bool {
		parent := st.Agent(a.Parent)
		besideParent := parent != nil && parent != from && parent.Branch == a.Branch
		return a == from || besideParent || !branch.IsBranchOf(a.Profile)
	})
	isOwn := func(a *state.Agent) bool { return a.Member == from.Member }
	if slices.ContainsFunc(found, isOwn) {
		found = slices.DeleteFunc(found, func(a *state.Agent) bool { return !isOwn(a) })
	}
	if len(found) > 0 && !slices.ContainsFunc(found, st.Reachable) {
		return []*state.Agent{slices.MinFunc(found, state.ByRecency)}
	}
	return slices.DeleteFunc(found, func(a *state.Agent) bool { return !st.Reachable(a) })
}

// addressees resolves an address to at least one agent. An agent that has gone
// can still be written to by name: it may be resumed.
func addressees(st *state.State, from *state.Agent, to team.Name) ([]*state.Agent, error) {
	if found := st.AgentsAt(to, from); len(found) > 0 {
		return found, nil
	}
	named := st.Agent(to)
	here := st.Others(from)
	switch {
	case named == from:
		return nil, fault.New(fault.Invalid, "%s is you: name another agent, a role, %s or %s", to, team.Everyone,
			team.Person)
	case named != nil:
		return []*state.Agent{named}, nil
	case len(here) == 0 && from.Name.IsPerson():
		return nil, fault.New(fault.NotFound, "no agent is here: send it again once one has started")
	case len(here) == 0:
		return nil, fault.New(fault.NotFound, "no other agent is here: leave a note with share_context, or write to %s",
			team.Person)
	}
	return nil, fault.New(fault.NotFound, "no agent, role or branch is called %s: here are %s; or write to %s or %s",
		to, quote.List(state.NamesOf(here), len(here), namedAgents), team.Everyone, team.Person)
}

// withRoom leaves out the agents whose queues are full, or hold the share of the
// sender's member, and fails if that is all.
func withRoom(to []*state.Agent, from *state.Agent) ([]*state.Agent, error) {
	first := to[0].Name
	to = slices.DeleteFunc(to, func(a *state.Agent) bool { return len(a.Queue) >= team.MaxQueue })
	if len(to) == 0 {
		return nil, fault.New(fault.Limit,
			"%s is at the limit of %d waiting alerts: send again when it has collected some", first, team.MaxQueue)
	}
	first = to[0].Name
	flooded := func(a *state.Agent) bool {
		return overShare(from.Member, team.MaxQueue, len(a.Queue), slices.Values(a.Queue), alerts.Sender)
	}
	to = slices.DeleteFunc(to, flooded)
	if len(to) == 0 {
		return nil, errOverShare(from.Member, team.MaxQueue, "alerts waiting for "+string(first))
	}
	return to, nil
}

// announceOutcome queues an outcome for the agent that the call names. That agent is not
// the one calling, so this is no sign of its life; if it has gone, it may be resumed.
func (t *Team) announceOutcome(c team.Call) error {
	a := t.state.Find(c.Who)
	if a == nil && c.Who.Member == "" { // the hub's own bridge works for every member
		a = t.state.Agent(c.Who.Name)
	}
	if a == nil {
		return fault.New(fault.NotFound, "there is no agent %s to tell of task %s", c.Who.Name,
			quote.Name(c.Outcome.Task))
	}
	if _, done := a.Recall(c.ID); !done {
		t.callID = c.ID
		t.raise(
			a,
			team.Alert{
				Kind:   team.MessageAlert,
				With:   []team.Name{team.Name(c.Outcome.Task)},
				Detail: team.MessageDetail{Outcome: c.Outcome},
			},
		)
	}
	return nil
}

// keepMessage adds the message of a [team.Sent] event to those that can be looked up.
func keepMessage(st *state.State, e team.Event) {
	if !e.Forgotten {
		m := &messages.Message{Seq: e.Seq, At: e.At, From: e.Agent, To: e.To, Text: e.Text, Directive: e.Directive}
		st.Messages.Add(m, &st.Words)
	}
}
