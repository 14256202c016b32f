// Package daemon is the hub as a process: it wires the parts together.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"huddle/internal/bridge"
	"huddle/internal/bridge/courier"
	"huddle/internal/bridge/roster"
	"huddle/internal/cluster"
	"huddle/internal/config"
	"huddle/internal/export"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/instance"
	"huddle/internal/intermediary"
	"huddle/internal/link"
	"huddle/internal/member"
	"huddle/internal/member/roll"
	"huddle/internal/meter"
	"huddle/internal/notify"
	"huddle/internal/relay"
	"huddle/internal/server"
	"huddle/internal/server/a2a"
	"huddle/internal/server/api"
	"huddle/internal/server/mcp"
	"huddle/internal/server/web"
	"huddle/internal/station"
	"huddle/internal/store"
	"huddle/internal/team"
	"huddle/internal/teampeer"
	"huddle/internal/version"
)

// Options configure [Run].
type Options struct {
	Home   config.Home
	Config config.Config
	Logger *slog.Logger
	NoAuth bool // the coordination tools need no token

	// A hub that a client started makes do without its TCP address if that is taken,
	// and gives way to one that a user starts.
	Starter instance.Starter

	Ready func(api.Info) // called once the hub answers
}

func (o Options) background() bool { return o.Starter == instance.ByClient }

// Run serves until ctx ends or the hub is told to stop.
func Run(ctx context.Context, opts Options) error {
	door, shut := newDoor(opts.Config, opts.NoAuth, opts.Logger)
	if shut != nil && !opts.background() { // which may lack the flags that huddle serve is given
		return shut
	}
	if err := opts.Home.Create(); err != nil {
		return err
	}
	lock, err := instance.Claim(ctx, opts.Home, opts.Starter)
	if err != nil {
		return err
	}
	defer lock.Close()
	defer paceCollector()()
	tracer, err := newTracer(ctx, opts)
	if err != nil {
		return err
	}
	defer tracer.Close()
	inter, err := intermediary.New(ctx, opts.Config, intermediary.Options{Logger: opts.Logger, Tracer: tracer})
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, opts.Config.DB)
	if err != nil {
		return err
	}
	notifier := notify.New(opts.Config.NotifyCommand, opts.Logger)
	mirror := export.NewMirror(opts.Config.ExportDir, opts.Config.SharePrompts, opts.Logger)
	reporter, stopReporter := startReporter(ctx, tracer, db, opts)
	counts := meter.New(version.String())
	d := &daemon{Options: opts, lock: lock, db: db, notifier: notifier, mirror: mirror, feeds: new(web.Feeds)}
	h := hub.New(db, inter.Attend(hub.Options{
		Rules:  team.Options{IntentTTL: opts.Config.IntentTTL.Duration},
		Logger: opts.Logger,
		Others: d.otherTeams,
		OnCommit: func(teamName string, events []team.Event) {
			notifier.Observe(teamName, events)
			mirror.Observe(teamName, events)
			d.feeds.Observe(teamName, events)
			reporter.Observe(teamName, events)
			counts.Observe(teamName, events)
		},
	}))
	inter.Start(h)
	d.hub, d.teams = h, &switchboard{own: h}
	d.door, d.shut, d.meter = door, shut, counts
	d.teams.links = link.Open(link.Options{Home: opts.Home, Config: opts.Config, Logger: opts.Logger, Notify: notifier.Tell})
	err = d.run(ctx)
	inter.Close()
	d.teams.links.Close()
	h.Close()
	stopReporter()
	return errors.Join(err, db.Close())
}

// run starts the parts that stand on the hub, serves, and stops them again.
func (d *daemon) run(ctx context.Context) error {
	if err := d.joinCluster(ctx); err != nil {
		return err
	}
	defer d.leaveCluster()
	if err := d.openRoll(ctx); err != nil {
		return err
	}
	d.station = station.New(d.teams, d.roll.Seated, d.Home, d.Config, d.Logger)
	d.station.Notice = d.teams.links.Notice
	defer d.station.Close()
	if err := d.openBridge(ctx, d.db); err != nil {
		return err
	}
	defer d.gateway.Close()
	return d.serve(ctx)
}

// paceCollector has the heap grow between collections by a quarter of what is live
// plus 16 MB, where the default would double it: a small hub collects less often
// and a large one holds less. The ballast is never touched, so it takes no memory.
func paceCollector() (restore func()) {
	ballast, percent := make([]byte, 64<<20), debug.SetGCPercent(25)
	return func() {
		debug.SetGCPercent(percent)
		runtime.KeepAlive(ballast)
	}
}

type daemon struct {
	Options
	lock      *instance.Lock
	db        *store.Store
	hub       *hub.Hub
	cluster   *cluster.Cluster // nil for a lone hub
	teams     *switchboard
	station   *station.Station
	notifier  *notify.Notifier
	mirror    *export.Mirror
	gateway   *bridge.Gateway
	roster    *roster.Roster
	teamPeers *teampeer.Station
	feeds     *web.Feeds
	roll      *roll.Roll
	meter     *meter.Meter
	door      door
	shut      error // why the door cannot be opened
}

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
	peers := a2a.New(d.tasks(), a2a.Options{Logger: d.Logger, AllowPrivatePush: d.Config.AllowPrivatePush})
	defer peers.Close()
	results := courier.New(d.tasks(), d.teams.Call, d.Home.Path("owed"), d.Logger)
	defer results.Close()
	askPeer := mcp.AskPeer(mcp.Peers{Bridge: d.tasks(), Courier: results, Admit: func(ctx context.Context) (bridge.Caller, bool) {
		return bridge.Caller{Member: server.Member(ctx), Team: member.From(ctx).Team}, server.Bridged(ctx)
	}})
	routes := server.Routes{
		A2A: peers, Card: http.HandlerFunc(peers.ServeCard),
		MCP: mcp.NewHandler(d.teams, askPeer), SSE: mcp.NewSSEHandler(ctx, d.teams, askPeer),
		API: api.Service{
			Hub: d.hub, Teams: d.teams, Station: d.station, Bridge: d.gateway, Courier: results,
			Roll: d.roll, Meter: d.meter, Link: d.teams.links.Status, Tasks: d.tasks(), Restore: d.restore,
			Host:      teampeer.NewHost(d.gateway, d.hub.Leads).Serve,
			FindPeers: d.roster.Refresh, Info: info, Stop: stop, Succeed: succeed, Stopping: ctx,
		}.Routes(),
		Elsewhere: d.teams.elsewhere, Meter: d.meter, Leaving: leaving,
	}
	dashboard, err := d.addDashboard(ctx, &routes, tokens, info.Addr)
	if err != nil {
		return err
	}
	g.Go(dashboard)
	d.serveCluster(ctx, g, &routes, &tokens)
	d.serveLocal(ctx, g, local, routes.Local())
	if tcp != nil {
		g.Go(func() error { return d.serveHTTP(ctx, tcp, d.door.handler(routes, tokens)) })
	}
	g.Go(func() error { d.roll.Run(ctx); return nil })
	g.Go(func() error { d.notifier.Run(ctx); return nil })
	g.Go(func() error { d.teamPeers.Run(ctx); return nil })
	g.Go(func() error { d.mirror.Run(ctx, d.hub); return nil })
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

// serveLocal serves hooks' processes until ctx ends, and the local socket for as long
// as any of them still needs it.
func (d *daemon) serveLocal(ctx context.Context, g *errgroup.Group, l net.Listener, h http.Handler) {
	needed, done := context.WithCancel(context.WithoutCancel(ctx))
	g.Go(func() error { return d.serveHTTP(needed, l, h) })
	g.Go(func() error {
		defer done()
		relay.Host(ctx, d.Home, d.Logger)
		<-ctx.Done()
		return nil
	})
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
