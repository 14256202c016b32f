// Package daemon is the hub as a process: it wires the parts together.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/bridge/discover"
	"huddle/internal/bridge/teampeer"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/hub"
	"huddle/internal/hub/cluster"
	"huddle/internal/hub/export"
	"huddle/internal/hub/intermediary"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/metrics"
	"huddle/internal/hub/notify"
	"huddle/internal/hub/store"
	"huddle/internal/hub/trace"
	"huddle/internal/rpc"
	"huddle/internal/server/a2a"
	"huddle/internal/server/api"
	"huddle/internal/server/web"
	"huddle/internal/station"
	"huddle/internal/station/link"
	"huddle/internal/team"
	"huddle/internal/team/rules"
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
	listener, listenerErr := newListenerConfig(opts.Config, opts.NoAuth, opts.Logger)
	if listenerErr != nil && !opts.background() { // one that a client started lacks huddle serve's flags
		return listenerErr
	}
	if err := opts.Home.Create(); err != nil {
		return err
	}
	lock, err := instance.Claim(ctx, opts.Home, opts.Starter)
	if err != nil {
		return err
	}
	defer lock.Close()
	defer tuneGC()()
	tracer, err := newTracer(ctx, opts)
	if err != nil {
		return err
	}
	defer tracer.Close()
	advisor, err := intermediary.New(opts.Config, intermediary.Options{Logger: opts.Logger, Tracer: tracer})
	if err != nil {
		return err
	}
	db, err := openStore(ctx, opts.Home, opts.Config.DB)
	if err != nil {
		return err
	}
	if damage := instance.UnresolvedDamage(opts.Home); damage != nil {
		opts.Logger.Error(damage.Error())
	}
	notifier := notify.New(opts.Config.NotifyCommand, db, opts.Logger)
	mirror := export.NewMirror(opts.Config.ExportDir, opts.Config.SharePrompts, opts.Logger)
	reporter, stopReporter := startReporter(ctx, tracer, db, opts)
	counts := metrics.New(version.String())
	d := &daemon{
		Options:      opts,
		lock:         lock,
		db:           db,
		notifier:     notifier,
		mirror:       mirror,
		feeds:        new(web.Feeds),
		meter:        counts,
		listener:     listener,
		listenerErr:  listenerErr,
		intermediary: advisor,
		tracer:       tracer,
	}
	d.filters = link.NewOwnerFilters(opts.Home, opts.Config, opts.Logger)
	defer d.filters.Close()
	h := hub.New(db, advisor.Attach(hub.Options{
		Rules:  rules.Options{IntentTTL: opts.Config.IntentTTL.Duration},
		Logger: opts.Logger,
		Others: d.otherTeams,
		Filter: d.filters.Of,
		OnCommit: func(teamName string, events []team.Event) {
			notifier.Observe(teamName, events)
			mirror.Observe(teamName, events)
			d.feeds.Observe(teamName, events)
			reporter.Observe(teamName, events)
			counts.Observe(teamName, events)
		},
	}))
	advisor.Start(h)
	d.hub = h
	d.teams = &router{own: rpc.ToHub(h), reapOwn: h.Reap}
	d.teams.links = link.Open(
		link.Options{Home: opts.Home, Config: opts.Config, Logger: opts.Logger, Notify: notifier.Send},
	)
	err = d.run(ctx)
	advisor.Close()
	d.teams.links.Close()
	h.Close()
	stopReporter()
	return errors.Join(err, db.Close())
}

// A daemon holds the parts of one run.
type daemon struct {
	Options
	lock        *instance.Lock
	db          *store.Store
	hub         *hub.Hub
	cluster     *cluster.Cluster // nil for a lone hub
	teams       *router
	filters     *link.OwnerFilters
	station     *station.Station
	notifier    *notify.Notifier
	mirror      *export.Mirror
	gateway     *bridge.Gateway
	peers       *discover.Peers
	teamPeers   *teampeer.Station
	feeds       *web.Feeds
	members     *registry.Registry
	meter       *metrics.Collector
	listener    listenerConfig
	listenerErr error // why the TCP address must not be served

	a2a          *a2a.Server
	intermediary *intermediary.Intermediary // nil with no model
	tracer       *trace.Tracer              // nil with no traces
}

// run starts the parts that depend on the hub, serves, and stops them again.
func (d *daemon) run(ctx context.Context) error {
	if err := d.joinCluster(ctx); err != nil {
		return err
	}
	defer d.leaveCluster()
	if err := d.openRegistry(ctx); err != nil {
		return err
	}
	d.station = station.New(d.teams, d.members.Members, d.Home, d.Config, d.Logger)
	damage := newDamageNotifier(d.Home, d.db)
	d.station.Notice = func(teamName string) string {
		return strings.TrimSpace(damage.notice(teamName) + "\n" + d.teams.links.Notice(teamName))
	}
	defer d.station.Close()
	if err := d.openBridge(ctx, d.db); err != nil {
		return err
	}
	defer d.gateway.Close()
	d.a2a = a2a.New(d.bridge(), d.db, a2a.Options{Logger: d.Logger, AllowPrivatePush: d.Config.AllowPrivatePush})
	defer d.a2a.Close()
	if err := d.adopt(ctx); err != nil {
		return err
	}
	return d.serve(ctx)
}
