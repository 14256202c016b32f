package server

import (
	"io"
	"net/http"
	"slices"

	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/metrics"
)

// Routes are the adapters to serve.
type Routes struct {
	MCP http.Handler // at /mcp: the coordination tools and, if [Bridged], ask_peer
	SSE http.Handler // at /sse: the same, on the older transport

	A2A  http.Handler // under /a2a/: the bridge, which runs peers
	Card http.Handler // a peer's card

	API []Route // under /v1/, and /metrics

	Meter   *metrics.Collector // nil counts nothing
	Leaving <-chan struct{}    // closed when the hub is about to stop, so that health checks fail first
	Trouble func() error       // if set, health checks also fail while it gives an error

	// Session, if set, recognises a browser that has signed in, on the routes that are
	// open to it. It gives a member's seat too.
	Session func(r *http.Request) (member.Identity, *registry.Membership, bool)

	// CheckSession, if set, wraps each route outside the guard. So it can refuse or end a
	// browser's request even if that is passed on to another hub or replica.
	CheckSession func(http.Handler) http.Handler

	// Elsewhere, if set, is asked about each request that is of a team, once the
	// guard has admitted it. If it returns a handler, that serves the request in
	// place of the route's own; if an error, the caller gets that.
	Elsewhere func(r *http.Request, team string) (http.Handler, error)
}

// A Route is a handler with the terms on which the guard lets a request reach it.
// The handler learns of the caller and the team from [member.From].
type Route struct {
	Pattern string        // as for [http.ServeMux]
	Needs   member.Access // the least that may call it
	Scope   Scope
	Handler http.Handler
}

// A Scope says where a route's requests are answered.
type Scope int

// The scopes.
const (
	OfProcess Scope = iota // here
	OfTeam                 // wherever the team is
	OfCaller               // a member's, wherever its team is; the owner's, here
	OfMachine              // here, and never for a caller on another machine
)

// Table returns every route that is served.
func (rt Routes) Table() []Route {
	return slices.Concat(rt.API, []Route{
		{"GET " + pathHealth, member.Anonymous, OfProcess, http.HandlerFunc(rt.serveHealth)},
		{"/mcp", member.ToolsToken, OfTeam, rt.MCP},
		{"/mcp/{$}", member.ToolsToken, OfTeam, rt.MCP},
		{"/sse", member.ToolsToken, OfTeam, rt.SSE},
		{"GET /.well-known/agent-card.json", member.Anonymous, OfCaller, rt.Card},
		{"GET /a2a/{peer}/.well-known/agent-card.json", member.Anonymous, OfCaller, rt.Card},
		{"/a2a/", member.BridgeToken, OfTeam, rt.A2A},
		{"/v1/", member.Member, OfProcess, http.NotFoundHandler()},
		{"/", member.ToolsToken, OfProcess, http.NotFoundHandler()},
	})
}

const pathHealth = "/healthz"

func (rt Routes) serveHealth(w http.ResponseWriter, _ *http.Request) {
	select {
	case <-rt.Leaving:
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	default:
		if rt.Trouble != nil && rt.Trouble() != nil { // whose words are not for strangers
			http.Error(w, "out of touch with the database", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	}
}
