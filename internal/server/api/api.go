// Package api carries operations over HTTP, as JSON, usually on the local socket. It is how
// Huddle's own commands, stations and replicas talk to a running hub, and is not a public
// interface.
//
// A [Client] is an [rpc.Conn], and [Service.Routes] is its other end. An operation is a POST
// to its path, and names its team in [member.TeamHeader]. Package rpc declares the operations
// of teams and tasks. Those of the station and the process, which no hub or replica passes on,
// are declared here, each beside its handler.
package api

import (
	"context"
	"io"
	"net"
	"net/http"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/metrics"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/station"
)

// A Service is what the API serves.
type Service struct {
	Teams rpc.Conn // carries each operation of a team to wherever the team is
	Tasks rpc.Conn // carries each operation of the bridge to wherever its task is

	Hub      *hub.Hub
	Station  *station.Station
	Bridge   *bridge.Gateway
	Notifier *notifier.Notifier
	Members  *registry.Registry
	Meter    *metrics.Collector
	Info     Info

	// Stop begins a shutdown, and does not wait for it.
	Stop func()

	// Succeed is Stop, after which the process becomes another program.
	Succeed func(program string)

	// Link describes the link to a joined team's hub.
	Link func(ctx context.Context, handle string) (LinkStatus, error)

	// IsJoined, if set, reports whether a team is on another machine's hub.
	IsJoined func(teamName string) bool

	// Restore stores a backup.
	Restore func(ctx context.Context, backup io.Reader, opts RestoreOptions) (hub.Contents, error)

	// Probe tries what the hub depends on.
	Probe func(context.Context) Probes

	// FindPeers brings the bridge's peers up to date.
	FindPeers func() error

	// Host takes over a connection on which a member offers its peers.
	Host func(context.Context, member.Identity, net.Conn)

	// Stopping ends when the hub stops, and with it the operations that block.
	Stopping context.Context
}

// Routes returns a route for each operation, and for the few requests that are not JSON.
func (s Service) Routes() []server.Route {
	routes := []server.Route{
		{
			Pattern: "POST " + pathBackup,
			Needs:   member.Owner,
			Scope:   rpc.OfMachine,
			Handler: http.HandlerFunc(s.serveBackup),
		},
		{
			Pattern: "POST " + pathRestore,
			Needs:   member.Owner,
			Scope:   rpc.OfMachine,
			Handler: http.HandlerFunc(s.serveRestore),
		},
		{Pattern: "GET /metrics", Needs: member.Member, Scope: rpc.OfCaller, Handler: http.HandlerFunc(s.serveMetrics)},
		{
			Pattern: "GET " + pathTunnel,
			Needs:   member.Member,
			Scope:   rpc.OfTeam,
			Handler: http.HandlerFunc(s.serveTunnel),
		},
	}
	// The handlers here come first. They add to a few operations of teams and tasks, and pass those on.
	conn := &rpc.Mux{Next: rpc.ConnFunc(s.passOn)}
	s.handleProcess(conn)
	s.handleTokens(conn)
	s.handleStation(conn)
	s.handleOffers(conn)
	s.handleTeams(conn)
	s.handleTasks(conn)
	s.handleBundles(conn)

	served := make(map[*rpc.Spec]bool)
	for _, m := range []*rpc.Mux{conn, rpc.HubHandlers(s.Hub), rpc.BridgeHandlers(s.Bridge)} {
		for _, op := range m.Operations() {
			if spec := op.Specification(); !served[spec] {
				served[spec] = true
				routes = append(routes, routeOf(spec, Handler(s.Stopping, op, conn)))
			}
		}
	}
	return routes
}

func (s Service) passOn(ctx context.Context, r rpc.Request) error {
	if r.Spec().Scope == rpc.OfTeam {
		return s.Teams.Invoke(ctx, r)
	}
	return s.Tasks.Invoke(ctx, r)
}

// routeOf returns the route that an operation's declaration calls for.
func routeOf(spec *rpc.Spec, h http.Handler) server.Route {
	route := server.Route{
		Pattern:    "POST " + spec.Path,
		Needs:      spec.Access,
		Scope:      spec.Scope,
		Proxy:      server.ProxyToReplica, // a link sends only what it has decoded and filtered
		Repeatable: spec.Repeatable,
		RunsTasks:  spec.Scope == rpc.OfCaller,
		Handler:    h,
	}
	if spec.Relayed {
		route.Proxy = server.ProxyNever
	}
	return route
}

// ownerOnly returns the spec of an operation that is for the owner, on the hub's own machine.
func ownerOnly(path string) rpc.Spec {
	return rpc.Spec{Path: path, Access: member.Owner, Scope: rpc.OfMachine}
}
