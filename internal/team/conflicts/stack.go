package conflicts

import (
	"reflect"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// Checkout returns the checkout at a place as its own station describes it, or zero if none does.
func (b *Book) Checkout(root string) team.Checkout {
	for _, s := range b.Surveys {
		if c, ok := s.Checkouts[root]; ok && c.Remote == nil {
			return c
		}
	}
	return team.Checkout{}
}

// StackedOn reports whether a checkout is stacked on another, directly or by way of others.
func (b *Book) StackedOn(child, ancestor string) bool {
	const maxDepth = 64 // which also ends a cycle
	for range maxDepth {
		child = b.Checkout(child).Parent.Checkout
		if child == conflict.Trunk {
			return false
		}
		if child == ancestor {
			return true
		}
	}
	return false
}

// RepeatsParent reports whether a conflict between clones only repeats one of some others, which a side's parent
// has with the same lines. A station cannot tell that of another clone's branches, whose stacks it does not know.
func (b *Book) RepeatsParent(c *conflict.Conflict, others func(id string) *conflict.Conflict) bool {
	for s, child := range c.Sides {
		parent := b.Checkout(child.Checkout).Parent.Checkout
		third := c.Sides[1-s]
		if parent == conflict.Trunk {
			continue
		}
		theirs := others(SubjectOf(c).ID(parent, third.Checkout))
		if theirs == nil || theirs.Kind != c.Kind {
			continue
		}
		p := slices.IndexFunc(theirs.Sides[:], func(side conflict.Side) bool { return side.Checkout == parent })
		if Digest(theirs, p) == Digest(c, s) && reflect.DeepEqual(theirs.Sides[1-p].Hunks, third.Hunks) {
			return true
		}
	}
	return false
}

// TrunkID returns the id of the merge conflict between a checkout's file and the trunk.
func TrunkID(checkout, file string) string { return team.Digest(file, conflict.Trunk, checkout) }
