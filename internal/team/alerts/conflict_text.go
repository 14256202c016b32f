package alerts

import (
	"fmt"
	"slices"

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
	} else if len(mine.Hunks) > 0 {
		var at []string
		for _, h := range mine.Hunks {
			at = append(at, span(h))
		}
		text += " at " + quote.List(at, len(at), shownHunks)
	}
	if len(v.Other.Hunks) > 0 && !v.Other.Deleted {
		text += ". Theirs: " + showExcerpts(excerpts(v.Other.Hunks, conflicts.Paths(v.Conflict)...))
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

// whoYields says who should yield, and how.
func whoYields(v state.ConflictView, yields bool) string {
	switch {
	case v.Other.IsTrunk():
		return "You should yield: rebase on or merge " + v.Other.Label() + " before going further here."
	case v.Kind == conflict.Sequence && (yields || len(v.Other.Agents) == 0):
		return "You should yield: take another number."
	case len(v.Other.Agents) == 0:
		return "Whoever merges second has to resolve it; tell your user if it matters."
	case !yields:
		return "You were first, so " + v.Other.Label() + " should yield; carry on, or agree otherwise: send_message."
	case v.Kind == conflict.AddAdd:
		return "You should yield: give your file another name, or agree on one version of it: send_message."
	}
	return "You should yield: move or rework your change, or agree otherwise: send_message."
}

// otherConflicts names the conflicts that an alert stands for after its first.
func otherConflicts(views []state.ConflictView, held bool) string {
	if len(views) == 1 {
		return ""
	}
	var also []string
	for _, v := range bounded.First(views[1:], namedConflicts) {
		also = append(also, quote.Name(v.File)+" with "+v.Other.Label())
	}
	text := " Also in conflict: " + quote.List(also, len(views)-1, namedConflicts)
	if held {
		return text + "."
	}
	return text + " (huddle conflicts --diff shows the lines)."
}
