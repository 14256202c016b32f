// Package peerkit holds what the kinds of peer share: relaying to a turn's listener, waiting for an
// answer, reading or refusing options and parts, and recognising repeated text.
package peerkit

import (
	"context"
	"sync"
	"time"

	"huddle/internal/bridge"
)

// StopWait is how long a peer that is told to stop is given to do so, and to
// report what the turn used.
const StopWait = 2 * time.Second

// A Relay passes what a connection's goroutines receive to the listener of the running turn, and drops
// it between turns. The zero value has no turn.
type Relay struct {
	mu   sync.Mutex
	turn *turn
}

type turn struct {
	ctx    context.Context
	out    bridge.Listener
	asking sync.Mutex // a task waits for one permission at a time
	calls  sync.WaitGroup

	messages messages // guarded by the relay's lock
}

// Open begins a turn. Once end has returned, out is not called again.
func (r *Relay) Open(ctx context.Context, out bridge.Listener) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	t := &turn{ctx: ctx, out: out}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn = t
	return func() {
		r.mu.Lock()
		r.turn = nil
		r.mu.Unlock()
		cancel()
		t.calls.Wait()
	}
}

// enter returns the running turn, if any, with one more call counted.
func (r *Relay) enter() *turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != nil {
		r.turn.calls.Add(1)
	}
	return r.turn
}

func (r *Relay) update(u bridge.Update) {
	if t := r.enter(); t != nil {
		defer t.calls.Done()
		t.out.Update(u)
	}
}

// Say passes on text of the reply.
func (r *Relay) Say(text string) { r.Reply(bridge.Part{Text: text}) }

// Reply passes on a part of the reply, unless it is empty. A blank line separates the text of one message
// from that of the next.
func (r *Relay) Reply(p bridge.Part) {
	var separator string
	r.withMessages(func(m *messages) { separator = m.add(p.Text) })
	if separator != "" {
		r.update(bridge.Update{Reply: &bridge.Part{Text: separator}})
	}
	if p.Text != "" || p.Bytes != nil || p.URL != "" || p.Data != nil {
		r.update(bridge.Update{Reply: &p})
	}
}

// SetMessage gives the id of the message that the following text belongs to.
func (r *Relay) SetMessage(id string) { r.withMessages(func(m *messages) { m.next = id }) }

// EndMessage says that any further text belongs to another message, whatever its id.
func (r *Relay) EndMessage() { r.withMessages(func(m *messages) { m.ended = true }) }

func (r *Relay) withMessages(use func(*messages)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != nil {
		use(&r.turn.messages)
	}
}

// Think passes on a thought, unless it is empty.
func (r *Relay) Think(text string) {
	if text != "" {
		r.update(bridge.Update{Thought: text})
	}
}

// Tool passes on the state of a tool call.
func (r *Relay) Tool(call bridge.ToolCall) { r.update(bridge.Update{Tool: &call}) }

// Permit asks the listener. It is false between turns, and if ctx or the turn ends.
func (r *Relay) Permit(ctx context.Context, p bridge.Permission) bool {
	t := r.enter()
	if t == nil {
		return false
	}
	defer t.calls.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	t.asking.Lock()
	defer t.asking.Unlock()
	return ctx.Err() == nil && t.ctx.Err() == nil && t.out.Permit(ctx, p)
}

// Stopping returns a short-lived context in which to tell a peer to stop, after the turn's own context
// has ended.
func Stopping(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), StopWait)
}
