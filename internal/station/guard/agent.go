package guard

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/proc"
	"huddle/internal/team"
)

// An AgentID identifies a conversation. Unlike its name, it is known before the hub has answered, and stays
// the same when the repository joins another team.
type AgentID string

// An Agent is what the guard knows of a conversation.
type Agent struct {
	ID      AgentID   `json:"id"`
	Parent  AgentID   `json:"parent,omitempty"`
	Name    team.Name `json:"name,omitempty"`    // "" until the hub has given it
	Process string    `json:"process,omitempty"` // as [proc.Running] takes it
	Idle    bool      `json:"idle,omitempty"`    // its turn has ended
	Ended   bool      `json:"ended,omitempty"`

	// The guard sets these.
	Began time.Time `json:"began"`
	Seen  time.Time `json:"seen"`
}

// Observe records an event of an agent. An empty name leaves the known one.
func (g *Guard) Observe(a Agent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	a.Seen = time.Now()
	a.Began = a.Seen
	known := g.record.Agents[a.ID]
	if known != nil {
		a.Began = known.Began
		a.Name = cmp.Or(a.Name, known.Name)
	}
	g.unsaved = g.unsaved || known == nil || known.Name != a.Name || known.Ended != a.Ended
	g.record.Agents[a.ID] = &a
}

// gone reports whether the conversation has ended, or its client has exited.
func (a *Agent) gone() bool { return a.Ended || a.Process != "" && !proc.Running(a.Process) }

// HasLiveAuthor reports whether an agent that has changed a file in the checkout at root is still running.
func (g *Guard) HasLiveAuthor(root string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	authors := make(map[AgentID]bool)
	for _, f := range g.record.Files[root] {
		for _, id := range f.Authors {
			authors[id] = true
		}
	}
	for id := range authors {
		if a := g.record.Agents[id]; a != nil && !a.gone() {
			return true
		}
	}
	return false
}

// sameFamily reports whether a and b are one agent, or a subagent and its parent. A conversation that goes on
// after /clear has a new id and the same name.
func sameFamily(a, b *Agent) bool {
	return a.ID == b.ID || a.Parent == b.ID || b.Parent == a.ID || a.Name != "" && a.Name == b.Name
}

// An ownership is one agent's view of whose work is whose. It is a copy, so it needs no lock while git runs.
type ownership struct {
	actor    Agent
	root     string                       // of the actor's checkout
	files    map[string]map[string]owners // by root and path
	branches map[string]owners
	stashes  map[string]owners
}

// owners are the authors of one file, branch or stash, as an [ownership] sees them.
type owners struct {
	own    bool // the actor, its family, or an agent that it has taken over from
	others []Agent

	version conflict.Version // of a file
}

// ownershipLocked returns the view of an agent that works in the checkout at root.
func (g *Guard) ownershipLocked(id AgentID, root string) *ownership {
	o := &ownership{
		root:     root,
		files:    make(map[string]map[string]owners),
		branches: make(map[string]owners),
		stashes:  make(map[string]owners),
	}
	if actor := g.record.Agents[id]; actor != nil {
		o.actor = *actor
	}
	type authorAt struct {
		author AgentID
		home   bool
	}
	decided := make(map[authorAt]*Agent)
	ownersOf := func(a *authorship, where string) (found owners) {
		for _, author := range a.Authors {
			key := authorAt{author, where == root}
			if _, ok := decided[key]; !ok {
				decided[key] = g.otherOwnerLocked(o, author, key.home)
			}
			if other := decided[key]; other == nil {
				found.own = true
			} else if other.Name != "" && !slices.Contains(found.others, *other) {
				found.others = append(found.others, *other)
			}
		}
		return found
	}
	for where, files := range g.record.Files {
		o.files[where] = make(map[string]owners)
		for path, f := range files {
			if !f.Clean && len(f.Authors) > 0 {
				found := ownersOf(&f.authorship, where)
				found.version = f.Version
				o.files[where][path] = found
			}
		}
	}
	for name, a := range g.record.Branches {
		o.branches[name] = ownersOf(a, a.Root)
	}
	for commit, a := range g.record.Stashes {
		o.stashes[commit] = ownersOf(a, a.Root)
	}
	return o
}

// otherOwnerLocked returns the agent that answers for an author's work, or nil if that work is the actor's
// own. Home is set if the work is in the actor's checkout, which is the only place where it can take over.
func (g *Guard) otherOwnerLocked(o *ownership, id AgentID, home bool) *Agent {
	author := g.record.Agents[id]
	if author == nil {
		return new(Agent)
	}
	actor := &o.actor
	if author.Parent == "" || author.Parent != actor.Parent { // only subagents of one parent tell each other apart
		actor = cmp.Or(g.record.Agents[actor.Parent], actor)
		if parent := g.record.Agents[author.Parent]; parent != nil && (author.Ended || sameFamily(actor, parent)) {
			author = parent
		}
	}
	if sameFamily(actor, author) || home && g.hasTakenOverLocked(actor, author, o.root) {
		return nil
	}
	return author
}

// hasTakenOverLocked reports whether an agent is another's successor in a checkout. The other must have done
// nothing since the agent began: if they overlapped, they are siblings, whose finished work is still their own.
// If the other has only stopped, the agent must also have gone on with one of its files.
func (g *Guard) hasTakenOverLocked(actor, earlier *Agent, root string) bool {
	if !earlier.Seen.Before(actor.Began) {
		return false
	}
	if earlier.gone() {
		return true
	}
	for _, f := range g.record.Files[root] {
		if !f.Clean && slices.Contains(f.Authors, actor.ID) && slices.Contains(f.Authors, earlier.ID) {
			return earlier.Idle
		}
	}
	return false
}

// hasOthersWork reports whether another agent has uncommitted work in the checkout at root.
func (o *ownership) hasOthersWork(root string) bool {
	for _, owners := range o.files[root] {
		if len(owners.others) > 0 {
			return true
		}
	}
	return false
}
