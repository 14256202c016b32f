package conflicts

import (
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

// TrunkID returns the id of the conflict between a checkout's file and the trunk.
func TrunkID(checkout, file string) string { return team.Digest(file, conflict.Trunk, checkout) }
