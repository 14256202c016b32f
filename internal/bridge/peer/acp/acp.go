// Package acp calls any agent that speaks version 1 of the Agent Client Protocol
// on its standard input and output, such as Gemini CLI and Hermes.
//
// The agent is offered no files and no terminal: it uses its own tools, under its
// own permission checks.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/child"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/wire/acpwire"
	"huddle/internal/fault"
)

type peer struct{ command []string }

// New returns the peer that a whole command line starts, the program given by its
// absolute path.
//
// The protocol has no way to restrict an agent's tools, so ReadOnly, Allow and Deny
// are refused, except by a program named gemini, which has flags for them.
func New(command []string) bridge.Peer { return peer{command} }

func (p peer) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	if err := peerkit.RefuseOptions("an ACP agent", opts, peerkit.Steps); err != nil {
		return nil, err
	}
	l, err := prepare(p.command, opts)
	if err != nil {
		return nil, err
	}
	process, err := child.Start(l.command, opts)
	if err != nil {
		l.clean()
		return nil, err
	}
	c := &conversation{launch: l, process: process, dir: opts.Dir}
	c.connect()
	if err := c.open(ctx, opts); err != nil {
		defer l.clean()
		return nil, process.Abandon(ctx, err)
	}
	return c, nil
}

type conversation struct {
	launch
	process *child.Process
	conn    *sdk.Connection
	relay   peerkit.Relay
	dir     string
	session sdk.SessionId
	token   string
	accepts sdk.PromptCapabilities

	mu       sync.Mutex
	updates  int      // how many have come
	prompted bool     // agents store a session with its first turn
	cost     *float64 // of the whole session, in US dollars
	commands []sdk.AvailableCommand
}

// connect passes everything that the agent writes to the SDK, except session updates. The SDK would
// queue those, and disconnect an agent that gets 1,024 ahead of the listener.
func (c *conversation) connect() {
	r, w := io.Pipe()
	c.conn = sdk.NewConnection(c.serve, c.process, r)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	c.process.Listen(func(line []byte) {
		var m struct {
			Method string
			Params struct{ Update json.RawMessage }
		}
		switch {
		case json.Unmarshal(line, &m) != nil: // some agents log to their output
		case m.Method == sdk.ClientMethodSessionUpdate:
			c.update(m.Params.Update)
		default:
			_, _ = w.Write(line) // fails only once the connection has ended
		}
	}, nil)
	c.process.Go(func() {
		select {
		case <-c.process.Done():
		case <-c.conn.Done():
		}
		w.Close()
	})
}

// call makes a request, and gives the cause if it fails.
func call[T any](ctx context.Context, c *conversation, method string, params any) (T, error) {
	result, err := sdk.SendRequest[T](c.conn, ctx, method, params)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	requestErr, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return result, fault.New(fault.Invalid, "cannot send %s to %s: %w", method, c.name, err)
	}
	if requestErr.Code == sdk.NewAuthRequired(nil).Code {
		return result, fault.New(fault.Unavailable,
			"%s is not logged in (%s): run it in a terminal and log in", c.name, requestErr.Message)
	}
	if requestErr.Code == sdk.NewInternalError(nil).Code {
		// The SDK says the same of a dead agent, sooner than the cause is known.
		select {
		case <-c.process.Done():
			return result, c.process.Err()
		case <-ctx.Done():
		case <-time.After(peerkit.StopWait):
		}
	}
	detail := requestErr.Message
	if data, _ := json.Marshal(requestErr.Data); string(data) != "null" {
		detail += " " + string(data)
	}
	return result, fault.New(fault.Unavailable, "%s failed at %s: %s", c.name, method, detail)
}

func (c *conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	blocks, err := c.blocks(prompt)
	if err != nil {
		return bridge.Result{}, err
	}
	defer c.relay.Open(ctx, out)()
	c.mu.Lock()
	c.prompted = true
	before := c.cost
	c.mu.Unlock()

	waiting, stop := c.cancelWith(ctx)
	request := sdk.PromptRequest{SessionId: c.session, Prompt: blocks}
	response, err := call[sdk.PromptResponse](waiting, c, sdk.AgentMethodSessionPrompt, request)
	stop()
	switch {
	case err == nil && response.StopReason == sdk.StopReasonEndTurn:
	case ctx.Err() != nil:
		err = ctx.Err()
	case err == nil:
		err = fault.New(fault.Unavailable, "%s stopped before the end of its reply: %s", c.name, response.StopReason)
	}

	usage := tokens(response)
	c.mu.Lock()
	defer c.mu.Unlock()
	if before != nil && c.cost != before && *c.cost >= *before {
		usage.CostUSD = new(*c.cost - *before)
	}
	return bridge.Result{Usage: usage}, err
}

// cancelWith tells the agent to stop if ctx ends, and returns a context that ends a little later, so
// that the agent's response can still be read.
func (c *conversation) cancelWith(ctx context.Context) (waiting context.Context, stop func()) {
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-waiting.Done():
			return
		case <-ctx.Done():
		}
		late := time.AfterFunc(peerkit.StopWait, func() {
			giveUp()
			c.process.Hangup() // it may not even be reading
		})
		defer late.Stop()
		_ = c.conn.SendNotification(waiting, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: c.session})
		<-waiting.Done()
	})
	return waiting, func() {
		giveUp()
		watcher.Wait()
	}
}

// tokens reads a turn's usage from the protocol's field, or from Gemini CLI's own.
func tokens(r sdk.PromptResponse) bridge.Usage {
	if u := r.Usage; u != nil {
		// Agents differ on whether the input counts cached tokens; the total does.
		in := u.InputTokens
		cached := acpwire.Value(u.CachedReadTokens) + acpwire.Value(u.CachedWriteTokens)
		if in+cached+u.OutputTokens <= u.TotalTokens {
			in += cached
		}
		return bridge.Usage{InputTokens: &in, OutputTokens: &u.OutputTokens}
	}
	var quota struct {
		Count bridge.Usage `json:"token_count"`
	}
	_ = r.Meta.Get("quota", &quota) // without it, usage is unknown
	return quota.Count
}

func (c *conversation) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.prompted {
		return ""
	}
	return c.token
}

func (c *conversation) Close() error {
	c.process.Close()
	c.clean()
	return nil
}
