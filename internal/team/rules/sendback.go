package rules

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/bounded"
	"huddle/internal/team/state"
)

// SendBack tells the agents of each branch why it did not land. The refusals have been through
// [team.Refusals.Clean]. They reach only agents of the member whose repository it is.
func (t *Team) SendBack(r team.Refusals, now time.Time) (returned []team.Returned, events []team.Event) {
	repository := team.Place(r.Who.Member, r.Repository)
	events = t.decide(now, func() {
		lander := t.state.Find(r.Who)
		for _, refusal := range r.Work {
			var with []team.Name
			for _, other := range refusal.With {
				_, agents := branchAgents(t.state, repository, other)
				with = append(with, state.NamesOf(bounded.First(agents, 1))...)
			}
			work, agents := branchAgents(t.state, repository, refusal.Branch)
			for _, a := range agents {
				if al, news := alerts.Unlanded(a, refusal, work, with); news && a != lander {
					t.raise(a, al)
				}
			}
			returned = append(returned, team.Returned{Branch: refusal.Branch, Agents: state.NamesOf(agents)})
		}
	})
	return returned, events
}

// branchAgents returns the id of the work on a branch, or 0, and the agents that answer for it. Those are
// the ones that changed it and can be reached. Failing that, it is one that is on the branch now, or else
// the last that was, which may be resumed.
func branchAgents(st *state.State, repository, branch string) (work team.Seq, agents []*state.Agent) {
	var workers []team.Name
	for _, r := range st.Board.Open() {
		if r.Repository == repository && r.Branch == branch {
			work = r.ID
			workers = r.Names()
		}
	}
	var candidates []*state.Agent
	for _, a := range st.Agents {
		onBranch := a.Place(a.Repository) == repository && a.Branch == branch
		changedIt := slices.Contains(workers, a.Name)
		if changedIt && st.Reachable(a) {
			agents = append(agents, a)
		}
		if changedIt || onBranch {
			candidates = append(candidates, st.Principal(a))
		}
	}
	if len(agents) > 0 || len(candidates) == 0 {
		slices.SortFunc(agents, state.ByRecency)
		return work, agents
	}
	slices.SortFunc(candidates, state.ByRecency)
	first := max(slices.IndexFunc(candidates, st.Reachable), 0)
	return work, candidates[first : first+1]
}
