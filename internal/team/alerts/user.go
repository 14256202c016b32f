package alerts

import (
	"huddle/internal/team"
	"huddle/internal/team/state"
)

// FromUser reports whether an alert brings an agent a message or ticket that its own user wrote.
func FromUser(st *state.State, a *state.Agent, al *team.Alert) bool {
	if al.Advised != "" || !Conveys(al) {
		return false
	}
	if al.Kind != team.TicketAlert {
		return a.HasUser(al.With[0])
	}
	k := st.Tickets.Get(al.ID)
	if offersTicket(al) {
		return a.HasUser(k.Opener)
	}
	return a.HasUser(k.Closer)
}

// attribution goes just before a quotation. It says so if the author is the agent's own user.
func attribution(a *state.Agent, author team.Name) string {
	if a.HasUser(author) {
		return ", in your user's own words"
	}
	return ""
}
