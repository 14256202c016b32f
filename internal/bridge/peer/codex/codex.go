// Package codex calls Codex through its app-server, on standard input and output.
package codex

import (
	"context"
	"encoding/base64"
	"slices"
	"sync"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/child"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
	"huddle/internal/version"
)

const name = "Codex"

type peer struct{ command []string }

// New returns the peer that command starts: the program's absolute path, and any
// leading arguments.
func New(command []string) bridge.Peer { return peer{command} }

func (p peer) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	if err := peerkit.RefuseOptions(name, opts, peerkit.Allow, peerkit.Deny, peerkit.Steps); err != nil {
		return nil, err
	}
	process, err := child.Start(slices.Concat(p.command, []string{"app-server"}), opts)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		process: process, readOnly: opts.ReadOnly, stored: opts.Resume != "", calls: map[int]chan message{},
		streamed: map[string]*peerkit.Digest{}, tools: map[string]bridge.ToolCall{}, totals: map[string]tokens{},
	}
	process.Listen(c.handle, c.repeats)
	if err := c.open(ctx, opts); err != nil {
		return nil, process.Abandon(ctx, err)
	}
	return c, nil
}

type conversation struct {
	process  *child.Process
	relay    peerkit.Relay
	readOnly bool

	mu     sync.Mutex
	calls  map[int]chan message // that await their answer
	lastID int
	thread string
	stored bool // Codex stores a thread with its first turn
	turn   *turn

	// These belong to the goroutine that reads.
	streamed map[string]*peerkit.Digest // by item
	tools    map[string]bridge.ToolCall // that are running, by item
	totals   map[string]tokens          // by thread
}

// A turn is a prompt that awaits its end.
type turn struct {
	id   string
	used *tokens
	end  chan error
}

// threadParams are those of thread/start and thread/resume.
type threadParams struct {
	Thread       string    `json:"threadId,omitempty"`
	ExcludeTurns bool      `json:"excludeTurns,omitempty"`
	Source       string    `json:"threadSource,omitempty"`
	Dir          string    `json:"cwd,omitempty"`
	Model        string    `json:"model,omitempty"`
	Approvals    string    `json:"approvalPolicy,omitempty"`
	Config       *settings `json:"config,omitempty"`
}

func (c *conversation) open(ctx context.Context, opts bridge.Options) error {
	var hello struct {
		Client struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"clientInfo"`
	}
	hello.Client.Name, hello.Client.Version = "huddle", version.String()
	var server struct{ CodexHome string }
	if err := c.call(ctx, "initialize", hello, &server); err != nil {
		return err
	}
	if err := c.process.Send(ctx, outgoing{Method: "initialized"}); err != nil {
		return err
	}

	// Logged out, Codex would take the turn and spend minutes on retries.
	var login struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	// If this call fails, the turn reports a missing login, and the next call any other fault.
	_ = c.call(ctx, "account/read", struct{}{}, &login)
	if login.RequiresOpenaiAuth && login.Account == nil {
		return fault.New(fault.Unavailable, "%s is not logged in: run `codex login`", name)
	}

	method := "thread/start"
	params := threadParams{Source: "user", Dir: opts.Dir, Model: opts.Model}
	if opts.Resume != "" {
		method = "thread/resume"
		params = threadParams{Thread: opts.Resume, ExcludeTurns: true, Dir: opts.Dir, Model: opts.Model}
	}
	if opts.ReadOnly {
		if err := c.makeReadOnly(ctx, server.CodexHome, &params); err != nil {
			return &bridge.ReadOnlyError{
				Err: fault.New(fault.Unavailable, "%s cannot be made read-only: %w", name, err),
			}
		}
	}
	if len(opts.Writable) > 0 && !opts.ReadOnly {
		if err := c.addWritable(ctx, opts.Writable, &params); err != nil {
			return err
		}
	}
	var opened struct {
		Thread  struct{ ID string }
		Sandbox struct{ Type string }
	}
	if err := c.call(ctx, method, params, &opened); err != nil {
		return err
	}
	if opts.ReadOnly && opened.Sandbox.Type != "readOnly" {
		err := fault.New(fault.Refused,
			"%s cannot honour read-only: it reports the sandbox %q; update it, or check its managed settings", name,
			opened.Sandbox.Type)
		return &bridge.ReadOnlyError{Err: err}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.thread = opened.Thread.ID
	return nil
}

// An input is part of a prompt.
type input struct {
	Type string  `json:"type"`
	Text *string `json:"text,omitempty"`
	URL  string  `json:"url,omitempty"`
}

func inputs(prompt []bridge.Part) ([]input, error) {
	all := make([]input, len(prompt))
	for i, p := range prompt {
		if peerkit.IsImage(p) {
			url := "data:" + peerkit.MediaType(p) + ";base64," + base64.StdEncoding.EncodeToString(p.Bytes)
			all[i] = input{Type: "image", URL: url}
		} else if text, ok := peerkit.Text(p); ok {
			all[i] = input{Type: "text", Text: &text}
		} else {
			return nil, peerkit.RefusePart(name, p)
		}
	}
	return all, nil
}

// turnParams are those of turn/start and turn/interrupt.
type turnParams struct {
	Thread string  `json:"threadId"`
	Turn   string  `json:"turnId,omitempty"`
	Input  []input `json:"input,omitempty"`
}

func (c *conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	in, err := inputs(prompt)
	if err != nil {
		return bridge.Result{}, err
	}
	t := &turn{end: make(chan error, 1)}
	defer c.relay.Open(ctx, out)()
	c.mu.Lock()
	c.turn = t
	c.mu.Unlock()

	if err = c.call(ctx, "turn/start", turnParams{Thread: c.thread, Input: in}, nil); err == nil {
		err = c.await(ctx, t)
	}
	if err != nil && ctx.Err() != nil {
		c.interrupt(ctx, t)
		err = ctx.Err()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.turn = nil
	if t.used == nil {
		return bridge.Result{}, err
	}
	usage := bridge.Usage{InputTokens: &t.used.InputTokens, OutputTokens: &t.used.OutputTokens}
	return bridge.Result{Usage: usage}, err
}

func (c *conversation) await(ctx context.Context, t *turn) error {
	end, err := peerkit.Await(ctx, c.process, t.end)
	if err != nil {
		return err
	}
	return end
}

func (c *conversation) interrupt(ctx context.Context, t *turn) {
	ctx, cancel := peerkit.Stopping(ctx)
	defer cancel()
	c.mu.Lock()
	params := turnParams{Thread: c.thread, Turn: t.id}
	c.mu.Unlock()
	if c.call(ctx, "turn/interrupt", params, nil) == nil {
		_ = c.await(ctx, t) // only for its usage
	}
}

func (c *conversation) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.stored {
		return ""
	}
	return c.thread
}

func (c *conversation) Close() error {
	c.process.Close()
	return nil
}
