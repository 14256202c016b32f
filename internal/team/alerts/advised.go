package alerts

import (
	"fmt"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// adviceText words an alert of the model's, or returns "" if it is out of date.
func adviceText(st *state.State, q *state.Queued) string {
	about := string(q.With[0])
	if q.Target != "" {
		about += " and " + quote.Name(q.Target)
	}
	text := fmt.Sprintf(
		"[%s] %s advises, about %s: %s",
		q.Kind,
		team.Model,
		about,
		quote.FullStop(quote.Text(q.Text, 2*team.MaxAdvice)),
	)
	if q.ID != "" {
		if n := st.Notes.ByID[q.ID]; n != nil && q.Text != "" {
			return text + " " + notes.Line(st.Now, n, 2*quote.Long)
		}
		return ""
	}
	b := st.Agent(q.With[0])
	if b == nil || !st.Live(b) || max(b.Period, b.Intent.ID) > q.Seq {
		return ""
	}
	if !st.Working(b) {
		return text + " That agent has stopped: if it is right, tell your user."
	}
	return text + " If it is right, settle it with them: send_message."
}

// othersExist reports whether the team still knows all the other parties to an alert.
func othersExist(st *state.State, al *team.Alert) bool {
	return !slices.ContainsFunc(al.With, func(name team.Name) bool { return st.Agent(name) == nil })
}
