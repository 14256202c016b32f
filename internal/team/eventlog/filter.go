package eventlog

import (
	"slices"

	"huddle/internal/team"
)

// A Filter keeps the entries of a log that concern one agent, or whoever was on one branch at the time.
// It must be given the log from its start, since that is how it learns which agent was where.
type Filter struct {
	of       team.Selector
	onBranch map[team.Name]bool

	// Matched is set once some event has concerned the agent or branch.
	Matched bool
}

// NewFilter returns a filter that has seen no event.
func NewFilter(of team.Selector) *Filter {
	return &Filter{of: of, onBranch: make(map[team.Name]bool)}
}

// Entries is as the function [Entries], but leaves out what concerns only others.
func (f *Filter) Entries(events []team.Event) []team.Event {
	kept := make(map[team.Seq]bool)
	var entry team.Seq // the alerts that carry a message or ticket belong to its entry
	for i := range events {
		e := &events[i]
		if e.Kind == team.Joined && e.Profile != nil {
			f.onBranch[e.Agent] = f.of.IsBranchOf(*e.Profile)
		}
		if !Conveys(e) {
			entry = e.Seq
		}
		if f.concerns(e) {
			kept[entry] = true
			f.Matched = true
		}
	}
	return slices.DeleteFunc(Entries(events), func(e team.Event) bool { return !kept[e.Seq] })
}

func (f *Filter) concerns(e *team.Event) bool {
	if f.selects(e.Agent) || f.selects(e.To) {
		return true
	}
	if w := e.Work; w != nil {
		return f.of.IsCheckout(team.CheckoutLabel(w.Checkout, w.Branch)) || slices.ContainsFunc(w.Agents, f.of.IsAgent)
	}
	return e.Conflict != nil && slices.ContainsFunc(e.Conflict.Sides[:], func(side team.Side) bool {
		return f.of.IsCheckout(team.CheckoutLabel(side.Checkout, side.Name)) || slices.ContainsFunc(side.By, f.selects)
	})
}

func (f *Filter) selects(n team.Name) bool { return f.of.IsAgent(n) || f.onBranch[n] }
