package state

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/team/conflicts"
	"huddle/internal/team/target"
)

// OverlapSubject returns what an overlap of two claims is about: the wider target. A
// folder in one agent's domain is one thing to say, however many of its files
// another changes.
func OverlapSubject(c, d *Claim) target.Target {
	if c.Target.Covers(d.Target) {
		return c.Target
	}
	return d.Target
}

// Overlapping returns the claims that collide with c: the narrowest first, then the
// newest.
func (st *State) Overlapping(c *Claim) []*Claim {
	var found []*Claim
	for d := range st.Claims.Overlapping(c.Target) {
		if st.collide(c, d) {
			found = append(found, d)
		}
	}
	slices.SortFunc(found, func(d, e *Claim) int {
		if c := cmp.Or(cmp.Compare(len(e.Target), len(d.Target)), cmp.Compare(e.Since, d.Since)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(d.Agent.Name, e.Agent.Name), cmp.Compare(d.Target, e.Target))
	})
	return found
}

// collide is the rule for two claims whose targets overlap.
func (st *State) collide(c, d *Claim) bool {
	present := st.Live(d.Agent) || st.Reachable(d.Agent) && st.Uncommitted(d)
	switch {
	case !present, SameFamily(c.Agent, d.Agent), !st.inForce(c, d), !st.inForce(d, c):
		return false
	case st.mergedSeparately(c, d):
		return false
	case !st.changesFor(c, d) && !st.changesFor(d, c):
		return !c.Target.IsTag() && !d.Target.IsTag()
	}
	return true
}

// inForce reports whether a claim can collide with another.
func (st *State) inForce(c, other *Claim) bool { return c.Declared || st.changesFor(c, other) }

// changesFor reports whether a claim's change may get in the way of another's. A commit ends that only in its
// own checkout, since any other has still to merge it.
func (st *State) changesFor(c, other *Claim) bool {
	return !st.expired(c) && (!c.Committed || c.root() != other.root())
}

// mergedSeparately reports whether two claims are on files in different checkouts that are
// merged with each other. That tells whether they really conflict.
func (st *State) mergedSeparately(c, d *Claim) bool {
	files := c.Checkout != "" || d.Checkout != "" || c.Target.IsPath() || d.Target.IsPath()
	switch {
	case !files || c.Agent.Repository == "" || d.Agent.Repository == "":
		return false
	case st.inSubmodule(c.Target) || st.inSubmodule(d.Target):
		return false
	case c.Agent.Repository != d.Agent.Repository || c.Agent.Member != d.Agent.Member:
		return clonesMerge(&st.Conflicts, c, d)
	}
	return cmp.Or(c.Checkout, c.Agent.Checkout) != cmp.Or(d.Checkout, d.Agent.Checkout)
}

// clonesMerge reports whether a station merges the checkouts of two claims in different
// clones, and every file that the claims have in common.
func clonesMerge(b *conflicts.Book, c, d *Claim) (merged bool) {
	common := func(file string) bool {
		return c.Target.Overlaps(target.File(file)) && d.Target.Overlaps(target.File(file))
	}
	for _, pair := range [][2]*Claim{{c, d}, {d, c}} {
		s := b.Surveys[pair[0].Agent.Place(pair[0].Agent.Repository)]
		if s == nil {
			continue
		}
		own := s.Checkouts[pair[0].root()]
		other := s.Checkouts[pair[1].root()]
		if own.Revision == 0 && !own.Quiet || slices.ContainsFunc(own.Withheld, common) {
			return false
		}
		merged = merged || other.Remote != nil
	}
	return merged
}

// inSubmodule reports whether a target is, or is inside, a submodule of one of the team's
// repositories. No station merges the files there, so only an overlap can tell of them.
func (st *State) inSubmodule(name target.Target) bool {
	for _, s := range st.Conflicts.Surveys {
		for _, path := range s.Submodules {
			if strings.HasPrefix(name.Key()+"/", target.Target(path).Key()+"/") {
				return true
			}
		}
	}
	return false
}
