package cli

import (
	"context"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// status returns the team's status or, unless of is "", the part that concerns an agent or a branch.
func (s session) status(ctx context.Context, of team.Selector) (hub.Status, error) {
	status, err := rpc.Status.DoFor(ctx, s.hub, s.team, rpc.None{})
	if err != nil || of == "" {
		return status, err
	}
	status = filterStatus(status, of)
	files := len(status.Conflicts) + len(status.Shared) + len(status.Uncompared)
	if len(status.Work)+len(status.Agents)+files+len(status.Tickets)+len(status.Messages) == 0 {
		return status, fault.New(fault.NotFound,
			"no agent or branch called %s is at work: huddle status lists those that are", quote.Name(of))
	}
	return status, nil
}

// filterStatus keeps the selected agents, and whatever involves them or their branches.
func filterStatus(s hub.Status, of team.Selector) hub.Status {
	s.Agents = keep(s.Agents, func(a team.AgentStatus) bool { return of.IsAgent(a.Name) || of.IsBranchOf(a.Profile) })
	isAgent := func(n team.Name) bool {
		return of.IsAgent(n) || slices.ContainsFunc(s.Agents, func(a team.AgentStatus) bool { return a.Name.Is(n) })
	}
	isCheckout := func(label string) bool {
		isOn := func(a team.AgentStatus) bool { return team.Selector(label).IsBranchOf(a.Profile) }
		return of.IsCheckout(label) || slices.ContainsFunc(s.Agents, isOn)
	}
	involved := func(f team.FileStatus) bool {
		return slices.ContainsFunc(f.Between, isCheckout) || slices.ContainsFunc(f.Agents, isAgent)
	}
	s.Work = keep(s.Work, func(w team.WorkStatus) bool {
		return of.IsCheckout(w.Label()) || slices.ContainsFunc(w.Agents, isAgent)
	})
	s.Conflicts = keep(s.Conflicts, involved)
	s.Shared = keep(s.Shared, involved)
	s.Uncompared = keep(s.Uncompared, func(u team.UncomparedStatus) bool {
		return slices.ContainsFunc(u.Between, isCheckout)
	})
	s.Tickets = keep(s.Tickets, func(k team.Ticket) bool {
		return isAgent(k.Opener) || isAgent(k.To) || isAgent(k.Taker)
	})
	s.Messages = keep(s.Messages, func(m team.InboxMessage) bool { return isAgent(m.From) })
	s.OtherTeams = []hub.OtherTeam{}
	return s
}

// keep returns the items that are wanted, in the same slice.
func keep[E any](items []E, wanted func(E) bool) []E {
	return slices.DeleteFunc(items, func(item E) bool { return !wanted(item) })
}
