// Package discover offers a gateway the peers of this machine: those found on PATH,
// and those that the user's own config.toml declares. Nothing else can name a
// command to run: neither a repository's file nor a caller.
package discover

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/fault"
)

// Peers keeps a gateway's peers in step with PATH and a state folder's config. It leaves alone those
// that others have added, and is safe for concurrent use.
type Peers struct {
	// Playbook makes the peers of kind "playbook", which the bridge knows nothing about. It must be
	// set before the first call.
	Playbook func(config.Peer) bridge.Peer

	gateway *bridge.Gateway
	home    config.Home

	mu      sync.Mutex
	offered map[string]entry
}

// New returns a Peers that has offered nothing yet.
func New(g *bridge.Gateway, home config.Home) *Peers {
	return &Peers{gateway: g, home: home, offered: make(map[string]entry)}
}

// Refresh reads the config and looks at PATH again.
func (ps *Peers) Refresh() error {
	cfg, err := config.Load(ps.home)
	if err == nil {
		ps.Apply(cfg)
	}
	return err
}

// Apply offers the peers of a config and of PATH, and withdraws those that have
// gone. A peer that is declared wrongly is listed with its problem.
func (ps *Peers) Apply(cfg config.Config) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	found := find(ps.home, cfg.Peers)
	for name := range ps.offered {
		if _, ok := found[name]; !ok {
			cause := fault.New(fault.Unavailable, "peer %s is no longer on PATH or in config.toml", name)
			ps.gateway.Remove(name, cause)
		}
	}
	for name, e := range found {
		if old, ok := ps.offered[name]; !ok || !reflect.DeepEqual(old, e) {
			spec := e.spec(ps.home, name)
			if e.Kind == kindPlaybook && e.problem == "" {
				spec.Peer = ps.Playbook(e.Peer)
			}
			ps.gateway.Put(spec)
		}
	}
	ps.offered = found
	ps.gateway.SetDefault(cfg.DefaultPeer)
}

// Preview returns the peers that a hub would offer if this process started one.
func Preview(home config.Home) (peers []bridge.PeerInfo, err error) {
	cfg, err := config.Load(home)
	if err != nil {
		return nil, err
	}
	found := find(home, cfg.Peers)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		e := found[name]
		peers = append(
			peers,
			bridge.PeerInfo{Name: name, Kind: e.Kind, Problem: e.problem, NoReadOnly: e.lacksReadOnly()},
		)
	}
	return peers, nil
}

// find returns the peers to offer, by name.
func find(home config.Home, declared map[string]config.Peer) map[string]entry {
	all := presets()
	for name, p := range declared {
		all[name] = all[name].with(p)
	}
	for name, e := range all {
		if err := e.resolve(home, name); err != nil {
			e.problem = err.Error()
		}
		all[name] = e
	}
	maps.DeleteFunc(all, func(name string, e entry) bool {
		_, wanted := declared[name]
		return e.Disabled || e.problem != "" && !wanted
	})
	return all
}
