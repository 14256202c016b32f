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

// A turnQueue runs one context's turns in order, and keeps its conversation open ("warm") between
// them. Its goroutine ends when it has neither a turn nor a conversation.
type turnQueue struct {
	g    *Gateway
	key  ContextKey
	wake chan struct{} // wakes its goroutine while it is idle

	// The gateway's lock guards these.
	turns []*turn       // the first is running, or about to
	idle  *list.Element // its entry in its peer's warm list, while it is idle
	token func() string // of its conversation, while that is open

	// These belong to its goroutine, which changes peer only while it is not idle.
	conv     Conversation
	peer     *peer
	opts     Options // of conv, as the turn had them
	opener   string  // the task for which conv was opened
	reporter *activityReporter
}

func (q *turnQueue) pushLocked(t *turn) {
	q.turns = append(q.turns, t)
	q.wakeLocked()
}

// wakeLocked takes the queue off the warm list. If its goroutine then finds no turn, it closes the
// conversation.
func (q *turnQueue) wakeLocked() {
	if q.idle != nil {
		q.peer.warm.Remove(q.idle)
		q.idle = nil
		sleep.Wake(q.wake)
	}
}

func (q *turnQueue) serve() {
	for {
		if t := q.next(); t != nil {
			q.runTurn(t)
			continue
		}
		q.close()
		if q.retire() {
			return
		}
	}
}

// next returns the next turn. While the conversation is open it waits for one, up to
// [Config.KeepWarm]; it returns nil if none comes.
func (q *turnQueue) next() *turn {
	g := q.g
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(q.turns) == 0 && q.conv != nil {
		warm := &q.peer.warm
		q.idle = warm.PushBack(q)
		if warm.Len() > warmPerSlot*q.peer.Limit {
			warm.Front().Value.(*turnQueue).wakeLocked()
		}
		g.mu.Unlock()
		select {
		case <-q.wake:
		case <-q.peer.lifetime.Done():
		case <-time.After(g.cfg.KeepWarm):
		}
		g.mu.Lock()
		q.wakeLocked()
		q.wake = make(chan struct{}, 1) // a signal that came too late must not end the next wait
	}
	if len(q.turns) == 0 {
		return nil
	}
	return q.turns[0]
}

// retire removes the queue from the gateway, and reports false if a turn has come meanwhile.
func (q *turnQueue) retire() bool {
	q.g.mu.Lock()
	defer q.g.mu.Unlock()
	if len(q.turns) > 0 {
		return false
	}
	delete(q.g.queues, q.key)
	return true
}

// runTurn runs the first turn to its end. It returns once the outcome is stored, so that a conversation
// opened later finds this one's token.
func (q *turnQueue) runTurn(t *turn) {
	var result Result
	err := t.awaitStored()
	if err == nil {
		result, err = q.work(t)
	}
	// The turn leaves the queue first, so that a caller who sees it end finds room for another.
	q.g.mu.Lock()
	q.turns = slices.Delete(q.turns, 0, 1)
	q.g.countLocked(t, -1)
	q.g.mu.Unlock()
	last := t.run.finish(t, result, err)
	t.stop(cmp.Or[error](err, endedError{}))
	_ = t.run.awaitStored(last) // on failure, readers get the error and the writer tries again
}

// work runs a turn once its peer has a free slot. After an error or a last turn, it closes the
// conversation.
func (q *turnQueue) work(t *turn) (result Result, err error) {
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
	stopWatching := t.watch()
	defer stopWatching()
	if peer, ok := t.peer.Peer.(Resumer); ok && t.resumable {
		return t.runResumable(peer)
	}
	err = q.open(t)
	if err == nil {
		t.reporter = q.reporter
		t.reporter.begin(t)
		result, err = q.conv.Prompt(t.promptContext(), t.prompt, t)
		t.run.setToken(q.conv.Token())
		t.reporter.end()
	}
	err = cmp.Or(context.Cause(t.ctx), err)
	if err != nil || t.last {
		q.close()
	}
	return result, err
}

// open makes sure that the conversation is open with the turn's options, reopening it if they differ.
func (q *turnQueue) open(t *turn) (err error) {
	if q.conv != nil && q.peer == t.peer && reflect.DeepEqual(q.opts, t.opts) {
		return nil
	}
	q.close()
	opts := t.opts
	opts.For = q.key.Member
	opts.ReadOnly = opts.ReadOnly && !t.peer.AsksFirst
	if !t.fresh {
		if _, opts.Resume, err = q.g.store.Context(t.ctx, q.key); err != nil {
			return err
		}
	}
	opts.Env = append(slices.Clip(opts.Env), ChainVariable+"="+strings.Join(t.chain(), ","))
	if t.peer.Process {
		opts.Env = append(opts.Env, AgentVariable+"="+q.key.agent())
		q.reporter = newActivityReporter(q.g.cfg.OnActivity, q.key.agent(), opts.Dir)
	}
	q.g.mu.Lock()
	q.peer = t.peer
	q.opts = t.opts
	q.opener = t.run.id
	q.g.openers[t.run.id] = q
	q.g.mu.Unlock()
	conv, err := t.peer.Peer.Open(t.ctx, opts)
	if err != nil {
		return err
	}
	q.g.mu.Lock()
	q.conv = conv
	q.token = conv.Token
	q.g.mu.Unlock()
	t.run.setToken(conv.Token())
	return nil
}

func (q *turnQueue) close() {
	if q.conv != nil {
		if err := q.conv.Close(); err != nil {
			q.g.cfg.Logger.Warn("closing a conversation failed", "peer", q.key.Peer, "error", err)
		}
		q.reporter.leave()
	}
	if q.opener != "" {
		q.g.mu.Lock()
		delete(q.g.openers, q.opener)
		q.token = nil
		q.g.mu.Unlock()
	}
	q.conv = nil
	q.opener = ""
	q.reporter = nil
}
