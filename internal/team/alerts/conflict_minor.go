package alerts

import (
	"fmt"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// This file has the rules for a minor conflict: one that is easy, or in which a side only reformats.
// Nobody yields in it, it holds no edit, and its end is not news.

// formatTopic is what an agent has been told once it has heard that its reformatting conflicts.
const formatTopic = "format"

// easyTopic is what an agent has been told once it has heard of the easy conflict with an id.
func easyTopic(id string) string { return "easy:" + id }

// easyLinesTopic is what an agent has been told once it has heard of an easy conflict with the lines that have a
// digest, whichever checkout holds them.
func easyLinesTopic(digest string) string { return "easy with:" + digest }

// theirDigest identifies the other side's lines in a conflict.
func theirDigest(v state.ConflictView) string {
	return team.Digest(v.File, conflicts.Digest(v.Conflict, 1-v.Side))
}

// easyFileTopic counts the easy conflicts in a file that an agent has heard of.
func easyFileTopic(file target.Target) string { return "easy in:" + file.Key() }

// sidesToTell returns the sides of a conflict that should hear of it, the more concerned first.
func sidesToTell(c *team.Conflict, now *conflict.Conflict) []int {
	both := []int{c.Yields, 1 - c.Yields}
	switch {
	case !c.Minor:
		return both
	case now.Generated:
		return nil
	case now.OnlyFormat():
		return slices.DeleteFunc(both, func(side int) bool { return !now.Sides[side].Reformats })
	case now.Severity() == conflict.SameStatement:
		return both
	}
	return nil
}

// knowsEasy reports whether to mention an easy conflict would be noise: the agent has heard of it, even
// before the other side landed, is about to hear that it has become easy, or has heard of several in that file.
func knowsEasy(a *state.Agent, aware awareness, c *team.Conflict, v state.ConflictView) bool {
	heardBeforeLanding := v.Other.IsTrunk() && len(a.Told[easyLinesTopic(theirDigest(v))]) > 0
	crowded := len(a.Told[easyFileTopic(target.Target(c.File))]) >= state.MaxOthers
	return crowded || heardBeforeLanding || aware.unheardEnded[c.ID] || len(a.Told[easyTopic(c.ID)]) > 0
}

// markMinorTold records what an alert of minor conflicts tells its agent.
func markMinorTold(a *state.Agent, al *team.Alert) {
	switch d := conflictOf(al); {
	case d.Reformats && !al.Known:
		a.MarkTold(formatTopic, 0)
	case d.Easy:
		for _, part := range d.Parts {
			a.MarkTold(easyTopic(part.ID), 0)
			a.MarkTold(easyLinesTopic(part.Theirs), 0)
		}
		if !al.Known {
			a.MarkTold(easyFileTopic(al.Target), 0)
		}
	}
}

// unmarkMinorTold makes news again of what an alert would have told, had it not been dropped.
func unmarkMinorTold(a *state.Agent, d team.ConflictDetail) {
	switch {
	case d.Reformats:
		delete(a.Told, formatTopic)
	case d.Easy:
		for _, part := range d.Parts {
			delete(a.Told, easyTopic(part.ID))
			delete(a.Told, easyLinesTopic(part.Theirs))
		}
	}
}

// easyText mentions easy conflicts in one line, which shows the other side's part in the first.
func easyText(views []state.ConflictView, a *state.Agent) string {
	v := views[0]
	const format = "%s changed a statement in %s that you changed too. Theirs: %s. " +
		"That is easy to merge, by keeping both changes: carry on."
	text := fmt.Sprintf(format, introduce(v.Other, a), quote.Name(v.Other.Path), theirWords(v, 1))
	if len(views) > 1 {
		text += " Likewise: " + listConflicts(views[1:]) + "."
	}
	return text
}

// formatText tells an agent that its changes of format conflict with others' work.
func formatText(views []state.ConflictView) string {
	var files, with []string
	step := "Undo that formatting, and format after the others land."
	for _, v := range views {
		files = append(files, quote.Name(v.Sides[v.Side].Path))
		with = append(with, v.Other.Label())
	}
	if !slices.ContainsFunc(views, func(v state.ConflictView) bool { return !v.Other.IsTrunk() }) {
		step = "Undo that formatting, rebase on " + views[0].Other.Label() + ", and format again."
	}
	const format = "Your change to %s only reformats, and git cannot merge it with the work of %s. %s"
	return fmt.Sprintf(format, listOnce(files), listOnce(with), step)
}
