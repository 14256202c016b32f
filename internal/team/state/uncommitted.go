package state

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/target"
)

// Uncommitted reports whether a station sees that a claim's change is still to be committed. Such a touch does
// not expire.
func (st *State) Uncommitted(c *Claim) bool {
	if c.Changed == 0 || c.Checkout == "" || c.Committed {
		return false
	}
	s := st.Conflicts.Surveys[c.Agent.Place(c.Agent.Repository)]
	return s != nil && s.Checkouts[c.root()].Uncommitted(string(c.Target))
}

// Changing reports whether a claim's agent is in the middle of changing its target: the change is
// uncommitted or, where no station can tell, recent.
func (st *State) Changing(c *Claim) bool { return !c.Committed && !st.expired(c) }

// OutlastingTargets returns, in order, the targets of the agent's touches up to a cutoff that do not expire.
func (st *State) OutlastingTargets(a *Agent, cutoff team.Stamp) (targets []target.Target) {
	for _, c := range a.Claims {
		if c.Changed <= cutoff && st.Uncommitted(c) {
			targets = append(targets, c.Target)
		}
	}
	slices.Sort(targets)
	return targets
}

// MarkCommitted sets [Claim.Committed] for the changes that have been committed between two surveys.
func (st *State) MarkCommitted(last, next *conflicts.Survey) {
	for root, now := range next.Checkouts {
		before := last.Checkouts[root]
		if before.Head == now.Head || now.Quiet {
			continue
		}
		for _, file := range before.Changed {
			if !before.Uncommitted(file) || now.Uncommitted(file) {
				continue
			}
			for c := range st.Claims.Overlapping(target.File(file)) {
				if c.Changed > 0 && c.Checkout != "" && c.root() == root {
					c.Committed = true
				}
			}
		}
	}
}

// keysOf returns the set of some targets' keys.
func keysOf(targets []target.Target) map[string]bool {
	keys := make(map[string]bool, len(targets))
	for _, name := range targets {
		keys[name.Key()] = true
	}
	return keys
}

// Expire applies a [team.Expired] event. It is [State.Free], except that the touches of the event's targets stay.
func (st *State) Expire(a *Agent, e team.Event) {
	claims := a.Claims
	st.Free(a, e.Seq)
	for _, name := range e.Targets {
		if c := claims[name.Key()]; c != nil {
			c.Declared = false
			st.addClaim(a, c)
			a.updateLatest(c)
		}
	}
}
