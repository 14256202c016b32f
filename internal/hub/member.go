package hub

import (
	"context"
	"time"

	"huddle/internal/team"
)

// Expel records that all of a member's agents have gone from a team.
func (h *Hub) Expel(ctx context.Context, teamName, member string) error {
	return h.update(ctx, teamName, func(t *team.Team) []team.Event {
		return t.Bury(func(p team.Profile) bool { return p.Member == member }, time.Now())
	})
}
