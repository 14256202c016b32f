package hub

import (
	"context"
	"errors"
	"time"

	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/view"
)

// Status is a team at a glance, with the other teams that are active.
type Status struct {
	Team string `json:"team"`
	team.Status
	Messages   []team.InboxMessage `json:"messages"` // that wait for the person who asks, oldest first
	OtherTeams []OtherTeam         `json:"other_teams"`
}

// An OtherTeam is a team as the status of another shows it.
type OtherTeam struct {
	Name     string `json:"name"`
	Agents   int    `json:"agents"`
	Checkout string `json:"checkout,omitempty"` // where one of them works
}

// Status describes a team, and lists the others that have agents.
func (h *Hub) Status(ctx context.Context, teamName string) (Status, error) {
	s, err := h.OwnStatus(ctx, teamName)
	if err != nil {
		return Status{}, err
	}
	teams, err := h.store.Teams(ctx)
	if err != nil {
		return Status{}, err
	}
	inMemory := h.allHeadcounts(ctx)
	for _, l := range teams {
		if l.Name == teamName || time.Since(l.Last) > max(h.opts.Rules.IntentTTL, team.MaxIdle) {
			continue
		}
		other, ok := inMemory[l.Name]
		if !ok {
			if other, err = h.storedHeadcount(ctx, l.Name); err != nil {
				return Status{}, err
			}
		}
		if other.Agents > 0 {
			s.OtherTeams = append(s.OtherTeams, other)
		}
	}
	return s, nil
}

// OwnStatus is [Hub.Status] without the other teams.
func (h *Hub) OwnStatus(ctx context.Context, teamName string) (Status, error) {
	viewer := member.From(ctx).Name
	return visibleIn(ctx, h, teamName, func(t *rules.Team) Status {
		st := t.At(time.Now())
		return Status{
			Team: teamName, Status: view.StatusFor(st, viewer),
			Messages: view.Inbox(st, team.PersonOf(viewer)), OtherTeams: []OtherTeam{},
		}
	})
}

func headcount(name string, t *rules.Team) OtherTeam {
	agents, checkout := view.Headcount(t.At(time.Now()))
	return OtherTeam{Name: name, Agents: agents, Checkout: checkout}
}

// storedHeadcount describes a team that is in no memory.
func (h *Hub) storedHeadcount(ctx context.Context, name string) (count OtherTeam, err error) {
	if h.Leads(name) {
		err = h.view(ctx, name, func(t *rules.Team) { count = headcount(name, t) })
		if !errors.Is(err, store.ErrMoved) {
			return count, err
		}
	}
	t, _, err := h.store.Load(ctx, name, h.opts.Rules) // loading it for a call would make this replica its leader
	if err != nil {
		return OtherTeam{}, err
	}
	return headcount(name, t), nil
}

// Headcounts describes the teams in this hub's memory.
func (h *Hub) Headcounts() (teams []OtherTeam) {
	for _, ts := range h.allStates() {
		ts.mu.Lock()
		if h.loadedLocked(ts) {
			teams = append(teams, headcount(ts.name, ts.team))
		}
		ts.mu.Unlock()
	}
	return teams
}

// allHeadcounts returns the headcounts of all replicas, by team.
func (h *Hub) allHeadcounts(ctx context.Context) map[string]OtherTeam {
	teams := h.Headcounts()
	if h.replica != nil && h.opts.Others != nil {
		teams = append(teams, h.opts.Others(ctx)...)
	}
	byName := make(map[string]OtherTeam, len(teams))
	for _, t := range teams {
		byName[t.Name] = t
	}
	return byName
}

// Totals counts the teams in memory that have agents, and those agents.
func (h *Hub) Totals() (teams, agents int) {
	for _, t := range h.Headcounts() {
		teams += min(t.Agents, 1)
		agents += t.Agents
	}
	return teams, agents
}
