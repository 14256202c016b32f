package teampeer

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/forward"
	"huddle/internal/fault"
	"huddle/internal/retry"
	"huddle/internal/sleep"
	"huddle/internal/station/link"
	"huddle/internal/team"
)

// A Station is this machine's side of the teams that it has joined: it offers them
// its peers, and finds theirs. It is safe for concurrent use once its fields are set.
type Station struct {
	Gateway *bridge.Gateway
	Links   *link.Links
	Logger  *slog.Logger

	// Refresh brings the gateway's own peers up to date, if their config has changed.
	Refresh func()

	mu       sync.Mutex
	listings map[string]listing // by the team's handle
}

// A listing is the peers that a team's hub last listed.
type listing struct {
	link  *link.Link
	peers map[string]offer // by their names here
}

// Run keeps a tunnel to each team that is offered a peer, until ctx ends.
func (s *Station) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	tunnels := make(map[*link.Link]context.CancelFunc)
	tick := time.Tick(2 * pollInterval)
	for {
		for l, stop := range tunnels {
			select {
			case <-l.Done():
				stop()
				delete(tunnels, l)
			default:
			}
		}
		for _, l := range s.Links.All() {
			s.Refresh()
			if tunnels[l] == nil && len(offersOf(ctx, s.Gateway, l.Binding.Handle)) > 0 {
				ctx, stop := context.WithCancel(ctx)
				tunnels[l] = stop
				workers.Go(func() { s.keepTunnel(ctx, l) })
			}
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// keepTunnel opens a link's tunnel whenever there is a hub to reach and a peer to offer.
func (s *Station) keepTunnel(ctx context.Context, l *link.Link) {
	backoff := retry.Backoff{First: 2 * pollInterval, Max: 15 * time.Second}
	var failures int // in a row
	for {
		connected, release, err := l.Connected(ctx)
		if err != nil {
			return
		}
		if len(offersOf(ctx, s.Gateway, l.Binding.Handle)) > 0 {
			err = Offer(connected, s.Gateway, l.Binding.Handle, l.Client)
			l.PauseAfterFailure(ctx)
		}
		release()
		if err == nil {
			failures = 0
			sleep.For(ctx, pollInterval)
			continue
		}
		if failures == 1 { // a single failure is an outage, which the link reports
			s.Logger.Warn("cannot offer peers to the team", "team", l.Binding.Handle, "error", err)
		}
		backoff.Wait(ctx, failures)
		failures++
	}
}

// Discover is for [bridge.Config]. The hub's own peers are named "owner/peer" here,
// where "peer" may be one of this machine's.
func (s *Station) Discover(ctx context.Context, handle string) error {
	l, err := s.Links.Of(handle)
	if l == nil {
		s.apply(handle, listing{})
		return err
	}
	listed, err := l.Client.Peers(ctx, bridge.Caller{})
	if err != nil {
		return fault.New(fault.Unavailable, "cannot ask the hub at %s for the team's peers: %w", l.Binding.URL, err)
	}
	now := listing{l, make(map[string]offer)}
	for _, p := range listed {
		member, name, ok := strings.Cut(p.Name, "/")
		if !ok {
			member, name = team.Owner, p.Name
		}
		if p.Name != bridge.Echo && bridge.CheckName(member) == nil && bridge.CheckName(name) == nil {
			now.peers[member+"/"+name] = offer{
				Name:        p.Name,
				Kind:        p.Kind,
				Description: p.Description,
				Problem:     p.Problem,
			}
		}
	}
	s.apply(handle, now)
	return nil
}

func (s *Station) apply(handle string, now listing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.listings[handle]
	for name := range before.peers {
		if _, ok := now.peers[name]; !ok {
			cause := fault.New(fault.Unavailable,
				"peer %s is no longer offered: ask again when huddle peers lists it", name)
			s.Gateway.RemoveFrom(handle, name, cause)
		}
	}
	for name, o := range now.peers {
		if before.link != now.link || !before.peers[name].equal(o) {
			hub := func(string) bridge.Service { return now.link.Client }
			peer := forward.Peer{Name: o.Name, Where: "the hub at " + now.link.Binding.URL, Reach: hub}
			s.Gateway.Put(forwarded(handle, name, o, peer))
		}
	}
	delete(s.listings, handle)
	if now.link != nil {
		if s.listings == nil {
			s.listings = make(map[string]listing)
		}
		s.listings[handle] = now
	}
}
