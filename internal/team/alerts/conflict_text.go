package alerts

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// namedConflicts is how many files or parties an alert lists.
const namedConflicts = 5

// introduce says to an agent all that there is to know of a party. It credits an
// agent with a change only if that agent was seen to make it.
func introduce(p state.Party, to *state.Agent) string {
	switch landed := landedOn(to, p.Path); {
	case p.IsTrunk() && landed != nil:
		return fmt.Sprintf("%s's work, which has reached %s,", landed.With, quote.Name(p.Name))
	case p.IsTrunk():
		return "Work that has landed on " + quote.Name(p.Name)
	case len(p.Agents) == 0 && p.NoWorktree:
		return "Unmerged work on " + p.Label() + " (it has no worktree)"
	case len(p.Agents) == 0:
		return "Work left in " + p.Label() + " (no other agent is there)"
	case !p.Seen:
		return fmt.Sprintf(
			"Work in the checkout of %s (on %s%s)",
			p.Label(),
			quote.Name(p.Name),
			p.Agents[0].IntentSuffix(),
		)
	}
	who := fmt.Sprintf("%s (on %s%s)", p.Label(), quote.Name(p.Name), p.Agents[0].IntentSuffix())
	if others := state.NamesOf(p.Agents[1:]); len(others) > 0 { // the lines may be any of theirs
		who += ", along with " + quote.Few(others) + ","
	}
	return who
}

// describeConflict says what the other side did and where it meets an agent's own change, which is
// an edit that has not been written if held is set.
func describeConflict(v state.ConflictView, to *state.Agent, held bool) string {
	own := "yours"
	if held {
		own = "this edit"
	}
	mine := v.Sides[v.Side]
	who := introduce(v.Other, to)
	path := quote.Name(v.Other.Path)
	did := "changed"
	switch {
	case v.Kind == conflict.Sequence:
		return fmt.Sprintf("%s added %s, which takes the same number as your %s.", who, path, quote.Name(mine.Path))
	case v.Other.Deleted:
		did = "deleted"
	case v.Kind == conflict.AddAdd:
		did = "also created"
	}
	text := fmt.Sprintf("%s %s %s, and git cannot merge that with %s", who, did, path, own)
	if mine.Path != v.Other.Path {
		text += " in " + quote.Name(mine.Path)
	}
	if v.Kind != conflict.Content {
		text += " (" + string(v.Kind) + ")"
	} else {
		text += ownLines(v)
	}
	if len(v.Other.Hunks) > 0 && !v.Other.Deleted {
		text += ". Theirs: " + theirWords(v, shownHunks)
		first := v.Other.Hunks[0]
		secret := slices.ContainsFunc(conflicts.Paths(v.Conflict), mask.SecretFile)
		if len(first.Lines)+len(first.Base) == 0 && !secret {
			text += withheldLinesText(held)
		}
	}
	if v.Kind == conflict.AddAdd && len(v.Other.Hunks) == 0 {
		text += ". The two files differ; only their hashes were compared"
	}
	return text + "."
}

// withheldLinesText says why lines are not quoted, and how to see them. A held edit has made no conflict for
// the command to show.
func withheldLinesText(held bool) string {
	if held {
		return " (the hub is not given the lines)"
	}
	return " (the hub is not given the lines: huddle conflicts --diff shows them)"
}

// whoYields says who should yield in a conflict that has been written, and how.
func whoYields(v state.ConflictView, yields bool) string {
	unattended := len(v.Other.Agents) == 0
	switch {
	case v.Other.IsTrunk(), v.IsChild, v.Kind == conflict.Sequence && unattended:
		return howToYield(v, false)
	case unattended:
		return unattendedChoices(v)
	case !yields && v.Other.Stopped():
		return "You were first, and " + v.Other.Label() + " has stopped: carry on. " +
			"Whoever merges second has to resolve it."
	case !yields:
		return "You were first, so " + v.Other.Label() + " should yield; carry on, or agree otherwise: send_message."
	}
	return howToYield(v, false)
}

// unattendedChoices says what an agent can do about a conflict with work that no agent answers for.
func unattendedChoices(v state.ConflictView) string {
	const goOn = "Whoever merges second has to resolve it; tell your user if it matters."
	step := gitStep(v.Other.BuildOn, v.Other.Name, v.MergesNow)
	if step == "" {
		return goOn
	}
	return "You can undo your change there; or build on that branch" + step + "; or go on. " + goOn
}

// howToYield gives the choices of the side that should yield. Its part is not yet written if held is set.
func howToYield(v state.ConflictView, held bool) string {
	leave := "leave those lines"
	switch {
	case v.Restack != "":
		return "You should yield: commit, run `" + v.Restack + "`, and resolve it there."
	case v.Other.IsTrunk():
		return "You should yield: rebase on or merge " + v.Other.Label() + " before going further here" +
			gitStep(conflict.GitRebase, v.Other.Name, v.MergesNow) + "."
	case v.Kind == conflict.Sequence:
		return "You should yield: take another number."
	case v.Kind == conflict.AddAdd && v.Other.Stopped():
		return "You should yield: give your file another name; or go on, and combine the two at landing."
	case v.Kind == conflict.AddAdd:
		return "You should yield: give your file another name, or agree on one version of it: send_message."
	case v.Kind != conflict.Content:
		leave = "leave that file"
	}
	if !held {
		leave += " and undo your change there"
	}
	return "You should yield: " + leave + "; or " + buildOn(v) + "; or go on, and resolve it at landing."
}

// buildOn words the choice of building on the other side's work. It gives a command only if that works now.
func buildOn(v state.ConflictView) string {
	if step := gitStep(v.Other.BuildOn, v.Other.Name, v.MergesNow); step != "" {
		return "build on their branch" + step
	}
	if v.Other.Stopped() {
		return "ask your user to have that work committed and shared, since " + v.Other.Label() + " has stopped"
	}
	if v.CrossClone {
		return "build on their work once they have pushed it (ask: send_message)"
	}
	return "build on their work once they have committed it (ask: send_message)"
}

// gitStep returns, in parentheses, how to bring a branch's commits into the agent's checkout. It returns ""
// if there is no command, or if the branch's name is not safe to put in one.
func gitStep(command conflict.GitCommand, branch string, mergesNow bool) string {
	if !quote.IsPlain(branch, "-_.@/+") || strings.HasPrefix(branch, "-") {
		return ""
	}
	var git string
	switch command {
	case conflict.GitRebase:
		git = "git rebase"
	case conflict.GitMerge:
		git = "git merge --no-edit"
	default:
		return ""
	}
	if mergesNow {
		return fmt.Sprintf(" (`%s --autostash %s`)", git, branch)
	}
	// The command will stop at a conflict, and an autostash would then stay in the stash that all worktrees share.
	return fmt.Sprintf(" (commit, run `%s %s`, and resolve the conflicts now)", git, branch)
}

// listConflicts names the file and the other party of the first few conflicts.
func listConflicts(views []state.ConflictView) string {
	var named []string
	for _, v := range bounded.First(views, namedConflicts) {
		named = append(named, quote.Name(v.File)+" with "+v.Other.Label())
	}
	return quote.List(named, len(views), namedConflicts)
}

// otherConflicts names the conflicts that an alert stands for after its first.
func otherConflicts(views []state.ConflictView, held bool) string {
	if len(views) == 1 {
		return ""
	}
	text := " Also in conflict: " + listConflicts(views[1:])
	if held {
		return text + "."
	}
	return text + " (huddle conflicts --diff shows the lines)."
}
