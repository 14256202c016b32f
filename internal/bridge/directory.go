package bridge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// How long a caller waits for the peers that its team has on other machines.
const (
	discoverForCallTimeout = 10 * time.Second
	discoverForListTimeout = 2 * time.Second
)

// A directory holds the peers that one caller may know of, by name.
type directory map[string]*peer

func (d directory) names() []string { return slices.Sorted(maps.Keys(d)) }

func (g *Gateway) directoryLocked(by Caller) directory {
	d := make(directory)
	for _, p := range g.peers {
		if (p.Team == "" || p.Team == by.team()) && p.admits(by) {
			d[p.Name] = p
		}
	}
	return d
}

// team returns the team whose peers the caller can reach.
func (c Caller) team() string {
	_, memberOf, _ := c.Membership()
	return cmp.Or(memberOf, c.Team, team.Default)
}

func (g *Gateway) defaultLocked(by Caller, d directory) string {
	if _, _, isMember := by.Membership(); g.defaultPeer != "" && (!isMember || d[g.defaultPeer] != nil) {
		return g.defaultPeer
	}
	var best Spec
	for _, name := range d.names() {
		if p := d[name]; p.Problem == "" && p.Preference > best.Preference {
			best = p.Spec
		}
	}
	return best.Name
}

// peer returns the named peer, or the default one, if the caller can call it.
func (g *Gateway) peer(by Caller, name string) (*peer, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	// A hub may have thousands of other teams' peers, so the usual call builds no directory.
	named := cmp.Or(g.peers[peerKey{name: name}], g.peers[peerKey{by.team(), name}])
	if named != nil && named.Problem == "" && named.admits(by) {
		return named, nil
	}
	d := g.directoryLocked(by)
	if name == "" {
		name = g.defaultLocked(by, d)
	}
	_, _, isMember := by.Membership()
	switch p := d[name]; {
	case p == nil && (isMember || isRemoteName(name)):
		return nil, fault.New(fault.NotFound,
			"no peer %q is offered to you now: choose from %s, or ask whoever runs it to offer it", name,
			strings.Join(d.names(), ", "))
	case name == "":
		return nil, fault.New(fault.NotFound,
			"there is no default peer: name one that huddle peers lists, "+
				"install an agent such as Claude Code or Codex, or set default_peer in config.toml")
	case p == nil:
		return nil, fault.New(fault.NotFound,
			"there is no peer %q: choose from %s, or declare it in config.toml", name, strings.Join(d.names(), ", "))
	case p.Problem != "":
		return nil, fault.New(fault.Unavailable, "peer %s cannot be called: %s", name, p.Problem)
	default:
		return p, nil
	}
}

// isRemoteName reports whether a name is that of another machine's peer, as "ann/codex" is.
func isRemoteName(name string) bool { return strings.Contains(name, "/") }

// findPeer is [Gateway.peer], except that if another machine's peer cannot be called, it refreshes the
// team's peers and tries once more.
func (g *Gateway) findPeer(ctx context.Context, by Caller, name string) (*peer, error) {
	p, err := g.peer(by, name)
	if err != nil && isRemoteName(name) {
		if err := g.discover(ctx, by, discoverForCallTimeout); err != nil {
			return nil, err
		}
		return g.peer(by, name)
	}
	unknown := fault.KindOf(err) == fault.NotFound
	if unknown && by.Local && g.cfg.HasAgent != nil && g.cfg.HasAgent(ctx, by.team(), name) {
		return nil, g.notAPeerError(by, name)
	}
	return p, err
}

// notAPeerError says how to ask an agent of the caller's team, which was named in place of a peer.
func (g *Gateway) notAPeerError(by Caller, agent string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	d := g.directoryLocked(by)
	for _, name := range d.names() {
		if d[name].Self.same(Caller{Team: by.team(), Agent: agent}) {
			return fault.New(fault.NotFound, "the agent %s is offered as the peer %s: ask that", agent, name)
		}
	}
	return fault.New(fault.NotFound,
		"%s is an agent, not a peer: send it a message, or make it a peer with huddle offer %[1]s --as NAME", agent)
}

// discover refreshes the peers that the caller's team has on other machines. A member's call never
// triggers that.
func (g *Gateway) discover(ctx context.Context, by Caller, timeout time.Duration) error {
	if _, _, isMember := by.Membership(); isMember || by.Team == "" || g.cfg.Discover == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return g.cfg.Discover(ctx, by.Team)
}

// Peers implements [Service]. They are sorted by name. A member learns nothing of their config.
func (g *Gateway) Peers(ctx context.Context, by Caller) ([]PeerInfo, error) {
	by.Member = g.member(by)
	_ = g.discover(ctx, by, discoverForListTimeout) // on failure, this machine's peers are still listed
	g.mu.Lock()
	defer g.mu.Unlock()
	var all []PeerInfo
	d := g.directoryLocked(by)
	preferred := g.defaultLocked(by, d)
	for _, name := range d.names() {
		p := d[name]
		info := PeerInfo{
			Name:        name,
			Kind:        p.Kind,
			Description: p.Description,
			Default:     name == preferred,
			Problem:     p.Problem,
			NoReadOnly:  p.NoReadOnly,
		}
		if _, _, isMember := by.Membership(); !isMember {
			info.Env = p.inheritedVars()
			info.Offers = p.Offers
		}
		all = append(all, info)
	}
	return all, nil
}
