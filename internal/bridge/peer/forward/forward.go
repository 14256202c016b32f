// Package forward calls a peer of another Huddle's gateway, as a task there. That
// gateway holds the conversation, and its config sets the limits.
package forward

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

// A Peer is a peer of another gateway. It implements [bridge.QuestionCanceler].
type Peer struct {
	Name  string // as the other gateway has it
	Where string // what errors call that gateway

	// Reach returns the other gateway, for a caller here: see [bridge.Options.For].
	Reach func(member string) bridge.Service
}

var _ bridge.QuestionCanceler = Peer{}

// Open implements [bridge.Peer]. The token is the id of the context there.
func (p Peer) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	if err := peerkit.RefuseOptions("a peer on another machine", opts, peerkit.Allow); err != nil {
		return nil, err
	}
	c := p.conversation(opts)
	last, err := c.lastTask(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, fault.New(fault.Unavailable, "%s did not answer", p.Where)
	case err != nil:
		return nil, c.wrapError(err)
	case opts.Resume != "" && last.ID == "":
		return nil, fault.New(fault.NotFound, "%s no longer has this context: start a new one", p.Where)
	}
	c.closed, c.close = context.WithCancel(context.Background())
	return c, nil
}

// CancelQuestion implements [bridge.QuestionCanceler].
func (p Peer) CancelQuestion(ctx context.Context, opts bridge.Options) error {
	c := p.conversation(opts)
	last, err := c.lastTask(ctx)
	if err == nil && last.Asks() {
		_, err = c.gateway.Cancel(ctx, c.by, last.ID)
	}
	return err
}

func (p Peer) conversation(opts bridge.Options) *conversation {
	c := &conversation{
		where: p.Where, gateway: p.Reach(opts.For), by: bridge.Caller{Chain: bridge.ChainIn(opts.Env)},
		request: bridge.Request{
			Peer: p.Name, Context: opts.Resume, Permits: true,
			Model: opts.Model, ReadOnly: opts.ReadOnly, Deny: opts.Deny, Steps: opts.Steps,
		},
	}
	c.started.Store(opts.Resume != "")
	if opts.Resume == "" {
		c.request.Context = "ctx-" + strings.ToLower(rand.Text())
	}
	return c
}

type conversation struct {
	where   string
	gateway bridge.Service
	by      bridge.Caller
	request bridge.Request // but for its prompt and task
	started atomic.Bool    // its context exists there

	closed  context.Context
	close   context.CancelFunc
	running sync.Mutex // held for a turn
}

// lastTask returns the context's latest task, or a zero one.
func (c *conversation) lastTask(ctx context.Context) (bridge.Task, error) {
	page, err := c.gateway.Tasks(
		ctx,
		c.by,
		bridge.Query{Peer: c.request.Peer, Context: c.request.Context, Own: true, Limit: 1},
	)
	if err != nil || len(page.Tasks) == 0 {
		return bridge.Task{}, err
	}
	return page.Tasks[0], nil
}

func (c *conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	for _, part := range prompt {
		if !utf8.ValidString(part.Text) {
			return bridge.Result{}, peerkit.RefusePart(c.request.Peer, part)
		}
	}
	c.running.Lock()
	defer c.running.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.closed, cancel)()
	t := &turn{conversation: c, out: out}
	return t.run(ctx, prompt)
}

// wrapError adds to an error where it is from, unless it is the other gateway's own refusal.
func (c *conversation) wrapError(err error) error {
	if kind := fault.KindOf(err); kind == fault.Unavailable || kind == fault.Internal {
		return fault.New(fault.Unavailable, "the call to %s failed: %w", c.where, err)
	}
	return err
}

func (c *conversation) Token() string {
	if !c.started.Load() {
		return ""
	}
	return c.request.Context
}

func (c *conversation) Close() error {
	c.close()
	c.running.Lock()
	defer c.running.Unlock()
	return nil
}
