package hub

import (
	"context"
	"slices"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// View is [team.Team.View].
func (h *Hub) View(ctx context.Context, teamName string) (team.View, error) {
	return visibleIn(ctx, h, teamName, func(t *team.Team) team.View { return t.View(time.Now()) })
}

// AgentDetail is [team.Team.AgentDetail].
func (h *Hub) AgentDetail(ctx context.Context, teamName string, agent team.Name) (team.AgentDetail, error) {
	return visibleIn(ctx, h, teamName, func(t *team.Team) team.AgentDetail { return t.AgentDetail(agent, time.Now()) })
}

// ConflictLines is [team.Team.ConflictLines].
func (h *Hub) ConflictLines(ctx context.Context, teamName, id string) (lines team.ConflictLines, err error) {
	var stands bool
	err = h.view(ctx, teamName, func(t *team.Team) { lines, stands = t.ConflictLines(id, time.Now()) })
	if err == nil && !stands {
		err = fault.New(fault.NotFound, "that conflict has cleared")
	}
	return lines, err
}

// Shelf is [team.Team.Shelf].
func (h *Hub) Shelf(ctx context.Context, teamName string) (s team.Shelf, err error) {
	err = h.view(ctx, teamName, func(t *team.Team) { s = t.Shelf() })
	return s, err
}

// Usage is [team.Team.Usage].
func (h *Hub) Usage(ctx context.Context, teamName string, since time.Time) (u team.Usage, err error) {
	err = h.view(ctx, teamName, func(t *team.Team) { u = t.Usage(since, time.Now()) })
	return u, err
}

// Dismiss is [team.Team.Dismiss].
func (h *Hub) Dismiss(ctx context.Context, teamName string, person team.Name, letter team.Seq) error {
	return h.update(ctx, teamName, func(t *team.Team) []team.Event { return t.Dismiss(person, letter, time.Now()) })
}

// Timeline reads from the store what came before an event. It looks back over at
// most span events, and also returns the first that it has accounted for.
func (h *Hub) Timeline(ctx context.Context, teamName string, before team.Seq, span int) (*team.Timeline, team.Seq, error) {
	after := max(before-1-team.Seq(span), 0)
	events, err := h.store.After(ctx, teamName, after, span)
	if err == nil {
		events, err = h.veil(ctx, teamName, events)
	}
	if err != nil {
		return nil, 0, err
	}
	l := new(team.Timeline)
	l.Add(slices.DeleteFunc(events, func(e team.Event) bool { return e.Seq >= before }))
	var alerts []team.Summary // whose verdicts may have come later
	err = h.view(ctx, teamName, func(t *team.Team) { alerts = t.Alerts("", team.RecentAlerts) })
	for _, a := range alerts {
		l.Judge(a.ID, a.Verdict)
	}
	return l, max(after+1, l.Start()), err
}

// TeamNames lists the stored teams.
func (h *Hub) TeamNames(ctx context.Context) ([]string, error) {
	teams, err := h.store.Teams(ctx)
	names := make([]string, len(teams))
	for i, l := range teams {
		names[i] = l.Name
	}
	return names, err
}
