package team

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// A stamp is a time in Unix milliseconds, or 0 for never. Claims are so many
// that the size of a [time.Time] would tell.
type stamp int64

func stampOf(t time.Time) stamp { return stamp(t.UnixMilli()) }

func (s stamp) time() time.Time { return time.UnixMilli(int64(s)) }

// A claim is all that one agent has to do with one target. It locks nothing.
type claim struct {
	Target   target.Target `json:"t"`
	Declared bool          `json:"d,omitempty"` // it is in the agent's domain
	Since    stamp         `json:"s,omitempty"` // when it became active
	Changed  stamp         `json:"c,omitempty"`
	Read     stamp         `json:"r,omitempty"`
	Checkout string        `json:"w,omitempty"` // where it was last seen to be touched

	agent *agent
}

// active reports whether the claim can overlap, given the time up to which
// touches have expired.
func (c *claim) active(horizon stamp) bool { return c.Declared || c.Changed > horizon }

func (c *claim) touched() stamp { return max(c.Changed, c.Read) }

// horizon returns the time up to which touches have expired.
func (t *Team) horizon() stamp { return stampOf(t.now.Add(-t.ttl)) }

func (t *Team) touch(a *agent, touch Touch) {
	reading, horizon := isReading(touch.Action), t.horizon()
	c := a.claims[touch.Target.Key()]
	first := c == nil || c.touched() <= horizon
	collides := !reading && (c == nil || c.Changed <= horizon || c.Checkout != touch.Checkout)
	switch {
	case c == nil && len(a.claims) >= MaxTouches:
		t.shed(a)
	case c != nil && c.Changed > 0 && c.Changed <= horizon:
		t.emit(Event{Kind: Lapsed, Agent: a.Name, Before: new(horizon.time().UTC())})
	}
	t.emit(Event{
		Kind: Touched, Agent: a.Name, Action: touch.Action, Reading: reading,
		Targets: []target.Target{touch.Target}, Checkout: touch.Checkout,
	})
	if collides {
		t.findOverlap(a.claims[touch.Target.Key()])
		t.reconsider(a.claims[touch.Target.Key()])
	}
	if first {
		t.handOver(a, nil, nil, []target.Target{touch.Target})
	}
}

// isReading reports whether an action leaves its target as it is. An action
// that is not understood counts as a change: a needless alert costs less than a
// missed one.
func isReading(action string) bool {
	reading := false
	for word := range match.Words(action) {
		switch match.Stem(strings.ToLower(word)) {
		case "edit", "write", "chang", "modifi", "updat", "fix", "delet", "remov", "creat", "add", "refactor", "renam", "rewrit",
			"ad", "wrote", "replac", "patch", "move", "merg", "appli", "format", "implement", "append", "insert", "overwrit", "save":
			return false
		case "read", "view", "open", "look", "inspect", "review", "search", "grep", "glob", "find", "list", "ls", "cat", "brows",
			"explor", "examin", "analyz", "analys", "studi", "scan", "check", "investig", "fetch", "get", "queri", "skim", "watch",
			"analysi", "audit", "research", "consult", "show", "diff":
			reading = true
		}
	}
	return reading
}

// shed makes room by lapsing the oldest tenth of an agent's touches.
func (t *Team) shed(a *agent) {
	var times []stamp
	for _, c := range a.claims {
		times = append(times, c.touched())
	}
	slices.Sort(times)
	t.emit(Event{Kind: Lapsed, Agent: a.Name, Before: new(times[len(times)/10].time().UTC())})
}

func (t *Team) claimOn(a *agent, name target.Target) *claim {
	c := a.claims[name.Key()]
	if c == nil {
		c = &claim{Target: name}
		t.file(a, c)
	}
	return c
}

func (t *Team) file(a *agent, c *claim) {
	if a.claims == nil {
		a.claims = make(map[string]*claim)
	}
	if c.agent = a; c.Checkout == a.Checkout {
		c.Checkout = a.Checkout // one copy of the string serves them all
	}
	a.claims[c.Target.Key()] = c
	t.claims.Add(c.Target, c)
}

func (t *Team) applyTouch(a *agent, e Event) {
	c, at := t.claimOn(a, e.Targets[0]), stampOf(e.At)
	if c.Checkout != e.Checkout && (!e.Reading || c.Changed == 0) {
		c.Checkout = e.Checkout
	}
	if e.Reading {
		c.Read = at
		return
	}
	if !c.active(0) {
		c.Since = at
	}
	c.Changed = at
	a.noteLatest(c)
}

// bequeath makes a subagent's changes its parent's when it goes: the files are
// still changed, and it is the parent who answers for them.
func (t *Team) bequeath(a *agent, at time.Time) {
	parent := t.agent(a.Parent)
	if parent == nil || parent.State == Gone {
		return
	}
	for _, c := range firstN(a.changes(0), max(MaxTouches-len(parent.claims), 0)) {
		t.applyTouch(parent, Event{At: at, Targets: []target.Target{c.Target}, Checkout: c.Checkout})
	}
}

const maxLatest = 5

// noteLatest keeps a.latest right after c has been changed.
func (a *agent) noteLatest(c *claim) {
	if !slices.Contains(a.latest, c) {
		a.latest = append(a.latest, c)
	}
	slices.SortFunc(a.latest, byLastChange)
	a.latest = firstN(a.latest, maxLatest)
}

func byLastChange(c, d *claim) int {
	if c.Changed != d.Changed {
		return cmp.Compare(d.Changed, c.Changed)
	}
	return cmp.Compare(c.Target, d.Target)
}

// changes returns the claims that a changed after the given time, newest first.
func (a *agent) changes(after stamp) []*claim {
	found := slices.DeleteFunc(slices.Collect(maps.Values(a.claims)), func(c *claim) bool { return c.Changed <= after })
	slices.SortFunc(found, byLastChange)
	return found
}

// lapse drops the agent's touches up to the horizon.
func (t *Team) lapse(a *agent, horizon stamp) {
	t.history.recordLapse(a, horizon, &t.words)
	for _, c := range a.claims {
		if c.Changed > 0 && c.Changed <= horizon && !c.Declared {
			t.endEpisode(c)
		}
		t.release(c, horizon)
	}
	a.latest = slices.DeleteFunc(a.latest, func(c *claim) bool { return c.Changed == 0 })
}

// release clears what has expired of a claim, and drops it if nothing is left.
func (t *Team) release(c *claim, horizon stamp) {
	if c.Changed <= horizon {
		c.Changed = 0
	}
	if c.Read <= horizon {
		c.Read = 0
	}
	if c.active(0) {
		return
	}
	delete(c.agent.Told, overlapTopic(c.Target))
	if c.Read == 0 {
		delete(c.agent.claims, c.Target.Key())
		t.claims.Remove(c.Target, c)
	}
}
