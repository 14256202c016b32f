package alerts

import (
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// guardKind is about a tool call that would discard, hide or sweep up another agent's work. It holds or warns
// the caller, and tells the owner if the call runs. Only a station can see such a [team.Risk].
type guardKind struct{ defaults }

const (
	// toSpare asks an agent not to repeat a call that was held.
	toSpare state.Demand = "spare"

	// guardTopic is the key in [state.Agent.Told] for the ids of risks.
	guardTopic = "guard"
)

// riskOf returns an alert's risk, which is empty if the alert has been forgotten.
func riskOf(al *team.Alert) *team.Risk {
	if r := team.DetailOf[team.GuardDetail](al).Risk; r != nil {
		return r
	}
	return new(team.Risk)
}

func guardAlert(r team.Risk, with ...team.Name) team.Alert {
	return team.Alert{
		Kind:   team.Guard,
		With:   with,
		Target: target.File(r.Work[0].Files[0]),
		Detail: team.GuardDetail{Risk: &r},
	}
}

// Hold refuses the call if its station has found it to be a first attempt.
func (guardKind) Hold(_ *state.State, _ *state.Agent, c *team.Call) (Held, bool) {
	if !c.Risk.Holds() {
		return Held{}, false
	}
	return Held{Alert: guardAlert(*c.Risk, c.Risk.Owners()...), Text: tagged(team.Guard, c.Risk.HoldText())}, true
}

// Detect warns the caller of a call that is not held, and tells the owners once it has run.
func (guardKind) Detect(st *state.State, a *state.Agent, c *team.Call) []Found {
	var found []Found
	switch {
	case c.Risk == nil:
	case c.Risk.Stage == team.RiskWarned:
		found = []Found{{To: a, Alert: guardAlert(*c.Risk, c.Risk.Owners()...)}}
	case c.Risk.Stage == team.RiskTaken:
		found = tellOwners(st, a, c.Risk)
	}
	return slices.DeleteFunc(found, func(f Found) bool { return slices.Contains(f.To.Told[guardTopic], c.Risk.ID) })
}

// tellOwners returns an alert for each owner of the work that an agent has harmed. A station speaks only
// for its own member's agents. One that has gone hears it if its session is resumed.
func tellOwners(st *state.State, by *state.Agent, r *team.Risk) (found []Found) {
	r = new(*r)
	r.Work = slices.DeleteFunc(slices.Clone(r.Work), vanishes)
	for _, name := range r.Owners() {
		owner := st.Agent(name)
		if owner == nil || owner.Member != by.Member {
			continue
		}
		if parent := st.Agent(owner.Parent); parent != nil && owner.State == team.Gone {
			owner = parent
		}
		part := *r
		part.Work = slices.DeleteFunc(slices.Clone(r.Work), func(w team.WorkAtRisk) bool { return w.Owner != name })
		found = append(found, Found{To: owner, Alert: guardAlert(part, by.Name)})
	}
	return found
}

// vanishes reports whether work leaves its checkout without a commit. A [team.LostAlert] tells its owner of that,
// with the snapshot that brings it back.
func vanishes(w team.WorkAtRisk) bool {
	return w.Harm == team.HarmDiscard || w.Harm == team.HarmStash || w.Harm == team.HarmRemoveWorktree
}

func (guardKind) Raised(_ *state.State, a *state.Agent, q *state.Queued) {
	a.MarkTold(guardTopic, riskOf(&q.Alert).ID)
}

func (guardKind) Rank(*team.Alert) Rank { return rankConflict }

// Interrupts keeps an owner from ending its turn in the belief that its work is as it left it.
func (guardKind) Interrupts(_ *state.State, al *team.Alert) Interruption {
	if riskOf(al).Stage == team.RiskTaken {
		return ProlongsTurn
	}
	return WaitsForCall
}

// Text words a warning, or the news for an owner. A hold that was never carried has nothing left to say.
func (guardKind) Text(_ *state.State, _ *state.Agent, q *state.Queued) string {
	r := riskOf(&q.Alert)
	var harms, remedies []string
	switch r.Stage {
	case team.RiskWarned:
		for _, w := range r.Work {
			harms = append(harms, w.Did(string(w.Owner)+"'s"))
			remedies = appendNew(remedies, remedy(w.Harm))
		}
		return "This call was not held: it " + quote.Few(harms) +
			". If you did not mean that: " + strings.Join(remedies, " ")
	case team.RiskTaken:
		for _, w := range r.Work {
			harms = append(harms, w.Did("your"))
			remedies = appendNew(remedies, remedy(w.Harm))
		}
		return string(q.With[0]) + " " + strings.Join(harms, "; and ") + ". " + strings.Join(remedies, " ")
	case team.RiskHeld:
	}
	return ""
}

func appendNew(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// remedy says how to undo a harm, or where to find the work.
func remedy(h team.Harm) string {
	switch h {
	case team.HarmDiscard:
		return "`huddle recover last` brings the files back; add paths to take only those."
	case team.HarmOverwrite:
		return "`huddle recover` lists the snapshots, and `huddle recover ID FILE` with the one from just before " +
			"puts the old content in place of the new."
	case team.HarmRemoveWorktree:
		return "`huddle recover` lists the worktree's snapshots."
	case team.HarmStash:
		return "`git stash list` shows the stash, and `huddle recover last` brings the files back."
	case team.HarmStage:
		return "`git restore --staged` with those files keeps them out of the next commit."
	case team.HarmCommit:
		return "`git log --stat` shows the commit."
	case team.HarmMove:
		return "`git status` shows where the files are."
	case team.HarmSwitch:
		return "`git status` shows which branch the next commit would go to."
	case team.HarmPopStash, team.HarmDropStash, team.HarmDeleteBranch:
	}
	return "`git fsck --no-reflogs` lists the dangling commit that still has the work."
}

func (guardKind) Outdated(*team.Alert) string {
	return "the hub's answer came too late for the hook to pass it on"
}

func (guardKind) Reason(al *team.Alert) team.Reason {
	r := riskOf(al)
	reason := because("work-at-risk")
	for _, w := range r.Work {
		fact := "its call would " + w.Would()
		if r.Stage == team.RiskTaken {
			fact = quote.Few(al.With) + " " + w.Did("its")
		}
		reason.Facts = append(reason.Facts, fact)
	}
	return reason
}

func (guardKind) Headline(al *team.Alert) string {
	switch riskOf(al).Stage {
	case team.RiskHeld:
		return "was held back from the work of " + quote.Few(al.With) + inTarget(al)
	case team.RiskTaken:
		return "was told what " + quote.Few(al.With) + " did to its work" + inTarget(al)
	case team.RiskWarned:
	}
	return "was warned of a risk to the work of " + quote.Few(al.With) + inTarget(al)
}

func (guardKind) LogVerb(al *team.Alert) string {
	if riskOf(al).Holds() {
		return "held by"
	}
	return "told"
}

func (guardKind) PrivateNames(al *team.Alert) (names []team.PrivateName) {
	for _, w := range riskOf(al).Work {
		for _, file := range w.Files {
			names = append(names, privateFiles(target.File(file))...)
		}
	}
	return names
}

func (guardKind) Redact(*team.Alert) {}

func (guardKind) Ask(c verdict.Case, al *team.Alert) {
	if riskOf(al).Holds() {
		c.Demand = toSpare
	} else {
		c.NothingAsked()
	}
}

func (guardKind) Weigh(c verdict.Case, e *team.Event) { c.CountChange(e) }

func (guardKind) WeighCall(c verdict.Case, call *team.Call) {
	if call.Risk == nil || call.Risk.Stage != team.RiskTaken {
		return
	}
	if slices.ContainsFunc(call.Risk.Owners(), func(owner team.Name) bool { return slices.Contains(c.With, owner) }) {
		c.Ignored("repeated the call that was held")
	}
}

func (guardKind) Conclude(c verdict.Case) {
	if c.WorkedOn() {
		c.Decide(team.ActedOn, "worked on without the call that was held")
	}
}
