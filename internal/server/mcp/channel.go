package mcp

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/bridge"
)

// A Channel is the hub's end of a conversation that is offered as a peer. Through it, a
// server pushes text into the conversation, and may answer its permission prompts.
type Channel struct {
	// Extension is the client's name for this MCP extension, which prefixes its methods.
	Extension string

	// Next waits for a prompt. It fails only once ctx has ended.
	Next func(context.Context) (string, error)

	// Permit asks the caller of the task at work. If there is none, the request is
	// for the conversation's user alone, and asked is false.
	Permit func(context.Context, bridge.Permission) (allow, asked bool)
}

func (c *Channel) method(suffix string) string { return "notifications/" + c.Extension + suffix }

// A channelRun serves a [Channel] on one connection.
type channelRun struct {
	*Channel
	conn *sessionConn

	ctx      context.Context
	workers  sync.WaitGroup
	started  sync.Once
	withdraw context.CancelFunc // the latest permission request
}

// open declares the channel in opts, and serves it until the result is called.
func (c *Channel) open(ctx context.Context, conn *sessionConn, opts *sdk.ServerOptions) (end func()) {
	ctx, stop := context.WithCancel(ctx)
	run := &channelRun{Channel: c, conn: conn, ctx: ctx, withdraw: func() {}}
	withSessions(opts).Capabilities.Experimental = map[string]any{
		c.Extension:                 struct{}{},
		c.Extension + "/permission": struct{}{},
	}
	conn.intercept = run.intercept
	return func() {
		stop()
		run.workers.Wait()
	}
}

// intercept handles a notification, and reports whether it was for the channel alone.
func (r *channelRun) intercept(n *jsonrpc.Request) bool {
	switch n.Method {
	case "notifications/initialized":
		r.started.Do(func() { r.workers.Go(r.push) })
	case r.method("/permission_request"):
		// The client shows one prompt at a time, and does not say when its user has answered it.
		r.withdraw()
		ctx, cancel := context.WithCancel(r.ctx)
		r.withdraw = cancel
		r.workers.Go(func() { r.relay(ctx, n.Params) })
		return true
	}
	return false
}

func (r *channelRun) push() {
	for {
		text, err := r.Next(r.ctx)
		if err != nil {
			return
		}
		notify(r, r.method(""), struct {
			Content string `json:"content"`
		}{text})
	}
}

func (r *channelRun) relay(ctx context.Context, params json.RawMessage) {
	var ask struct {
		ID          string `json:"request_id"`
		Tool        string `json:"tool_name"`
		Description string `json:"description"`
		Input       string `json:"input_preview"`
	}
	if json.Unmarshal(params, &ask) != nil || ask.ID == "" {
		return
	}
	input := json.RawMessage(ask.Input)
	if !json.Valid(input) { // a preview may be cut short
		input, _ = json.Marshal(ask.Input) // a string always encodes
	}
	allow, asked := r.Permit(
		ctx,
		bridge.Permission{Tool: bridge.ToolCall{ID: ask.ID, Title: ask.Tool, Input: input}, Reason: ask.Description},
	)
	if !asked || ctx.Err() != nil {
		return
	}
	behavior := "deny"
	if allow {
		behavior = "allow"
	}
	notify(r, r.method("/permission"), struct {
		ID       string `json:"request_id"`
		Behavior string `json:"behavior"`
	}{ask.ID, behavior})
}

func notify[T any](r *channelRun, method string, params T) {
	raw, _ := json.Marshal(params) // structs of strings always encode
	// A write fails only if the client has gone, which ends its conversation.
	_ = r.conn.Write(r.ctx, &jsonrpc.Request{Method: method, Params: raw})
}
