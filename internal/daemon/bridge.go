package daemon

import (
	"context"
	"errors"
	"os"
	"slices"

	"huddle/internal/bridge"
	"huddle/internal/bridge/discover"
	"huddle/internal/bridge/teampeer"
	"huddle/internal/config"
	"huddle/internal/hub/store"
	"huddle/internal/playbook"
	"huddle/internal/playbook/connect"
	"huddle/internal/station/checkout"
)

// openBridge starts the gateway, with the peers on PATH and in config.toml.
func (d *daemon) openBridge(ctx context.Context, db *store.Store) (err error) {
	d.teamPeers = &teampeer.Station{Links: d.teams.links, Logger: d.Logger}
	d.gateway, err = bridge.New(ctx, db, bridge.Config{
		Logger: d.Logger,
		// A peer's hooks and commands must find this hub, however it was told of its folder.
		Environ:    append(slices.Clip(os.Environ()), "HUDDLE_HOME="+string(d.Home)),
		Enrolled:   d.station.Enrolled,
		DefaultDir: d.station.Workplace,
		OnActivity: d.station.ReportActivity,
		OnChange:   d.feeds.ObserveTasks,
		Discover:   d.teamPeers.Discover,
	})
	if err != nil {
		return err
	}
	d.roster = discover.New(d.gateway, d.Home)
	d.roster.Playbook = func(p config.Peer) bridge.Peer {
		return connect.Peer{Dir: p.Playbook, Agent: p.Agent, Options: playbook.Options{Home: d.Home, Sync: p.Sync, Alert: connect.Alerter(d.teams, d.Home)}}
	}
	d.roster.Apply(d.Config)
	d.station.Host(d.gateway)
	var applied checkout.FileStat
	d.teamPeers.Gateway, d.teamPeers.Refresh = d.gateway, func() {
		if now := checkout.Stat(d.Home.Settings()); !applied.Matches(now) {
			applied = now
			_ = d.roster.Refresh() // the station logs a config that is half typed
		}
	}
	return nil
}

// adopt takes up the tasks and push configs that an earlier hub, or a replica that has
// gone, has left unfinished.
func (d *daemon) adopt(ctx context.Context) error {
	return errors.Join(d.gateway.Adopt(ctx), d.a2a.ResumePushes(ctx))
}
