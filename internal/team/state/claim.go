package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/target"
)

// A Claim records that an agent has read, changed or declared a target. It locks nothing.
type Claim struct {
	Target   target.Target `json:"t"`
	Declared bool          `json:"d,omitempty"` // it is in the agent's domain
	Since    team.Stamp    `json:"s,omitempty"` // when it became active
	Changed  team.Stamp    `json:"c,omitempty"`
	Read     team.Stamp    `json:"r,omitempty"`
	Checkout string        `json:"w,omitempty"` // where it was last seen to be touched

	// Committed is set once a station has seen the change committed. Like a survey, it is not stored.
	Committed bool `json:"-"`

	Agent *Agent `json:"-"`
}

// Active reports whether the claim can overlap, given the time up to which
// touches have expired.
func (c *Claim) Active(cutoff team.Stamp) bool { return c.Declared || c.Changed > cutoff }

// Touched returns when the target was last read or changed.
func (c *Claim) Touched() team.Stamp { return max(c.Changed, c.Read) }

// root returns the place of the checkout that the claim is in.
func (c *Claim) root() string { return c.Agent.Place(cmp.Or(c.Checkout, c.Agent.Checkout)) }

// ByLastChange orders claims, the latest changed first.
func ByLastChange(c, d *Claim) int {
	if c.Changed != d.Changed {
		return cmp.Compare(d.Changed, c.Changed)
	}
	return cmp.Compare(c.Target, d.Target)
}

// TargetsOf returns the targets of some claims.
func TargetsOf(claims []*Claim) (targets []target.Target) {
	for _, c := range claims {
		targets = append(targets, c.Target)
	}
	return targets
}

// changes returns the claims that a changed after the given time, newest first.
func (a *Agent) changes(after team.Stamp) []*Claim {
	found := slices.DeleteFunc(slices.Collect(maps.Values(a.Claims)), func(c *Claim) bool { return c.Changed <= after })
	slices.SortFunc(found, ByLastChange)
	return found
}

// ChangedAt returns when the agent was last seen to change a file.
func (a *Agent) ChangedAt(path string) team.Stamp {
	if c := a.Claims[target.File(path).Key()]; c != nil {
		return c.Changed
	}
	return 0
}

// HasExpiredTouch reports whether the agent has a touch from at or before the cutoff that does not outlast it.
func (st *State) HasExpiredTouch(a *Agent, cutoff team.Stamp) bool {
	for _, c := range a.Claims {
		if at := c.Touched(); at > 0 && at <= cutoff && !st.Uncommitted(c) {
			return true
		}
	}
	return false
}

// updateLatest keeps a.latest right after c has been changed.
func (a *Agent) updateLatest(c *Claim) {
	if !slices.Contains(a.Latest, c) {
		a.Latest = append(a.Latest, c)
	}
	slices.SortFunc(a.Latest, ByLastChange)
	a.Latest = bounded.First(a.Latest, history.MaxLatest)
}

// AllChanges returns the agent's changes that have not expired, newest first.
func (st *State) AllChanges(a *Agent) []*Claim { return slices.DeleteFunc(a.changes(0), st.expired) }

// LatestChanges returns the first few of [State.AllChanges], at less cost.
func (st *State) LatestChanges(a *Agent) []*Claim {
	return slices.DeleteFunc(slices.Clone(a.Latest), st.expired)
}

// expired reports whether a claim's change is too old to count.
func (st *State) expired(c *Claim) bool { return c.Changed <= st.Cutoff() && !st.Uncommitted(c) }

func (st *State) claimOn(a *Agent, name target.Target) *Claim {
	c := a.Claims[name.Key()]
	if c == nil {
		c = &Claim{Target: name}
		st.addClaim(a, c)
	}
	return c
}

func (st *State) addClaim(a *Agent, c *Claim) {
	if a.Claims == nil {
		a.Claims = make(map[string]*Claim)
	}
	c.Agent = a
	if c.Checkout == a.Checkout {
		c.Checkout = a.Checkout // one copy of the string serves them all
	}
	a.Claims[c.Target.Key()] = c
	st.Claims.Add(c.Target, c)
}

// ApplyTouch applies a [team.Touched] event.
func (st *State) ApplyTouch(a *Agent, e team.Event) {
	c := st.claimOn(a, e.Targets[0])
	at := team.StampOf(e.At)
	if c.Checkout != e.Checkout && (!e.Reading || c.Changed == 0) {
		c.Checkout = e.Checkout
	}
	if e.Reading {
		c.Read = at
		return
	}
	if !c.Active(0) {
		c.Since = at
	}
	c.Changed = at
	c.Committed = false
	a.updateLatest(c)
}

// passChangesToParent makes a subagent's changes its parent's when it goes: the files are
// still changed, and it is the parent who answers for them.
func (st *State) passChangesToParent(a *Agent, at time.Time) {
	parent := st.Agent(a.Parent)
	if parent == nil || parent.State == team.Gone {
		return
	}
	for _, c := range bounded.First(a.changes(0), max(team.MaxTouches-len(parent.Claims), 0)) {
		st.ApplyTouch(parent, team.Event{At: at, Targets: []target.Target{c.Target}, Checkout: c.Checkout})
	}
}

// Lapse drops the agent's touches up to the cutoff, except those of some targets.
func (st *State) Lapse(a *Agent, cutoff team.Stamp, except []target.Target) {
	kept := keysOf(except)
	recordLapse(&st.History, a, cutoff, kept, &st.Words)
	for key, c := range a.Claims {
		if kept[key] {
			continue
		}
		if c.Changed > 0 && c.Changed <= cutoff && !c.Declared {
			st.forgetOverlapsWith(c)
		}
		st.release(c, cutoff)
	}
	a.Latest = slices.DeleteFunc(a.Latest, func(c *Claim) bool { return c.Changed == 0 })
}

// release clears what has expired of a claim, and drops it if nothing is left.
func (st *State) release(c *Claim, cutoff team.Stamp) {
	if c.Changed <= cutoff {
		c.Changed = 0
	}
	if c.Read <= cutoff {
		c.Read = 0
	}
	if c.Active(0) {
		return
	}
	delete(c.Agent.Told, OverlapTopic(c.Target))
	if c.Read == 0 {
		delete(c.Agent.Claims, c.Target.Key())
		st.Claims.Remove(c.Target, c)
	}
}
