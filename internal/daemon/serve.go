package daemon

import (
	"context"
	"errors"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/bridge/teampeer"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/server/api"
	"huddle/internal/server/mcp"
	"huddle/internal/team"
	"huddle/internal/version"
)

// serve opens the listeners, and runs all that answers on them until the hub is to stop.
func (d *daemon) serve(ctx context.Context) error {
	tokens, err := d.tokens()
	if err != nil {
		return err
	}
	info := api.Info{Version: version.String(), PID: os.Getpid(), Background: d.background(), Drain: d.listener.drain}
	tcp, err := d.listen(ctx)
	switch {
	case err == nil:
		defer tcp.Close()
		info.Addr = tcp.Addr().String()
		info.URL = d.listener.url(info.Addr)
		info.Exposed = d.listener.exposed
	case d.background():
		d.Logger.Warn("serving the local socket only", "error", err)
	default:
		return fault.New(fault.Unavailable, "%w; choose another address with --addr", err)
	}
	local, err := instance.Listen(ctx, d.Home)
	if err != nil {
		return err
	}
	defer local.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ctx, succeed, successor := awaitSuccessor(ctx)
	leaving := ctx.Done()
	ctx, release := delayedCancel(ctx, d.listener.drain)
	defer release()
	g, ctx := errgroup.WithContext(ctx)
	results := notifier.New(d.bridge(), d.callTeam, d.Home.Path("owed"), d.Logger)
	defer results.Close()
	service := d.apiService(results)
	service.Info = info
	service.Stop = stop
	service.Succeed = succeed
	service.Stopping = ctx
	routes := d.routes(service)
	routes.Leaving = leaving
	dashboard, err := d.addDashboard(ctx, &routes, tokens, info.Addr)
	if err != nil {
		return err
	}
	g.Go(dashboard)
	d.serveCluster(ctx, g, &routes, &tokens)
	localHandler := routes.Local()
	g.Go(func() error { return d.serveHTTP(ctx, local, localHandler) })
	if tcp != nil {
		g.Go(func() error { return d.serveHTTP(ctx, tcp, d.listener.handler(routes, tokens)) })
	}
	background := func(run func(context.Context)) {
		g.Go(func() error {
			run(ctx)
			return nil
		})
	}
	background(d.members.Run)
	background(d.notifier.Run)
	background(d.teamPeers.Run)
	background(func(ctx context.Context) { d.mirror.Run(ctx, rpc.ToHub(d.hub)) })
	background(func(ctx context.Context) {
		if d.lock.AwaitLoss(ctx) {
			d.Logger.Warn("stopping: the state folder has been deleted")
			stop()
		}
	})
	d.Ready(info)
	return errors.Join(g.Wait(), successor())
}

// apiService returns the API over the daemon's parts, without what concerns its stopping.
func (d *daemon) apiService(results *notifier.Notifier) api.Service {
	return api.Service{
		Teams:     d.teams,
		Tasks:     d.tasks(),
		Hub:       d.hub,
		Station:   d.station,
		Bridge:    d.gateway,
		Notifier:  results,
		Members:   d.members,
		Meter:     d.meter,
		Link:      d.teams.links.Status,
		IsJoined:  d.teams.isJoined,
		Restore:   d.restore,
		Probe:     d.probe,
		FindPeers: d.peers.Refresh,
		Host:      teampeer.NewHost(d.gateway, d.hub.Leads).Serve,
	}
}

// routes returns the routes of the API and of the protocol adapters.
func (d *daemon) routes(service api.Service) server.Routes {
	admit := func(ctx context.Context) (bridge.Caller, bool) {
		return bridge.Caller{Member: server.Member(ctx), Team: member.From(ctx).Team}, server.Bridged(ctx)
	}
	askPeer := mcp.AskPeer(mcp.Peers{Bridge: d.bridge(), Notifier: service.Notifier, Admit: admit})
	return server.Routes{
		MCP:     mcp.NewHandler(d.teams, askPeer),
		SSE:     mcp.NewSSEHandler(service.Stopping, d.teams, askPeer),
		A2A:     d.a2a,
		Card:    http.HandlerFunc(d.a2a.ServeCard),
		API:     service.Routes(),
		Forward: d.teams.forward,
		Meter:   d.meter,
	}
}

// callTeam is the notifier's way to a team.
func (d *daemon) callTeam(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
	return rpc.Call.DoFor(ctx, d.teams, teamName, rpc.CallRequest{Call: c})
}

func (d *daemon) tokens() (t server.Tokens, err error) {
	t.Open = d.NoAuth
	t.Members = d.members
	if t.Owner, err = d.Home.Token(config.OwnerToken); err == nil {
		t.MCP, err = d.Home.Token(config.MCPToken)
	}
	if err == nil {
		t.Bridge, err = d.Home.Token(config.BridgeToken)
	}
	return t, err
}
