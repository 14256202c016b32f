package conflicts

import (
	"cmp"
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// FindMoves compares where a survey shows each checkout with where it was last seen.
func (b *Book) FindMoves(next *Survey) team.Moves {
	arrived := b.arrivals(next)
	if len(arrived) == 0 {
		return nil
	}
	moves := team.Moves{}
	compare := func(id, root, repository string) {
		to, ok := arrived[id]
		if !ok {
			return
		}
		if repository != next.Repository {
			moves[repository] = next.Repository
		}
		if next.Checkouts[root].ID != id { // if it is still there, the other is a copy
			moves[root] = to
		}
	}
	// Surveys are not stored, so after a restart only the conflicts say where a checkout was.
	for _, c := range b.ByID {
		for _, side := range c.Sides {
			compare(side.ID, side.Checkout, cmp.Or(side.Repository, c.Repository))
		}
	}
	for _, s := range b.Surveys {
		for _, c := range s.Checkouts {
			compare(c.ID, c.Root, s.Repository)
		}
	}
	return moves
}

// arrivals returns, by id, the places of the checkouts that the last survey did not show there.
func (b *Book) arrivals(next *Survey) map[string]string {
	last := cmp.Or(b.Surveys[next.Repository], &Survey{})
	arrived := make(map[string]string)
	for root, c := range next.Checkouts {
		if c.ID != "" && last.Checkouts[root].ID != c.ID {
			arrived[c.ID] = max(arrived[c.ID], root)
		}
	}
	return arrived
}

// A Moved says how a move has changed a conflict, whose id and order of sides
// come from its places.
type Moved struct {
	ID      string
	swapped bool
}

// Side returns the index that a side has now.
func (c Moved) Side(old int) int {
	if c.swapped {
		return 1 - old
	}
	return old
}

// Move files the conflicts under their new places, and returns what became of them by old id.
func (b *Book) Move(m team.Moves) Moves {
	moved := make(Moves)
	before := b.Sorted()
	clear(b.ByID)
	clear(b.ByCheckout)
	for _, old := range before {
		c, swapped := afterMoves(m, *old)
		moved[old.ID] = Moved{c.ID, swapped}
		b.Add(&c)
	}
	return moved
}

// afterMoves returns a record as it would have been made after the moves, and whether its
// sides have changed order.
func afterMoves(m team.Moves, c team.Conflict) (_ team.Conflict, swapped bool) {
	c.Repository = m.Of(c.Repository)
	for i, side := range c.Sides {
		c.Sides[i].Checkout = m.Of(side.Checkout)
		c.Sides[i].Repository = m.Of(side.Repository)
	}
	swapped = c.Sides[0].Checkout > c.Sides[1].Checkout
	if swapped {
		c.Sides[0], c.Sides[1], c.Yields = c.Sides[1], c.Sides[0], 1-c.Yields
	}
	if swapped && c.Kind == conflict.Sequence && c.Sides[0].Path != "" { // it is named for its first side's file
		c.File, c.Sides[0].Path, c.Sides[1].Path = c.Sides[0].Path, "", c.File
	}
	c.ID = RecordedSubject(&c).ID(c.Sides[0].Checkout, c.Sides[1].Checkout)
	return c, swapped
}

// MoveUnstored updates what is kept only in memory: the surveys of the checkouts that have
// moved, from which the next one tells who came to a file first, and their conflicts between clones.
func (b *Book) MoveUnstored(m team.Moves) {
	maps.DeleteFunc(b.CrossClone, func(_ string, x *CrossClone) bool { // the next survey makes them anew
		hasMoved := func(s team.Side) bool { return m[s.Checkout] != "" || m[s.Repository] != "" }
		return slices.ContainsFunc(x.Sides[:], hasMoved)
	})
	for _, s := range slices.Collect(maps.Values(b.Surveys)) {
		checkouts := maps.Clone(s.Checkouts)
		for from, to := range m {
			if c, ok := s.Checkouts[from]; ok && c.Remote == nil {
				c.Root = to
				checkouts[to] = c
			}
		}
		s.Checkouts = checkouts
		if to := m[s.Repository]; to != "" {
			delete(b.Surveys, s.Repository)
			s.Repository = to
			b.Surveys[to] = s
		}
	}
}

// Moves gives what has become of each conflict in a move, by its old id.
type Moves map[string]Moved

// Of returns what has become of a conflict. One that no longer stands keeps its id.
func (m Moves) Of(id string) Moved { return cmp.Or(m[id], Moved{ID: id}) }
