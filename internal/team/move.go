package team

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"huddle/internal/conflict"
)

// Moved is the kind of event that records checkouts or repositories at new paths. It sets Moves.
const Moved EventKind = "move"

// Moves gives the new place of each checkout and repository that has moved, by its old place.
type Moves map[string]string

// of returns where a place is now.
func (m Moves) of(old string) string { return cmp.Or(m[old], old) }

// ofLocal is [Moves.of] for a place as a member's own station names it.
func (m Moves) ofLocal(member, local string) string {
	return strings.TrimPrefix(m.of(place(member, local)), placeOf(member))
}

// followMoves records the moves that a survey is the first to show, so that a checkout
// keeps its conflicts and its agents, and each conflict keeps the side that yields.
func (t *Team) followMoves(next *survey) {
	moves := t.conflicts.findMoves(next)
	if len(moves) == 0 {
		return
	}
	t.resolveReplaced(moves, cmp.Or(t.conflicts.surveys[next.repository], &survey{}))
	t.emit(Event{Kind: Moved, Moves: moves})
	t.conflicts.moveUnstored(moves)
}

// resolveReplaced ends the conflicts that are recorded where a checkout has moved to.
// They are of an earlier checkout there, which is gone.
func (t *Team) resolveReplaced(m Moves, last *survey) {
	over := make(map[string]*Conflict)
	for _, to := range m {
		if m[to] == "" {
			maps.Copy(over, t.conflicts.byCheckout[to])
		}
	}
	var told []*Conflict
	for _, c := range slices.SortedFunc(maps.Values(over), byFile) {
		if c.crosses() && (c.Sides[0].ID == "" || c.Sides[1].ID == "") {
			t.emitResolved(c) // the other clone saw the move first, and took a known conflict for a new one
		} else {
			told = append(told, c)
		}
	}
	t.resolve(told, last)
}

// findMoves compares where a survey shows each checkout with where it was last seen.
func (b *conflictbook) findMoves(next *survey) Moves {
	arrived := b.arrivals(next)
	if len(arrived) == 0 {
		return nil
	}
	moves := Moves{}
	compare := func(id, root, repository string) {
		to, ok := arrived[id]
		if !ok {
			return
		}
		if repository != next.repository {
			moves[repository] = next.repository
		}
		if next.checkouts[root].ID != id { // if it is still there, the other is a copy
			moves[root] = to
		}
	}
	// Surveys are not stored, so after a restart only the conflicts say where a checkout was.
	for _, c := range b.byID {
		for _, side := range c.Sides {
			compare(side.ID, side.Checkout, cmp.Or(side.Repository, c.Repository))
		}
	}
	for _, s := range b.surveys {
		for _, c := range s.checkouts {
			compare(c.ID, c.Root, s.repository)
		}
	}
	return moves
}

// arrivals returns, by id, the places of the checkouts that the last survey did not show there.
func (b *conflictbook) arrivals(next *survey) map[string]string {
	last := cmp.Or(b.surveys[next.repository], &survey{})
	arrived := make(map[string]string)
	for root, c := range next.checkouts {
		if c.ID != "" && last.checkouts[root].ID != c.ID {
			arrived[c.ID] = max(arrived[c.ID], root)
		}
	}
	return arrived
}

// A movedConflict says how a move has changed a conflict, whose id and order of sides
// come from its places.
type movedConflict struct {
	id      string
	swapped bool
}

// side returns the index that a side has now.
func (c movedConflict) side(old int) int {
	if c.swapped {
		return 1 - old
	}
	return old
}

// applyMoved applies a [Moved] event. It replaces what it changes, since earlier events
// that are yet to be stored share their conflicts and alerts with the state.
func (t *Team) applyMoved(m Moves) {
	moved := t.conflicts.move(m)
	for _, a := range t.agents {
		a.movePlaces(m)
		a.moveConflicts(m, moved)
	}
	for _, j := range t.history.jobs {
		member, _ := j.Agent.split()
		j.Repository, j.Checkout = m.ofLocal(member, j.Repository), m.ofLocal(member, j.Checkout)
	}
}

// move files the conflicts under their new places, and returns what became of them by old id.
func (b *conflictbook) move(m Moves) map[string]movedConflict {
	moved := make(map[string]movedConflict)
	before := b.sorted()
	clear(b.byID)
	clear(b.byCheckout)
	for _, old := range before {
		c, swapped := m.conflict(*old)
		moved[old.ID] = movedConflict{c.ID, swapped}
		b.add(&c)
	}
	return moved
}

// conflict returns a record as it would have been made after the moves, and whether its
// sides have changed order.
func (m Moves) conflict(c Conflict) (_ Conflict, swapped bool) {
	c.Repository = m.of(c.Repository)
	for i, side := range c.Sides {
		c.Sides[i].Checkout, c.Sides[i].Repository = m.of(side.Checkout), m.of(side.Repository)
	}
	if swapped = c.Sides[0].Checkout > c.Sides[1].Checkout; swapped {
		c.Sides[0], c.Sides[1], c.Yields = c.Sides[1], c.Sides[0], 1-c.Yields
	}
	if swapped && c.Kind == conflict.Sequence && c.Sides[0].Path != "" { // it is named for its first side's file
		c.File, c.Sides[0].Path, c.Sides[1].Path = c.Sides[0].Path, "", c.File
	}
	c.ID = hash(c.File, c.Sides[0].Checkout, c.Sides[1].Checkout)
	return c, swapped
}

func (m Moves) awaited(w *Awaited) *Awaited {
	if w == nil {
		return nil
	}
	moved := *w
	moved.Checkout, moved.From = m.of(w.Checkout), m.of(w.From)
	return &moved
}

// movePlaces updates where the agent is, and where it has been at work.
func (a *agent) movePlaces(m Moves) {
	a.Repository, a.Checkout = m.ofLocal(a.Member, a.Repository), m.ofLocal(a.Member, a.Checkout)
	for _, c := range a.claims {
		c.Checkout = m.ofLocal(a.Member, c.Checkout)
	}
	for i := range a.Awaits {
		a.Awaits[i] = *m.awaited(&a.Awaits[i])
	}
}

// moveConflicts updates what the agent has been told of conflicts, and is yet to be told.
func (a *agent) moveConflicts(m Moves, moved map[string]movedConflict) {
	now := func(id string) movedConflict { return cmp.Or(moved[id], movedConflict{id: id}) }
	knew, held := maps.Clone(a.Knows), maps.Clone(a.Held)
	clear(a.Knows)
	for id := range moved {
		delete(a.Held, id)
	}
	for id, c := range moved {
		if k, ok := knew[id]; ok {
			k.Side = c.side(k.Side)
			a.Knows[c.id] = k
		}
		if h, ok := held[id]; ok {
			a.Held[c.id] = h
		}
	}
	for _, w := range a.Watches {
		w.Checkout = m.of(w.Checkout)
		for i, id := range w.Conflicts {
			w.Conflicts[i] = now(id).id
		}
	}
	for _, q := range a.Queue {
		q.Stakes, q.Ended, q.Landed = slices.Clone(q.Stakes), slices.Clone(q.Ended), m.awaited(q.Landed)
		for i, s := range q.Stakes {
			c := now(s.ID)
			s.ID, s.Side, s.Await = c.id, c.side(s.Side), m.awaited(s.Await)
			q.Stakes[i] = s
		}
		for i, e := range q.Ended {
			q.Ended[i].Checkout, q.Ended[i].Await = m.of(e.Checkout), m.awaited(e.Await)
		}
	}
}

// moveUnstored updates what is kept only in memory: the surveys of the checkouts that have
// moved, from which the next one tells who came to a file first, and their crossings.
func (b *conflictbook) moveUnstored(m Moves) {
	maps.DeleteFunc(b.crossings, func(_ string, x *crossing) bool { // the next survey makes them anew
		hasMoved := func(s Side) bool { return m[s.Checkout] != "" || m[s.Repository] != "" }
		return slices.ContainsFunc(x.Sides[:], hasMoved)
	})
	for _, s := range slices.Collect(maps.Values(b.surveys)) {
		checkouts := maps.Clone(s.checkouts)
		for from, to := range m {
			if c, ok := s.checkouts[from]; ok && c.Remote == nil {
				c.Root = to
				checkouts[to] = c
			}
		}
		s.checkouts = checkouts
		if to := m[s.repository]; to != "" {
			delete(b.surveys, s.repository)
			s.repository = to
			b.surveys[to] = s
		}
	}
}
