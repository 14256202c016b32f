// Package teampeer lets the members of a team call each other's peers.
//
// A station that offers some opens a tunnel to its hub, whose [Host] lists them as
// MEMBER/peer. A call is then a task at each step: on the caller's station, on the
// hub, and on the station that runs the peer, whose own config has the last word.
package teampeer

import (
	"bufio"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/forward"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server/api"
	"huddle/internal/server/tunnel"
	"huddle/internal/shorten"
	"huddle/internal/team"
)

// Limits on what one member offers a team.
const (
	MaxPeers    = 32  // of one station
	MaxStations = 8   // past it, the oldest tunnel is closed
	maxText     = 200 // bytes in a peer's kind, description or problem
)

// A station serves pathOffers, whose response has a line of all its offers each
// time that they change, and its tasks under pathFor and the caller's name.
const (
	pathOffers = "/offers"
	pathFor    = "/for/"
)

// An offer is a peer as its station describes it to the hub.
type offer struct {
	Name        string   `json:"name"`
	Kind        string   `json:"kind"`
	Description string   `json:"description,omitempty"`
	Problem     string   `json:"problem,omitempty"`
	To          []string `json:"to"` // as in [bridge.Offer]
}

// forwarded returns the spec of a peer that runs elsewhere. Its limit and time-out are generous,
// because the gateway that runs it enforces its own.
func forwarded(teamName, name string, o offer, p forward.Peer) bridge.Spec {
	const (
		limit   = 64
		timeout = 24 * time.Hour
	)
	clip := func(s string) string { return shorten.Bytes(s, maxText) }
	return bridge.Spec{
		Team: teamName, Name: name, Kind: clip(o.Kind), Description: clip(o.Description), Problem: clip(o.Problem),
		Peer: p, Limit: limit, Timeout: timeout,
	}
}

// A Host puts the peers that stations offer on a hub's gateway. It is safe for
// concurrent use.
type Host struct {
	gateway *bridge.Gateway
	hasTeam func(teamName string) bool

	mu       sync.Mutex
	stations map[member.Identity][]*stationConn // oldest first
}

// A stationConn is one station's tunnel. The host's lock guards its offers.
type stationConn struct {
	transport tunnel.Transport
	offers    map[string]offer
}

// NewHost returns a host for the teams that this process has. The tunnel of one that
// another replica has taken over is closed, so that its station opens one there.
func NewHost(g *bridge.Gateway, hasTeam func(teamName string) bool) *Host {
	return &Host{gateway: g, hasTeam: hasTeam, stations: make(map[member.Identity][]*stationConn)}
}

// Serve offers a station's peers for as long as its connection and ctx last.
func (h *Host) Serve(ctx context.Context, id member.Identity, conn net.Conn) {
	defer conn.Close()
	transport, err := tunnel.NewTransport(ctx, conn)
	if err != nil {
		return
	}
	defer transport.Close()
	g := &stationConn{transport: transport}
	h.addStation(id, g)
	defer h.removeStation(id, g)

	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	defer listening.Wait()
	defer cancel()
	listening.Go(func() {
		defer cancel()
		h.listen(ctx, id, g)
	})
	const teamCheckInterval = 5 * time.Second
	tick := time.Tick(teamCheckInterval)
	for h.hasTeam(id.Team) {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// listen follows a station's offers, until the stream ends or holds something invalid.
func (h *Host) listen(ctx context.Context, id member.Identity, g *stationConn) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, tunnel.Base+pathOffers, nil) // the URL is valid
	resp, err := g.transport.RoundTrip(req)
	if err != nil {
		return
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		var list []offer
		if json.Unmarshal(lines.Bytes(), &list) != nil || len(list) > MaxPeers {
			return
		}
		offers := make(map[string]offer)
		for _, o := range list {
			if bridge.CheckName(o.Name) == nil {
				offers[o.Name] = o
			}
		}
		h.change(id, func() { g.offers = offers })
	}
}

func (h *Host) addStation(id member.Identity, g *stationConn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stations[id] = append(h.stations[id], g)
	if n := len(h.stations[id]); n > MaxStations {
		h.stations[id][n-MaxStations-1].transport.Close()
	}
}

func (h *Host) removeStation(id member.Identity, g *stationConn) {
	h.change(id, func() {
		h.stations[id] = slices.DeleteFunc(h.stations[id], func(other *stationConn) bool { return other == g })
		if len(h.stations[id]) == 0 {
			delete(h.stations, id)
		}
	})
}

// change calls f, which changes a member's stations, and then brings the gateway's peers up to date.
func (h *Host) change(id member.Identity, f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.providersLocked(id)
	f()
	after := h.providersLocked(id)
	for name, was := range before {
		if after[name].station != was.station {
			cause := fault.New(fault.Unavailable,
				"%s's machine has lost its link to the hub, or no longer offers %s: "+
					"ask again when huddle peers lists it", id.Name, name)
			h.gateway.RemoveFrom(id.Team, id.Name+"/"+name, cause)
		}
	}
	for name, now := range after {
		if was := before[name]; was.station != now.station || !was.equal(now.offer) {
			h.gateway.Put(now.spec(id))
		}
	}
}

// A provider is the station that has one of a member's peers.
type provider struct {
	offer
	station *stationConn
}

// providersLocked returns a member's peers by name. If two stations offer the same one, the later
// wins, since the earlier may be a dead tunnel from the same machine.
func (h *Host) providersLocked(id member.Identity) map[string]provider {
	providers := make(map[string]provider)
	for _, g := range h.stations[id] {
		for name, o := range g.offers {
			providers[name] = provider{o, g}
		}
	}
	return providers
}

func (o offer) equal(p offer) bool {
	return o.Name == p.Name && o.Kind == p.Kind && o.Description == p.Description && o.Problem == p.Problem &&
		slices.Equal(o.To, p.To)
}

func (p provider) spec(id member.Identity) bridge.Spec {
	s := forwarded(id.Team, id.Name+"/"+p.Name, p.offer, forward.Peer{
		Name: p.Name, Where: id.Name + "'s machine",
		Reach: func(caller string) bridge.Service {
			name, _, isMember := bridge.Caller{Member: caller}.Membership()
			if !isMember {
				name = team.Owner
			}
			return api.NewRemoteClient(tunnel.Base+pathFor+name, p.station.transport, "")
		},
	})
	s.Offers = []bridge.Offer{{Team: id.Team, To: p.To}}
	return s
}
