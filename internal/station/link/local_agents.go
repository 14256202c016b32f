package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/station/machine"
	"huddle/internal/team"
)

// agentKey tells the makers of filtered calls apart.
func agentKey(w team.Who) string {
	switch {
	case w.Person:
		return string(team.Person)
	case w.Name != "" || len(w.Keys) == 0:
		return strings.ToLower(string(w.Name)) + " " + w.Subagent
	}
	return w.Keys[0] + " " + w.Subagent
}

// localAgents holds this machine's agents in the team, with what the hub is not told of them,
// since only this machine can see that a process has died. It is kept in a file for the next
// run. The link's lock guards it.
type localAgents struct {
	path    string
	agents  map[string]*localAgent // by [agentKey]
	unsaved bool
}

// A localAgent is an agent as the station knows it.
type localAgent struct {
	Who  team.Who  `json:"who"`
	Name team.Name `json:"name,omitempty"` // what the hub calls it
	Seen time.Time `json:"-"`
}

func loadLocalAgents(dir string) *localAgents {
	r := &localAgents{path: filepath.Join(dir, "agents.json"), agents: make(map[string]*localAgent)}
	var saved map[string]localAgent
	data, _ := os.ReadFile(r.path) // without it, agents expire
	if json.Unmarshal(data, &saved) == nil {
		for key, a := range saved {
			a.Seen = time.Now()
			r.agents[key] = &a
		}
	}
	return r
}

func (r *localAgents) save(log *slog.Logger) {
	if !r.unsaved {
		return
	}
	r.unsaved = false
	data, err := json.Marshal(r.agents)
	if err == nil {
		err = os.WriteFile(r.path, data, 0o600)
	}
	if err != nil {
		log.Warn("after a restart, crashed agents will go unnoticed until they expire", "error", err)
	}
}

// record notes an unfiltered call, and reports whether the file needs saving.
func (r *localAgents) record(key string, c team.Call) bool {
	a := r.agents[key]
	w := c.Who
	left := c.Then == team.Disconnected && a != nil && !a.Who.Hooked
	switch {
	case w.Person || c.Outcome != nil:
	case c.Then == team.Gone || left:
		delete(r.agents, key)
		r.unsaved = r.unsaved || a != nil
	case a == nil:
		r.agents[key] = &localAgent{Who: w, Seen: time.Now()}
		r.unsaved = true
	default:
		was := a.Who.Profile
		p := &a.Who.Profile
		p.Process = cmp.Or(w.Process, p.Process)
		p.Repository = cmp.Or(w.Repository, p.Repository)
		p.Checkout = cmp.Or(w.Checkout, p.Checkout)
		p.Hooked = p.Hooked || w.Hooked
		a.Seen = time.Now()
		r.unsaved = r.unsaved || *p != was
	}
	return r.unsaved
}

// name notes what the hub has called an agent, if it has, and returns the best name known.
func (r *localAgents) name(key string, given team.Name, w team.Who) team.Name {
	if a := r.agents[key]; a != nil {
		a.Name = cmp.Or(given, a.Name)
		given = a.Name
	}
	return cmp.Or(given, w.Name, w.Suggested, team.Name(w.Client))
}

// all returns the agents, but not their subagents, which go with them.
func (r *localAgents) all() (agents []team.Who) {
	for _, key := range slices.Sorted(maps.Keys(r.agents)) {
		if a := r.agents[key]; a.Who.Subagent == "" {
			agents = append(agents, a.Who)
		}
	}
	return agents
}

// restore gives an agent that the hub has described its local keys and process back.
func (r *localAgents) restore(known team.Who, m machine.Machine) team.Who {
	for _, w := range r.all() {
		for _, key := range w.Keys {
			if i := slices.Index(known.Keys, m.Alias(key)); i >= 0 {
				known.Keys[i] = key
				known.Process = cmp.Or(w.Process, known.Process)
			}
		}
	}
	return known
}

// goneCall returns the filtered call that says that an agent has gone.
func (l *Link) goneCall(w team.Who) team.Call {
	w.Profile = team.Profile{}
	return l.Filter.call(context.Background(),
		team.Call{ID: rand.Text(), Who: w, Then: team.Gone, Carry: team.CarryNone})
}

// reap queues a call that says that it has gone, for each agent for which gone holds.
func (l *Link) reap(gone func(team.Profile) bool) {
	l.mu.Lock()
	maps.DeleteFunc(l.localAgents.agents,
		func(_ string, a *localAgent) bool { return time.Since(a.Seen) > team.MaxIdle })
	agents := l.localAgents.all()
	l.mu.Unlock()
	for _, w := range agents {
		if !gone(w.Profile) {
			continue
		}
		c := l.goneCall(w)
		l.mu.Lock()
		// The session may have been resumed meanwhile, in another process.
		if a := l.localAgents.agents[agentKey(c.Who)]; a != nil && a.Who.Profile == w.Profile && l.ctx.Err() == nil {
			if _, err := l.outbox.add(c, time.Now(), false); err == nil {
				l.localAgents.record(agentKey(c.Who), c)
				l.wakeSender()
			}
		}
		l.mu.Unlock()
	}
}
