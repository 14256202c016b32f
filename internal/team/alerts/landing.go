package alerts

import (
	"fmt"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// landedText words a landing, with every file of that work whose landing waits to be told, so that all those
// alerts read alike and are said as one. It returns "" if the agent needs no advice to rebase.
func landedText(st *state.State, a *state.Agent, q *state.Queued) string {
	d := clearedOf(&q.Alert)
	if !needsRebaseAdvice(st, a, d) {
		return ""
	}
	files := []string{quote.Name(d.Landed.Path)}
	for _, other := range a.Queue {
		if o := clearedOf(&other.Alert); o.Landed != nil && o.Landed.With == d.Landed.With {
			if st.Conflicts.WithTrunk(o.Landed.Checkout, o.Landed.Path) {
				return "" // the alert for that conflict says to rebase
			}
			files = append(files, quote.Name(o.Landed.Path))
		}
	}
	const format = "%s's work on %s has reached %s. Rebase or merge to build on it."
	return fmt.Sprintf(format, d.Landed.With, listOnce(files), quote.Name(q.Text))
}

// needsRebaseAdvice reports whether a checkout still lacks work that has landed, and its agent has not been
// told so in some way.
func needsRebaseAdvice(st *state.State, a *state.Agent, d team.ClearedDetail) bool {
	w := d.Landed
	own := st.Conflicts.Checkout(w.Checkout)
	rebased := d.Fork != "" && own.Root != "" && own.Fork != d.Fork
	told := len(a.Told[landingTopic(d.Fork, w.With)]) > 0
	return !rebased && !told && !restacksOntoTrunk(st, w.Checkout) && !st.Conflicts.WithTrunk(w.Checkout, w.Path)
}

// landingTopic returns what an agent has been told once it has been advised to rebase from a fork, for the sake
// of someone's work or of a file.
func landingTopic(fork conflict.Commit, subject string) string {
	return state.LastingTopic("landed", string(fork), subject)
}

// markLandingTold applies the delivery of a landing.
func markLandingTold(a *state.Agent, d team.ClearedDetail) {
	if d.Landed != nil && d.Fork != "" {
		a.MarkTold(landingTopic(d.Fork, d.Landed.With), 0)
		a.MarkTold(landingTopic(d.Fork, d.Landed.Path), 0)
	}
}

// advisedToRebaseFor reports whether another alert tells the agent to bring the trunk's change to a file into a
// checkout, or has done so.
func advisedToRebaseFor(st *state.State, a *state.Agent, checkout, file string) bool {
	told := len(a.Told[landingTopic(st.Conflicts.Checkout(checkout).Fork, file)]) > 0
	return told || landedOn(a, file) != nil || st.Conflicts.WithTrunk(checkout, file) || restacksOntoTrunk(st, checkout)
}
