package server

import (
	"io"
	"net/http"
	"slices"

	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/metrics"
	"huddle/internal/rpc"
)

// Routes are the adapters to serve.
type Routes struct {
	MCP http.Handler // at /mcp: the coordination tools and, if [Bridged], ask_peer
	SSE http.Handler // at /sse: the same, on the older transport

	A2A  http.Handler // under /a2a/: the bridge, which runs peers
	Card http.Handler // a peer's card

	API []Route // under /v1/, and /metrics

	Meter   *metrics.Collector // nil counts nothing
	Leaving <-chan struct{}    // closed before the hub stops, so that health checks fail first
	Health  func() error       // if set, health checks also fail while it gives an error

	// Session, if set, recognises a browser that has signed in, on the routes that are
	// open to it. It gives a member's membership too.
	Session func(r *http.Request) (member.Identity, *registry.Membership, bool)

	// CheckSession, if set, wraps each route outside the guard. So it can refuse or end a
	// browser's request even if that is passed on to another hub or replica.
	CheckSession func(http.Handler) http.Handler

	// Forward, if set, may have a request that is of a team served somewhere else.
	Forward Forwarder
}

// A Forwarder is asked about each request that is of a team, once the guard has admitted it.
// If it returns a handler, that serves the request in place of the route's own. If it returns
// an error, the caller gets that.
type Forwarder func(r *http.Request, route Route, teamName string) (http.Handler, error)

// A Route is a handler with the conditions on which the guard lets a request reach it.
// The handler learns of the caller and the team from [member.From].
type Route struct {
	Pattern string        // as for [http.ServeMux]
	Needs   member.Access // the least that may call it
	Scope   rpc.Scope
	Handler http.Handler

	Proxy      Proxy // where a request may be sent whole, if its team is not here
	Repeatable bool  // a request does no harm if it is made twice, as is assumed of any GET
	RunsTasks  bool  // a request is about a task, so it goes on when its team moves to another replica
}

// A Proxy says how far a route's requests are proxied towards their team. A handler that
// is left to serve one here reaches the team by its own operations.
type Proxy int

// The kinds of proxying.
const (
	ProxyAlways    Proxy = iota // to a joined team's hub, or to the replica that leads the team
	ProxyToReplica              // only to the replica that leads the team
	ProxyNever
)

// Table returns every route that is served.
func (rt Routes) Table() []Route {
	cardRoute := func(pattern string) Route {
		return Route{Pattern: pattern, Needs: member.Anonymous, Scope: rpc.OfCaller, Handler: rt.Card}
	}
	return slices.Concat(rt.API, []Route{
		{
			Pattern: "GET " + pathHealth, Needs: member.Anonymous, Handler: http.HandlerFunc(rt.serveHealth),
		},
		{Pattern: "/mcp", Needs: member.ToolsToken, Scope: rpc.OfTeam, Proxy: ProxyNever, Handler: rt.MCP},
		{Pattern: "/mcp/{$}", Needs: member.ToolsToken, Scope: rpc.OfTeam, Proxy: ProxyNever, Handler: rt.MCP},
		{Pattern: "/sse", Needs: member.ToolsToken, Scope: rpc.OfTeam, Proxy: ProxyToReplica, Handler: rt.SSE},
		cardRoute("GET /.well-known/agent-card.json"),
		cardRoute("GET /a2a/{peer}/.well-known/agent-card.json"),
		{
			Pattern: "/a2a/", Needs: member.BridgeToken, Scope: rpc.OfTeam, Handler: rt.A2A,
			Proxy: ProxyToReplica, RunsTasks: true,
		},
		{Pattern: "/v1/", Needs: member.Member, Handler: http.NotFoundHandler()},
		{Pattern: "/", Needs: member.ToolsToken, Handler: http.NotFoundHandler()},
	})
}

const pathHealth = "/healthz"

func (rt Routes) serveHealth(w http.ResponseWriter, _ *http.Request) {
	select {
	case <-rt.Leaving:
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	default:
		if rt.Health != nil && rt.Health() != nil { // its message is not for anonymous callers
			http.Error(w, "out of touch with the database", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	}
}
