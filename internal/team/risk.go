package team

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/team/quote"
)

// A Risk is a station's finding that one tool call endangers other agents' work in that station's checkouts.
// It never holds the command, which stays on its machine.
type Risk struct {
	ID    Seq          `json:"id"` // random, so that a call which is sent again tells nobody twice
	Stage RiskStage    `json:"stage"`
	Work  []WorkAtRisk `json:"work"`
}

// A RiskStage says how far the tool call of a [Risk] has got. The values are part of the stored format.
type RiskStage string

// The values of [RiskStage].
const (
	RiskHeld   RiskStage = "held"   // it is refused this time
	RiskWarned RiskStage = "warned" // it is about to run, because holds are off or its client has none
	RiskTaken  RiskStage = "taken"  // it has run, so the owners are to be told
)

// WorkAtRisk is the part of one agent's work that a tool call harms in one way.
type WorkAtRisk struct {
	Owner Name     `json:"owner"`
	Harm  Harm     `json:"harm"`
	Files []string `json:"files,omitempty"` // the first [MaxRiskFiles], from the root of the checkout
	Total int      `json:"total,omitempty"`
}

// Limits on a [Risk].
const (
	MaxRiskFiles = 5 // in each entry
	MaxRiskWork  = 50
)

// A Harm is what a tool call does to another agent's work. The values are part of the stored format.
type Harm string

// The values of [Harm].
const (
	HarmDiscard        Harm = "discard"
	HarmOverwrite      Harm = "overwrite"
	HarmStash          Harm = "stash"
	HarmStage          Harm = "stage"
	HarmCommit         Harm = "commit"
	HarmMove           Harm = "move"
	HarmSwitch         Harm = "switch"
	HarmPopStash       Harm = "pop-stash"
	HarmDropStash      Harm = "drop-stash"
	HarmRemoveWorktree Harm = "remove-worktree"
	HarmDeleteBranch   Harm = "delete-branch"
)

// words returns the verb for a harm in the present and the past, and what it is done to. They are empty
// for an unknown harm.
func (h Harm) words() (present, past, object string) {
	const uncommitted = "uncommitted changes to"
	switch h {
	case HarmDiscard:
		return "discard", "discarded", uncommitted
	case HarmOverwrite:
		return "overwrite", "overwrote", uncommitted
	case HarmStash:
		return "stash", "stashed", uncommitted
	case HarmStage:
		return "stage", "staged", uncommitted
	case HarmCommit:
		return "commit", "committed", "changes to"
	case HarmMove:
		return "move", "moved", uncommitted
	case HarmSwitch:
		return "switch the branch under", "switched the branch under", uncommitted
	case HarmPopStash:
		return "pop", "popped", "stash of"
	case HarmDropStash:
		return "drop", "dropped", "stash of"
	case HarmRemoveWorktree:
		return "remove the worktree that has", "removed the worktree that had", uncommitted
	case HarmDeleteBranch:
		return "delete the only branch that has", "deleted the only branch that had", "commits to"
	}
	return "", "", ""
}

// Would words the harm as it follows "would", as in "discard bob's uncommitted changes to a.go".
func (w WorkAtRisk) Would() string {
	verb, _, object := w.Harm.words()
	return fmt.Sprintf("%s %s's %s %s", verb, w.Owner, object, w.fileList())
}

// Did words the harm in the past, given whose work it was, as in "discarded your uncommitted changes to a.go".
func (w WorkAtRisk) Did(whose string) string {
	_, verb, object := w.Harm.words()
	return fmt.Sprintf("%s %s %s %s", verb, whose, object, w.fileList())
}

func (w WorkAtRisk) fileList() string { return quote.Names(w.Files, w.Total, MaxRiskFiles) }

// Holds reports whether the tool call is refused. The risk may be nil.
func (r *Risk) Holds() bool { return r != nil && r.Stage == RiskHeld }

// Owners returns the agents whose work is at risk, each once.
func (r *Risk) Owners() (owners []Name) {
	for _, w := range r.Work {
		if !slices.Contains(owners, w.Owner) {
			owners = append(owners, w.Owner)
		}
	}
	return owners
}

// HoldText words the hold without its "[guard]". The station adds what to run instead. A station whose hub
// does not answer uses these words too.
func (r *Risk) HoldText() string {
	const shown = 4
	var harms []string
	for _, w := range r.Work[:min(len(r.Work), shown)] {
		harms = append(harms, w.Would())
	}
	if rest := len(r.Work) - shown; rest > 0 {
		harms = append(harms, fmt.Sprintf("do likewise in %d more cases", rest))
	}
	return "Huddle held this call, so none of it ran. It would " + strings.Join(harms, "; and ") + "."
}

// risk refuses a risk that no station would have made.
func (k *cleaner) risk(r *Risk, who Who) {
	if r == nil {
		return
	}
	if who.Person {
		k.fail(fault.Invalid, "only an agent makes tool calls")
	}
	knownStage := slices.Contains([]RiskStage{RiskHeld, RiskWarned, RiskTaken}, r.Stage)
	if !knownStage || len(r.Work) == 0 || len(r.Work) > MaxRiskWork {
		k.fail(fault.Invalid, "a risk needs a known stage, and from 1 to %d entries", MaxRiskWork)
		return
	}
	for _, w := range r.Work {
		k.required("the owner of the work at risk", string(k.address(w.Owner)), maxAddress)
		if verb, _, _ := w.Harm.words(); verb == "" || len(w.Files) == 0 || len(w.Files) > MaxRiskFiles {
			k.fail(fault.Invalid, "work at risk needs a known harm, and from 1 to %d files", MaxRiskFiles)
		}
		for _, file := range w.Files {
			k.length("a file at risk", file, 4*MaxTarget)
		}
	}
}
