package alerts

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// generatedTopic is what an agent has been told once it has heard of any conflict in a generated file.
const generatedTopic = "generated"

// Detect finds the conflicts that an agent answers for and does not know of. Each of the first few files
// gets an alert, and the last of those takes all the other files too.
func (conflictKind) Detect(st *state.State, a *state.Agent, _ *team.Call) []Found {
	unknown := slices.DeleteFunc(unknownConflicts(st, a), isBreak)
	if len(unknown) == 0 {
		return nil
	}
	aware := awarenessOf(st, a)
	var (
		serious, easy []*conflictGroup

		known     = &conflictGroup{known: true}
		knownEasy = &conflictGroup{known: true, detail: team.ConflictDetail{Easy: true}}
		generated = &conflictGroup{known: len(a.Told[generatedTopic]) > 0, detail: team.ConflictDetail{Generated: true}}
		reformats = &conflictGroup{known: len(a.Told[formatTopic]) > 0, detail: team.ConflictDetail{Reformats: true}}
	)
	for _, c := range unknown {
		v, ok := ownView(st, a, c)
		switch {
		case !ok:
		case v.IsParent: // it is for the child to resolve, so the parent has nothing to do
		case v.Generated:
			generated.file = target.Target(c.File)
			generated.add(c, v, nil)
		case c.Minor && v.OnlyFormat():
			reformats.file = target.Target(c.File)
			reformats.add(c, v, nil)
		case c.Minor && knowsEasy(a, aware, c, v):
			knownEasy.add(c, v, nil)
		case c.Minor:
			groupFor(&easy, v, team.ConflictDetail{Easy: true}).add(c, v, nil)
		case knowsEnough(st, a, aware, c, v):
			known.add(c, v, nil)
		case c.Yields == v.Side:
			groupFor(&serious, v, team.ConflictDetail{}).add(c, v, v.Await(a))
		default:
			groupFor(&serious, v, team.ConflictDetail{}).add(c, v, nil)
		}
	}
	groups := slices.Concat(serious, easy, []*conflictGroup{known, knownEasy, generated, reformats})
	return alertsFor(a, team.ConflictAlert, groups)
}

// A conflictGroup is the conflicts that will make one alert.
type conflictGroup struct {
	file   target.Target
	with   []team.Name
	detail team.ConflictDetail
	known  bool
}

// newConflictGroup returns an empty group that is named for a conflict's file and other side.
func newConflictGroup(v state.ConflictView, detail team.ConflictDetail) *conflictGroup {
	with := state.NamesOf(bounded.First(v.Other.Agents, 1))
	return &conflictGroup{file: target.Target(v.File), with: with, detail: detail}
}

func (g *conflictGroup) add(c *team.Conflict, v state.ConflictView, await *team.Awaited) {
	part := team.ConflictPart{ID: c.ID, Side: v.Side, Await: await}
	if g.detail.Easy {
		part.Theirs = theirDigest(v)
	}
	g.detail.Parts = append(g.detail.Parts, part)
}

// groupFor returns the last of the groups, after adding one if a conflict is in another file and there is room.
func groupFor(groups *[]*conflictGroup, v state.ConflictView, detail team.ConflictDetail) *conflictGroup {
	const maxAlerts = 4
	if n := len(*groups); n == 0 || n < maxAlerts && (*groups)[n-1].file != target.Target(v.File) {
		*groups = append(*groups, newConflictGroup(v, detail))
	}
	return (*groups)[len(*groups)-1]
}

func alertsFor(a *state.Agent, kind team.AlertKind, groups []*conflictGroup) (found []Found) {
	for _, g := range groups {
		if len(g.detail.Parts) > 0 {
			al := team.Alert{Kind: kind, With: g.with, Target: g.file, Known: g.known, Detail: g.detail}
			found = append(found, Found{To: a, Alert: al})
		}
	}
	return found
}

// holdAlert returns the alert and the text that refuse an edit, given the conflicts that it would create and its
// key, as in [team.Attempt].
func holdAlert(a *state.Agent, views []state.ConflictView, edit string) (team.Alert, string) {
	first := views[0]
	detail := team.ConflictDetail{Held: true, Edit: edit}
	for _, v := range views {
		detail.Parts = append(detail.Parts, team.ConflictPart{
			ID: conflicts.ID(v.Conflict), Side: v.Side, Lines: conflicts.Digest(v.Conflict, v.Side), Await: v.Await(a),
			Regions: v.WorstRegions(),
		})
	}
	with := state.NamesOf(bounded.First(first.Other.Agents, 1))
	al := team.Alert{Kind: team.ConflictAlert, With: with, Target: target.Target(first.File), Detail: detail}
	text := describeConflict(first, a, true) + otherConflicts(views, true) +
		" Huddle held the edit, so nothing was written. " + howToYield(first, true) +
		" To go on now, repeat it and it goes through."
	return al, tagged(al.Kind, text)
}

// unknownConflicts returns those in the checkouts where an agent has been lately
// that it has not been told of, less those that nobody is told of.
func unknownConflicts(st *state.State, a *state.Agent) (found []*team.Conflict) {
	if len(st.Conflicts.ByID) == 0 || a.Checkout == "" {
		return nil
	}
	roots := []string{a.Checkout}
	for _, c := range a.Latest {
		if c.Checkout != "" && !slices.Contains(roots, c.Checkout) {
			roots = append(roots, c.Checkout)
		}
	}
	for _, root := range roots {
		for id, c := range st.Conflicts.ByCheckout[a.Place(root)] {
			if _, known := a.Knows[id]; known {
				continue
			}
			if now := st.Reportable(c); now != nil && len(sidesToTell(c, now)) > 0 {
				found = append(found, c)
			}
		}
	}
	slices.SortFunc(found, conflicts.Compare)
	return slices.Compact(found)
}

// ownView returns a reportable conflict from the side that an agent answers for, if there is
// one. Of two, it is the one that should yield.
func ownView(st *state.State, a *state.Agent, c *team.Conflict) (state.ConflictView, bool) {
	now := st.Reportable(c)
	for _, side := range sidesToTell(c, now) {
		party := st.PartyIn(c, side, now.Sides[side])
		if slices.Contains(party.Agents, a) || !c.InOneCheckout() && st.AnswersFor(a, party) {
			return st.ConflictFrom(a, c, side)
		}
	}
	return state.ConflictView{}, false
}

// An awareness indexes what an agent knows of conflicts, so that thousands of new ones
// are each checked against it in constant time.
type awareness struct {
	knownInFile  map[string]int  // how many serious conflicts it knows of, by file
	unheardEnded map[string]bool // by id, the conflicts whose end it has yet to hear of
}

func awarenessOf(st *state.State, a *state.Agent) awareness {
	aware := awareness{make(map[string]int), make(map[string]bool)}
	for id := range a.Knows {
		if c := st.Conflicts.ByID[id]; c != nil && !c.Minor && !isBreak(c) {
			aware.knownInFile[c.File]++
		}
	}
	for _, q := range a.Queue {
		for _, e := range clearedOf(&q.Alert).Ended {
			aware.unheardEnded[e.ID] = true
		}
	}
	return aware
}

// knowsEnough reports whether to tell an agent of a new serious conflict would be noise:
// it has repeated the edit that was held, or never heard that the conflict had
// ended, or is not to yield and already knows of several in that file.
func knowsEnough(st *state.State, a *state.Agent, aware awareness, c *team.Conflict, v state.ConflictView) bool {
	if lines, ok := st.HeldLines(a, c.ID); ok && c.Yields == v.Side && lines == conflicts.Digest(v.Conflict, v.Side) {
		return true
	}
	if c.Resumed && aware.unheardEnded[c.ID] {
		return true
	}
	return c.Yields != v.Side && aware.knownInFile[c.File] >= state.MaxOthers
}
