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

// brokenUseText words breaks with one other side: the first in full, and the rest as a list. Mends is set if
// the agent is the one to mend the first.
func brokenUseText(views []state.ConflictView, to *state.Agent, mends bool) string {
	v := views[0]
	who := introduce(v.Other, to)
	var text string
	if v.Other.Defines {
		text = fmt.Sprintf("%s %s, and your work adds %s.", who, definitionChange(v), newUse(v))
	} else {
		text = fmt.Sprintf("Your work %s, and %s added %s.", definitionChange(v), lowerWork(who), newUse(v))
	}
	if inOneCheckout(v) {
		text += " You share this checkout, so that is broken now."
	} else {
		text += " Git will not notice, but the merged code will break."
	}
	if len(views) > 1 {
		text += " Also broken: " + listBreaks(views[1:]) + "."
	}
	if v.Definition.Name == "" || len(views) > 1+namedConflicts {
		text += " `huddle conflicts` has the details."
	}
	return text + " " + mendUseAdvice(v, mends)
}

// lowerWork makes the result of [introduce] fit the middle of a sentence.
func lowerWork(who string) string {
	for _, word := range []string{"Work ", "Unmerged work "} {
		if rest, ok := strings.CutPrefix(who, word); ok {
			return strings.ToLower(word) + rest
		}
	}
	return who
}

// codeName quotes a name from a checkout's code, or returns a stand-in if the hub was not given it.
func codeName(name string) string {
	if name == "" {
		return "a definition"
	}
	return quote.Text(mask.Secrets(name), quote.Short)
}

// definitionChange says, in the past tense, what a side has done to a definition and where.
func definitionChange(v state.ConflictView) string {
	d := v.Definition
	side := v.Sides[v.Definer()]
	name, path := codeName(d.Name), quote.Name(side.Path)
	switch {
	case d.Call != nil:
		return fmt.Sprintf("changed the parameters of %s in %s%s", name, path, firstLine(v, side))
	case d.Name == "":
		return "removed or changed a definition in " + path
	case d.NewName == "":
		return fmt.Sprintf("removed %s from %s", name, path)
	case d.NewPath != "":
		return fmt.Sprintf("replaced %s in %s by %s in %s", name, path, codeName(d.NewName), quote.Name(d.NewPath))
	}
	return fmt.Sprintf("renamed %s to %s in %s", name, codeName(d.NewName), path)
}

// newUse says where a side has added uses of a definition.
func newUse(v state.ConflictView) string {
	side := v.Sides[1-v.Definer()]
	at := usesIn(side) + firstLine(v, side)
	call := v.Definition.Call
	if call == nil {
		return "a use of it at " + at
	}
	needs := "needs"
	if call.Takes < call.Passes {
		needs = "takes only"
	}
	const format = "a call at %s, which passes %s where it now %s %d"
	return fmt.Sprintf(format, at, arguments(call.Passes), needs, call.Takes)
}

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", n)
}

// usesIn gives the file and the first few lines of a side's uses, as in "a.go:3,17".
func usesIn(side conflict.Side) string {
	at, separator := quote.Name(side.Path), ":"
	for _, h := range bounded.First(side.Hunks, shownHunks) {
		at += fmt.Sprint(separator, h.Start)
		separator = ","
	}
	return at
}

// firstLine quotes, in parentheses, the first line of the other side's part. The agent has its own at hand.
func firstLine(v state.ConflictView, side conflict.Side) string {
	if side.Defines != v.Other.Defines || len(side.Hunks) == 0 {
		return ""
	}
	lines := mask.Lines(side.Hunks[0].Lines, conflicts.Paths(v.Conflict)...)
	if len(lines) == 0 {
		return ""
	}
	return " (" + quote.Text(strings.TrimSpace(lines[0]), quote.Short) + ")"
}

// listBreaks names the definition and the uses of the first few breaks.
func listBreaks(views []state.ConflictView) string {
	var named []string
	for _, v := range bounded.First(views, namedConflicts) {
		name := codeName(v.Definition.Name)
		switch {
		case v.Definition.Call != nil:
			name += " (now takes " + arguments(v.Definition.Call.Takes) + ")"
		case v.Definition.NewName != "":
			name += " (now " + codeName(v.Definition.NewName) + ")"
		}
		named = append(named, name+" at "+usesIn(v.Sides[1-v.Definer()]))
	}
	return quote.List(named, len(views), namedConflicts)
}

// mendUseAdvice says who should mend a broken use, and how. The side with the use cannot switch to the new
// definition until it has the other's work, so it is never told to do only that.
func mendUseAdvice(v state.ConflictView, mends bool) string {
	const (
		update  = "update that use"
		notHere = "Your checkout does not have their change. To mend it: "
	)
	switch {
	case v.Other.IsTrunk() || v.IsChild:
		return catchUpAdvice(v, update)
	case !mends && attended(v):
		return firstAdvice(v)
	case inOneCheckout(v):
		return "To mend it: " + update + "."
	case v.Other.Defines && attended(v):
		return notHere + buildOn(v) + ", then " + update + "; or avoid it; " +
			"or ask them to keep the old form working: send_message."
	case v.Other.Defines:
		return notHere + buildOnUnattended(v) + ", then " + update + "; or avoid it."
	}
	return "To mend it: keep the old form working until their work has landed, with an alias, a wrapper or a " +
		"default; or " + buildOnUnattended(v) + ", then " + update + "."
}

func inOneCheckout(v state.ConflictView) bool { return v.Sides[0].Checkout == v.Sides[1].Checkout }

// attended reports whether an agent on the other side can still act.
func attended(v state.ConflictView) bool { return len(v.Other.Agents) > 0 && !v.Other.Stopped() }

func firstAdvice(v state.ConflictView) string {
	return "You were first, so " + v.Other.Label() + " should mend it; carry on, or agree otherwise: send_message."
}

// buildOnUnattended is [buildOn] for work that may have no agent to ask.
func buildOnUnattended(v state.ConflictView) string {
	if len(v.Other.Agents) == 0 && v.Other.BuildOn == "" {
		return "ask your user to have that work committed, and build on it"
	}
	return buildOn(v)
}

// catchUpAdvice tells an agent to bring in the trunk or its parent branch, and then to take a step.
func catchUpAdvice(v state.ConflictView, step string) string {
	if v.Restack != "" {
		return "To mend it: commit, run `" + v.Restack + "`, and " + step + "."
	}
	command := gitStep(conflict.GitRebase, v.Other.Name, v.MergesNow)
	return "To mend it: rebase on or merge " + quote.Name(v.Other.Name) + command + ", and " + step + "."
}

// failingTestsText words the failure of two sides' merge. Mends is set if the agent is the one to mend it.
func failingTestsText(v state.ConflictView, to *state.Agent, mends bool) string {
	text := introduce(v.Other, to) + " and your work each pass the tests alone, but fail them once merged. " +
		commandClause(v.Tests) + outputClause(v.Tests) + dryRunAdvice
	switch {
	case v.Other.IsTrunk() || v.IsChild:
		return text + catchUpAdvice(v, "make them pass")
	case !mends && attended(v):
		return text + firstAdvice(v)
	case attended(v):
		return text + "Mend it on your side if you can, or agree who does: send_message."
	}
	return text + "Mend it on your side if you can, or else tell your user."
}

// mendedText words the end of breaks. It is silent on one that is back, or that goes on with the trunk.
func mendedText(st *state.State, q *state.Queued) string {
	var files, with, failedWith, sentences []string
	moved := false
	for _, e := range clearedOf(&q.Alert).Ended {
		subject := conflicts.Subject{File: e.File, Definition: e.Definition}
		switch {
		case !e.Break, e.Left, st.Conflicts.ByID[e.ID] != nil, st.Conflicts.MovedToTrunk(e.Checkout, subject):
		case e.File == "":
			failedWith = append(failedWith, e.With)
		case e.Trunk != "":
			const format = "%s has commits that you lack, which break with your work in %s: fetch, and rebase or merge."
			sentences = append(sentences, fmt.Sprintf(format, quote.Name(e.Trunk), quote.Name(e.File)))
		case len(st.Conflicts.Breaks(e.Checkout, e.File)) == 0: // there may be one over another definition
			files = append(files, quote.Name(e.File))
			with = append(with, e.With)
			moved = moved || e.Moved
		}
	}
	if len(files) > 0 {
		sentences = append(
			sentences,
			fmt.Sprintf("Your work no longer breaks with %s in %s.", listOnce(with), listOnce(files)),
		)
	}
	if moved { // a break with work that a checkout has taken in is its own, and is no longer looked for
		sentences = append(
			sentences,
			"If that is because you have taken in that work, make sure that the use is updated.",
		)
	}
	if len(failedWith) > 0 {
		sentences = append(sentences, "Your work no longer fails the tests together with "+listOnce(failedWith)+".")
	}
	return strings.Join(slices.Compact(sentences), " ")
}
