// Package peerkit holds what the kinds of peer share: the gate to a turn's listener,
// the wait for an answer, the reading and refusal of options and parts, and the
// record of what has been said.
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

// A Relay lets a connection's goroutines reach the listener of the running turn,
// and nobody between turns. The zero value is shut.
type Relay struct {
	mu   sync.Mutex
	turn *turn
}

type turn struct {
	ctx    context.Context
	out    bridge.Listener
	asking sync.Mutex // a task waits for one permission at a time
	calls  sync.WaitGroup
}

// Open begins a turn. Once shut has returned, out is not called again.
func (g *Relay) Open(ctx context.Context, out bridge.Listener) (shut func()) {
	ctx, cancel := context.WithCancel(ctx)
	t := &turn{ctx: ctx, out: out}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.turn = t
	return func() {
		g.mu.Lock()
		g.turn = nil
		g.mu.Unlock()
		cancel()
		t.calls.Wait()
	}
}

// enter returns the running turn, if any, with one more call counted.
func (g *Relay) enter() *turn {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.turn != nil {
		g.turn.calls.Add(1)
	}
	return g.turn
}

func (g *Relay) update(u bridge.Update) {
	if t := g.enter(); t != nil {
		defer t.calls.Done()
		t.out.Update(u)
	}
}

// Say passes on text of the reply.
func (g *Relay) Say(text string) { g.Reply(bridge.Part{Text: text}) }

// Reply passes on a part of the reply, unless it is empty.
func (g *Relay) Reply(p bridge.Part) {
	if p.Text != "" || p.Bytes != nil || p.URL != "" || p.Data != nil {
		g.update(bridge.Update{Reply: &p})
	}
}

// Think passes on a thought, unless it is empty.
func (g *Relay) Think(text string) {
	if text != "" {
		g.update(bridge.Update{Thought: text})
	}
}

// Tool passes on news of a tool call.
func (g *Relay) Tool(call bridge.ToolCall) { g.update(bridge.Update{Tool: &call}) }

// Permit asks the listener. It is false between turns, and if ctx or the turn ends.
func (g *Relay) Permit(ctx context.Context, p bridge.Permission) bool {
	t := g.enter()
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

// Stopping returns the context in which to stop a turn whose own has ended.
func Stopping(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), StopWait)
}
