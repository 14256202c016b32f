package alerts

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// contextKind hands an agent a note that bears on its work.
type contextKind struct{ defaults }

// toLook asks an agent to look at the files that a note is about.
const toLook state.Demand = "look"

func (contextKind) Rank(*team.Alert) Rank { return rankInformation }

func (contextKind) Interrupts(*state.State, *team.Alert) Interruption { return WaitsForCall }

func (contextKind) Text(st *state.State, _ *state.Agent, q *state.Queued) string {
	n := st.Notes.ByID[q.ID]
	if n == nil {
		return ""
	}
	return notes.Line(st.Now, n, team.MaxMessage)
}

func (contextKind) Outdated(*team.Alert) string { return "the note had been forgotten" }

func (contextKind) Reason(al *team.Alert) team.Reason { return generalReason(al) }

func (contextKind) Headline(al *team.Alert) string {
	if al.ID == "" {
		return generalHeadline(al)
	}
	return "was handed note " + al.ID + " from " + quote.Few(al.With)
}

func (contextKind) PrivateNames(*team.Alert) []team.PrivateName { return nil }

func (contextKind) Redact(*team.Alert) {}

func (contextKind) Pending(a *state.Agent, al *team.Alert) {
	if a.Heard == nil {
		a.Heard = make(map[string]bool)
	}
	a.Heard[al.ID] = true
}

// Ask asks nothing of an agent that is already at the note's files: whether it heeds the note cannot be seen.
func (contextKind) Ask(c verdict.Case, _ *team.Alert) {
	files := filesOfNote(c)
	if len(files) > 0 && !slices.ContainsFunc(files, func(file target.Target) bool { return hasClaim(c, file) }) {
		c.Demand = toLook
	}
}

func (contextKind) Weigh(c verdict.Case, e *team.Event) {
	switch {
	case e.Kind == team.Touched && c.Demand == toLook && slices.ContainsFunc(filesOfNote(c), e.Targets[0].Overlaps):
		c.Decide(team.ActedOn, "went to "+quote.Name(e.Targets[0])+", which the note is about")
	case e.Kind == team.Intended && c.Revises(e):
		c.Decide(team.ActedOn, verdict.ChangedIntent)
	default:
		c.CountChange(e)
	}
}

func (contextKind) WeighCall(c verdict.Case, call *team.Call) {
	if verdict.WordsOf(call.Question).Mention(c.ID) {
		c.Decide(team.ActedOn, "asked about "+c.ID)
	}
}

func (contextKind) Conclude(c verdict.Case) {
	if c.Demand == toLook && c.Changes() >= verdict.EnoughChanges {
		c.Ignored("worked on without going to any file that the note is about")
	}
}

func filesOfNote(c verdict.Case) []target.Target {
	n := c.State.Notes.ByID[c.ID]
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Targets), func(name target.Target) bool { return !name.IsPath() })
}

func hasClaim(c verdict.Case, on target.Target) bool {
	for claim := range c.State.Claims.Overlapping(on) {
		if claim.Agent == c.Agent {
			return true
		}
	}
	return false
}

func (contextKind) Advise(*state.State, *state.Agent, team.AdvisedAlert, *team.Alert) error {
	return nil
}

func (contextKind) Told(st *state.State, a *state.Agent, al *team.Alert) bool {
	n := st.Notes.ByID[al.ID]
	return n != nil && a.KnowsNote(n)
}

func (contextKind) Withholdable(*team.Alert) bool { return true }

func (contextKind) RestsOnPrompt(_ *state.State, a *state.Agent, al *team.Alert, prompting bool) bool {
	return prompting || al.Prompted || a.Intent.Prompted
}

// Releasable holds even if the note's author has been removed, since the note outlasts its author.
func (contextKind) Releasable(*state.State, *state.Agent, *team.Alert) bool { return true }
