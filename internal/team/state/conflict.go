package state

import (
	"cmp"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/quote"
	"huddle/internal/team/target"
)

// Reportable returns a conflict as the surveys show it now. It returns nil if they do not show it, or if a
// side is paused, in mid-merge or abandoned.
func (st *State) Reportable(c *team.Conflict) *conflict.Conflict {
	now, sides := st.Conflicts.Shown(c)
	if sides[0].Quiet || sides[1].Quiet || st.Abandoned(sides[0]) || st.Abandoned(sides[1]) {
		return nil
	}
	return now
}

// ReportableRoots returns the checkouts of a shared file, less those that are quiet or abandoned.
func (st *State) ReportableRoots(s *conflicts.Survey, f conflict.Shared) []string {
	hidden := func(root string) bool { return s.Checkouts[root].Quiet || st.Abandoned(s.Checkouts[root]) }
	return slices.DeleteFunc(slices.Clone(f.Checkouts), hidden)
}

// Abandoned reports whether a checkout's work has aged out.
func (st *State) Abandoned(c team.Checkout) bool {
	return !c.LastChange.IsZero() && st.Now.Sub(c.LastChange) > team.Abandonment && len(st.agentsIn(c.Root)) == 0
}

// A Party is one side of a conflict, with the agents that answer for it.
type Party struct {
	conflict.Side
	Agents []*Agent // the latest heard from first
	Seen   bool     // they were seen to change the file, and do not merely work there

	NoWorktree bool     // the side is a branch that is not checked out
	working    []*Agent // those of Agents that have not stopped
}

// Stopped reports whether the agent that the party is named for has stopped, and so cannot be negotiated with.
func (p Party) Stopped() bool { return len(p.Agents) > 0 && !slices.Contains(p.working, p.Agents[0]) }

// AnswersFor reports whether an agent is to hear of a party's conflicts. Those that made the change do, and so
// does whoever works in the checkout once they have all stopped or gone elsewhere.
func (st *State) AnswersFor(a *Agent, p Party) bool {
	there := func(b *Agent) bool { return b.Place(b.Checkout) == p.Checkout }
	tookOver := !p.IsTrunk() && there(a) && !st.BesideParent(a) && !slices.ContainsFunc(p.working, there)
	return tookOver || slices.Contains(p.Agents, a)
}

// Without leaves out an agent that has worked on both sides.
func (p Party) Without(a *Agent) Party {
	p.Agents = slices.DeleteFunc(p.Agents, func(b *Agent) bool { return b == a })
	return p
}

// IsTrunk reports whether the party is the trunk.
func (p Party) IsTrunk() bool { return p.Checkout == conflict.Trunk }

// Label returns what to call a party.
func (p Party) Label() string {
	if p.NoWorktree && len(p.Agents) == 0 {
		return "branch " + quote.Name(team.CheckoutLabel(p.Checkout, p.Name))
	}
	if p.IsTrunk() || len(p.Agents) == 0 {
		return team.SideLabel(p.Side)
	}
	return string(p.Agents[0].Name)
}

// Party finds who answers for a side: those that have changed the file there,
// among them the named ones whose touches may since have been freed, or else all
// that work there, since a shell command changes files unseen.
func (st *State) Party(side conflict.Side, by []team.Name) Party {
	p := Party{Side: side, Agents: st.Changers(side)}
	for _, name := range by {
		if a := st.Agent(name); a != nil && st.Reachable(a) && !slices.Contains(p.Agents, a) {
			p.Agents = append(p.Agents, a)
		}
	}
	p.Seen = len(p.Agents) > 0
	if !p.Seen && side.Checkout != conflict.Trunk {
		p.Agents = st.agentsIn(side.Checkout)
	}
	slices.SortFunc(p.Agents, ByRecency)
	p.working = slices.DeleteFunc(slices.Clone(p.Agents), func(a *Agent) bool { return !st.Working(a) })
	p.NoWorktree = st.Conflicts.Checkout(side.Checkout).NoWorktree
	return p
}

// PartyIn is [State.Party] for side i of a recorded conflict, which is now as given.
func (st *State) PartyIn(c *team.Conflict, i int, now conflict.Side) Party {
	p := st.Party(now, c.Sides[i].By)
	if c.InOneCheckout() { // both agents may have changed both files
		p.Agents = slices.DeleteFunc(p.Agents, func(a *Agent) bool { return !slices.Contains(c.Sides[i].By, a.Name) })
	}
	return p
}

// Authors returns the agents that answer for each side of a new conflict. Within one checkout, those are the last
// to have changed each side's file, and it reports false unless they are two: one agent's break is only its
// unfinished work.
func (st *State) Authors(c *conflict.Conflict) (by [2][]*Agent, ok bool) {
	for i, side := range c.Sides {
		by[i] = st.Changers(side)
	}
	if c.Sides[0].Checkout != c.Sides[1].Checkout {
		return by, true
	}
	if len(by[0]) == 0 || len(by[1]) == 0 {
		return by, false
	}
	for i, side := range c.Sides {
		byChange := func(a, b *Agent) int { return cmp.Compare(a.ChangedAt(side.Path), b.ChangedAt(side.Path)) }
		by[i] = []*Agent{slices.MaxFunc(by[i], byChange)}
	}
	return by, !SameFamily(by[0][0], by[1][0])
}

// Changers returns the agents whose touches say that they changed a side's file.
func (st *State) Changers(side conflict.Side) (found []*Agent) {
	if side.Checkout == conflict.Trunk || side.Path == "" {
		return nil
	}
	for c := range st.Claims.Overlapping(target.File(side.Path)) {
		changedThere := c.Changed > 0 && c.Agent.Place(c.Checkout) == side.Checkout
		if changedThere && st.Reachable(c.Agent) && !slices.Contains(found, c.Agent) {
			found = append(found, c.Agent)
		}
	}
	slices.SortFunc(found, ByRecency)
	return found
}

// agentsIn returns the agents in a checkout, less subagents beside their parents.
func (st *State) agentsIn(checkout string) (found []*Agent) {
	for a := range st.Present {
		if a.Place(a.Checkout) != checkout || !st.Reachable(a) {
			continue
		}
		if !st.BesideParent(a) {
			found = append(found, a)
		}
	}
	return found
}

// A ConflictView is a conflict as it is now, seen from one side.
type ConflictView struct {
	*conflict.Conflict
	Stacking
	Side  int
	Other Party

	CrossClone bool // the other side is in another clone
	MergesNow  bool // the conflict is only that of a held edit, and what the two sides have written merges
}

// ConflictFrom returns a conflict as the agent on one side sees it, and whether it is reportable.
func (st *State) ConflictFrom(a *Agent, c *team.Conflict, side int) (ConflictView, bool) {
	now := st.Reportable(c)
	if now == nil {
		return ConflictView{}, false
	}
	return ConflictView{
		Stacking:   st.StackingOf(now.Sides[side].Checkout, now.Sides[1-side].Checkout),
		Conflict:   now,
		Side:       side,
		Other:      st.PartyIn(c, 1-side, now.Sides[1-side]).Without(a),
		CrossClone: c.CrossClone(),
	}, true
}

// Await returns what the agent waits for if it yields, or nil if there is nothing.
func (v ConflictView) Await(a *Agent) *team.Awaited {
	if v.Other.IsTrunk() || v.Generated {
		return nil
	}
	w := &team.Awaited{
		Agent:    a.Name,
		Checkout: v.Sides[v.Side].Checkout,
		Path:     v.Other.Path,
		From:     v.Other.Checkout,
		With:     v.Other.Label(),
	}
	added := slices.DeleteFunc(conflicts.ShownLines(v.Conflict, 1-v.Side), func(line string) bool {
		return slices.ContainsFunc(v.Other.Hunks, func(h conflict.Hunk) bool { return slices.Contains(h.Base, line) })
	})
	if len(added) > 0 {
		w.Line = team.Digest(slices.MaxFunc(added, func(p, q string) int { return cmp.Compare(len(p), len(q)) }))
	}
	return w
}
