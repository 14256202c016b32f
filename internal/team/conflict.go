package team

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// A Conflict is the record that git would not merge two sides. It stays one thing
// while its lines change, and so holds none of them.
type Conflict struct {
	ID         string        `json:"id"`
	Repository string        `json:"repository"` // "" if it is between two clones
	File       string        `json:"file"`
	Kind       conflict.Kind `json:"kind"`
	Sides      [2]Side       `json:"sides"`
	Yields     int           `json:"yields"`            // the side that should
	Resumed    bool          `json:"resumed,omitempty"` // it ended lately, and is back as it was
	Since      Seq           `json:"since,omitempty"`   // the event before the one that recorded it
}

// A Side is a checkout, or the trunk, in a [Conflict].
type Side struct {
	Checkout string `json:"checkout,omitempty"` // "" for the trunk
	ID       string `json:"id,omitempty"`       // the checkout's, by which it is known after a move
	Name     string `json:"name"`
	Path     string `json:"path,omitempty"` // set if it has the file under another path
	By       []Name `json:"by,omitempty"`   // the agents that had changed the file there

	Repository string `json:"repository,omitempty"` // set if the other side's is another
}

// Abandonment is how long work that no agent attends to still counts.
const Abandonment = 7 * 24 * time.Hour

// A conflictbook holds the conflicts that stand.
type conflictbook struct {
	byID       map[string]*Conflict
	byCheckout map[string]map[string]*Conflict
	surveys    map[string]*survey   // by repository
	crossings  map[string]*crossing // by id
	endings    map[string]ending    // of the last while, by id
}

func newConflictbook() conflictbook {
	return conflictbook{
		byID: make(map[string]*Conflict), byCheckout: make(map[string]map[string]*Conflict),
		surveys: make(map[string]*survey), crossings: make(map[string]*crossing), endings: make(map[string]ending),
	}
}

func (b *conflictbook) add(c *Conflict) {
	b.byID[c.ID] = c
	for _, side := range c.Sides {
		if b.byCheckout[side.Checkout] == nil {
			b.byCheckout[side.Checkout] = make(map[string]*Conflict)
		}
		b.byCheckout[side.Checkout][c.ID] = c
	}
}

func (t *Team) applyResolved(id string) {
	b := &t.conflicts
	for _, side := range b.byID[id].Sides {
		if delete(b.byCheckout[side.Checkout], id); len(b.byCheckout[side.Checkout]) == 0 {
			delete(b.byCheckout, side.Checkout)
		}
	}
	delete(b.byID, id)
	for a := range t.present {
		delete(a.Knows, id)
	}
}

func (b *conflictbook) sorted() []*Conflict { return slices.SortedFunc(maps.Values(b.byID), byFile) }

func byFile(c, d *Conflict) int {
	return cmp.Or(cmp.Compare(c.File, d.File), cmp.Compare(c.Sides[0].Checkout, d.Sides[0].Checkout), cmp.Compare(c.Sides[1].Checkout, d.Sides[1].Checkout))
}

// withTrunk reports whether a checkout's file conflicts with the trunk.
func (b *conflictbook) withTrunk(checkout, file string) bool {
	return b.byID[hash(file, conflict.Trunk, checkout)] != nil
}

// idOf names a conflict by its file and sides.
func idOf(c *conflict.Conflict) string { return hash(c.File, c.Sides[0].Checkout, c.Sides[1].Checkout) }

// digest stands for one side's lines in a conflict, as they would be shown.
func digest(c *conflict.Conflict, side int) string { return hash(shownLines(c, side)...) }

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// audible returns a conflict as it is now, or nil if it may not be spoken of.
func (t *Team) audible(c *Conflict) *conflict.Conflict {
	now, sides := t.conflicts.shown(c)
	if sides[0].Quiet || sides[1].Quiet || t.abandoned(sides[0]) || t.abandoned(sides[1]) {
		return nil
	}
	return now
}

// shown returns a conflict as the surveys show it, or nil if they do not, and its
// sides as their own stations describe them.
func (b *conflictbook) shown(c *Conflict) (now *conflict.Conflict, sides [2]Checkout) {
	for i, side := range c.Sides {
		if s := b.surveys[cmp.Or(side.Repository, c.Repository)]; s != nil {
			now, sides[i] = s.conflicts[c.ID], s.checkouts[side.Checkout]
		}
	}
	if x := b.crossings[c.ID]; x != nil && x.audible {
		return x.seen, sides
	} else if c.crosses() {
		return nil, sides
	}
	return now, sides
}

// abandoned reports whether a checkout's work has aged out.
func (t *Team) abandoned(c Checkout) bool {
	return !c.LastChange.IsZero() && t.now.Sub(c.LastChange) > Abandonment && len(t.residents(c.Root)) == 0
}

// A party is one side of a conflict, with the agents that answer for it.
type party struct {
	conflict.Side
	agents []*agent // the latest heard from first
	seen   bool     // they were seen to change the file, and do not merely work there
}

// party finds who answers for a side: those that have changed the file there,
// among them the named ones whose touches may since have been freed, or else all
// that work there, since a shell command changes files unseen.
func (t *Team) party(side conflict.Side, by []Name) party {
	p := party{Side: side, agents: t.changers(side)}
	for _, name := range by {
		if a := t.agent(name); a != nil && t.reachable(a) && !slices.Contains(p.agents, a) {
			p.agents = append(p.agents, a)
		}
	}
	if p.seen = len(p.agents) > 0; !p.seen && side.Checkout != conflict.Trunk {
		p.agents = t.residents(side.Checkout)
	}
	slices.SortFunc(p.agents, byRecency)
	return p
}

// without leaves out an agent that has worked on both sides.
func (p party) without(a *agent) party {
	p.agents = slices.DeleteFunc(p.agents, func(b *agent) bool { return b == a })
	return p
}

func (p party) isTrunk() bool { return p.Checkout == conflict.Trunk }

// changers returns the agents whose touches say that they changed a side's file.
func (t *Team) changers(side conflict.Side) (found []*agent) {
	if side.Checkout == conflict.Trunk {
		return nil
	}
	for c := range t.claims.Overlapping(target.File(side.Path)) {
		if c.agent.place(c.Checkout) == side.Checkout && c.Changed > 0 && t.reachable(c.agent) && !slices.Contains(found, c.agent) {
			found = append(found, c.agent)
		}
	}
	slices.SortFunc(found, byRecency)
	return found
}

// residents returns the agents in a checkout, less subagents beside their parents.
func (t *Team) residents(checkout string) (found []*agent) {
	for a := range t.present {
		if a.place(a.Checkout) != checkout || !t.reachable(a) {
			continue
		}
		if parent := t.agent(a.Parent); parent == nil || parent.Checkout != a.Checkout {
			found = append(found, a)
		}
	}
	return found
}

// A view is a conflict as it is now, seen from one side.
type view struct {
	*conflict.Conflict
	side  int
	rival party
}

// view returns a conflict as the agent on one side sees it, if it is audible.
func (t *Team) view(a *agent, c *Conflict, side int) (view, bool) {
	now := t.audible(c)
	if now == nil {
		return view{}, false
	}
	return view{now, side, t.party(now.Sides[1-side], c.Sides[1-side].By).without(a)}, true
}
