package rules

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/history"
	"huddle/internal/team/state"
)

// findDuplicates tells a of each agent whose work is the same, and them of a if
// they are still on it. If a's work is a line of a prompt, line holds it.
func (t *Team) findDuplicates(a *state.Agent, line string) {
	work := &a.Work
	if line == a.Intent.Text {
		line = ""
	} else if line != "" {
		work = new(t.state.Words.Work(line))
	}
	if len(a.Told[state.DuplicateTopic]) >= state.MaxOthers {
		return
	}
	for _, r := range duplicates.Find(t.state, a, work) {
		if r.TotalOdds < duplicates.Threshold(t.state) || len(a.Told[state.DuplicateTopic]) >= state.MaxOthers {
			return
		}
		if slices.Contains(a.Told[state.DuplicateTopic], r.Intent) {
			continue
		}
		why := duplicates.Reason(t.state, r, line != "" || a.Intent.Prompted)
		if r.Job != nil {
			t.raise(
				a,
				team.Alert{
					Kind:     team.Duplicate,
					With:     []team.Name{r.With},
					Text:     r.Text,
					Prompted: r.Prompted,
					Detail:   team.DuplicateDetail{Done: duplicates.Done(t.state, r.Job)},
					Why:      why,
				},
			)
			continue
		}
		t.raise(a, team.Alert{Kind: team.Duplicate, With: []team.Name{r.With}, Why: why})
		told := r.Agent.Told[state.DuplicateTopic]
		if len(told) < state.MaxOthers && !slices.Contains(told, a.Intent.ID) {
			t.raise(
				r.Agent,
				team.Alert{Kind: team.Duplicate, With: []team.Name{a.Name}, Text: line, Prompted: line != "", Why: why},
			)
		}
	}
}

// reconsider looks again for duplicates of an agent that has begun to change a
// file, if that adds to the evidence.
func (t *Team) reconsider(c *state.Claim) {
	a := c.Agent
	if a.Intent.Text == "" || len(a.Told[state.DuplicateTopic]) >= state.MaxOthers {
		return
	}
	for d := range t.state.Claims.Overlapping(c.Target) {
		b := d.Agent
		if b == a || !d.Active(t.state.Cutoff()) {
			continue
		}
		if a.Work.Terms.Shares(b.Work.Terms, duplicates.SimilarTerms) &&
			!slices.Contains(a.Told[state.DuplicateTopic], b.Intent.ID) {
			t.findDuplicates(a, "")
			return
		}
	}
	if slices.ContainsFunc(
		t.state.History.ByFile[c.Target.Key()],
		func(j *history.Job) bool { return duplicates.Redoable(t.state, j, a) },
	) {
		t.findDuplicates(a, "")
	}
}
