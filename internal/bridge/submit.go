package bridge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"huddle/internal/fault"
)

// Submit implements [Service].
func (g *Gateway) Submit(ctx context.Context, by Caller, req Request) (Task, error) {
	if err := req.Check(by); err != nil {
		return Task{}, err
	}
	key := req.messageKey(by)
	if req.Message == "" {
		return g.submit(ctx, by, req, key)
	}
	if t, found, err := g.findRepeat(ctx, by, key); found || err != nil {
		return t, err
	}
	t, err := g.submit(ctx, by, req, key)
	if err != nil { // a concurrent copy of the request may have been accepted in its place
		g.writer.sync()
		if first, found, err := g.findRepeat(ctx, by, key); found {
			return first, err
		}
	}
	return t, err
}

// submit acts on a request that is not known to be a retry.
func (g *Gateway) submit(ctx context.Context, by Caller, req Request, key MessageKey) (Task, error) {
	if req.Permit != nil {
		return g.permit(ctx, by, req.Task, *req.Permit, key)
	}
	t, err := g.prepare(ctx, by, req)
	if err != nil {
		return Task{}, err
	}
	t.message = key
	t.forwards = req.Forwards
	queued, err := g.enqueue(t, Event{Prompt: req.Prompt, Message: req.Message, Format: req.Format})
	if err != nil {
		return Task{}, err
	}
	return queued, t.awaitStored()
}

// prepare builds a turn, with all the checks that do not depend on what else is queued.
func (g *Gateway) prepare(ctx context.Context, by Caller, req Request) (*turn, error) {
	t := &turn{g: g, prompt: req.promptWithHint(), permits: req.Permits, fresh: req.Context == "" && req.Task == ""}
	if parent, laterTasks := g.parentOf(by); parent != nil {
		t.parent = parent
		by, req = parent.bind(by, req, laterTasks)
	}
	t.by = by
	t.last = req.Last
	key := ContextKey{Member: by.Member, Peer: req.Peer, ID: req.Context}
	var err error
	if req.Task != "" {
		if t.run, err = g.find(ctx, by, req.Task); err != nil {
			return nil, err
		}
		key = t.run.key
		if cmp.Or(req.Peer, key.Peer) != key.Peer || cmp.Or(req.Context, key.ID) != key.ID {
			return nil, fault.New(fault.Invalid,
				"task %s belongs to peer %s and context %s", req.Task, key.Peer, key.ID)
		}
	}
	p, err := g.findPeer(ctx, by, key.Peer)
	if err != nil {
		return nil, err
	}
	key.Peer = p.Name
	if t.fresh {
		key.ID = newID("ctx-", time.Now())
	}
	t.peer = p
	t.key = key
	t.opts = Options{
		Model: cmp.Or(req.Model, p.Model), ReadOnly: req.ReadOnly || p.ReadOnly,
		Allow: slices.Concat(p.Allow, req.Allow), Deny: slices.Concat(p.Deny, req.Deny), Steps: req.Steps,
	}
	if !t.opts.ReadOnly {
		t.opts.Writable = req.Writable
	}
	switch {
	case t.opts.ReadOnly && p.AsksFirst:
		t.permits = false
		t.opts.Allow = nil
	case req.ReadOnly && !p.ReadOnly: // what its config allows is for turns that may change things
		t.opts.Allow = req.Allow
	}
	if t.opts.Env, err = p.environ(g.cfg.Environ, req.Env); err != nil {
		return nil, err
	}
	if req.As != "" {
		t.opts.Env = append(t.opts.Env, AsVariable+"="+req.As)
	}
	var current string
	if p.Process && !t.fresh {
		if current, _, err = g.store.Context(ctx, key); err != nil {
			return nil, err
		}
	}
	t.resumable = req.Task == "" && t.canResume()
	t.opts.Dir, err = g.folder(ctx, p, by, req.Dir, current)
	return t, err
}

// enqueue queues a turn, and returns its task as it then stands.
func (g *Gateway) enqueue(t *turn, prompt Event) (Task, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.refusalLocked(t, g.queues[t.key]); err != nil {
		return Task{}, err
	}
	if t.run == nil {
		now := time.Now()
		t.run = newRun(g.writer, Record{Task: Task{
			ID: newID(TaskPrefix, now), Context: t.key.ID, Peer: t.key.Peer, Caller: t.by, Dir: t.opts.Dir,
			Title: title(prompt.Prompt), Created: now.UTC(), Resumable: t.resumable, Forwards: t.forwards,
		}})
	}
	queued, err := t.run.begin(t, prompt)
	if err != nil {
		return Task{}, err
	}
	g.queueLocked(t)
	return queued, nil
}

// queueLocked adds a turn to its context's queue, which it starts if there is none.
func (g *Gateway) queueLocked(t *turn) {
	g.runs[t.run.id] = t.run
	g.countLocked(t, 1)
	q := g.queues[t.key]
	if q == nil {
		q = &turnQueue{g: g, key: t.key, wake: make(chan struct{}, 1)}
		g.queues[t.key] = q
		g.workers.Go(q.serve)
	}
	q.pushLocked(t)
}

// dequeue removes a canceled turn that has not yet reached the front of its queue.
func (g *Gateway) dequeue(r *run) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if q := g.queues[r.key]; q != nil {
		if i := slices.IndexFunc(q.turns, func(t *turn) bool { return t.run == r }); i > 0 {
			g.countLocked(q.turns[i], -1)
			q.turns = slices.Delete(q.turns, i, i+1)
		}
	}
}

// countLocked adds n, which is 1 or -1, to the counts of unfinished turns.
func (g *Gateway) countLocked(t *turn, n int) {
	t.peer.turns += n
	g.pending += n * sizeOf(t.prompt)
	if t.parent != nil {
		t.peer.nested += n
	}
}

// refusalLocked returns why a turn cannot join a queue, or nil if it can. The queue may be nil.
func (g *Gateway) refusalLocked(t *turn, q *turnQueue) error {
	p := t.peer
	var ahead []*turn
	if q != nil {
		ahead = q.turns
	}
	for outer := t.parent; outer != nil; outer = outer.parent {
		if outer.key.Peer == p.Name {
			return fault.New(fault.Refused,
				"this call would loop: it is made from within task %s of peer %s; answer without asking it",
				outer.run.id, p.Name)
		}
	}
	switch {
	case p.lifetime.Err() != nil:
		return fault.New(fault.Unavailable, "%w", context.Cause(p.lifetime))
	case p.Self.same(t.by):
		return fault.New(fault.Refused, "this call would loop: peer %s is your own conversation", p.Name)
	case len(t.by.Chain) >= MaxChain:
		return fault.New(fault.Refused,
			"this call seems to loop: it is %d calls deep; answer without asking another peer", len(t.by.Chain))
	case len(ahead) >= MaxQueue:
		return fault.New(fault.Limit,
			"the context is at its limit of %d unfinished turns: wait for some, or cancel them", MaxQueue)
	case p.turns >= MaxTurns:
		return fault.New(fault.Limit,
			"peer %s is at its limit of %d unfinished turns: wait for some, or cancel them", p.Name, MaxTurns)
	case g.pending+sizeOf(t.prompt) > maxPending:
		return fault.New(fault.Limit,
			"unfinished turns are at their limit of %d MiB of prompts: wait for some, or cancel them", maxPending>>20)
	case len(ahead) > 0 && ahead[0].opts.Dir != t.opts.Dir:
		return fault.New(fault.Refused,
			"this context has just begun in %s: continue it from there, or start a new one", ahead[0].opts.Dir)
	case t.parent == nil:
		return nil

	// A nested turn blocks its parent. If it waited for an unrelated turn, which may be waiting for
	// that parent, both could wait for ever. So it needs no slot, and queues only behind turns with
	// the same parent.
	case p.nested >= p.Limit:
		return fault.New(fault.Limit,
			"peer %s is at its limit of %d calls from other peers: wait for one to end", p.Name, p.Limit)
	case slices.ContainsFunc(ahead, func(other *turn) bool { return other.parent != t.parent }):
		return fault.New(fault.Refused,
			"the context is busy with another caller's task, and waiting for it could loop: use a new context")
	}
	return nil
}
