package hub

import (
	"cmp"
	"context"
	"time"

	"huddle/internal/team"
)

// Alerts is [team.Team.Alerts].
func (h *Hub) Alerts(ctx context.Context, teamName, of string, limit int) (alerts []team.Summary, err error) {
	err = h.view(ctx, teamName, func(t *team.Team) { alerts = t.Alerts(of, limit) })
	return alerts, err
}

// Refine is [team.Team.Refine].
func (h *Hub) Refine(ctx context.Context, teamName string, r team.Refinement) error {
	var refusal error
	err := h.update(ctx, teamName, func(t *team.Team) (events []team.Event) {
		events, refusal = t.Refine(r, time.Now())
		return events
	})
	return cmp.Or(err, refusal)
}
