package rules

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/history"
	"huddle/internal/team/state"
)

// Open readies the team for a first member's token. It records nothing if the team has
// had members, and has overheard no prompt that it still holds.
func (t *Team) Open(now time.Time) []team.Event {
	return t.decide(now, func() {
		hasPrompt := func(a *state.Agent) bool { return a.Intent.Prompted }
		prompted := slices.ContainsFunc(t.state.SortedAgents(), hasPrompt) ||
			slices.ContainsFunc(t.state.History.Jobs, func(j *history.Job) bool { return j.Prompted })
		prompted = prompted || boardHasPrompts(t.state)
		if prompted || t.state.Seq > 0 && len(t.state.Persons) == 1 {
			t.emit(team.Event{Kind: team.Opened})
		}
	})
}

// OpenedAt returns the team's last [team.Opened] event, or 0.
func (t *Team) OpenedAt() team.Seq { return t.state.Opened }

func applyOpened(st *state.State, e team.Event) {
	st.Opened = e.Seq
	eraseBoardPrompts(st)
	for a := range st.Present {
		if a.Intent.Prompted {
			st.ApplyIntent(a, team.Event{Reworded: true}) // which gives up its domain, and leaves no job
			st.Intents.Remove(a)
			a.Intent = state.Intent{}
		}
	}
	jobs := st.History.Jobs
	st.History = history.History{}
	for _, j := range jobs {
		if j.Prompted {
			j.ID = 0
			j.Intent = ""
			j.Prompted = false
		}
		if j.Intent != "" || j.Total > 0 {
			st.History.Restore(j, &st.Words)
		}
	}
}
