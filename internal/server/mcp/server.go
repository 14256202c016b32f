// Package mcp offers the coordination tools and ask_peer over the Model Context
// Protocol: on Streamable HTTP, the older SSE transport, and standard input and output.
package mcp

import (
	"context"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/target"
	"huddle/internal/team"
	"huddle/internal/version"
)

// A Hub takes calls, in this process or another.
type Hub interface {
	Call(ctx context.Context, teamName string, c team.Call) (team.Reply, error)
	Settle(ctx context.Context, teamName string, r team.Receipt, carried bool) error
}

// A Caller is who a transport has found a request to be from.
type Caller struct {
	Team string
	Who  team.Who

	// Locate, if set, makes a target relative to the root of the repository.
	Locate func(target.Target) target.Target
}

func serverOptions() *sdk.ServerOptions {
	return &sdk.ServerOptions{
		Instructions: instructions,
		// The SDK answers prompts/list, with none, and a server must declare what it answers.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}},
	}
}

func newServer(opts *sdk.ServerOptions, extras []Extra, exchangeOf exchanger) *sdk.Server {
	server := sdk.NewServer(implementation(), opts)
	for _, t := range tools() {
		server.AddTool(t.definition(), exchangeOf.handler(func(ctx context.Context, x exchange, req *sdk.CallToolRequest) *sdk.CallToolResult {
			return x.run(ctx, t, req.Params.Arguments).forSDK()
		}))
	}
	addExtras(server, extras, exchangeOf)
	return server
}

// An exchanger is how a transport finds the exchange of a call.
type exchanger func(context.Context, *sdk.CallToolRequest) exchange

func (exchangeOf exchanger) handler(run func(context.Context, exchange, *sdk.CallToolRequest) *sdk.CallToolResult) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		x := exchangeOf(ctx, req)
		defer context.AfterFunc(x.connection, cancel)()
		result := run(ctx, x, req)
		if ctx.Err() != nil { // the client will not read the response
			x.parcel.settle(false)
		}
		return result, nil
	}
}

func implementation() *sdk.Implementation {
	return &sdk.Implementation{Name: "huddle", Version: version.String()}
}

// A result is the one object that every tool returns.
type result struct {
	OK     bool        `json:"ok"`
	Error  string      `json:"error,omitempty"`
	Answer string      `json:"answer,omitempty"`
	ID     string      `json:"id,omitempty"`
	To     []team.Name `json:"to,omitempty"`
	Queued bool        `json:"queued,omitempty"`

	Context string        `json:"context,omitempty"`
	State   bridge.State  `json:"state,omitempty"` // of a task whose turn is over
	Usage   *bridge.Usage `json:"usage,omitempty"`
	Next    string        `json:"next,omitempty"` // what the model is to do

	Alerts  []string `json:"alerts"`
	Waiting int      `json:"waiting,omitempty"`

	question *sdk.CallToolResult // if set, the client must answer this and call again
}

// An exchange is one tool call, from the request to the sending of its response.
type exchange struct {
	hub      Hub
	identify func(agentID string) (Caller, error)
	parcel   *parcel

	connection context.Context // ends when the caller has gone
}

// run makes the call. Even one that is refused carries the caller's alerts.
func (x exchange) run(ctx context.Context, t tool, raw []byte) outcome {
	args, misuse := t.decode(raw)
	caller, err := x.identify(args.text(agentID))
	if err != nil {
		return render(team.Reply{}, err)
	}
	var (
		call  team.Call
		reply team.Reply
	)
	if args.locate, err = caller.Locate, misuse; err == nil {
		call, err = t.call(args)
	}
	if call.Who = caller.Who; err == nil {
		reply, err = x.hub.Call(ctx, caller.Team, call)
	}
	if err != nil && fault.KindOf(err) != fault.Unavailable {
		reply, _ = x.hub.Call(ctx, caller.Team, team.Call{Who: caller.Who})
	}
	x.lease(ctx, caller.Team, reply.Receipt)
	return render(reply, err)
}

// lease has a receipt settled once the response has been sent, or has failed to be.
func (x exchange) lease(ctx context.Context, teamName string, r team.Receipt) {
	if !r.IsZero() {
		x.parcel.add(func(carried bool) {
			// If this fails the lease runs out, and the alerts come back.
			_ = x.hub.Settle(context.WithoutCancel(ctx), teamName, r, carried)
		})
	}
}

// An outcome is an encoded [result].
type outcome struct {
	object json.RawMessage
	failed bool
}

// forSDK gives the result in both forms, since clients differ in which one they
// show their model.
func (o outcome) forSDK() *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(o.object)}}, StructuredContent: o.object, IsError: o.failed}
}

func render(reply team.Reply, err error) outcome {
	const namedRecipients = 10
	return result{Answer: reply.Answer, ID: reply.ID, Queued: reply.Queued, To: reply.To[:min(len(reply.To), namedRecipients)]}.encode(reply, err)
}

// encode completes the result with a reply's alerts, and any error.
func (r result) encode(reply team.Reply, err error) outcome {
	r.OK, r.Alerts, r.Waiting = err == nil, append([]string{}, reply.Alerts...), reply.Waiting
	if err != nil {
		r.Error = err.Error()
	}
	text, _ := json.Append(nil, r, 0) // a result always encodes; "<" and "&" stay as they are
	return outcome{text, err != nil}
}

// A parcel holds the leases of a response until its transport knows whether the
// response was sent.
type parcel struct {
	mu      sync.Mutex
	leases  []func(carried bool)
	settled bool
}

func (p *parcel) add(settle func(carried bool)) {
	p.mu.Lock()
	late := p.settled
	if !late {
		p.leases = append(p.leases, settle)
	}
	p.mu.Unlock()
	if late { // the caller has given up
		settle(false)
	}
}

func (p *parcel) empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.leases) == 0
}

func (p *parcel) settle(carried bool) {
	p.mu.Lock()
	leases := p.leases
	p.leases, p.settled = nil, true
	p.mu.Unlock()
	for _, settle := range leases {
		settle(carried)
	}
}
