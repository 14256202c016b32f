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
	info := api.Info{Version: version.String(), PID: os.Getpid(), Background: d.background(), Drain: d.door.drain}
	tcp, err := d.listen(ctx)
	switch {
	case err == nil:
		defer tcp.Close()
		info.Addr = tcp.Addr().String()
		info.URL, info.Exposed = d.door.url(info.Addr), d.door.exposed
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
	ctx, release := linger(ctx, d.door.drain)
	defer release()
	g, ctx := errgroup.WithContext(ctx)
	results := notifier.New(d.bridge(), d.callTeam, d.Home.Path("owed"), d.Logger)
	defer results.Close()
	askPeer := mcp.AskPeer(mcp.Peers{Bridge: d.bridge(), Notifier: results, Admit: func(ctx context.Context) (bridge.Caller, bool) {
		return bridge.Caller{Member: server.Member(ctx), Team: member.From(ctx).Team}, server.Bridged(ctx)
	}})
	routes := server.Routes{
		A2A: d.a2a, Card: http.HandlerFunc(d.a2a.ServeCard),
		MCP: mcp.NewHandler(d.teams, askPeer), SSE: mcp.NewSSEHandler(ctx, d.teams, askPeer),
		API: api.Service{
			Hub: d.hub, Teams: d.teams, Station: d.station, Bridge: d.gateway, Notifier: results,
			Members: d.roll, IsJoined: d.teams.isJoined, Meter: d.meter, Link: d.teams.links.Status, Tasks: d.tasks(), Restore: d.restore,
			Host:      teampeer.NewHost(d.gateway, d.hub.Leads).Serve,
			FindPeers: d.roster.Refresh, Info: info, Stop: stop, Succeed: succeed, Stopping: ctx, Probe: d.probe,
		}.Routes(),
		Forward: d.teams.forward, Meter: d.meter, Leaving: leaving,
	}
	dashboard, err := d.addDashboard(ctx, &routes, tokens, info.Addr)
	if err != nil {
		return err
	}
	g.Go(dashboard)
	d.serveCluster(ctx, g, &routes, &tokens)
	localHandler := routes.Local()
	g.Go(func() error { return d.serveHTTP(ctx, local, localHandler) })
	if tcp != nil {
		g.Go(func() error { return d.serveHTTP(ctx, tcp, d.door.handler(routes, tokens)) })
	}
	g.Go(func() error { d.roll.Run(ctx); return nil })
	g.Go(func() error { d.notifier.Run(ctx); return nil })
	g.Go(func() error { d.teamPeers.Run(ctx); return nil })
	g.Go(func() error { d.mirror.Run(ctx, rpc.ToHub(d.hub)); return nil })
	g.Go(func() error {
		if d.lock.AwaitLoss(ctx) {
			d.Logger.Warn("stopping: the state folder has been deleted")
			stop()
		}
		return nil
	})
	d.Ready(info)
	return errors.Join(g.Wait(), successor())
}

// callTeam is the notifier's way to a team.
func (d *daemon) callTeam(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
	return rpc.Call.DoFor(ctx, d.teams, teamName, rpc.CallRequest{Call: c})
}

func (d *daemon) tokens() (t server.Tokens, err error) {
	t.Open, t.Members = d.NoAuth, d.roll
	if t.Owner, err = d.Home.Token(config.OwnerToken); err == nil {
		t.MCP, err = d.Home.Token(config.MCPToken)
	}
	if err == nil {
		t.Bridge, err = d.Home.Token(config.BridgeToken)
	}
	return t, err
}
