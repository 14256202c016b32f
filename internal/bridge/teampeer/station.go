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

	mu    sync.Mutex
	found map[string]finding // by the team's handle
}

// A finding is what a team's hub last listed.
type finding struct {
	link  *link.Link
	peers map[string]offer // by their names here
}

// Run keeps a tunnel to each team that is offered a peer, until ctx ends.
func (s *Station) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	tended := make(map[*link.Link]context.CancelFunc)
	for tick := time.Tick(2 * poll); ; {
		for l, stop := range tended {
			select {
			case <-l.Done():
				stop()
				delete(tended, l)
			default:
			}
		}
		for _, l := range s.Links.All() {
			if s.Refresh(); tended[l] == nil && len(offersOf(ctx, s.Gateway, l.Binding.Handle)) > 0 {
				ctx, stop := context.WithCancel(ctx)
				tended[l] = stop
				workers.Go(func() { s.tend(ctx, l) })
			}
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// tend opens a link's tunnel whenever there is a hub to reach and a peer to offer.
func (s *Station) tend(ctx context.Context, l *link.Link) {
	const longestPause = 15 * time.Second
	for pause := poll; ; {
		connected, release, err := l.Connected(ctx)
		if err != nil {
			return
		}
		if len(offersOf(ctx, s.Gateway, l.Binding.Handle)) > 0 {
			err = Offer(connected, s.Gateway, l.Binding.Handle, l.Client)
			l.PauseAfterFailure(ctx)
		}
		if release(); err == nil {
			pause = poll
		} else if pause = min(2*pause, longestPause); pause == 4*poll { // once is an outage, which the link tells of
			s.Logger.Warn("cannot offer peers to the team", "team", l.Binding.Handle, "error", err)
		}
		sleep.For(ctx, pause)
	}
}

// Discover is for [bridge.Config]. The hub's own peers are named "owner/peer" here,
// where "peer" may be one of this machine's.
func (s *Station) Discover(ctx context.Context, handle string) error {
	l, err := s.Links.Of(handle)
	if l == nil {
		s.apply(handle, finding{})
		return err
	}
	listed, err := l.Client.Peers(ctx, bridge.Caller{})
	if err != nil {
		return fault.New(fault.Unavailable, "cannot ask the hub at %s for the team's peers: %w", l.Binding.URL, err)
	}
	now := finding{l, make(map[string]offer)}
	for _, p := range listed {
		member, name, ok := strings.Cut(p.Name, "/")
		if !ok {
			member, name = team.Owner, p.Name
		}
		if p.Name != bridge.Echo && bridge.CheckName(member) == nil && bridge.CheckName(name) == nil {
			now.peers[member+"/"+name] = offer{Name: p.Name, Kind: p.Kind, Description: p.Description, Problem: p.Problem}
		}
	}
	s.apply(handle, now)
	return nil
}

func (s *Station) apply(handle string, now finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.found[handle]
	for name := range before.peers {
		if _, ok := now.peers[name]; !ok {
			s.Gateway.RemoveFrom(handle, name, fault.New(fault.Unavailable, "peer %s is no longer offered: ask again when huddle peers lists it", name))
		}
	}
	for name, o := range now.peers {
		if before.link != now.link || !before.peers[name].equal(o) {
			hub := func(string) bridge.Service { return now.link.Client }
			s.Gateway.Put(forwarded(handle, name, o, forward.Peer{Name: o.Name, Where: "the hub at " + now.link.Binding.URL, Reach: hub}))
		}
	}
	if delete(s.found, handle); now.link != nil {
		if s.found == nil {
			s.found = make(map[string]finding)
		}
		s.found[handle] = now
	}
}
