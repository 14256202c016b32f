package hub

import (
	"time"

	"huddle/internal/team"
)

// Census counts the teams in memory that have agents, and those agents.
func (h *Hub) Census() (teams, agents int) {
	h.eachLoaded(func(t *team.Team) []team.Event {
		n, _ := t.Headcount(time.Now())
		teams, agents = teams+min(n, 1), agents+n
		return nil
	})
	return teams, agents
}
