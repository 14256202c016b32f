package state

import "huddle/internal/team"

// HasUser reports whether a name is that of the agent's own user: the person of the member, or the owner,
// whose token it calls with. No agent can have such a name.
func (a *Agent) HasUser(n team.Name) bool { return n == team.PersonOf(a.Member) }
