package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/verdict"
)

// conflictKind tells an agent that git cannot merge its work, or an edit that was held, with other work.
// Finding and wording conflicts is long enough to have the other files whose names start with conflict_.
type conflictKind struct{}

const (
	toYield  state.Demand = "yield"  // asks an agent to give way in a conflict
	toRework state.Demand = "rework" // asks it to rework an edit that was held
)

func conflictOf(al *team.Alert) team.ConflictDetail { return team.DetailOf[team.ConflictDetail](al) }

func (conflictKind) Rank(al *team.Alert) Rank {
	if conflictOf(al).OnlyInforms() {
		return rankInformation
	}
	return rankConflict
}

// Interrupts keeps an agent from ending its turn before it has heard of a conflict that it should mend.
func (conflictKind) Interrupts(st *state.State, al *team.Alert) Interruption {
	d := conflictOf(al)
	yields := func(part team.ConflictPart) bool {
		c := st.Conflicts.ByID[part.ID]
		return c != nil && !c.Minor && c.Yields == part.Side
	}
	if d.Reformats {
		return ProlongsTurn
	}
	if d.Held || d.OnlyInforms() || !slices.ContainsFunc(d.Parts, yields) {
		return WaitsForCall
	}
	return ProlongsTurn
}

// Text words the conflicts of an alert that still stand, leading with one
// in which the agent should yield. A hold that was never carried has nothing left
// to say.
func (conflictKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	d := conflictOf(&q.Alert)
	var yielding, others []state.ConflictView
	for _, s := range d.Parts {
		c := st.Conflicts.ByID[s.ID]
		if c == nil || d.Held || q.Seq <= c.Since {
			continue
		}
		switch v, ok := st.ConflictFrom(a, c, s.Side); {
		case !ok, d.Reformats && !v.Sides[s.Side].Reformats, d.Easy && v.Severity() != conflict.SameStatement:
		case !c.Minor && c.Yields == s.Side:
			yielding = append(yielding, v)
		default:
			others = append(others, v)
		}
	}
	views := slices.Concat(yielding, others)
	if len(views) == 0 {
		return ""
	}
	v := views[0]
	switch {
	case d.Easy:
		return easyText(views, a)
	case d.Reformats:
		return formatText(views)
	case d.Generated:
		return fmt.Sprintf(
			"%s changed the generated file %s too. Nothing to do now: regenerate it after the merge.",
			introduce(v.Other, a),
			quote.Name(v.File),
		)
	}
	return describeConflict(v, a, false) + otherConflicts(views, false) + " " + whoYields(v, len(yielding) > 0)
}

func (conflictKind) Outdated(al *team.Alert) string {
	if conflictOf(al).Held {
		return "the hook had given up waiting, so the edit was not held"
	}
	return "the conflict had cleared or changed, or a checkout was paused or in mid-merge"
}

func (conflictKind) Reason(al *team.Alert) team.Reason {
	d := conflictOf(al)
	other := cmp.Or(quote.Few(al.With), "the trunk or a checkout with no agent")
	file := quote.Name(cmp.Or(al.Target, "a file"))
	r := because("merge-conflict", fmt.Sprintf("its work on %s does not merge with that of %s", file, other))
	switch {
	case d.Held:
		const format = "its edit to %s, tried in memory, does not merge with the work of %s"
		r = because("held-edit", fmt.Sprintf(format, file, other))
	case d.Generated:
		r = because("generated-conflict", "two checkouts changed the generated file "+file)
	case d.Easy:
		r = because(
			"easy-conflict",
			fmt.Sprintf("it and %s changed different words of one statement in %s", other, file),
		)
	case d.Reformats:
		r = because("format-conflict", "it only reformatted "+file+", which another checkout has changed")
	}
	if slices.ContainsFunc(d.Parts, func(part team.ConflictPart) bool { return part.Await != nil }) {
		r.Facts = append(r.Facts, "it came second, so it is the one to yield")
	}
	if len(d.Parts) > 1 {
		r.Facts = append(r.Facts, fmt.Sprintf("it stands for %d conflicts", len(d.Parts)))
	}
	return r
}

func (conflictKind) Headline(al *team.Alert) string {
	if conflictOf(al).Held {
		return "was held back from a conflict" + withOthers(al) + inTarget(al)
	}
	return "was warned of a conflict" + withOthers(al) + inTarget(al)
}

func (conflictKind) LogVerb(al *team.Alert) string {
	if conflictOf(al).Held {
		return "held by"
	}
	return "told"
}

func (conflictKind) PrivateNames(al *team.Alert) []team.PrivateName { return privateFiles(al.Target) }

func (conflictKind) Redact(*team.Alert) {}

// StoredText leaves out the other side's lines, which belong to a checkout and are never stored.
func (conflictKind) StoredText(text string) string {
	before, lines, found := strings.Cut(text, " Theirs: ")
	if !found {
		return text
	}
	return before + " Theirs: " + quote.Strip(lines)
}

func (conflictKind) Pending(a *state.Agent, al *team.Alert) {
	d := conflictOf(al)
	if d.Generated && !al.Known {
		a.MarkTold(generatedTopic, 0)
	}
	if d.Held || len(d.Parts) == 0 {
		return
	}
	if a.Knows == nil {
		a.Knows = make(map[string]state.KnownConflict)
	}
	for _, part := range d.Parts {
		a.Knows[part.ID] = state.KnownConflict{Side: part.Side, Heard: al.Known && !d.OnlyInforms()}
	}
}

func (conflictKind) Raised(_ *state.State, a *state.Agent, q *state.Queued) {
	markMinorTold(a, &q.Alert)
}

func (conflictKind) Settled(a *state.Agent, q *state.Queued, e *team.Event) {
	d := conflictOf(&q.Alert)
	if e.Kind == team.Dropped {
		forgetUnsaid(a, q)
		return
	}
	for _, part := range d.Parts {
		_, stands := a.Knows[part.ID]
		if d.Held {
			a.MarkHeld(part, d.Edit, e.At)
		} else if stands && !d.OnlyInforms() {
			a.Knows[part.ID] = state.KnownConflict{Side: part.Side, Heard: true}
		}
		a.Await(part.Await)
	}
}

// forgetUnsaid makes news again of the conflicts in an alert that was dropped, unless a later alert tells of them.
func forgetUnsaid(a *state.Agent, dropped *state.Queued) {
	d := conflictOf(&dropped.Alert)
	if d.Held {
		return
	}
	unmarkMinorTold(a, d)
	toldLater := make(map[string]bool)
	for _, q := range a.Queue {
		if later := conflictOf(&q.Alert); q.Seq > dropped.Seq && !later.Held {
			for _, part := range later.Parts {
				toldLater[part.ID] = true
			}
		}
	}
	for _, part := range d.Parts {
		if !a.Knows[part.ID].Heard && !toldLater[part.ID] {
			delete(a.Knows, part.ID)
		}
	}
}

func (conflictKind) Moved(al *team.Alert, places team.Moves, moved conflicts.Moves) {
	d := conflictOf(al)
	d.Parts = slices.Clone(d.Parts)
	for i, part := range d.Parts {
		c := moved.Of(part.ID)
		d.Parts[i].ID = c.ID
		d.Parts[i].Side = c.Side(part.Side)
		d.Parts[i].Await = places.Awaited(part.Await)
	}
	al.Detail = d
}

func (conflictKind) Ask(c verdict.Case, al *team.Alert) {
	d := conflictOf(al)
	if d.OnlyInforms() {
		c.NothingAsked()
		return
	}
	for _, part := range d.Parts {
		if d.Held {
			c.Demand = toRework
			c.Conflicts = append(c.Conflicts, part.ID)
		} else if record := c.State.Conflicts.ByID[part.ID]; record != nil {
			watchConflict(c, record, part.Side)
		}
	}
	// The end of each conflict searches this list, and a formatter can make thousands.
	const maxWatched = 100
	c.Conflicts = bounded.First(c.Conflicts, maxWatched)
}

// watchConflict adds a conflict to those whose end is evidence. If the agent should yield in any, only
// those count, since the others are not its to clear.
func watchConflict(c verdict.Case, record *team.Conflict, side int) {
	// With nobody on the other side, it is only told that someone will have to merge.
	withTrunk := record.Sides[1-side].Checkout == conflict.Trunk
	yields := record.Yields == side && (len(c.With) > 0 || withTrunk || record.Kind == conflict.Sequence)
	if yields && c.Demand == "" {
		c.Demand = toYield
		c.Conflicts = nil
	}
	if yields || c.Demand == "" {
		c.Conflicts = append(c.Conflicts, record.ID)
		c.Checkout = record.Sides[side].Checkout
	}
}

func (conflictKind) Weigh(c verdict.Case, e *team.Event) {
	watched := slices.Contains(c.Conflicts, e.ID)
	arose := e.Kind == team.Conflicted && !e.Conflict.Minor
	ended := e.Kind == team.Resolved || e.Kind == team.Conflicted && e.Conflict.Minor
	switch {
	case watched && arose && c.Demand == toRework && c.On > 0:
		c.Decide(team.Ignored, "made a conflicting edit all the same")
	case watched && ended && c.Demand != toRework:
		weighClearing(c, e)
	default:
		c.CountChange(e)
	}
}

// weighClearing credits the end of a conflict to the side that changed the file. Since git's commands change
// files unseen, it otherwise credits the side that was asked to yield.
func weighClearing(c verdict.Case, e *team.Event) {
	book, file := &c.State.Conflicts, e.Conflict.File
	ended := book.ByID[e.ID]
	if ended.Sides[0].Checkout != conflict.Trunk && book.MovedToTrunk(c.Checkout, conflicts.RecordedSubject(ended)) {
		c.Conclude() // the other's work has landed, and the conflict has only moved
		return
	}
	c.Conflicts = slices.DeleteFunc(c.Conflicts, func(id string) bool { return id == e.ID })
	if len(c.Conflicts) > 0 {
		return
	}
	otherChanged := slices.ContainsFunc(c.With, func(name team.Name) bool {
		other := c.State.Agent(name)
		return other != nil && other.ChangedAt(file) > team.StampOf(c.Delivered)
	})
	switch {
	case c.On > 0 && (c.Demand == toYield || !otherChanged):
		c.Decide(team.ActedOn, "changed "+quote.Name(c.Target)+", and the conflict cleared")
	case c.Demand == toYield && !otherChanged:
		c.Decide(team.ActedOn, "was asked to yield, and the conflict cleared")
	default:
		c.Decide(team.Unclear, "had nothing to do, as the other side cleared the conflict")
	}
}

func (conflictKind) WeighCall(c verdict.Case, call *team.Call) {
	repeats := func(at team.Attempt) bool {
		id := conflicts.ID(&at.Conflict)
		_, settled := c.State.HeldLines(c.Agent, id)
		elsewhere := settled && !c.State.HeldFor(c.Agent, id, at.Conflict.WorstRegions())
		return at.MayHold() && slices.Contains(c.Conflicts, id) && !elsewhere
	}
	if c.Demand == toRework && slices.ContainsFunc(call.Attempts, repeats) {
		c.Decide(team.Ignored, "repeated the edit that was held")
	}
}

func (conflictKind) Conclude(c verdict.Case) {
	switch {
	case c.Demand == toRework && c.Changes() > 0:
		c.Decide(team.ActedOn, "worked on without the edit that was held")
	case c.Demand == toYield && c.WorkedOn():
		c.Ignored("worked on, and the conflict still stands")
	}
}
