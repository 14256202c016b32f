package alerts

import (
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// defaults implements [Hooks] for a kind that needs none of them.
type defaults struct{}

func (defaults) Hold(*state.State, *state.Agent, *team.Call) (Held, bool) { return Held{}, false }
func (defaults) Detect(*state.State, *state.Agent, *team.Call) []Found    { return nil }
func (defaults) Raised(*state.State, *state.Agent, *state.Queued)         {}
func (defaults) Pending(*state.Agent, *team.Alert)                        {}
func (defaults) Settled(*state.Agent, *state.Queued, *team.Event)         {}
func (defaults) Moved(*team.Alert, team.Moves, conflicts.Moves)           {}
func (defaults) StoredText(text string) string                            { return text }
func (defaults) LogVerb(*team.Alert) string                               { return "told" }

// asksNothing implements [verdict.Criteria] for a kind that only informs.
type asksNothing struct{}

func (asksNothing) Ask(c verdict.Case, _ *team.Alert)  { c.NothingAsked() }
func (asksNothing) Weigh(verdict.Case, *team.Event)    {}
func (asksNothing) WeighCall(verdict.Case, *team.Call) {}
func (asksNothing) Conclude(verdict.Case)              {}

// unknownKind stands for a kind that is not in the table. Such an alert is shown in the log and the
// timeline, is never delivered, and gives none of its detail to members.
type unknownKind struct {
	defaults
	asksNothing
}

func (unknownKind) Rank(*team.Alert) Rank                                 { return rankInformation }
func (unknownKind) Interrupts(*state.State, *team.Alert) Interruption     { return WaitsForCall }
func (unknownKind) Text(*state.State, *state.Agent, *state.Queued) string { return "" }
func (unknownKind) Outdated(*team.Alert) string                           { return nothingToSay }
func (unknownKind) Reason(al *team.Alert) team.Reason                     { return generalReason(al) }
func (unknownKind) Headline(al *team.Alert) string                        { return generalHeadline(al) }
func (unknownKind) PrivateNames(al *team.Alert) []team.PrivateName        { return privateFiles(al.Target) }
func (unknownKind) Redact(al *team.Alert)                                 { al.Detail = nil }

const nothingToSay = "there was no longer anything to say"

func because(rule string, facts ...string) team.Reason { return team.Reason{Rule: rule, Facts: facts} }

func generalReason(al *team.Alert) team.Reason {
	return because(string(al.Kind), "it comes of what "+quote.Few(al.With)+" did")
}

func generalHeadline(al *team.Alert) string { return "was told of the work of " + quote.Few(al.With) }

// withOthers returns " with" and the alert's other parties, or "" if it has none.
func withOthers(al *team.Alert) string {
	if len(al.With) == 0 {
		return ""
	}
	return " with " + quote.Few(al.With)
}

// inTarget returns " in" and the alert's target, or "" if it has none.
func inTarget(al *team.Alert) string {
	if al.Target == "" {
		return ""
	}
	return " in " + quote.Name(al.Target)
}

// privateFiles returns those of some files that look like secrets.
func privateFiles(files ...target.Target) (names []team.PrivateName) {
	for _, file := range files {
		if mask.SecretFile(string(file)) {
			names = append(names, team.PrivateName{Kind: team.PrivateFile, Name: string(file)})
		}
	}
	return names
}
