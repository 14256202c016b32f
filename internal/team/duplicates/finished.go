package duplicates

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/state"
)

// maxUnmerged is how long finished work is told of while its files have not landed.
// By then they more likely hold later work.
const maxUnmerged = 7 * 24 * time.Hour

// Redoable reports whether an agent could redo a job because it cannot see it: the job is another agent's,
// changed something, and is not known to have landed.
func Redoable(st *state.State, j *history.Job, a *state.Agent) bool {
	age := st.Now.Sub(j.Ended)
	didNothing := j.ID == 0 || j.Total == 0
	sameCheckout := j.Checkout != "" && j.Checkout == a.Checkout && st.MemberOf(j.Agent) == a.Member
	visible := j.Agent == a.Name || sameCheckout
	if didNothing || visible || age > max(maxUnmerged, st.TTL) {
		return false
	}
	if b := st.Agent(j.Agent); b != nil && (state.SameFamily(a, b) || b.Intent.ID == j.ID && st.Live(b)) {
		return false
	}
	if unmerged, known := unmerged(st, j); known {
		return unmerged
	}
	return age < st.TTL
}

// unmerged reports whether at least half of a job's files have work that has not
// landed, if a station has surveyed its repository.
func unmerged(st *state.State, j *history.Job) (unmerged, known bool) {
	member := st.MemberOf(j.Agent)
	s := st.Conflicts.Surveys[team.Place(member, j.Repository)]
	if s == nil || j.Checkout == "" {
		return false, false
	}
	checkout := s.Checkouts[team.Place(member, j.Checkout)]
	waiting := 0
	for _, name := range j.Changed {
		if checkout.Has(string(name)) {
			waiting++
		}
	}
	return 2*waiting >= len(j.Changed), true
}

// Done describes a finished job for an alert.
func Done(st *state.State, j *history.Job) *team.Done {
	unmerged, _ := unmerged(st, j)
	return &team.Done{
		Intent:   j.ID,
		Ended:    j.Ended,
		Changed:  slices.Clone(bounded.First(j.Changed, state.MaxOthers)),
		Total:    j.Total,
		Branch:   j.Branch,
		Unmerged: unmerged,
	}
}
