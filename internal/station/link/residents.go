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

// The residents are this machine's agents in the team, with what the hub is not told of
// them: only this machine can see that a process has died. They are kept in a file,
// for the next run. The link's lock guards them.
type residents struct {
	path    string
	agents  map[string]*resident // by [agentKey]
	unsaved bool
}

// A resident is an agent as the station knows it.
type resident struct {
	Who  team.Who  `json:"who"`
	Name team.Name `json:"name,omitempty"` // the hub's for it
	Seen time.Time `json:"-"`
}

func loadResidents(dir string) *residents {
	r := &residents{path: filepath.Join(dir, "agents.json"), agents: make(map[string]*resident)}
	var saved map[string]resident
	if data, err := os.ReadFile(r.path); err == nil && json.Unmarshal(data, &saved) == nil { // without it, agents expire
		for key, a := range saved {
			a.Seen = time.Now()
			r.agents[key] = &a
		}
	}
	return r
}

func (r *residents) save(log *slog.Logger) {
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

// see notes an unfiltered call, and reports whether the residents need saving.
func (r *residents) see(key string, c team.Call) bool {
	a, w := r.agents[key], c.Who
	switch {
	case w.Person || c.Outcome != nil:
	case c.Then == team.Gone || c.Then == team.Disconnected && a != nil && !a.Who.Hooked:
		delete(r.agents, key)
		r.unsaved = r.unsaved || a != nil
	case a == nil:
		r.agents[key], r.unsaved = &resident{Who: w, Seen: time.Now()}, true
	default:
		was := a.Who.Profile
		p := &a.Who.Profile
		p.Process, p.Repository, p.Checkout = cmp.Or(w.Process, p.Process), cmp.Or(w.Repository, p.Repository), cmp.Or(w.Checkout, p.Checkout)
		p.Hooked = p.Hooked || w.Hooked
		a.Seen, r.unsaved = time.Now(), r.unsaved || *p != was
	}
	return r.unsaved
}

// name notes what the hub has called an agent, if it has, and returns the best name known.
func (r *residents) name(key string, given team.Name, w team.Who) team.Name {
	if a := r.agents[key]; a != nil {
		a.Name = cmp.Or(given, a.Name)
		given = a.Name
	}
	return cmp.Or(given, w.Name, w.Suggested, team.Name(w.Client))
}

// all returns the agents, but not their subagents, which go with them.
func (r *residents) all() (agents []team.Who) {
	for _, key := range slices.Sorted(maps.Keys(r.agents)) {
		if a := r.agents[key]; a.Who.Subagent == "" {
			agents = append(agents, a.Who)
		}
	}
	return agents
}

// restore gives an agent that the hub has described its local keys and process back.
func (r *residents) restore(known team.Who, m machine.Machine) team.Who {
	for _, w := range r.all() {
		for _, key := range w.Keys {
			if i := slices.Index(known.Keys, m.Alias(key)); i >= 0 {
				known.Keys[i], known.Process = key, cmp.Or(w.Process, known.Process)
			}
		}
	}
	return known
}

// farewell returns the filtered call by which an agent goes.
func (l *Link) farewell(w team.Who) team.Call {
	w.Profile = team.Profile{}
	return l.Filter.call(context.Background(), team.Call{ID: rand.Text(), Who: w, Then: team.Gone, Carry: team.CarryNone})
}

// bury queues a farewell for each agent for which gone holds.
func (l *Link) bury(gone func(team.Profile) bool) {
	l.mu.Lock()
	maps.DeleteFunc(l.residents.agents, func(_ string, a *resident) bool { return time.Since(a.Seen) > team.MaxIdle })
	agents := l.residents.all()
	l.mu.Unlock()
	for _, w := range agents {
		if !gone(w.Profile) {
			continue
		}
		c := l.farewell(w)
		l.mu.Lock()
		// The session may have been resumed meanwhile, in another process.
		if a := l.residents.agents[agentKey(c.Who)]; a != nil && a.Who.Profile == w.Profile && l.ctx.Err() == nil {
			if _, err := l.outbox.add(c, time.Now(), false); err == nil {
				l.residents.see(agentKey(c.Who), c)
				l.rouse()
			}
		}
		l.mu.Unlock()
	}
}
