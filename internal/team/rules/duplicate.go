package rules

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// compareWork tells an agent of work that is the same as its own or, failing that and if its task is
// new, of work that is near it. If the task is from a prompt and is not its intent, line holds it.
func (t *Team) compareWork(a *state.Agent, line string, isNew bool) {
	if len(a.Told[state.DuplicateTopic]) >= state.MaxOthers {
		return
	}
	work := &a.Work
	if line != "" {
		work = new(t.state.Words.Work(line))
	}
	found := duplicates.Find(t.state, a, work)
	hasDuplicate := false
	for _, r := range found {
		if r.Same {
			hasDuplicate = true
			t.raiseDuplicate(a, line, r)
		}
	}
	if isNew && !hasDuplicate {
		t.raiseNearby(a, duplicates.Nearby(t.state, a, found), line != "" || a.Intent.Prompted)
	}
}

// raiseDuplicate tells a of the same work, and the other agent of a if it is still on it.
func (t *Team) raiseDuplicate(a *state.Agent, line string, r duplicates.Resemblance) {
	if !needsDuplicateAlert(a, r.Intent) {
		return
	}
	why := duplicates.Reason(t.state, r, line != "" || a.Intent.Prompted)
	al := team.Alert{Kind: team.Duplicate, With: []team.Name{r.With}, Why: why}
	if r.Job != nil {
		al.Text = r.Text
		al.Prompted = r.Prompted
		al.Detail = team.DuplicateDetail{Done: duplicates.Done(t.state, r.Job)}
	}
	t.raise(a, al)
	if r.Agent != nil && needsDuplicateAlert(r.Agent, a.Intent.ID) {
		t.raise(r.Agent, team.Alert{
			Kind: team.Duplicate, With: []team.Name{a.Name}, Text: line, Prompted: line != "", Why: why,
		})
	}
}

func needsDuplicateAlert(a *state.Agent, intent team.Seq) bool {
	told := a.Told[state.DuplicateTopic]
	return len(told) < state.MaxOthers && !slices.Contains(told, intent)
}

func (t *Team) raiseNearby(a *state.Agent, nearby []duplicates.Resemblance, prompted bool) {
	if len(nearby) == 0 {
		return
	}
	al := team.Alert{Kind: team.Related, Why: duplicates.NearbyReason(t.state, nearby, prompted)}
	var detail team.RelatedDetail
	for _, r := range nearby {
		al.With = append(al.With, r.With)
		detail.Intents = append(detail.Intents, r.Intent)
	}
	al.Detail = detail
	t.raise(a, al)
}

// findHeadingFor tells an agent that has begun to change a file of the tasks that seem to be heading for it.
func (t *Team) findHeadingFor(a *state.Agent, file target.Target) {
	others := duplicates.HeadingFor(t.state, a, file)
	if len(others) == 0 {
		return
	}
	var detail team.RelatedDetail
	for _, b := range others {
		detail.Intents = append(detail.Intents, b.Intent.ID)
	}
	t.raise(a, team.Alert{Kind: team.Related, With: state.NamesOf(others), Target: file, Detail: detail})
}
