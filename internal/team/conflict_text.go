package team

import (
	"fmt"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/mask"
)

// namedConflicts is how many files or parties an alert lists.
const namedConflicts = 5

// name returns what to call a party.
func (p party) name() string {
	switch {
	case p.isTrunk():
		return Show(p.Name)
	case len(p.agents) == 0:
		return "checkout " + Show(label(p.Checkout, p.Name))
	}
	return string(p.agents[0].Name)
}

// introduce says to an agent all that there is to know of a party. It credits an
// agent with a change only if that agent was seen to make it.
func (p party) introduce(to *agent) string {
	switch landed := to.landedOn(p.Path); {
	case p.isTrunk() && landed != nil:
		return fmt.Sprintf("%s's work, which has reached %s,", landed.With, Show(p.Name))
	case p.isTrunk():
		return "Work that has landed on " + Show(p.Name)
	case len(p.agents) == 0:
		return "Work left in " + p.name() + " (no other agent is there)"
	case !p.seen:
		return fmt.Sprintf("Work in the checkout of %s (on %s%s)", p.name(), Show(p.Name), p.agents[0].aside())
	}
	who := fmt.Sprintf("%s (on %s%s)", p.name(), Show(p.Name), p.agents[0].aside())
	if others := namesOf(p.agents[1:]); len(others) > 0 { // the lines may be any of theirs
		who += ", along with " + list(others, len(others), crowd) + ","
	}
	return who
}

// account says what the other side did and where it meets an agent's own change,
// which the caller names as "yours" or "this edit".
func (v view) account(to *agent, own string) string {
	mine, who, path := v.Sides[v.side], v.rival.introduce(to), Show(v.rival.Path)
	did := "changed"
	switch {
	case v.Kind == conflict.Sequence:
		return fmt.Sprintf("%s added %s, which takes the same number as your %s.", who, path, Show(mine.Path))
	case v.rival.Deleted:
		did = "deleted"
	case v.Kind == conflict.AddAdd:
		did = "also created"
	}
	text := fmt.Sprintf("%s %s %s, and git cannot merge that with %s", who, did, path, own)
	if mine.Path != v.rival.Path {
		text += " in " + Show(mine.Path)
	}
	if v.Kind != conflict.Content {
		text += " (" + string(v.Kind) + ")"
	} else if len(mine.Hunks) > 0 {
		var at []string
		for _, h := range mine.Hunks {
			at = append(at, span(h))
		}
		text += " at " + list(at, len(at), shownHunks)
	}
	if len(v.rival.Hunks) > 0 && !v.rival.Deleted {
		text += ". Theirs: " + showExcerpts(excerpts(v.rival.Hunks, pathsOf(v.Conflict)...))
		if h := v.rival.Hunks[0]; len(h.Lines)+len(h.Base) == 0 && !slices.ContainsFunc(pathsOf(v.Conflict), mask.SecretFile) {
			text += " (the hub is not given the lines: huddle conflicts --diff shows them)"
		}
	}
	if v.Kind == conflict.AddAdd && len(v.rival.Hunks) == 0 {
		text += ". The two files differ; only their hashes were compared"
	}
	return text + "."
}

// advice says who should yield, and how.
func (v view) advice(yields bool) string {
	switch {
	case v.rival.isTrunk():
		return "You should yield: rebase on or merge " + v.rival.name() + " before going further here."
	case v.Kind == conflict.Sequence && (yields || len(v.rival.agents) == 0):
		return "You should yield: take another number."
	case len(v.rival.agents) == 0:
		return "Whoever merges second has to resolve it; tell your user if it matters."
	case !yields:
		return "You were first, so " + v.rival.name() + " should yield; carry on, or agree otherwise: send_message."
	case v.Kind == conflict.AddAdd:
		return "You should yield: give your file another name, or agree on one version of it: send_message."
	}
	return "You should yield: move or rework your change, or agree otherwise: send_message."
}

// besides names the conflicts that an alert stands for after its first.
func besides(views []view) string {
	if len(views) == 1 {
		return ""
	}
	var also []string
	for _, v := range firstN(views[1:], namedConflicts) {
		also = append(also, Show(v.File)+" with "+v.rival.name())
	}
	return " Also in conflict: " + list(also, len(views)-1, namedConflicts) + " (huddle conflicts --diff shows the lines)."
}

// conflictText words the conflicts of an alert that still stand, leading with one
// in which the agent should yield. A hold that was never carried has nothing left
// to say.
func (t *Team) conflictText(a *agent, q *queued) string {
	var yielding, others []view
	for _, s := range q.Stakes {
		c := t.conflicts.byID[s.ID]
		if c == nil || q.Held || q.Seq <= c.Since {
			continue
		}
		if v, ok := t.view(a, c, s.Side); ok && c.Yields == s.Side {
			yielding = append(yielding, v)
		} else if ok {
			others = append(others, v)
		}
	}
	views := slices.Concat(yielding, others)
	if len(views) == 0 {
		return ""
	}
	v := views[0]
	if q.Generated {
		return fmt.Sprintf("%s changed the generated file %s too. Nothing to do now: regenerate it after the merge.", v.rival.introduce(a), Show(v.File))
	}
	return v.account(a, "yours") + besides(views) + " " + v.advice(len(yielding) > 0)
}

// clearedText words the end of conflicts, or the landing of awaited work. It is
// silent on a file that is in conflict again, or now with the trunk.
func (t *Team) clearedText(a *agent, q *queued) string {
	if q.Landed != nil {
		return t.landedText(q)
	}
	var files, with, outrun []string
	var trunk string
	for _, e := range q.Ended {
		if a.landedOn(e.File) == nil && t.conflicts.byID[e.ID] == nil && !t.conflicts.withTrunk(e.Checkout, e.File) {
			files, with = append(files, Show(e.File)), append(with, e.With)
			if e.Trunk != "" {
				outrun, trunk = append(outrun, Show(e.File)), e.Trunk
			}
		}
	}
	if len(files) == 0 {
		return ""
	}
	text := fmt.Sprintf("Your work no longer conflicts with %s in %s.", listOnce(with), listOnce(files))
	if len(outrun) > 0 {
		text += fmt.Sprintf(" But %s has commits that you lack, which do conflict with it in %s: fetch, and rebase or merge.", Show(trunk), listOnce(outrun))
	}
	return text
}

func listOnce(items []string) string {
	slices.Sort(items)
	items = slices.Compact(items)
	return list(items, len(items), namedConflicts)
}
