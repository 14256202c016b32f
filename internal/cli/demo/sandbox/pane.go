package sandbox

import (
	"context"
	"slices"
	"sync"

	"huddle/internal/cli/demo/stage"
	"huddle/internal/fault"
)

// An Entry is one thing that happened in a pane: one of its fields, or a call with its reply.
type Entry struct {
	Typed   string       `json:"typed,omitempty"` // by the visitor
	Call    *stage.Call  `json:"call,omitempty"`
	Reply   *stage.Reply `json:"reply,omitempty"`
	Words   string       `json:"words,omitempty"` // the model's
	Failure string       `json:"failure,omitempty"`
}

// A Transcript is a pane's latest entries, oldest first.
type Transcript struct {
	Agent   string  `json:"agent"`
	Role    string  `json:"role"`
	Entries []Entry `json:"entries"`
}

// A mind decides what an agent does about what its user has typed, and shows each step.
type mind interface {
	respond(ctx context.Context, typed string, show func(Entry)) error
}

// A pane is one agent and its transcript.
type pane struct {
	name, role string

	turn sync.Mutex // held while the mind is at work
	mind mind

	mu      sync.Mutex
	entries []Entry
}

// take plays one turn, of which a failure is the last entry. It refuses if one is under way.
func (p *pane) take(ctx context.Context, typed string, send func(Entry)) error {
	if !p.turn.TryLock() {
		return fault.New(fault.Refused, "%s is still answering: wait for that", p.name)
	}
	defer p.turn.Unlock()
	show := func(e Entry) {
		p.record(e)
		send(e)
	}
	show(Entry{Typed: typed})
	if err := p.mind.respond(ctx, typed, show); err != nil {
		show(Entry{Failure: err.Error()})
	}
	return nil
}

func (p *pane) record(e Entry) {
	const most = 500
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries = append(p.entries[max(len(p.entries)+1-most, 0):], e)
}

func (p *pane) transcript() Transcript {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Transcript{p.name, p.role, slices.Clone(p.entries)}
}

// call has an agent call a tool, and shows that.
func call(ctx context.Context, agent *stage.Agent, c stage.Call, show func(Entry)) (stage.Reply, error) {
	reply, err := agent.Call(ctx, c)
	if err == nil {
		show(Entry{Call: &c, Reply: &reply})
	}
	return reply, err
}
