package alerts

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// lostKind tells an agent that its uncommitted changes have vanished, and how to bring them back. It asks
// nothing, since whoever discarded them may have meant to.
type lostKind struct {
	defaults
	asksNothing
}

// Lost returns the alert for changes that the agent's station has seen vanish.
func Lost(st *state.State, v team.Vanished) team.Alert {
	al := team.Alert{Kind: team.LostAlert, Target: target.File(v.Paths[0])}
	if by := st.Agent(v.By); by != nil {
		al.With = []team.Name{by.Name}
	}
	v.By = "" // With has it, once it is known to be an agent
	al.Detail = team.VanishedDetail{Vanished: &v}
	return al
}

// vanishedOf returns what an alert says has vanished. It is nil if the alert has been forgotten.
func vanishedOf(al *team.Alert) *team.Vanished {
	return team.DetailOf[team.VanishedDetail](al).Vanished
}

func (lostKind) Rank(*team.Alert) Rank { return rankUrgent }

func (lostKind) Interrupts(*state.State, *team.Alert) Interruption { return ProlongsTurn }

func (lostKind) Text(_ *state.State, _ *state.Agent, q *state.Queued) string {
	const named = 5
	v := vanishedOf(&q.Alert)
	if v == nil {
		return ""
	}
	fate := "were discarded"
	where := ""
	switch {
	case v.Removed:
		fate = "were deleted with their worktree"
		where = " in the checkout that should have them"
	case v.Stashed:
		fate = "were stashed"
	}
	if v.Elsewhere && !v.Removed {
		where = " in the checkout where you made them"
	}
	cause := "by someone else"
	if len(q.With) > 0 {
		cause = "during a tool call of " + string(q.With[0])
	}
	return fmt.Sprintf("Your uncommitted changes to %s %s %s. Unless your user wanted that, bring them back%s: %s",
		quote.Names(v.Paths, v.Count, named), fate, cause, where, recoverCommand(v))
}

// recoverCommand returns the command that brings back the agent's files. It brings back all that were lost
// with them, if they are too many to name or a shell would need them quoted.
func recoverCommand(v *team.Vanished) string {
	words := []string{"huddle", "recover", v.Snapshot}
	unsafe := func(path string) bool { return !quote.IsPlain(path, "._-/+@") || strings.HasPrefix(path, "-") }
	if !v.Only && len(v.Paths) == v.Count && !slices.ContainsFunc(v.Paths, unsafe) {
		words = append(words, v.Paths...)
	}
	return "`" + strings.Join(words, " ") + "`"
}

func (lostKind) Outdated(*team.Alert) string { return nothingToSay }

func (lostKind) Reason(al *team.Alert) team.Reason {
	return because("work-vanished",
		"it had uncommitted changes in "+quote.Name(al.Target),
		"they left the working tree without a commit, and no tool call of its own explains that")
}

func (lostKind) Headline(al *team.Alert) string {
	return "was told that its changes" + inTarget(al) + " have vanished"
}

func (lostKind) PrivateNames(al *team.Alert) []team.PrivateName {
	names := privateFiles(al.Target)
	if v := vanishedOf(al); v != nil {
		for _, path := range v.Paths[1:] {
			names = append(names, privateFiles(target.File(path))...)
		}
	}
	return names
}

func (lostKind) Redact(*team.Alert) {}
