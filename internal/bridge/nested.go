package bridge

import (
	"cmp"
	"slices"
)

// parentOf returns the turn from within which a call is made, or nil, and the tasks of other hubs that
// the call has passed through since. A process that is kept between turns still names the task that
// started it, so that task's id finds the queue, whose first turn is the one running now.
func (g *Gateway) parentOf(by Caller) (parent *turn, laterTasks []string) {
	if len(by.Chain) == 0 && by.Agent == "" && by.Session == "" {
		return nil, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, id := range slices.Backward(by.Chain) {
		if q := g.openers[id]; q != nil && len(q.turns) > 0 {
			return q.turns[0], by.Chain[i+1:]
		}
	}
	for _, q := range g.openers {
		if len(q.turns) > 0 && q.isPeerLocked(by) {
			return q.turns[0], nil
		}
	}
	return nil, nil
}

// isPeerLocked reports whether a caller is the agent that runs the queue's turns.
func (q *turnQueue) isPeerLocked(by Caller) bool {
	if !q.peer.Process {
		return q.peer.Self.same(by)
	}
	if by.Agent == q.key.agent() {
		return true
	}
	return by.Session != "" && q.token != nil && by.Session == q.token()
}

// same reports whether two callers are known to be one agent.
func (c Caller) same(d Caller) bool {
	sameName := c.Agent != "" && c.Agent == d.Agent && c.Team == d.Team
	sameSession := c.Session != "" && c.Session == d.Session
	return sameName || sameSession
}

// bind limits a nested call to the rights of this turn: a peer can do no more through another than its
// own caller could. Anyone can name a chain, so a chain never turns one member into another.
func (t *turn) bind(by Caller, req Request, laterTasks []string) (Caller, Request) {
	by.Member = cmp.Or(by.Member, t.by.Member)
	by.Local = by.Local && t.by.Local
	by.Chain = slices.Concat(t.chain(), laterTasks)
	req.ReadOnly = req.ReadOnly || t.opts.ReadOnly
	if !by.Local {
		req.Allow = nil
		req.Writable = nil
	}
	if as, ok := Lookup(t.opts.Env, AsVariable); ok {
		req.As = as
	}
	return by, req
}

// member returns whose tasks a caller may see, or "" for everyone's. A process that
// works for a member reaches the hub as the owner does, and sees only that member's.
func (g *Gateway) member(by Caller) string {
	if by.Member == "" {
		if parent, _ := g.parentOf(by); parent != nil && parent.peer.Process {
			return parent.by.Member
		}
	}
	return by.Member
}
