package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// Survey records the conflicts that have arisen or are over, and returns what
// agents wait to see land. Each agent hears of a conflict when it next calls.
func (t *Team) Survey(s team.Survey, now time.Time) (awaited []team.Awaited, events []team.Event) {
	b := &t.state.Conflicts
	next := conflicts.NewSurvey(s)
	if last := b.Surveys[next.Repository]; last != nil && s.Post.Behind(last.Post) {
		return nil, nil
	}
	next.At = now
	next.Post = s.Post
	if !s.Sent.IsZero() {
		next.ClockLag = now.Sub(s.Sent)
	}
	maps.DeleteFunc(b.Endings, func(_ string, e conflicts.Ending) bool { return now.Sub(e.At) > t.state.TTL })
	events = t.decide(now, func() {
		t.followMoves(next)
		last := cmp.Or(b.Surveys[next.Repository], &conflicts.Survey{})
		b.AddSurvey(next)
		t.state.MarkCommitted(last, next)
		change := t.newSurveyChange(last, next)
		if s.Member == "" {
			t.private.AddSurvey(s)
		}
		t.recordOwnConflicts(change)
		t.dropIgnored(last, next)
		over := t.judgeCrossClone(change)
		for id, c := range b.ByID {
			if !c.CrossClone() && c.Repository == next.Repository && next.Conflicts[id] == nil && next.Compared(c) {
				over = append(over, c)
			}
		}
		t.resolve(t.dropUncleared(over, change), last)
		t.findWithheldOverlaps(last, next)
		t.followWork(workSurvey{last: last, next: next, landed: s.LandedWork})
		for _, w := range s.Landed {
			t.announceLanding(w, next)
		}
	})
	for a := range t.state.Present {
		if a.Place(a.Repository) == next.Repository {
			for _, w := range a.Awaits {
				w.Checkout = next.Local(w.Checkout)
				w.From = next.Local(w.From)
				awaited = append(awaited, w)
			}
		}
	}
	return awaited, events
}

// announceLanding tells an agent of the survey's repository that work which it awaits has landed.
func (t *Team) announceLanding(w team.Awaited, s *conflicts.Survey) {
	a := t.state.Agent(w.Agent)
	if a == nil || a.Place(a.Repository) != s.Repository {
		return
	}
	for _, own := range slices.Clone(a.Awaits) {
		// The station has no name for a checkout that it no longer sees.
		w.Checkout = own.Checkout
		w.From = own.From
		if w == own {
			t.raise(
				a,
				team.Alert{
					Kind:   team.Cleared,
					Target: target.Target(w.Path),
					Text:   s.Trunk,
					Detail: team.ClearedDetail{Landed: &own, Fork: s.Checkouts[own.Checkout].Fork},
				},
			)
		}
	}
}

// recordOwnConflicts records the conflicts within a survey's clone that are new, or have turned from minor to
// serious or back. For those who had heard of one, turning minor is its end.
func (t *Team) recordOwnConflicts(change *surveyChange) {
	last, next := change.last, change.next
	var changed []*conflict.Conflict
	var eased []*team.Conflict
	for _, c := range next.Order {
		record := t.state.Conflicts.ByID[conflicts.ID(c)]
		if next.CrossClone(c) || record != nil && record.Minor != c.Serious() {
			continue
		}
		if _, ok := t.state.Authors(c); !ok {
			continue
		}
		changed = append(changed, c)
		if record != nil && !record.Minor {
			eased = append(eased, record)
		}
	}
	t.announceEnds(eased, last)
	for _, c := range changed {
		t.recordConflict(c, team.Conflict{ID: conflicts.ID(c), Repository: next.Repository}, change)
	}
}

// recordConflict stores a conflict that is new or regraded, given a record with its id and repositories.
func (t *Team) recordConflict(c *conflict.Conflict, record team.Conflict, change *surveyChange) {
	last, next := change.last, change.next
	record.File = c.File
	record.Definition = conflicts.SubjectOf(c).Definition
	record.Kind = c.Kind
	record.Minor = !c.Serious()
	record.Since = t.state.Seq
	previous := [2]*conflicts.Survey{last, last}
	authors, _ := t.state.Authors(c)
	for i, side := range c.Sides {
		home := record.Sides[i].Repository
		if home != "" && home != next.Repository {
			previous[i] = cmp.Or(t.state.Conflicts.Surveys[home], &conflicts.Survey{})
		} else if last.Checkouts == nil {
			previous[i] = &conflicts.Survey{ClockLag: next.ClockLag}
		}
		record.Sides[i] = team.Side{
			Checkout:   side.Checkout,
			Name:       team.CheckoutLabel(side.Checkout, side.Name),
			By:         state.NamesOf(authors[i]),
			Repository: home,
		}
		record.Sides[i].ID = cmp.Or(next.Checkouts[side.Checkout].ID, previous[i].Checkouts[side.Checkout].ID)
		if side.Path != c.File {
			record.Sides[i].Path = side.Path
		}
	}
	record.Yields, record.Resumed = t.state.Conflicts.WhoYields(c, previous)
	old, sides := change.inherit(&record)
	t.emit(team.Event{Kind: team.Conflicted, ID: record.ID, Conflict: &record})
	if old != nil {
		t.passOnKnowledge(old, &record, sides)
	}
}

// resolve ends conflicts, and tells those who had heard of them.
func (t *Team) resolve(over []*team.Conflict, last *conflicts.Survey) {
	t.announceEnds(over, last)
	for _, c := range over {
		t.emitResolved(c)
	}
}

// announceEnds tells those who had heard of conflicts that they are over or have turned minor, and remembers
// the serious ones in case they come back. It sorts the list.
func (t *Team) announceEnds(over []*team.Conflict, last *conflicts.Survey) {
	if len(over) == 0 {
		return
	}
	b := &t.state.Conflicts
	seen := func(c *team.Conflict) *conflict.Conflict {
		if x := b.CrossClone[c.ID]; x != nil {
			return x.LastSeen
		}
		return last.Conflicts[c.ID]
	}
	slices.SortFunc(over, conflicts.Compare)
	standing := b.CountByFile()
	for _, a := range t.state.SortedAgents() {
		var ended []team.Ended
		onItsWay := unacknowledgedConflicts(a, t.state.Now)
		for _, c := range over {
			k := a.Knows[c.ID]
			file := conflicts.CheckoutFile{Checkout: c.Sides[k.Side].Checkout, File: c.File}
			heard := k.Heard || onItsWay[c.ID]
			if heard && (c.Kind.IsBreak() || standing[file] < state.MaxOthers) {
				ended = append(ended, describeEnd(t.state, a, c, k.Side, seen(c), last))
			}
		}
		if len(ended) > 0 {
			t.raise(
				a,
				team.Alert{
					Kind:   team.Cleared,
					Target: target.Target(ended[0].File),
					Detail: team.ClearedDetail{Ended: ended},
				},
			)
		}
	}
	for _, c := range over {
		if was := seen(c); was != nil && !c.Minor {
			b.Endings[c.ID] = conflicts.Ending{Lines: conflicts.Digests(was), Yields: c.Yields, At: t.state.Now}
		}
	}
}

// unacknowledgedConflicts returns the ids of the serious conflicts that an agent has been handed an alert of,
// whose receipt has yet to arrive. It has most likely read that alert, so it needs to hear of their end.
func unacknowledgedConflicts(a *state.Agent, now time.Time) map[string]bool {
	ids := make(map[string]bool)
	for _, q := range a.Queue {
		d := team.DetailOf[team.ConflictDetail](&q.Alert)
		if q.LeasedUntil.After(now) && !d.Held && !d.OnlyInforms() {
			for _, part := range d.Parts {
				_, ids[part.ID] = a.Knows[part.ID]
			}
		}
	}
	return ids
}

func (t *Team) emitResolved(c *team.Conflict) {
	t.emit(
		team.Event{
			Kind: team.Resolved,
			ID:   c.ID,
			Conflict: &team.Conflict{
				File:  c.File,
				Kind:  c.Kind,
				Sides: [2]team.Side{{Name: c.Sides[0].Name}, {Name: c.Sides[1].Name}},
			},
		},
	)
}

// describeEnd describes the end of a conflict to the agent on one side. It was last seen
// as given, or not at all since the hub started.
func describeEnd(
	st *state.State,
	a *state.Agent,
	c *team.Conflict,
	side int,
	seen *conflict.Conflict,
	last *conflicts.Survey,
) team.Ended {
	theirs := conflict.Side{Checkout: c.Sides[1-side].Checkout, Name: c.Sides[1-side].Name, Path: c.File}
	if seen != nil {
		theirs = seen.Sides[1-side]
	}
	other := st.PartyIn(c, 1-side, theirs).Without(a)
	other.NoWorktree = last.Checkouts[theirs.Checkout].NoWorktree
	e := team.Ended{
		ID:       c.ID,
		File:     c.File,
		Checkout: c.Sides[side].Checkout,
		With:     other.Label(),
		Trunk:    st.Conflicts.TrunkAhead(c, side),
		Left:     st.Conflicts.HasLeft(c, 1-side),

		Break:      c.Kind.IsBreak(),
		Definition: c.Definition,
	}
	if was := last.Checkouts[e.Checkout]; e.Break {
		e.Moved = was.Quiet || was.Head != st.Conflicts.Checkout(e.Checkout).Head
	}
	attributed := !e.Break && seen != nil && other.Seen && len(other.Agents) > 0
	if attributed && c.Yields != side && a.ChangedAt(c.File) > other.Agents[0].ChangedAt(theirs.Path) {
		e.Await = state.ConflictView{Conflict: seen, Side: side, Other: other}.Await(a)
	}
	return e
}

// judgeCrossClone decides, after a survey, which conflicts between clones stand. It records the new ones, and
// returns those that are over.
func (t *Team) judgeCrossClone(change *surveyChange) (over []*team.Conflict) {
	last, next := change.last, change.next
	b := &t.state.Conflicts
	b.TrackCrossClone(next, t.state.Now)
	byFile := func(x, y *conflicts.CrossClone) int { return conflicts.Compare(&x.Conflict, &y.Conflict) }
	for _, x := range slices.SortedFunc(maps.Values(b.CrossClone), byFile) {
		record := b.ByID[x.ID]
		opinions, gone := b.Opinions(x)
		// A clone that has moved publishes its work before its survey says so. Until then, the other
		// station takes a known conflict for a new one.
		premature := record == nil && !b.HasSurveys(x)
		stands := !gone && !premature && x.Stands(opinions, record != nil)
		i := slices.IndexFunc(opinions, func(o conflicts.Opinion) bool { return o.Shows != nil })
		x.Reportable = stands && i >= 0
		regraded := x.Reportable && record != nil && conflicts.Regrades(record, opinions)
		if regraded && !record.Minor {
			t.announceEnds([]*team.Conflict{record}, last)
		}
		if x.Reportable {
			x.LastSeen = opinions[i].Shows
		}
		if len(opinions) > 0 {
			x.Judged = t.state.Now
		}
		switch {
		case stands && record == nil, regraded:
			t.recordConflict(x.LastSeen, x.Conflict, change)
			x.Conflict = *b.ByID[x.ID]
		case !stands && record != nil:
			over = append(over, record)
		case stands && t.state.Now.Sub(x.Judged) > conflicts.ForgetAfter: // nobody is told that it has cleared
			t.emitResolved(record)
		case !stands && i < 0:
			delete(b.CrossClone, x.ID)
		}
	}
	return over
}

// dropIgnored ends, without telling anyone that they have cleared, the conflicts that a change of the ignore
// settings may have taken out of a survey. It does not wait for another clone to agree, since only this
// survey shows the change.
func (t *Team) dropIgnored(last, next *conflicts.Survey) {
	if next.Ignoring == "" || next.Ignoring == last.Ignoring {
		return
	}
	for _, c := range t.state.Conflicts.Sorted() {
		quiet := next.Quiet(c.Sides[0].Checkout, c.Sides[1].Checkout)
		if !quiet && next.Conflicts[c.ID] == nil && !next.StillChanges(c) {
			t.emitResolved(c)
		}
	}
}
