package hub

import (
	"context"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// SendBack is [rules.Team.SendBack].
func (h *Hub) SendBack(ctx context.Context, teamName string, r team.Refusals) (returned []team.Returned, err error) {
	if r, err = r.Clean(); err != nil {
		return nil, err
	}
	err = h.update(ctx, teamName, func(t *rules.Team) (events []team.Event) {
		returned, events = t.SendBack(r, time.Now())
		return events
	})
	return returned, err
}
