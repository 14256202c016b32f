package bridge

import (
	"cmp"
	"container/list"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"huddle/internal/sleep"
)

// A lane takes one context's turns in order, and keeps its conversation warm
// between them. It ends when it has neither.
type lane struct {
	g     *Gateway
	key   ContextKey
	nudge chan struct{} // tells it to look at its queue and its place again

	// The gateway's lock guards these.
	queue []*turn       // the first is at work, or about to be
	idle  *list.Element // its place among its peer's warm lanes, if it is one
	token func() string // of its conversation, while that is open

	// These are for its goroutine, which changes peer only while it is not idle.
	conv    Conversation
	peer    *peer
	opts    Options // of conv, as the turn had them
	opener  string  // the task for which conv was opened
	witness *witness
}

func (l *lane) pushLocked(t *turn) {
	l.queue = append(l.queue, t)
	l.wakeLocked()
}

// wakeLocked takes the lane off the warm list. If it then finds no turn, it closes.
func (l *lane) wakeLocked() {
	if l.idle != nil {
		l.peer.warm.Remove(l.idle)
		l.idle = nil
		sleep.Wake(l.nudge)
	}
}

func (l *lane) serve() {
	for {
		if t := l.next(); t != nil {
			l.take(t)
			continue
		}
		l.close()
		if l.retire() {
			return
		}
	}
}

// next returns the next turn, waiting for one as long as the lane may stay warm.
func (l *lane) next() *turn {
	g := l.g
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(l.queue) == 0 && l.conv != nil {
		warm := &l.peer.warm
		if l.idle = warm.PushBack(l); warm.Len() > 2*l.peer.Limit {
			warm.Front().Value.(*lane).wakeLocked()
		}
		g.mu.Unlock()
		select {
		case <-l.nudge:
		case <-l.peer.life.Done():
		case <-time.After(g.cfg.KeepWarm):
		}
		g.mu.Lock()
		l.wakeLocked()
		l.nudge = make(chan struct{}, 1) // a nudge that came too late must not end the next wait
	}
	if len(l.queue) == 0 {
		return nil
	}
	return l.queue[0]
}

// retire gives up the lane's context, unless a turn has come meanwhile.
func (l *lane) retire() bool {
	l.g.mu.Lock()
	defer l.g.mu.Unlock()
	if len(l.queue) > 0 {
		return false
	}
	delete(l.g.lanes, l.key)
	return true
}

// take sees the first turn through. It returns once the outcome is stored, so that
// a conversation opened later finds this one's token.
func (l *lane) take(t *turn) {
	var result Result
	err := t.awaitStored()
	if err == nil {
		result, err = l.work(t)
	}
	// The turn leaves the queue first, so that whoever hears of its end finds room.
	l.g.mu.Lock()
	l.queue = slices.Delete(l.queue, 0, 1)
	l.g.countLocked(t, -1)
	l.g.mu.Unlock()
	last := t.run.finish(t, result, err)
	t.stop(cmp.Or[error](err, endedError{}))
	_ = t.run.awaitStored(last) // if this fails, readers are told and the journal tries again
}

// work runs a turn once its peer has room. After an error, no process is left.
func (l *lane) work(t *turn) (result Result, err error) {
	if t.parent == nil && !t.resumed { // resumed work is under way already
		select {
		case t.peer.slots <- struct{}{}:
			defer func() { <-t.peer.slots }()
		case <-t.ctx.Done():
		}
	}
	if t.ctx.Err() != nil || !t.run.start(t) {
		return Result{}, context.Cause(t.ctx)
	}
	defer t.watch()()
	if peer, ok := t.peer.Peer.(Resumer); ok && t.resumable {
		return t.runResumable(peer)
	}
	if err = l.open(t); err == nil {
		t.witness = l.witness
		t.witness.begin(t)
		result, err = l.conv.Prompt(t.ctx, t.prompt, t)
		t.run.remember(l.conv.Token())
		t.witness.end()
	}
	if err = cmp.Or(context.Cause(t.ctx), err); err != nil {
		l.close()
	}
	return result, err
}

// open makes sure of a conversation that runs as the turn asks.
func (l *lane) open(t *turn) (err error) {
	if l.conv != nil && l.peer == t.peer && reflect.DeepEqual(l.opts, t.opts) {
		return nil
	}
	l.close()
	opts := t.opts
	opts.For, opts.ReadOnly = l.key.Member, opts.ReadOnly && !t.peer.AsksFirst
	if !t.fresh {
		if _, opts.Resume, err = l.g.store.Context(t.ctx, l.key); err != nil {
			return err
		}
	}
	opts.Env = append(slices.Clip(opts.Env), ChainVariable+"="+strings.Join(t.chain(), ","))
	if t.peer.Process {
		opts.Env = append(opts.Env, AgentVariable+"="+l.key.agent())
		l.witness = newWitness(l.g.cfg.OnActivity, l.key.agent(), opts.Dir)
	}
	l.g.mu.Lock()
	l.peer, l.opts, l.opener, l.g.openers[t.run.id] = t.peer, t.opts, t.run.id, l
	l.g.mu.Unlock()
	conv, err := t.peer.Peer.Open(t.ctx, opts)
	if err != nil {
		return err
	}
	l.g.mu.Lock()
	l.conv, l.token = conv, conv.Token
	l.g.mu.Unlock()
	t.run.remember(conv.Token())
	return nil
}

func (l *lane) close() {
	if l.conv != nil {
		if err := l.conv.Close(); err != nil {
			l.g.cfg.Logger.Warn("closing a conversation failed", "peer", l.key.Peer, "error", err)
		}
		l.witness.leave()
	}
	if l.opener != "" {
		l.g.mu.Lock()
		delete(l.g.openers, l.opener)
		l.token = nil
		l.g.mu.Unlock()
	}
	l.conv, l.opener, l.witness = nil, "", nil
}
