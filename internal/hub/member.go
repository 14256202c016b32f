package hub

import (
	"context"
	"time"

	"huddle/internal/team"
)

// Expel records that all of a member's agents have gone from a team, and withdraws
// the work that its stations have published.
func (h *Hub) Expel(ctx context.Context, teamName, member string) error {
	h.exchange.Expel(teamName, member)
	return h.update(ctx, teamName, func(t *team.Team) []team.Event {
		return t.Bury(func(p team.Profile) bool { return p.Member == member }, time.Now())
	})
}
