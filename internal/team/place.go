package team

import (
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// Limits on the surveys of one member. The owner's have none.
const (
	maxSurveys  = 64    // past it, the oldest is dropped
	maxSurveyed = 5_000 // conflicts, and checkouts, in one survey
)

// place returns the team's name for what a member's station calls a repository or a
// checkout. It cannot be another member's, whatever the station says.
func place(member, local string) string {
	if member == "" || local == conflict.Trunk {
		return local
	}
	return placeOf(member) + local
}

// placeOf returns how each of a member's places starts.
func placeOf(member string) string { return "@" + member + " " }

// place is [place] for the agent's member.
func (a *agent) place(local string) string { return place(a.Member, local) }

// label returns the name of the checkout at a place with its member's, as in
// "bob:main", since every clone has its main.
func label(root, name string) string {
	member, _, ok := strings.Cut(root, " ")
	if member, isMember := strings.CutPrefix(member, "@"); ok && isMember && !strings.HasPrefix(name, member+":") {
		return member + ":" + name
	}
	return name
}

// Check refuses a member's survey that no station would have made.
func (s Survey) Check() error {
	if s.Member == "" {
		return nil
	}
	if len(s.Conflicts) > maxSurveyed || len(s.Checkouts) > maxSurveyed {
		return fault.New(fault.Limit, "a survey may hold at most %d conflicts and as many checkouts: leave some out with ignore_paths or ignore_checkouts", maxSurveyed)
	}
	var k cleaner
	k.required("the survey's repository", s.Repository, MaxTarget)
	k.length("the trunk's name", s.Trunk, MaxTarget)
	k.length("the digest of the settings", s.Ignoring, MaxName)
	for _, c := range s.Checkouts {
		k.required("a checkout's root", c.Root, 4*MaxTarget)
		k.length("a checkout's id", c.ID, MaxName)
		k.length("a checkout's name", c.Name, 4*MaxTarget)
		if r := c.Remote; r != nil && (r.Repository == "" || r.Checkout == "" || len(r.Member+r.Repository+r.Checkout) > 8*MaxTarget) {
			k.fail(fault.Invalid, "a checkout of another clone must be named as its own station names it")
		}
	}
	for _, c := range s.Conflicts {
		if !isPlain(string(c.Kind), "/ ") || len(c.Kind) > MaxName {
			k.fail(fault.Invalid, "%s is not a kind of conflict", quote(string(c.Kind), MaxName))
		}
		for _, side := range c.Sides {
			k.length("a conflict's names and paths", c.File+side.Path+side.Checkout+side.Name, 16*MaxTarget)
		}
	}
	for _, u := range s.Uncompared {
		k.length("an uncompared file's path", u.File, 4*MaxTarget)
		if u.Reason.Explain() == "" || len(u.Checkouts) < 1 || len(u.Checkouts) > 2 {
			k.fail(fault.Invalid, "what was not compared needs a known reason, and one checkout or two")
		}
	}
	return k.err
}

// index returns a survey with its repository and checkouts under their places. It
// leaves out whatever concerns none of the station's own checkouts.
func (s Survey) index() *survey {
	x := &survey{
		member: s.Member, repository: place(s.Member, s.Repository), trunk: s.Trunk, ignoring: s.Ignoring,
		places:    make(map[string]string),
		checkouts: make(map[string]Checkout, len(s.Checkouts)), conflicts: make(map[string]*conflict.Conflict, len(s.Conflicts)),
	}
	for _, c := range s.Checkouts {
		local := c.Root
		if c.ID != "" {
			c.ID = place(s.Member, c.ID) // so that no member can move another's checkout
		}
		if c.Root = place(s.Member, local); c.Remote != nil {
			c.Root = place(c.Remote.Member, c.Remote.Checkout)
		}
		if _, twice := x.checkouts[c.Root]; !twice {
			x.places[local], x.checkouts[c.Root] = c.Root, c
		}
	}
	x.submodules = s.Submodules
	for _, found := range s.Conflicts {
		// An inherited one is really one side's conflict with the trunk.
		c, ok := x.placed(found)
		if id := idOf(c); ok && !c.Inherited && x.conflicts[id] == nil {
			x.conflicts[id], x.order = c, append(x.order, c)
		}
	}
	for _, f := range s.Shared {
		if roots := x.placeAll(f.Checkouts); slices.ContainsFunc(roots, x.owns) {
			x.shared = append(x.shared, conflict.Shared{File: f.File, Checkouts: roots})
		}
	}
	for _, u := range s.Uncompared {
		u.Checkouts = x.placeAll(u.Checkouts)
		slices.Sort(u.Checkouts)
		x.uncompared = append(x.uncompared, u)
	}
	x.uncompared = conflict.SortUncompared(x.uncompared) // for [survey.uncomparedOf]
	return x
}

func (s *survey) placeAll(locals []string) []string {
	roots := make([]string, len(locals))
	for i, local := range locals {
		roots[i] = s.place(local)
	}
	return roots
}

// place returns the place of a checkout, given the station's name for it.
func (s *survey) place(local string) string {
	if root, ok := s.places[local]; ok {
		return root
	}
	return place(s.member, local)
}

// local undoes [survey.place], as far as the station knows the checkout.
func (s *survey) local(root string) string {
	for local, other := range s.places {
		if other == root {
			return local
		}
	}
	return root
}

func (s *survey) owns(root string) bool {
	return root != conflict.Trunk && s.checkouts[root].Remote == nil
}

// placed returns a conflict between places, as any station that found it would
// give it, and whether the station is a party to it.
func (s *survey) placed(c conflict.Conflict) (*conflict.Conflict, bool) {
	a, b := &c.Sides[0], &c.Sides[1]
	if a.Checkout, b.Checkout = s.place(a.Checkout), s.place(b.Checkout); a.Checkout > b.Checkout {
		c.Swap()
	}
	return &c, a.Checkout != b.Checkout && (s.owns(a.Checkout) || s.owns(b.Checkout))
}

// home returns the repository of a checkout in the survey.
func (s *survey) home(root string) string {
	if r := s.checkouts[root].Remote; r != nil {
		return place(r.Member, r.Repository)
	}
	return s.repository
}
