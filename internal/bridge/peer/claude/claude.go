// Package claude calls Claude Code, run headless and spoken to in stream-json.
package claude

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/child"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

const name = "Claude Code"

// readTools are all that a read-only conversation is given. Tools that are not
// there cannot be allowed by any setting.
const readTools = "Read,Grep,Glob"

type peer struct{ command []string }

// New returns the peer that command starts: the program's absolute path, and any
// leading arguments.
func New(command []string) bridge.Peer { return peer{command} }

func (p peer) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	args, err := arguments(opts)
	if err != nil {
		return nil, err
	}
	process, err := child.Start(slices.Concat(p.command, args), opts)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		process: process,
		session: opts.Resume,
		ready:   make(chan error, 1),
		asking:  map[string]context.CancelFunc{},
	}
	if opts.Resume == "" {
		c.spent = new(0.0)
	}
	process.Listen(c.handle, c.repeats)

	// The protocol needs no initialize request, but only an answer shows that the process has started.
	_ = process.Send(ctx, control(initialize)) // a failure shows below, with a better cause
	startErr, err := peerkit.Await(ctx, process, c.ready)
	if err := cmp.Or(startErr, err); err != nil {
		return nil, process.Abandon(ctx, err)
	}
	return c, nil
}

// arguments joins each value to its flag, so that none can be read as a flag.
func arguments(opts bridge.Options) ([]string, error) {
	args := []string{
		"--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
		"--include-partial-messages", "--permission-prompt-tool=stdio",
	}
	if opts.Resume != "" {
		args = append(args, "--resume="+opts.Resume)
	}
	if opts.Model != "" {
		args = append(args, "--model="+opts.Model)
	}
	if opts.Steps > 0 {
		args = append(args, "--max-turns="+strconv.Itoa(opts.Steps))
	}
	if opts.ReadOnly {
		args = append(args, "--tools="+readTools, "--strict-mcp-config")
	}
	for _, rule := range opts.Allow {
		tool, _, _ := strings.Cut(rule, "(")
		if opts.ReadOnly && !slices.Contains(strings.Split(readTools, ","), tool) {
			return nil, fault.New(fault.Refused,
				"%s cannot be both read-only and allowed %s: leave one out", name, rule)
		}
		args = append(args, "--allowedTools="+rule)
	}
	for _, folder := range opts.Writable {
		args = append(args, "--add-dir="+folder)
	}
	for _, rule := range opts.Deny {
		args = append(args, "--disallowedTools="+rule)
	}
	return args, nil
}

type conversation struct {
	process *child.Process
	relay   peerkit.Relay
	ready   chan error // how the start went

	mu      sync.Mutex
	session string
	turn    *turn

	// These belong to the goroutine that reads.
	message    string                        // the id of the model's message that is arriving
	streamed   bool                          // its text has come in pieces
	replied    bool                          // some of the turn's reply has been passed on
	marksTurns bool                          // it has been seen to mark where a prompt's turn starts
	spent      *float64                      // by the whole conversation, as of the last result; nil if unknown
	asking     map[string]context.CancelFunc // withdraws a request for permission
}

// A turn is a prompt that awaits its result. Claude Code also takes turns unasked, when a hook or a
// background task wakes it, and their output is no part of any reply.
type turn struct {
	id      string
	started bool
	result  chan turnResult
}

// A turnResult is how a turn ended.
type turnResult struct {
	usage bridge.Usage
	err   error
}

func (c *conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	content, err := blocks(prompt)
	if err != nil {
		return bridge.Result{}, err
	}
	t := &turn{id: uuid.NewString(), result: make(chan turnResult, 1)}
	defer c.relay.Open(ctx, out)()
	c.mu.Lock()
	c.turn = t
	c.mu.Unlock()

	err = c.process.Send(ctx, input{
		Type:     "user",
		UUID:     t.id,
		Verbatim: slices.ContainsFunc(content, block.mayBeInterpreted),
		Message:  &userMessage{Role: "user", Content: content},
	})
	if err != nil {
		return bridge.Result{}, err
	}
	end, err := peerkit.Await(ctx, c.process, t.result)
	switch {
	case ctx.Err() != nil && err != nil:
		stopping, cancel := peerkit.Stopping(ctx)
		defer cancel()
		if c.process.Send(stopping, control("interrupt")) == nil {
			end, _ = peerkit.Await(stopping, c.process, t.result)
		}
		err = ctx.Err()
	case err == nil:
		err = end.err
	}
	return bridge.Result{Usage: end.usage}, err
}

func (c *conversation) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

func (c *conversation) Close() error {
	c.process.Close()
	return nil
}
