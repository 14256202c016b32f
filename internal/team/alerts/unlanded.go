package alerts

import (
	"fmt"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// unlandedKind gives an agent back a branch that could not land. Someone is waiting for that work, so the
// alert wakes an idle agent.
type unlandedKind struct{ defaults }

// Unlanded returns the alert for a refusal of a piece of work, whose id may be 0. With are the agents of
// the branches that it conflicts or fails with. It reports false if the agent has been told the same.
func Unlanded(a *state.Agent, r team.Refusal, work team.Seq, with []team.Name) (team.Alert, bool) {
	al := team.Alert{Kind: team.Unlanded, With: with, Detail: team.UnlandedDetail{Refusal: &r, Work: work}}
	if len(r.Files) > 0 {
		al.Target = target.File(r.Files[0])
	}
	return al, len(a.Told[refusalTopic(&r)]) == 0
}

// refusalTopic makes an agent hear of each refusal once, so agents that land cannot keep waking each other.
func refusalTopic(r *team.Refusal) string {
	return state.LastingTopic(append([]string{"unlanded", r.Commit, r.Target, string(r.Reason)}, r.With...)...)
}

// refusalOf returns an alert's refusal. It is nil if the alert has been forgotten.
func refusalOf(al *team.Alert) *team.Refusal { return team.DetailOf[team.UnlandedDetail](al).Refusal }

func (unlandedKind) Raised(_ *state.State, a *state.Agent, q *state.Queued) {
	if r := refusalOf(&q.Alert); r != nil {
		a.MarkTold(refusalTopic(r), 0)
	}
}

func (unlandedKind) Rank(*team.Alert) Rank { return rankConflict }

func (unlandedKind) Interrupts(*state.State, *team.Alert) Interruption { return StartsTurn }

func (unlandedKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	d := team.DetailOf[team.UnlandedDetail](&q.Alert)
	r := d.Refusal
	triedAgain := func(later *state.Queued) bool {
		other := refusalOf(&later.Alert)
		return later.Seq > q.Seq && other != nil && other.Branch == r.Branch
	}
	if r == nil || d.Work != 0 && st.Board.Get(d.Work) == nil || slices.ContainsFunc(a.Queue, triedAgain) {
		return ""
	}
	onto := quote.Name(r.Target)
	text := fmt.Sprintf("Your branch %s did not land on %s: %s.", quote.Name(r.Branch), onto, refusalCause(r, q.With))
	if r.Output != "" {
		text += " The output ends " + quote.FullStop(quote.Whole(r.Output))
	}
	step := "make the tests pass"
	if r.Reason == team.RefusedForConflict {
		step = "resolve the conflicts"
	}
	return text + fmt.Sprintf(" Merge or rebase on %s, %s and commit. `huddle land --dry-run` checks it.", onto, step)
}

// refusalCause says what went wrong, and with whose work.
func refusalCause(r *team.Refusal, agents []team.Name) string {
	const named = 5
	other := quote.Name(r.Target)
	if len(r.With) > 0 {
		other = quote.Names(r.With, len(r.With), named)
		if len(agents) > 0 {
			other += " (" + quote.Few(agents) + ")"
		}
	}
	switch {
	case r.Reason == team.RefusedForTests && len(r.With) == 0:
		return "the tests pass on " + other + ", and fail with your branch"
	case r.Reason == team.RefusedForTests:
		return "it fails the tests together with " + other + ", which is now on " + quote.Name(r.Target)
	}
	cause := "it conflicts with " + other
	if len(r.Files) > 0 {
		cause += " in " + quote.Names(r.Files, len(r.Files), named)
	}
	if r.Output != "" {
		cause += ", and the tests fail when both sides' changes are kept"
	}
	return cause
}

func (unlandedKind) Outdated(*team.Alert) string {
	return "the work had landed or gone, or a later landing had refused it too"
}

func (unlandedKind) Reason(al *team.Alert) team.Reason {
	r := refusalOf(al)
	switch {
	case r == nil:
		return because("not-landed", "huddle land could not land its work")
	case r.Reason == team.RefusedForConflict:
		return because("not-landed", "huddle land could not merge "+quote.Name(r.Branch)+", which it worked on")
	}
	return because("not-landed", "huddle land found that "+quote.Name(r.Branch)+", which it worked on, fails the tests")
}

func (unlandedKind) Headline(*team.Alert) string { return "was told that its work did not land" }

func (unlandedKind) PrivateNames(al *team.Alert) (names []team.PrivateName) {
	r := refusalOf(al)
	if r == nil {
		return nil
	}
	for _, file := range r.Files {
		names = append(names, privateFiles(target.File(file))...)
	}
	for _, branch := range append([]string{r.Branch, r.Target}, r.With...) {
		names = append(names, team.PrivateName{Kind: team.PrivateLabel, Name: branch})
	}
	return names
}

func (unlandedKind) Redact(al *team.Alert) {
	if d := team.DetailOf[team.UnlandedDetail](al); d.Refusal != nil {
		d.Refusal = new(*d.Refusal)
		d.Refusal.Output = ""
		al.Detail = d
	}
}

// StoredText leaves out the tests' output, so that the alert's own event has the only copy.
func (unlandedKind) StoredText(text string) string { return quote.Strip(text) }

// Ask makes no demand, since a merge or a rebase in the agent's shell may be all that is needed, and is not seen.
func (unlandedKind) Ask(verdict.Case, *team.Alert) {}

func (unlandedKind) Weigh(c verdict.Case, e *team.Event) {
	if e.Kind == team.Touched && !e.Reading {
		c.Decide(team.ActedOn, "went back to its work")
	}
}

func (unlandedKind) WeighCall(verdict.Case, *team.Call) {}

func (unlandedKind) Conclude(verdict.Case) {}
