package rules

import (
	"fmt"
	"slices"
)

// A request is a handoff, a question or an answer whose next step is an agent's.
type request struct {
	product string
	state   string  // changes whenever the request needs a fresh look
	agents  []Agent // any one of them can take the step
	urgent  bool    // it comes from the person or an outside caller
}

// requests returns all that waits in the agents' inboxes.
func (b *Board) requests() (requests []request) {
	add := func(product, id, sender string, p Progress, waitsFor, names func(Agent) bool) {
		if p.Status == InProgress { // to take a handoff does not make it new work
			p.Status = Pending
		}
		_, fromAgent := b.Identify(sender)
		requests = append(requests, request{
			product: b.productOrNone(product).Name,
			state:   fmt.Sprint(id, " ", p.Status, " ", p.Note),
			agents:  b.receivers(waitsFor, names),
			urgent:  !fromAgent,
		})
	}
	for _, e := range b.Escalations {
		waitsFor := func(a Agent) bool { return b.escalationWaitsFor(e, a) }
		names := func(a Agent) bool { return b.isNamed(a, e.From) }
		switch {
		case e.Answered():
			add(e.Product, e.ID, e.By, e.Progress, waitsFor, names)
		case e.Open():
			add(e.Product, e.ID+string(e.Tier), e.From, e.Progress, waitsFor, names)
		}
	}
	for _, h := range b.Handoffs {
		waitsFor := func(a Agent) bool { return b.handoffWaitsFor(h, a) }
		names := func(a Agent) bool { return b.isNamed(a, h.To) || b.isNamed(a, h.From) }
		if h.Open() {
			add(h.Product, h.ID, h.From, h.Progress, waitsFor, names)
		}
	}
	return requests
}

// receivers returns the agents for whom something waits. One that has no role in the playbook counts only
// if it is named or there is no other, so that a request to all does not start every agent with a file.
func (b *Board) receivers(waitsFor, names func(Agent) bool) (agents []Agent) {
	var others []Agent
	for _, a := range b.Agents {
		switch {
		case !waitsFor(a):
		case names(a) || b.hasRole(a):
			agents = append(agents, a)
		default:
			others = append(others, a)
		}
	}
	if len(agents) == 0 && len(others) > 0 {
		return others[:1]
	}
	return agents
}

// isFor reports whether the agent is one of those who can take the request's step.
func (r request) isFor(agent string) bool {
	return slices.ContainsFunc(r.agents, func(a Agent) bool { return a.Name == agent })
}

// hasRole reports whether an agent is meant for the playbook. [AgentsDir] may also hold Claude Code's
// ordinary subagents, which have no department or schedule and which the plan does not name.
func (b *Board) hasRole(a Agent) bool {
	named := b.among(b.Plan.Fixers, Agent{Name: a.Name}) || b.schedule(a) != Schedule{}
	return a.Department != "" || a.Frequency != "" || named || b.planNames(a)
}

// planNames reports whether a phase has one of the agent's own names.
func (b *Board) planNames(a Agent) bool {
	isAgent := func(name string) bool { return b.isNamed(a, name) }
	return slices.ContainsFunc(b.Plan.Phases, func(ph Phase) bool {
		return slices.ContainsFunc(slices.Concat(ph.Agents, ph.Turns), isAgent) || b.approves(a, ph)
	})
}

// approves reports whether one of a phase's gates asks for the agent's approval.
func (b *Board) approves(a Agent, ph Phase) bool {
	return slices.ContainsFunc(ph.Gates, func(g Gate) bool { return g.Approval != "" && b.isNamed(a, g.Approval) })
}

// expand returns the agents with files that a list of agents, departments and "*" means, in its order.
func (b *Board) expand(names []string) (agents []Agent) {
	anyHasRole := slices.ContainsFunc(b.Agents, b.hasRole)
	for _, name := range names {
		for _, a := range b.Agents {
			listed := slices.ContainsFunc(agents, func(other Agent) bool { return other.Name == a.Name })
			if !listed && b.addresses(name, a) && (b.hasRole(a) || !anyHasRole) {
				agents = append(agents, a)
			}
		}
	}
	return agents
}

// askedPerson returns an open question or handoff about the product from the agent to the person, as a
// sentence. With anyProduct, one that names no product counts too.
func (b *Board) askedPerson(a Agent, product string, anyProduct bool) (string, bool) {
	about := func(named string) bool { return named == product || anyProduct && named == "" }
	for _, e := range b.Escalations {
		if e.Tier == TierPerson && e.Open() && b.isNamed(a, e.From) && about(e.Product) {
			return fmt.Sprintf("%s waits for your answer to %s: %q", a.Name, e.ID, e.Question), true
		}
	}
	for _, h := range b.Handoffs {
		undone := h.Status == Pending || h.Status == InProgress
		if undone && IsPerson(h.To) && b.isNamed(a, h.From) && about(h.Product) {
			return fmt.Sprintf("%s waits for you to do %s: %q", a.Name, h.ID, h.Action), true
		}
	}
	return "", false
}
