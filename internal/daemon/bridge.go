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
	"huddle/internal/rpc"
	"huddle/internal/station/checkout"
	"huddle/internal/team"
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
		HasAgent:   d.hasAgent,
		Watch: func(ctx context.Context, dir string) error {
			return playbook.WatchRun(ctx, dir, playbook.Options{Home: d.Home})
		},
	})
	if err != nil {
		return err
	}
	d.peers = discover.New(d.gateway, d.Home)
	d.peers.Playbook = func(p config.Peer) bridge.Peer {
		opts := playbook.Options{Home: d.Home, Sync: p.Sync, Alert: connect.Alerter(d.teams, d.Home)}
		return connect.Peer{Dir: p.Playbook, Agent: p.Agent, Options: opts}
	}
	d.peers.Apply(d.Config)
	d.station.Host(d.gateway)
	var applied checkout.FileStat
	d.teamPeers.Gateway = d.gateway
	d.teamPeers.Refresh = func() {
		if now := checkout.Stat(d.Home.Settings()); !applied.Matches(now) {
			applied = now
			_ = d.peers.Refresh() // the station logs a config that is half typed
		}
	}
	return nil
}

// adopt takes up the tasks and push configs that an earlier hub, or a replica that has
// gone, has left unfinished.
func (d *daemon) adopt(ctx context.Context) error {
	return errors.Join(d.gateway.Adopt(ctx), d.a2a.ResumePushes(ctx))
}

// hasAgent is [bridge.Config.HasAgent].
func (d *daemon) hasAgent(ctx context.Context, teamName, name string) bool {
	status, _ := rpc.Status.DoFor(ctx, d.teams, teamName, rpc.None{}) // a team that is out of reach has none
	return slices.ContainsFunc(status.Agents, func(a team.AgentStatus) bool { return a.Name.Is(team.Name(name)) })
}
