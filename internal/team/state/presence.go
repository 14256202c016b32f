package state

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/team"
)

// Agent returns the agent that has a name, even if it has gone, or nil.
func (st *State) Agent(name team.Name) *Agent { return st.Agents[name.Fold()] }

// Find returns the agent that w identifies, ignoring w.Subagent. It is never
// another member's.
func (st *State) Find(w team.Who) *Agent {
	if w.Name != "" {
		a := st.Agent(team.Qualified(w.Member, team.Unqualified(w.Member, w.Name)))
		if a != nil && a.Member == w.Member {
			return a
		}
		return nil
	}
	for _, key := range w.Keys {
		if a := st.ByKey[ScopedKey{w.Member, key}]; a != nil {
			return a
		}
	}
	return nil
}

// Live reports whether the agent's intent and touches count.
func (st *State) Live(a *Agent) bool { return a.State != team.Gone && st.Now.Sub(a.Seen) < st.TTL }

// Working reports whether the agent is in the middle of a turn. One that has stopped may not read a message for
// hours, so nobody is asked to negotiate with it.
func (st *State) Working(a *Agent) bool { return a.State == team.Busy && st.Live(a) }

// BesideParent reports whether the agent is a subagent in its parent's checkout.
func (st *State) BesideParent(a *Agent) bool {
	parent := st.Agent(a.Parent)
	return parent != nil && parent.Checkout == a.Checkout
}

// Reachable reports whether the agent can still be expected to hear an alert.
func (st *State) Reachable(a *Agent) bool {
	return st.Live(a) || a.State == team.Idle && st.Now.Sub(a.Seen) < team.MaxIdle
}

// Others returns the reachable agents besides a, the latest heard from first.
func (st *State) Others(a *Agent) []*Agent {
	found := make([]*Agent, 0, len(st.Present))
	for b := range st.Present {
		if b != a && st.Reachable(b) {
			found = append(found, b)
		}
	}
	slices.SortFunc(found, ByRecency)
	return found
}

// SortedAgents returns the agents that have not gone, in a fixed order.
func (st *State) SortedAgents() []*Agent {
	return slices.SortedFunc(maps.Keys(st.Present), func(a, b *Agent) int { return cmp.Compare(a.Name, b.Name) })
}

// AgentsAt returns the reachable agents at an address, except one, which may be nil.
// A name comes before a role that is spelled the same.
func (st *State) AgentsAt(address team.Name, except *Agent) []*Agent {
	if a := st.Agent(address); a != nil && a != except && st.Reachable(a) {
		return []*Agent{a}
	}
	elsewhere := func(a *Agent) bool { return !address.Is(team.Everyone) && !a.Role.Is(address) }
	return slices.DeleteFunc(st.Others(except), elsewhere)
}

// PersonOf returns a member's person, who is not an agent of the team and holds only its recent calls. With
// keep, a member who was not known is known from now on.
func (st *State) PersonOf(member string, keep bool) *Agent {
	p := st.Persons[member]
	if p == nil {
		p = &Agent{Name: team.PersonOf(member), Profile: team.Profile{Member: member}}
		if keep {
			st.Persons[member] = p
		}
	}
	return p
}

// MemberOf returns the member that an agent or person belongs to, even if the agent has been removed.
func (st *State) MemberOf(n team.Name) string {
	if a := st.Agent(n); a != nil {
		return a.Member
	}
	if member, _ := n.Split(); st.Persons[member] != nil {
		return member
	}
	return ""
}

// IsPersonOf reports whether a is the person of whoever has the name, or the owner's.
func (st *State) IsPersonOf(a *Agent, n team.Name) bool {
	return a.Name == team.Person || a.Name.IsPerson() && a.Member == st.MemberOf(n)
}

// ApplyJoin applies a [team.Joined] event.
func (st *State) ApplyJoin(e team.Event) {
	a := st.Agent(e.Agent)
	if a == nil {
		a = &Agent{Name: e.Agent, Parent: e.Parent, State: team.Gone, Period: e.Seq}
		st.Agents[e.Agent.Fold()] = a
		st.PersonOf(e.Profile.Member, true)
		stem := e.Profile.NamePrefix()
		if suffix, ok := strings.CutPrefix(string(e.Agent), stem); ok {
			n, _ := strconv.ParseInt(suffix, 10, 32)
			st.Named[stem] = max(st.Named[stem], int(n))
		}
	}
	if e.Successor {
		a.Began = e.Seq
		a.Heard = nil
		st.KeepKeys(a, 0)
	}
	applyArrival(a, &e)
	a.Profile = *e.Profile
	if a.State == team.Gone {
		a.State = team.Busy
		st.Present[a] = true
	}
	for _, key := range e.Keys {
		if old := st.ByKey[ScopedKey{a.Member, key}]; old != nil {
			old.Keys = slices.DeleteFunc(old.Keys, func(k string) bool { return k == key })
		}
		a.Keys = append(a.Keys, key)
		st.ByKey[ScopedKey{a.Member, key}] = a
	}
	st.KeepKeys(a, maxKeys)
}

// KeepKeys forgets all but the agent's latest keys. A session that is resumed under
// one of the others is another agent.
func (st *State) KeepKeys(a *Agent, n int) {
	for ; len(a.Keys) > n; a.Keys = a.Keys[1:] {
		delete(st.ByKey, ScopedKey{a.Member, a.Keys[0]})
	}
}

// ApplyState applies a [team.Became] event.
func (st *State) ApplyState(a *Agent, e team.Event) {
	a.State = e.State
	if a.State == team.Gone {
		st.passChangesToParent(a, e.At)
		st.Free(a, e.Seq)
		delete(st.Present, a)
		a.Process = ""
		a.Recent = nil
		a.Told = nil
		a.Knows = nil
		a.Held = nil
		a.Awaits = nil
	}
}

// Remove forgets an agent that has long gone.
func (st *State) Remove(a *Agent) {
	st.KeepKeys(a, 0)
	delete(st.Agents, a.Name.Fold())
}

// RestoreAgent adds an agent and its claims from a snapshot.
func (st *State) RestoreAgent(a *Agent, claims []*Claim) {
	a.SeenStored = a.Seen
	st.Agents[a.Name.Fold()] = a
	if a.State != team.Gone {
		st.Present[a] = true
	}
	for _, key := range a.Keys {
		st.ByKey[ScopedKey{a.Member, key}] = a
	}
	for _, c := range claims {
		st.addClaim(a, c)
		if c.Changed > 0 {
			a.updateLatest(c)
		}
	}
}

// Alone reports whether no agent besides a can be reached.
func (st *State) Alone(a *Agent) bool {
	for b := range st.Present {
		if b != a && st.Reachable(b) {
			return false
		}
	}
	return true
}
