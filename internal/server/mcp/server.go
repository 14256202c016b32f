// Package mcp offers the coordination tools and ask_peer over the Model Context
// Protocol: on Streamable HTTP, the older SSE transport, and standard input and output.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/version"
)

// A Hub takes calls, in this process or another.
type Hub = rpc.Conn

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

func newServer(opts *sdk.ServerOptions, extras []Extra, invocationOf invoker) *sdk.Server {
	server := sdk.NewServer(implementation(), opts)
	for _, t := range tools() {
		server.AddTool(
			t.definition(),
			invocationOf.handler(func(ctx context.Context, x invocation, req *sdk.CallToolRequest) *sdk.CallToolResult {
				return x.run(ctx, t, req.Params.Arguments).forSDK()
			}),
		)
	}
	addExtras(server, extras, invocationOf)
	return server
}

// An invoker is how a transport finds the invocation of a call.
type invoker func(context.Context, *sdk.CallToolRequest) invocation

func (invocationOf invoker) handler(
	run func(context.Context, invocation, *sdk.CallToolRequest) *sdk.CallToolResult,
) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		x := invocationOf(ctx, req)
		defer context.AfterFunc(x.connection, cancel)()
		result := run(ctx, x, req)
		if ctx.Err() != nil { // the client will not read the response
			x.delivery.settle(false)
		}
		return result, nil
	}
}

func implementation() *sdk.Implementation {
	return &sdk.Implementation{Name: "huddle", Version: version.String()}
}

// An invocation is one tool call, from the request to the sending of its response.
type invocation struct {
	hub      Hub
	identify func(agentID string) (Caller, error)
	delivery *delivery

	connection context.Context // ends when the caller has gone
}

// run makes the call. Even one that is refused carries the caller's alerts.
func (x invocation) run(ctx context.Context, t tool, raw []byte) outcome {
	args, usageError := t.decode(raw)
	caller, err := x.identify(args.text(agentID))
	if err != nil {
		return render(team.Reply{}, err)
	}
	var (
		call  team.Call
		reply team.Reply
	)
	args.locate = caller.Locate
	err = usageError
	if err == nil {
		call, err = t.call(args)
	}
	call.Who = caller.Who
	if err == nil {
		reply, err = rpc.Call.DoFor(ctx, x.hub, caller.Team, rpc.CallRequest{Call: call})
	}
	if err != nil && fault.KindOf(err) != fault.Unavailable {
		reply, _ = rpc.Call.DoFor(ctx, x.hub, caller.Team, rpc.CallRequest{Call: team.Call{Who: caller.Who}})
	}
	x.lease(ctx, caller.Team, reply.Receipt)
	return render(reply, err)
}

// lease has a receipt settled once the response has been sent, or has failed to be.
func (x invocation) lease(ctx context.Context, teamName string, r team.Receipt) {
	if !r.IsZero() {
		x.delivery.add(func(carried bool) {
			// If this fails the lease runs out, and the alerts come back.
			_, _ = rpc.Settle.DoFor(context.WithoutCancel(ctx), x.hub, teamName,
				rpc.Settlement{Receipt: r, Carried: carried})
		})
	}
}
