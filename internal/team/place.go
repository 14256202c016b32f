package team

import (
	"cmp"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/team/quote"
)

// Place returns the team-wide name of a repository or checkout, given the path by which a member's station
// knows it. The name holds the member's, so no station can name another member's checkout.
func Place(member, local string) string {
	if member == "" || local == conflict.Trunk {
		return local
	}
	return PlacePrefix(member) + local
}

// PlacePrefix returns how each of a member's places starts.
func PlacePrefix(member string) string { return "@" + member + " " }

// CheckoutLabel returns the name of the checkout at a place with its member's, as in
// "bob:main", since every clone has its main.
func CheckoutLabel(root, name string) string {
	member, _, ok := strings.Cut(root, " ")
	if member, isMember := strings.CutPrefix(member, "@"); ok && isMember && !strings.HasPrefix(name, member+":") {
		return member + ":" + name
	}
	return name
}

// LabelFor is [CheckoutLabel] for a reader who is a member, or the owner if that is "". To a member, the
// owner's checkouts are another clone's too, as in "owner:main".
func LabelFor(reader, root, name string) string {
	isOwners := root != conflict.Trunk && !strings.HasPrefix(root, "@")
	if reader != "" && isOwners {
		return Owner + ":" + strings.TrimPrefix(name, Owner+":")
	}
	return CheckoutLabel(root, name)
}

// Moves gives the new place of each checkout and repository that has moved, by its old place.
type Moves map[string]string

// Of returns where a place is now.
func (m Moves) Of(old string) string { return cmp.Or(m[old], old) }

// OfLocal is [Moves.Of] for a place as a member's own station names it.
func (m Moves) OfLocal(member, local string) string {
	return strings.TrimPrefix(m.Of(Place(member, local)), PlacePrefix(member))
}

// Awaited returns a copy of w with its checkouts at their new places, or nil if w is nil.
func (m Moves) Awaited(w *Awaited) *Awaited {
	if w == nil {
		return nil
	}
	moved := *w
	moved.Checkout = m.Of(w.Checkout)
	moved.From = m.Of(w.From)
	return &moved
}

// SideLabel returns what to call the trunk, or a checkout in which no agent works.
func SideLabel(side conflict.Side) string {
	if side.Checkout == conflict.Trunk {
		return quote.Name(side.Name)
	}
	return "checkout " + quote.Name(CheckoutLabel(side.Checkout, side.Name))
}
