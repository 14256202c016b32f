package hub

// Census counts the teams in memory that have agents, and those agents.
func (h *Hub) Census() (teams, agents int) {
	for _, t := range h.Headcounts() {
		teams, agents = teams+1, agents+t.Agents
	}
	return teams, agents
}
