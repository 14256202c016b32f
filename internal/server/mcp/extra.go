package mcp

import (
	"context"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/rpc"
	"huddle/internal/team"
)

// An Extra is a tool beyond the coordination tools. It is listed only where it is
// of use, and huddle init does not grant it.
type Extra struct {
	tool // without a call

	// offer returns the definition to list for a request, or nil. A client can call
	// a tool that was not listed, so this is no guard.
	offer func(context.Context) *sdk.Tool

	// do carries a call out. Its result counts even with an error.
	do func(context.Context, extraCall) (result, error)

	// withoutHub is set if it must work with no hub. Its extraCall then holds only the
	// arguments, and its result carries no alerts.
	withoutHub bool
}

// An extraCall is one call of an [Extra].
type extraCall struct {
	arguments
	request  *sdk.CallToolRequest
	origin   Origin
	team     string
	agent    team.Name
	delivery *delivery
}

// addExtras has a server offer the extras.
func addExtras(server *sdk.Server, extras []Extra, invocationOf invoker) {
	for _, e := range extras {
		server.AddTool(
			e.definition(),
			invocationOf.handler(func(ctx context.Context, x invocation, req *sdk.CallToolRequest) *sdk.CallToolResult {
				return x.runExtra(ctx, e, req)
			}),
		)
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			res, err := next(ctx, method, req)
			if list, ok := res.(*sdk.ListToolsResult); ok && err == nil {
				for _, e := range extras {
					list.Tools = slices.DeleteFunc(list.Tools, func(t *sdk.Tool) bool { return t.Name == e.name })
					if offered := e.offer(ctx); offered != nil {
						list.Tools = append(list.Tools, offered)
					}
					list.CacheScope = "private" // it depends on who asks
				}
			}
			return res, err
		}
	})
}

// runExtra makes the call, and then collects the alerts that have come meanwhile.
func (x invocation) runExtra(ctx context.Context, e Extra, req *sdk.CallToolRequest) *sdk.CallToolResult {
	args, usageError := e.decode(req.Params.Arguments)
	if e.withoutHub {
		var r result
		err := usageError
		if err == nil {
			r, err = e.do(ctx, extraCall{arguments: args})
		}
		return r.encode(team.Reply{}, err).forSDK()
	}
	caller, err := x.identify(args.text(agentID))
	var reply team.Reply
	if err == nil {
		reply, err = rpc.Call.DoFor(
			ctx,
			x.hub,
			caller.Team,
			rpc.CallRequest{Call: team.Call{Who: caller.Who, Carry: team.CarryNone}},
		)
	}
	if err != nil {
		return render(team.Reply{}, err).forSDK()
	}
	var r result
	args.locate = caller.Locate
	err = usageError
	if err == nil {
		r, err = e.do(ctx, extraCall{
			arguments: args, request: req, origin: originOf(req, ""),
			team: caller.Team, agent: reply.Agent, delivery: x.delivery,
		})
	}
	if r.question != nil {
		return r.question
	}
	if ctx.Err() == nil {
		reply, _ = rpc.Call.DoFor(
			ctx,
			x.hub,
			caller.Team,
			rpc.CallRequest{Call: team.Call{Who: caller.Who}},
		) // or else they come with the next call
		x.lease(ctx, caller.Team, reply.Receipt)
	}
	// The result already holds all that the task's alert would say. The index may be from another machine.
	if i, ok := reply.Outcomes[r.ID]; ok && r.State != "" && i >= 0 && i < len(reply.Alerts) {
		reply.Alerts = slices.Delete(reply.Alerts, i, i+1)
	}
	return r.encode(reply, err).forSDK()
}
