package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/state"
)

// Identify returns all that is known of who an agent is, if it has not gone. For a
// subagent, [team.Who.Subagent] holds its own name.
func (t *Team) Identify(w team.Who) (team.Who, error) {
	a := t.state.Find(w)
	if a == nil || a.State == team.Gone {
		return team.Who{}, fault.New(
			fault.NotFound,
			"there is no agent %s in this team: huddle status lists them",
			cmp.Or(w.Name, "for this shell"),
		)
	}
	known := team.Who{Name: a.Name, Keys: slices.Clone(a.Keys), Profile: a.Profile}
	if a.Parent != "" {
		known.Subagent = string(a.Name)
	}
	return known, nil
}

// admit returns the caller, introducing it if it is new. It returns nil and no
// error for a farewell from an agent that is not there.
func (t *Team) admit(c team.Call) (*state.Agent, error) {
	w := c.Who
	if w.Person {
		return t.state.PersonOf(w.Member, false), nil
	}
	leaving := c.Then == team.Gone || c.Then == team.Disconnected
	if w.Subagent == "" {
		return t.enter(w, nil, leaving)
	}
	// A subagent may work elsewhere, which says nothing of where its parent is.
	parentWho := w
	parentWho.Checkout = ""
	parentWho.Branch = ""
	parent, err := t.enter(parentWho, nil, leaving)
	if parent == nil {
		return nil, err
	}
	t.markSeen(parent, parent.State)
	w.Name = ""
	w.Suggested = ""
	w.Keys = []string{"subagent:" + string(parent.Name) + ":" + w.Subagent}
	w.Role = ""
	w.TokenRole = ""
	return t.enter(w, parent, leaving)
}

func (t *Team) enter(w team.Who, parent *state.Agent, leaving bool) (*state.Agent, error) {
	a := t.state.Find(w)
	if a != nil {
		t.expire(a)
	}
	absent := a == nil || a.State == team.Gone
	switch {
	case absent && leaving:
		return nil, nil
	case a == nil && w.Name != "" && !mayTake(t.state, w, w.Name):
		return nil, fault.New(fault.Refused, "the name %s is another member's: choose one of your own", w.Name)
	case absent && len(t.state.Present) >= team.MaxAgents:
		return nil, fault.New(
			fault.Limit,
			"the team is at its limit of %d agents: wait for some to go, or use another team",
			team.MaxAgents,
		)
	case absent && overAgentShare(t.state, w.Member):
		return nil, errOverShare(w.Member, team.MaxAgents, "agents")
	}
	join := team.Event{Kind: team.Joined, Agent: w.Name}
	profile := w.Profile
	if a != nil {
		join.Agent = a.Name
		profile = a.Updated(w.Profile)
	} else if w.Name == "" {
		join.Agent = chooseName(t.state, w, parent)
		join.Successor = t.state.Agent(join.Agent) != nil
	}
	profile.Role = w.GrantedRole(profile.Role)
	for _, key := range w.Keys {
		if a == nil || t.state.ByKey[state.ScopedKey{Member: w.Member, Key: key}] != a {
			join.Keys = append(join.Keys, key)
		}
	}
	if absent || profile != a.Profile || len(join.Keys) > 0 {
		if parent != nil {
			join.Parent = parent.Name
		}
		join.Profile = new(profile)
		t.emit(join)
	}
	return t.state.Agent(join.Agent), nil
}

// leave records that an agent has gone, with its subagents, and finds others for
// its tickets.
func (t *Team) leave(a *state.Agent) {
	for _, b := range t.state.SortedAgents() {
		if b == a || b.Parent == a.Name {
			t.emit(team.Event{Kind: team.Became, Agent: b.Name, State: team.Gone})
		}
	}
	t.reroute()
}

// chooseName picks the suggested name if it is free, or else one that no agent of
// the team has had: "claude-3", or "claude-3.1" for its subagent. A conversation
// with hooks also takes the name of an agent that is known by nothing else.
func chooseName(st *state.State, w team.Who, parent *state.Agent) team.Name {
	if w.Suggested != "" && mayTake(st, w, w.Suggested) {
		if a := st.Agent(w.Suggested); a == nil || a.State == team.Gone || w.Hooked && len(a.Keys) == 0 {
			return w.Suggested
		}
	}
	stem := w.NamePrefix()
	if parent != nil {
		stem = string(parent.Name) + "."
	}
	for n := st.Named[stem] + 1; ; n++ {
		if name := team.Name(stem + strconv.Itoa(n)); st.Agent(name) == nil {
			return name
		}
	}
}

// updateState puts the caller in the state that follows its call.
func (t *Team) updateState(a *state.Agent, c team.Call, alerted bool) {
	next := cmp.Or(c.Then, team.Busy)
	switch {
	case next == team.Disconnected && a.Hooked:
		return
	case next == team.Disconnected || next == team.Gone:
		t.leave(a)
		return
	case alerted && c.Carry != team.CarryAll: // they start or prolong a turn
		next = team.Busy
	case next == team.Unchanged:
		next = a.State
	}
	t.markSeen(a, next)
}

// markSeen records that an agent has been heard from. An event is stored for each change of state, but only
// now and then for a call that changes none.
func (t *Team) markSeen(a *state.Agent, state team.State) {
	const heartbeatsPerTTL = 10
	if state != a.State || t.state.Now.Sub(a.SeenStored) > t.state.TTL/heartbeatsPerTTL {
		t.emit(team.Event{Kind: team.Became, Agent: a.Name, State: state})
	}
	a.Seen = t.state.Now
}

// overAgentShare reports whether a member has as many agents here as one member may.
func overAgentShare(st *state.State, member string) bool {
	nameOf := func(a *state.Agent) team.Name { return a.Name }
	return overShare(member, team.MaxAgents, len(st.Present), maps.Keys(st.Present), nameOf)
}
