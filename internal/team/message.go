package team

import (
	"fmt"
	"slices"

	"huddle/internal/fault"
)

func (t *Team) send(from *agent, who Who, m Message) (_ []Name, err error) {
	if m.Directive && !who.leads() {
		return nil, fault.New(fault.Refused, "only a member whose token has the role %s can issue a directive: send a plain message", Lead)
	}
	if m.To, err = t.resolveAddress(from, m.To); err != nil {
		return nil, err
	}
	sent := Event{Kind: Sent, Agent: from.Name, To: m.To, Text: m.Text, Directive: m.Directive, Answers: m.Answers}
	if m.To.IsPerson() {
		t.emit(sent)
		return []Name{m.To}, nil
	}
	to, err := t.addressees(from, m.To)
	if err != nil {
		return nil, err
	}
	if to, err = withRoom(to, from); err != nil {
		return nil, err
	}
	t.emit(sent)
	for _, a := range to {
		alert := Alert{Kind: MessageAlert, With: []Name{from.Name}, Text: m.Text}
		if m.Directive {
			alert.Kind, alert.Urgent = Directive, true
		}
		if !a.Name.is(m.To) {
			alert.Via = m.To
		}
		t.raise(a, alert)
	}
	return namesOf(to), nil
}

// at returns the reachable agents at an address, except one, which may be nil.
// A name comes before a role that is spelled the same.
func (t *Team) at(address Name, except *agent) []*agent {
	if a := t.agent(address); a != nil && a != except && t.reachable(a) {
		return []*agent{a}
	}
	return slices.DeleteFunc(t.others(except), func(a *agent) bool { return !address.is(Everyone) && !a.Role.is(address) })
}

// addressees resolves an address to at least one agent. An agent that has gone
// can still be written to by name: it may be resumed.
func (t *Team) addressees(from *agent, to Name) ([]*agent, error) {
	if found := t.at(to, from); len(found) > 0 {
		return found, nil
	}
	named, here := t.agent(to), t.others(from)
	switch {
	case named == from:
		return nil, fault.New(fault.Invalid, "%s is you: name another agent, a role, %s or %s", to, Everyone, Person)
	case named != nil:
		return []*agent{named}, nil
	case len(here) == 0 && from.Name.IsPerson():
		return nil, fault.New(fault.NotFound, "no agent is here: send it again once one has started")
	case len(here) == 0:
		return nil, fault.New(fault.NotFound, "no other agent is here: leave a note with share_context, or write to %s", Person)
	}
	return nil, fault.New(fault.NotFound, "no agent or role is called %s: here are %s; or write to %s or %s",
		to, list(namesOf(here), len(here), 12), Everyone, Person)
}

// withRoom leaves out the agents whose queues are full, or hold the share of the
// sender's member, and fails if that is all.
func withRoom(to []*agent, from *agent) ([]*agent, error) {
	first := to[0].Name
	if to = slices.DeleteFunc(to, func(a *agent) bool { return len(a.Queue) >= MaxQueue }); len(to) == 0 {
		return nil, fault.New(fault.Limit, "%s is at the limit of %d waiting alerts: send again when it has collected some", first, MaxQueue)
	}
	first = to[0].Name
	flooded := func(a *agent) bool {
		return overShare(from.Member, MaxQueue, len(a.Queue), slices.Values(a.Queue), (*queued).sender)
	}
	if to = slices.DeleteFunc(to, flooded); len(to) == 0 {
		return nil, errOverShare(from.Member, MaxQueue, "alerts waiting for "+string(first))
	}
	return to, nil
}

func namesOf(agents []*agent) []Name {
	names := make([]Name, len(agents))
	for i, a := range agents {
		names[i] = a.Name
	}
	return names
}

func (t *Team) messageText(a *agent, q *queued) string {
	if q.Outcome != nil {
		return q.Outcome.text()
	}
	to := "you"
	if q.Via != "" {
		to = string(q.Via)
	}
	from := a.speaker(q.With[0])
	if q.Kind == Directive {
		from += ", who leads this team,"
	}
	return fmt.Sprintf("%s to %s (%s ago): %s", from, to, Ago(t.now, q.At), quote(q.Text, MaxMessage))
}

// speaker names a sender at the start of an alert for a. No agent's name has a space,
// so none can pass for the person, who is not the user of a member's agent.
func (a *agent) speaker(n Name) string {
	switch {
	case n != Person:
		return string(n)
	case a.Member != "":
		return string(ownersPerson)
	}
	return "The person"
}
