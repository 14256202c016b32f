package sandbox

import (
	"context"
	"slices"
	"sync"

	"huddle/internal/cli/demo/env"
	"huddle/internal/fault"
)

// An Entry is one thing that happened in a pane. Only one field is set, except that a Call comes with
// its Reply.
type Entry struct {
	Typed   string     `json:"typed,omitempty"` // by the visitor
	Call    *env.Call  `json:"call,omitempty"`
	Reply   *env.Reply `json:"reply,omitempty"`
	Words   string     `json:"words,omitempty"` // the model's
	Failure string     `json:"failure,omitempty"`
}

// A Transcript is a pane's latest entries, oldest first.
type Transcript struct {
	Agent   string  `json:"agent"`
	Role    string  `json:"role"`
	Entries []Entry `json:"entries"`
}

// A responder decides what an agent does about a line that its user has typed, and shows each step.
type responder interface {
	respond(ctx context.Context, typed string, show func(Entry)) error
}

// A pane is one agent and its transcript.
type pane struct {
	name, role string

	turn      sync.Mutex // held while the responder is at work
	responder responder

	mu      sync.Mutex
	entries []Entry
}

// runTurn answers one typed line. A failure becomes the turn's last entry. It returns an error only if
// another turn is under way.
func (p *pane) runTurn(ctx context.Context, typed string, send func(Entry)) error {
	if !p.turn.TryLock() {
		return fault.New(fault.Refused, "%s is still answering: wait for that", p.name)
	}
	defer p.turn.Unlock()
	show := func(e Entry) {
		p.record(e)
		send(e)
	}
	show(Entry{Typed: typed})
	if err := p.responder.respond(ctx, typed, show); err != nil {
		show(Entry{Failure: err.Error()})
	}
	return nil
}

func (p *pane) record(e Entry) {
	const maxEntries = 500
	p.mu.Lock()
	defer p.mu.Unlock()
	dropped := max(len(p.entries)+1-maxEntries, 0)
	p.entries = append(p.entries[dropped:], e)
}

func (p *pane) transcript() Transcript {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Transcript{Agent: p.name, Role: p.role, Entries: slices.Clone(p.entries)}
}

// call has an agent call a tool, and shows that.
func call(ctx context.Context, agent *env.Agent, c env.Call, show func(Entry)) (env.Reply, error) {
	reply, err := agent.Call(ctx, c)
	if err == nil {
		show(Entry{Call: &c, Reply: &reply})
	}
	return reply, err
}
