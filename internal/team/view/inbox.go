package view

import (
	"huddle/internal/team"
	"huddle/internal/team/state"
)

// Inbox returns the messages that a person has neither answered nor dismissed, oldest first.
func Inbox(st *state.State, person team.Name) []team.InboxMessage {
	waiting := []team.InboxMessage{}
	for _, m := range st.Inbox {
		if m.To == person {
			waiting = append(waiting, m)
		}
	}
	return waiting
}
