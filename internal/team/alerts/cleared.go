package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// clearedKind tells an agent that conflicts which it had heard of are over or minor, or that work to which it
// yielded has reached the trunk.
type clearedKind struct {
	defaults
	asksNothing
}

const advisedToRebase = "was advised to rebase or merge, which the hub does not see"

func clearedOf(al *team.Alert) team.ClearedDetail { return team.DetailOf[team.ClearedDetail](al) }

func (clearedKind) Rank(*team.Alert) Rank { return rankInformation }

func (clearedKind) Interrupts(*state.State, *team.Alert) Interruption { return WaitsForCall }

// Text words the end of conflicts, or the landing of awaited work. It is
// silent on a file that is in conflict again, or now with the trunk.
func (clearedKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	if clearedOf(&q.Alert).Landed != nil {
		return landedText(st, a, q)
	}
	sentences := []string{mergedText(st, a, q), mendedText(st, q), minorText(st, q), leftText(st, q)}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// minorText words the conflicts that git still has, but in which nobody need yield any longer.
func minorText(st *state.State, q *state.Queued) string {
	var files, with []string
	why := "is now easy, or only about format"
	allEasy := true
	for _, e := range clearedOf(&q.Alert).Ended {
		if c := st.Conflicts.ByID[e.ID]; c != nil && c.Minor {
			files = append(files, quote.Name(e.File))
			with = append(with, e.With)
			now := st.Reportable(c)
			allEasy = allEasy && now != nil && now.Easy()
		}
	}
	if len(files) == 0 {
		return ""
	}
	if allEasy {
		why = "is now easy to merge, by keeping both changes"
	}
	return fmt.Sprintf("Your conflict with %s in %s %s. Nobody has to yield.", listOnce(with), listOnce(files), why)
}

// leftText words the end of conflicts whose other side has left the team.
func leftText(st *state.State, q *state.Queued) string {
	var files, with []string
	for _, e := range clearedOf(&q.Alert).Ended {
		if e.Left && st.Conflicts.ByID[e.ID] == nil {
			files = append(files, quote.Name(e.File))
			with = append(with, e.With)
		}
	}
	if len(files) == 0 {
		return ""
	}
	const format = "The clone of %s has left the team, so your work in %s is no longer compared with it. " +
		"It may still conflict: tell your user if that work will be merged."
	return fmt.Sprintf(format, listOnce(with), listOnce(files))
}

// mergedText words the end of conflicts whose sides now merge.
func mergedText(st *state.State, a *state.Agent, q *state.Queued) string {
	var files, with, behind []string
	var trunk string
	for _, e := range clearedOf(&q.Alert).Ended {
		stillConflicts := st.Conflicts.ByID[e.ID] != nil || st.Conflicts.WithTrunk(e.Checkout, e.File)
		if !e.Left && !e.Break && !stillConflicts && landedOn(a, e.File) == nil {
			files = append(files, quote.Name(e.File))
			with = append(with, e.With)
			if e.Trunk != "" {
				behind = append(behind, quote.Name(e.File))
				trunk = e.Trunk
			}
		}
	}
	if len(files) == 0 {
		return ""
	}
	text := fmt.Sprintf("Your work no longer conflicts with %s in %s.", listOnce(with), listOnce(files))
	if len(behind) > 0 {
		text += fmt.Sprintf(
			" But %s has commits that you lack, which do conflict with it in %s: fetch, and rebase or merge.",
			quote.Name(trunk),
			listOnce(behind),
		)
	}
	return text
}

func (clearedKind) Outdated(*team.Alert) string {
	return "the file was in conflict again, it had rebased, or another alert said more"
}

func (clearedKind) Reason(al *team.Alert) team.Reason {
	d := clearedOf(al)
	if d.Landed != nil {
		yielded := fmt.Sprintf("it had yielded to %s in %s", d.Landed.With, quote.Name(d.Landed.Path))
		return because("work-landed", yielded, "that work has reached "+quote.Name(al.Text))
	}
	r := because("conflict-cleared")
	for _, e := range bounded.First(d.Ended, namedConflicts) {
		format := "it had heard of a conflict with %s in %s, which the latest merge no longer shows"
		if e.Left {
			format = "it had heard of a conflict with %s in %s, and that clone has left the team"
		}
		r.Facts = append(r.Facts, fmt.Sprintf(format, e.With, quote.Name(cmp.Or(e.File, "tests"))))
	}
	return r
}

func (clearedKind) Headline(al *team.Alert) string {
	return "was told that the way is clear" + inTarget(al)
}

func (clearedKind) PrivateNames(al *team.Alert) []team.PrivateName {
	files := []target.Target{al.Target}
	for _, e := range clearedOf(al).Ended {
		files = append(files, target.Target(e.File))
	}
	return privateFiles(files...)
}

func (clearedKind) Redact(*team.Alert) {}

func (clearedKind) Pending(a *state.Agent, al *team.Alert) {
	if landed := clearedOf(al).Landed; landed != nil {
		a.Awaits = slices.DeleteFunc(a.Awaits, func(w team.Awaited) bool { return w == *landed })
	}
}

func (clearedKind) Settled(a *state.Agent, q *state.Queued, e *team.Event) {
	if e.Kind == team.Delivered {
		markLandingTold(a, clearedOf(&q.Alert))
		for _, ended := range clearedOf(&q.Alert).Ended {
			a.Await(ended.Await)
		}
		// An edit that was held for that work now has a better choice, so it may be held for the trunk.
		if w := clearedOf(&q.Alert).Landed; w != nil {
			delete(a.Held, conflicts.IDBetween(w.Path, w.Checkout, w.From))
		}
	}
}

func (clearedKind) Moved(al *team.Alert, places team.Moves, _ conflicts.Moves) {
	d := clearedOf(al)
	d.Landed = places.Awaited(d.Landed)
	d.Ended = slices.Clone(d.Ended)
	for i, e := range d.Ended {
		d.Ended[i].Checkout = places.Of(e.Checkout)
		d.Ended[i].Await = places.Awaited(e.Await)
	}
	al.Detail = d
}

func (clearedKind) Ask(c verdict.Case, al *team.Alert) {
	if clearedOf(al).Landed != nil {
		c.Decide(team.Unclear, advisedToRebase)
	} else {
		c.NothingAsked()
	}
}

// landedOn returns the work on a file whose landing the agent has yet to hear of,
// or nil.
func landedOn(a *state.Agent, path string) *team.Awaited {
	for _, q := range a.Queue {
		if landed := clearedOf(&q.Alert).Landed; landed != nil && landed.Path == path {
			return landed
		}
	}
	return nil
}

func listOnce(items []string) string {
	slices.Sort(items)
	items = slices.Compact(items)
	return quote.List(items, len(items), namedConflicts)
}
