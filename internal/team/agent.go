package team

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team/match"
)

// A State says whether an agent is at work.
type State string

// The states of an agent.
const (
	Busy State = "busy"
	Idle State = "idle" // its turn has ended; it waits for its user
	Gone State = "gone"

	// Disconnected is only for [Call.Then]: a connection of the agent has
	// closed. It has gone, unless it has hooks to say so.
	Disconnected State = "disconnected"

	// Unchanged is only for [Call.Then]: the call may come during a turn or
	// between two.
	Unchanged State = "unchanged"
)

// An agent is one conversation of a client. Its exported fields are part of a
// snapshot.
type agent struct {
	Name   Name     `json:"name"`
	Parent Name     `json:"parent,omitempty"`
	Keys   []string `json:"keys,omitempty"`
	Profile
	State State     `json:"state"`
	Seen  time.Time `json:"seen"`
	Began Seq       `json:"began,omitempty"` // earlier notes under its name are another conversation's

	// Stint identifies the run of work since the agent last freed everything.
	// What others were told about it holds for one stint.
	Stint  Seq    `json:"stint"`
	Intent intent `json:"intent"`

	Told   map[string][]Seq     `json:"told,omitempty"`  // by topic, the others' stints or intents
	Heard  map[string]bool      `json:"heard,omitempty"` // ids of notes
	Knows  map[string]knowledge `json:"knows,omitempty"` // of conflicts, by id
	Held   map[string]heldEdit  `json:"held,omitempty"`  // by conflict
	Awaits []Awaited            `json:"awaits,omitempty"`
	Queue  []*queued            `json:"queue,omitempty"`
	Wakes  []wake               `json:"wakes,omitempty"`
	Recent []pastCall           `json:"recent,omitempty"`

	Watches []*watch `json:"watches,omitempty"` // its alerts that await verdicts

	early  []*watch          // as in [Team.watchLeased]
	stored time.Time         // Seen, as of the last event
	claims map[string]*claim // by target key
	latest []*claim          // the last few that it changed, newest first
	work   match.Work        // of the intent's text
	topic  match.Terms       // of the intent's text and domain
	tags   []match.Terms     // of each entry of the domain that is not a path
}

type pastCall struct {
	Call string `json:"call"`
	ID   string `json:"id,omitempty"`
}

const (
	maxRecentCalls = 16
	maxPersonCalls = 256 // a person may do much else before they send a draft again
	maxKeys        = 32
)

func (a *agent) remember(call, id string) {
	limit := maxRecentCalls
	if a.Name.IsPerson() {
		limit = maxPersonCalls
	}
	if call != "" {
		a.Recent = lastN(append(a.Recent, pastCall{call, id}), limit)
	}
}

// recall reports whether a call has already taken effect, and what it made.
func (a *agent) recall(call string) (id string, ok bool) {
	i := slices.IndexFunc(a.Recent, func(p pastCall) bool { return p.Call == call })
	if i < 0 {
		return "", false
	}
	return a.Recent[i].ID, true
}

// kin reports whether a and b are one agent, or a subagent and its parent.
func kin(a, b *agent) bool { return a == b || a.Parent == b.Name || b.Parent == a.Name }

// live reports whether the agent's intent and touches count.
func (t *Team) live(a *agent) bool { return a.State != Gone && t.now.Sub(a.Seen) < t.ttl }

// MaxIdle is how long an agent whose hooks last said idle is believed to be there.
const MaxIdle = 24 * time.Hour

// reachable reports whether the agent can still be expected to hear an alert.
func (t *Team) reachable(a *agent) bool {
	return t.live(a) || a.State == Idle && t.now.Sub(a.Seen) < MaxIdle
}

// others returns the reachable agents besides a, the latest heard from first.
func (t *Team) others(a *agent) []*agent {
	found := make([]*agent, 0, len(t.present))
	for b := range t.present {
		if b != a && t.reachable(b) {
			found = append(found, b)
		}
	}
	slices.SortFunc(found, byRecency)
	return found
}

func byRecency(a, b *agent) int {
	if c := b.Seen.Compare(a.Seen); c != 0 {
		return c
	}
	return cmp.Compare(a.Name, b.Name)
}

func (t *Team) agent(name Name) *agent { return t.agents[name.fold()] }

// find returns the agent that w identifies, ignoring w.Subagent. It is never
// another member's.
func (t *Team) find(w Who) *agent {
	if w.Name != "" {
		if a := t.agent(qualified(w.Member, unqualified(w.Member, w.Name))); a != nil && a.Member == w.Member {
			return a
		}
		return nil
	}
	for _, key := range w.Keys {
		if a := t.byKey[scopedKey{w.Member, key}]; a != nil {
			return a
		}
	}
	return nil
}

// admit returns the caller, introducing it if it is new. It returns nil and no
// error for a farewell from an agent that is not there.
func (t *Team) admit(c Call) (*agent, error) {
	w := c.Who
	if w.Person {
		return t.personOf(w.Member, false), nil
	}
	leaving := c.Then == Gone || c.Then == Disconnected
	if w.Subagent == "" {
		return t.enter(w, nil, leaving)
	}
	// A subagent may work elsewhere, which says nothing of where its parent is.
	elder := w
	elder.Checkout, elder.Branch = "", ""
	parent, err := t.enter(elder, nil, leaving)
	if parent == nil {
		return nil, err
	}
	t.hearFrom(parent, parent.State)
	w.Name, w.Suggested, w.Keys = "", "", []string{"subagent:" + string(parent.Name) + ":" + w.Subagent}
	w.Role, w.TokenRole = "", ""
	return t.enter(w, parent, leaving)
}

func (t *Team) enter(w Who, parent *agent, leaving bool) (*agent, error) {
	a := t.find(w)
	if a != nil {
		t.expire(a)
	}
	absent := a == nil || a.State == Gone
	switch {
	case absent && leaving:
		return nil, nil
	case a == nil && w.Name != "" && !t.mayTake(w, w.Name):
		return nil, fault.New(fault.Refused, "the name %s is another member's: choose one of your own", w.Name)
	case absent && len(t.present) >= MaxAgents:
		return nil, fault.New(fault.Limit, "the team is at its limit of %d agents: wait for some to go, or use another team", MaxAgents)
	case absent && overShare(w.Member, MaxAgents, len(t.present), maps.Keys(t.present), func(a *agent) Name { return a.Name }):
		return nil, errOverShare(w.Member, MaxAgents, "agents")
	}
	join := Event{Kind: Joined, Agent: w.Name}
	profile := w.Profile
	if a != nil {
		join.Agent, profile = a.Name, a.updated(w.Profile)
	} else if w.Name == "" {
		join.Agent = t.christen(w, parent)
		join.Heir = t.agent(join.Agent) != nil
	}
	profile.Role = w.role(profile.Role)
	for _, key := range w.Keys {
		if a == nil || t.byKey[scopedKey{w.Member, key}] != a {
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
	return t.agent(join.Agent), nil
}

func (p Profile) updated(q Profile) Profile {
	if q.Checkout != "" {
		p.Checkout, p.Branch, p.Repository = q.Checkout, q.Branch, cmp.Or(q.Repository, p.Repository)
	}
	p.Client, p.Role, p.Process = cmp.Or(q.Client, p.Client), cmp.Or(q.Role, p.Role), cmp.Or(q.Process, p.Process)
	p.Hooked, p.Replica = p.Hooked || q.Hooked, cmp.Or(q.Replica, p.Replica)
	return p
}

// christen picks the suggested name if it is free, or else one that no agent of
// the team has had: "claude-3", or "claude-3.1" for its subagent. A conversation
// with hooks also takes the name of an agent that is known by nothing else.
func (t *Team) christen(w Who, parent *agent) Name {
	if w.Suggested != "" && t.mayTake(w, w.Suggested) {
		if a := t.agent(w.Suggested); a == nil || a.State == Gone || w.Hooked && len(a.Keys) == 0 {
			return w.Suggested
		}
	}
	stem := w.stem()
	if parent != nil {
		stem = string(parent.Name) + "."
	}
	for n := t.named[stem] + 1; ; n++ {
		if name := Name(stem + strconv.Itoa(n)); t.agent(name) == nil {
			return name
		}
	}
}

func (p Profile) stem() string {
	return string(qualified(p.Member, unqualified(p.Member, Name(cmp.Or(p.Client, "agent"))))) + "-"
}

func (t *Team) applyJoin(e Event) {
	a := t.agent(e.Agent)
	if a == nil {
		a = &agent{Name: e.Agent, Parent: e.Parent, State: Gone, Stint: e.Seq}
		t.agents[e.Agent.fold()] = a
		t.personOf(e.Profile.Member, true)
		stem := e.Profile.stem()
		if suffix, ok := strings.CutPrefix(string(e.Agent), stem); ok {
			n, _ := strconv.ParseInt(suffix, 10, 32)
			t.named[stem] = max(t.named[stem], int(n))
		}
	}
	if e.Heir {
		a.Began, a.Heard = e.Seq, nil
		t.keepKeys(a, 0)
	}
	if a.Profile = *e.Profile; a.State == Gone {
		a.State, t.present[a] = Busy, true
	}
	for _, key := range e.Keys {
		if old := t.byKey[scopedKey{a.Member, key}]; old != nil {
			old.Keys = slices.DeleteFunc(old.Keys, func(k string) bool { return k == key })
		}
		a.Keys, t.byKey[scopedKey{a.Member, key}] = append(a.Keys, key), a
	}
	t.keepKeys(a, maxKeys)
}

// keepKeys forgets all but the agent's latest keys. A session that is resumed under
// one of the others is another agent.
func (t *Team) keepKeys(a *agent, n int) {
	for ; len(a.Keys) > n; a.Keys = a.Keys[1:] {
		delete(t.byKey, scopedKey{a.Member, a.Keys[0]})
	}
}

// settle puts the caller in the state that follows its call.
func (t *Team) settle(a *agent, c Call, alerted bool) {
	next := cmp.Or(c.Then, Busy)
	switch {
	case next == Disconnected && a.Hooked:
		return
	case next == Disconnected || next == Gone:
		t.leave(a)
		return
	case alerted && c.Carry != CarryAll: // they start or prolong a turn
		next = Busy
	case next == Unchanged:
		next = a.State
	}
	t.hearFrom(a, next)
}

// hearFrom notes a sign of life. Only a few are stored, and each change of state.
func (t *Team) hearFrom(a *agent, state State) {
	const heartbeatsPerTTL = 10
	if state != a.State || t.now.Sub(a.stored) > t.ttl/heartbeatsPerTTL {
		t.emit(Event{Kind: Became, Agent: a.Name, State: state})
	}
	a.Seen = t.now
}

// leave records that an agent has gone, with its subagents, and finds others for
// its tickets.
func (t *Team) leave(a *agent) {
	for _, b := range t.roll() {
		if b == a || b.Parent == a.Name {
			t.emit(Event{Kind: Became, Agent: b.Name, State: Gone})
		}
	}
	t.reroute()
}

// roll returns the agents that have not gone, in a fixed order.
func (t *Team) roll() []*agent {
	return slices.SortedFunc(maps.Keys(t.present), func(a, b *agent) int { return cmp.Compare(a.Name, b.Name) })
}

func (t *Team) become(a *agent, e Event) {
	if a.State = e.State; a.State == Gone {
		t.bequeath(a, e.At)
		t.free(a, e.Seq)
		delete(t.present, a)
		a.Process, a.Recent, a.Knows, a.Held, a.Awaits = "", nil, nil, nil, nil
	}
}

// lose makes what the agent was told news again.
func (a *agent) lose(loss Loss) {
	a.Heard, a.Knows, a.Held = nil, nil, nil
	for _, q := range a.Queue { // these are still to come
		a.noteRaised(&q.Alert)
	}
	if loss == LostAll && a.Intent.Text != "" {
		a.Intent.Prompted = true
	}
}

func (t *Team) remove(a *agent) {
	t.keepKeys(a, 0)
	delete(t.agents, a.Name.fold())
}

// lastN returns the last n elements of s, reusing its storage.
func lastN[E any](s []E, n int) []E { return slices.Delete(s, 0, max(len(s)-n, 0)) }

// firstN returns the first n elements of s.
func firstN[E any](s []E, n int) []E { return s[:min(len(s), n)] }
