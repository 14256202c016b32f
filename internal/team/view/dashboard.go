package view

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// closedShownFor is how long a closed ticket stays on the dashboard, where it can be reopened.
const closedShownFor = 24 * time.Hour

// Dashboard describes the team. Looking changes nothing.
func Dashboard(st *state.State) team.View {
	v := team.View{
		Seq:      st.Seq,
		Agents:   make([]team.AgentView, 0, len(st.Present)),
		Tickets:  st.ListTickets(false),
		Closed:   st.Tickets.LastClosed(st.Now.Add(-closedShownFor)),
		Inbox:    slices.Clone(st.Inbox),
		Notes:    len(st.Notes.All),
		LastNote: st.Notes.Last,
		Merges:   viewMerges(st),
	}
	v.Work = Board(st)
	for a := range st.Present {
		if !st.Reachable(a) {
			continue
		}
		av := team.AgentView{
			Name: a.Name, Parent: a.Parent, Client: a.Client, Role: a.Role, Branch: a.Branch,
			State: a.State, Seen: a.Seen.Truncate(15 * time.Second).UTC(), Waiting: len(a.Queue),
		}
		if st.Live(a) {
			av.Intent = quote.Clip(a.Intent.Text, quote.Long)
			av.Domain = slices.Clone(bounded.First(a.Intent.Domain, history.MaxLatest))
			av.Latest = state.TargetsOf(st.LatestChanges(a))
		}
		v.Agents = append(v.Agents, av)
	}
	return v
}

// AgentDetail describes one agent's work. It is empty if the agent has none.
func AgentDetail(st *state.State, name team.Name) team.AgentDetail {
	a := st.Agent(name)
	if a == nil || !st.Live(a) {
		return team.AgentDetail{}
	}
	changes := st.AllChanges(a)
	return team.AgentDetail{
		Checkout: a.Checkout,
		Intent:   a.Intent.Text,
		Domain:   slices.Clone(a.Intent.Domain),
		Changed:  state.TargetsOf(bounded.First(changes, team.MaxTargets)),
		Changes:  len(changes),
	}
}

// Usage returns the hours since a time in which there was any.
func Usage(st *state.State, since time.Time) team.Usage {
	stats, _ := Stats(st, team.StatsQuery{Since: since, By: "hour"}) // the query is sound
	return team.Usage{Alerts: stats.Periods, Model: slices.Clone(st.Advice.Hours)}
}
