package conflicts

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// A Survey is the latest [team.Survey] of a repository, with everything under its [team.Place].
// It is not stored, and so neither are the lines that it quotes: a station sends
// another whenever it reaches the hub anew.
type Survey struct {
	member, Repository, Trunk string
	Ignoring                  string

	Post     *team.Post
	At       time.Time
	ClockLag time.Duration // how far the station's clock is behind the hub's

	places     map[string]string // by the station's name for each checkout
	Checkouts  map[string]team.Checkout
	Conflicts  map[string]*conflict.Conflict // by id
	Order      []*conflict.Conflict          // the same, as they were given
	Inherited  map[string]bool               // the ids of the conflicts that are left out as inherited
	Shared     []conflict.Shared
	Uncompared []conflict.Uncompared
	Submodules []string
}

// NewSurvey returns a survey with its repository and checkouts under their places. It
// leaves out whatever concerns none of the station's own checkouts.
func NewSurvey(s team.Survey) *Survey {
	x := &Survey{
		member:     s.Member,
		Repository: team.Place(s.Member, s.Repository),
		Trunk:      s.Trunk,
		Ignoring:   s.Ignoring,
		places:     make(map[string]string),
		Checkouts: make(
			map[string]team.Checkout,
			len(s.Checkouts),
		),
		Conflicts: make(map[string]*conflict.Conflict, len(s.Conflicts)),
	}
	for _, c := range s.Checkouts {
		local := c.Root
		if c.ID != "" {
			c.ID = team.Place(s.Member, c.ID) // so that no member can move another's checkout
		}
		c.Root = team.Place(s.Member, local)
		if c.Remote != nil {
			c.Root = team.Place(c.Remote.Member, c.Remote.Checkout)
		}
		if _, twice := x.Checkouts[c.Root]; !twice {
			x.places[local] = c.Root
			x.Checkouts[c.Root] = c
		}
	}
	for root, c := range x.Checkouts {
		c.Parent.Checkout = x.place(c.Parent.Checkout)
		x.Checkouts[root] = c
	}
	x.Submodules = s.Submodules
	x.Inherited = make(map[string]bool)
	for _, found := range s.Conflicts {
		// An inherited one is really a conflict of the trunk, or of one side's parent.
		c, ok := x.Placed(found)
		if c.Inherited {
			x.Inherited[ID(c)] = true
		}
		if id := ID(c); ok && !c.Inherited && x.Conflicts[id] == nil {
			x.Conflicts[id] = c
			x.Order = append(x.Order, c)
		}
	}
	for _, f := range s.Shared {
		if roots := x.placeAll(f.Checkouts); slices.ContainsFunc(roots, x.Owns) {
			x.Shared = append(x.Shared, conflict.Shared{File: f.File, Checkouts: roots})
		}
	}
	for _, u := range s.Uncompared {
		u.Checkouts = x.placeAll(u.Checkouts)
		slices.Sort(u.Checkouts)
		x.Uncompared = append(x.Uncompared, u)
	}
	x.Uncompared = conflict.SortUncompared(x.Uncompared) // for [Survey.uncomparedOf]
	return x
}

func (s *Survey) placeAll(locals []string) []string {
	roots := make([]string, len(locals))
	for i, local := range locals {
		roots[i] = s.place(local)
	}
	return roots
}

// place returns the place of a checkout, given the station's name for it.
func (s *Survey) place(local string) string {
	if root, ok := s.places[local]; ok {
		return root
	}
	return team.Place(s.member, local)
}

// Local undoes [Survey.place], as far as the station knows the checkout.
func (s *Survey) Local(root string) string {
	for local, other := range s.places {
		if other == root {
			return local
		}
	}
	return root
}

// Owns reports whether a checkout is one of the surveying station's own.
func (s *Survey) Owns(root string) bool {
	return root != conflict.Trunk && s.Checkouts[root].Remote == nil
}

// Placed returns a conflict between places, as any station that found it would
// give it, and whether the station is a party to it.
func (s *Survey) Placed(c conflict.Conflict) (*conflict.Conflict, bool) {
	a, b := &c.Sides[0], &c.Sides[1]
	a.Checkout = s.place(a.Checkout)
	b.Checkout = s.place(b.Checkout)
	if a.Checkout > b.Checkout {
		c.Swap()
	}
	hasTwoSides := a.Checkout != b.Checkout || c.Kind == conflict.Broken // which two agents in one checkout can make
	return &c, hasTwoSides && (s.Owns(a.Checkout) || s.Owns(b.Checkout))
}

// RepositoryOf returns the repository of a checkout in the survey.
func (s *Survey) RepositoryOf(root string) string {
	if r := s.Checkouts[root].Remote; r != nil {
		return team.Place(r.Member, r.Repository)
	}
	return s.Repository
}

// Quiet reports whether either of two checkouts is paused or in mid-merge.
func (s *Survey) Quiet(a, b string) bool { return s.Checkouts[a].Quiet || s.Checkouts[b].Quiet }

// Unread reports whether the station had yet to read a checkout for the first time.
func (s *Survey) Unread(root string) bool {
	return slices.ContainsFunc(s.uncomparedOf(""), func(u conflict.Uncompared) bool {
		return u.Reason == conflict.Unread && slices.Contains(u.Checkouts, root)
	})
}

// CrossClone reports whether a side of the conflict is in another clone.
func (s *Survey) CrossClone(c *conflict.Conflict) bool {
	return s.Checkouts[c.Sides[0].Checkout].Remote != nil || s.Checkouts[c.Sides[1].Checkout].Remote != nil
}

// StillChanges reports whether each of the station's own sides of a conflict has work on its file.
func (s *Survey) StillChanges(c *team.Conflict) bool {
	for _, side := range c.Sides {
		own := side.Checkout != conflict.Trunk && cmp.Or(side.Repository, c.Repository) == s.Repository
		if own && c.File != "" && !s.Checkouts[side.Checkout].Has(cmp.Or(side.Path, c.File)) {
			return false
		}
	}
	return true
}

// Compared reports whether the survey's station merged the conflict's file and sides.
// Only then does the conflict's absence from the survey mean that it is over.
func (s *Survey) Compared(c *team.Conflict) bool {
	covered := func(file string) bool { return slices.ContainsFunc(s.uncomparedOf(file), c.CoveredBy) }
	return !s.Quiet(c.Sides[0].Checkout, c.Sides[1].Checkout) && !slices.ContainsFunc(c.Subjects(), covered)
}

// uncomparedOf returns the entries that have the given File.
func (s *Survey) uncomparedOf(file string) []conflict.Uncompared {
	start := sort.Search(len(s.Uncompared), func(i int) bool { return s.Uncompared[i].File >= file })
	end := sort.Search(len(s.Uncompared), func(i int) bool { return s.Uncompared[i].File > file })
	return s.Uncompared[start:end]
}

// withdrew reports whether the station's own side of a conflict between clones has dropped
// its change, and all that keeps the station from comparing is that the other is offline.
// Whatever that one has done since, it cannot conflict with no change.
func (s *Survey) withdrew(c *team.Conflict) bool {
	otherwise := func(u conflict.Uncompared) bool { return u.Reason != conflict.Offline && c.CoveredBy(u) }
	return !s.StillChanges(c) && !slices.ContainsFunc(s.Uncompared, otherwise)
}
