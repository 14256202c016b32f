package station

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/worksync"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/sleep"
	"huddle/internal/station/radar"
)

// How long to wait before trying the hub again, at first and at most.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// A placement is a repository's place in a team.
type placement struct {
	team   string
	joined bool // the team is on another machine's hub
	share  config.Share
}

// A sharing exchanges a repository's work with the other clones of its team, for as
// long as its placement stays the same. Its stream also shows when the hub has been reached
// anew, and so needs the work and the survey again.
type sharing struct {
	placement
	repository *repository
	radar      *radar.Radar

	changed chan struct{} // holds a value while there may be something to send
	streams atomic.Int64  // how often all has had to be sent anew

	online atomic.Bool   // the radar has the latest that the hub has
	tried  chan struct{} // closed once the hub has first been reached, or has failed to be

	stop  context.CancelFunc
	tasks sync.WaitGroup
}

func newSharing(r *repository, at placement) *sharing {
	return &sharing{placement: at, repository: r, changed: make(chan struct{}, 1), tried: make(chan struct{})}
}

func (s *sharing) start(watch *radar.Radar) {
	ctx, stop := context.WithCancel(s.repository.station.ctx)
	s.radar, s.stop = watch, stop
	s.nudge() // the radar's first report may have come before its settings were stored
	s.tasks.Go(func() { s.follow(ctx) })
	s.tasks.Go(func() { s.publish(ctx) })
}

func (s *sharing) close() {
	s.stop()
	s.tasks.Wait()
}

func (r *repository) source() worksync.Source { return worksync.Source{Repository: r.commonDir} }

// nudge has whatever has changed sent in the background.
func (s *sharing) nudge() {
	sleep.Wake(s.changed)
}

// follow gives the radar the others' work. While the hub is out of reach, the radar
// keeps the last that it had, marked as offline.
func (s *sharing) follow(ctx context.Context) {
	var (
		mirror worksync.Mirror
		others map[worksync.Key]worksync.SharedWork // as the radar has them
	)
	markTried := sync.OnceFunc(func() { close(s.tried) })
	// On its own hub, a repository packs nothing until someone is there to have it.
	active := s.joined
	if active {
		s.giveRadar(ctx, nil)
	}
	for wait := firstRetry; ctx.Err() == nil; wait = pause(ctx, wait) {
		sub, news := mirror.Subscribe(s.repository.source()), true
		err := rpc.Follow.DoFor(ctx, s.repository.station.hub, s.team, sub, func(n worksync.News) error {
			if err := mirror.Apply(n); err != nil || !n.Current {
				news = true
				return err
			}
			if n.HasOthers && !active || active && news {
				active, news, others = true, false, mirror.Works()
				s.giveRadar(ctx, others)
			}
			if !s.online.Swap(true) {
				wait = firstRetry
				markTried()
				s.streams.Add(1)
				s.nudge()
			}
			return nil
		})
		markTried()
		if s.online.Swap(false) && len(others) > 0 {
			s.giveRadar(ctx, asOffline(others))
		}
		if wait < lastRetry { // after that, it has been said
			s.repository.warn(ctx, "cannot follow the work in other clones", err)
		}
	}
}

func (s *sharing) giveRadar(ctx context.Context, others map[worksync.Key]worksync.SharedWork) {
	share := s.radar.Share
	if s.share != config.ShareCode {
		share = s.radar.SharePaths
	}
	_ = share(ctx, others) // the radar logs what it cannot read
}

func asOffline(parcels map[worksync.Key]worksync.SharedWork) map[worksync.Key]worksync.SharedWork {
	parcels = maps.Clone(parcels)
	for k, p := range parcels {
		p.Offline = true
		parcels[k] = p
	}
	return parcels
}

// awaitOnline reports whether the radar has the latest that the hub has. A station that
// has only just started is given a moment to reach the hub.
func (s *sharing) awaitOnline(ctx context.Context) bool {
	const timeout = 2 * time.Second
	select {
	case <-s.tried:
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return s.online.Load()
}

// publish keeps the hub up to date with the radar.
func (s *sharing) publish(ctx context.Context) {
	var (
		p        *worksync.Publisher
		stream   int64 // that p was made for
		surveyed bool  // since then
	)
	for wait := firstRetry; ; {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		}
		if now := s.streams.Load(); p == nil || now != stream {
			p, stream, surveyed = s.publisher(ctx), now, false
		}
		var err error
		if report := s.radar.Report(); report.Version > 0 {
			err = p.Publish(s.parcels(report))
			s.repository.warn(ctx, "cannot share the work in this repository", err)
		}
		failure := s.repository.report(ctx, !surveyed)
		surveyed = surveyed || failure == nil
		if !passing(err) && !passing(failure) {
			wait = firstRetry
			continue
		}
		wait = pause(ctx, wait)
		s.nudge()
	}
}

func (s *sharing) publisher(ctx context.Context) *worksync.Publisher {
	return &worksync.Publisher{Source: s.repository.source(), Send: func(u worksync.Update) (missing []conflict.ID, err error) {
		ctx, cancel := context.WithTimeout(ctx, worksync.SendTimeout)
		defer cancel()
		return rpc.Publish.DoFor(ctx, s.repository.station.hub, s.team, u)
	}}
}

// parcels returns the work that is to be shared.
func (s *sharing) parcels(report radar.Report) (parcels []worksync.SharedWork) {
	for _, c := range report.Checkouts {
		if c.SharedWork.Manifest != nil && !s.repository.paused(c) {
			parcels = append(parcels, c.SharedWork)
		}
	}
	return parcels
}

// pause waits for about as long as it is told, and returns how long the next is to be.
// The jitter keeps a team's stations from coming back to a hub all at once.
func pause(ctx context.Context, wait time.Duration) time.Duration {
	sleep.For(ctx, wait/2+rand.N(wait/2))
	return min(2*wait, lastRetry)
}

// passing reports whether a failure is one that trying again may mend.
func passing(err error) bool {
	return fault.KindOf(err) == fault.Unavailable || errors.Is(err, context.DeadlineExceeded)
}

// warn logs a failure, unless the hub is only out of reach, which its link reports.
func (r *repository) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil && !passing(err) {
		r.station.log.Warn(what, "repository", r.commonDir, "error", err)
	}
}

// Remote returns what the radar of a checkout's repository has found in other clones: a
// report with only them, their conflicts and shared files, and what of theirs was not
// compared. It is empty if the repository is not enrolled.
func (s *Station) Remote(ctx context.Context, c repo.Checkout) (report radar.Report) {
	if !s.list.Enrolled(c) {
		return report
	}
	r, err := s.follow(c.CommonDir)
	if err == nil {
		err = r.configure(ctx) // its git config may have put it in another team
	}
	if err != nil {
		return radar.Report{Uncompared: []conflict.Uncompared{radar.OtherClonesOffline()}}
	}
	current := r.current.Load()
	if current.joined && !current.sharing.awaitOnline(ctx) {
		report.Uncompared = append(report.Uncompared, radar.OtherClonesOffline())
	}
	if current.noConsent && current.config.Share != config.SharePaths { // the person has not chosen to go without
		withheld := conflict.Uncompared{Checkouts: []string{radar.OtherClones}, Reason: conflict.Withheld}
		report.Uncompared = append(report.Uncompared, withheld)
	}
	if len(current.radar.Report().Remotes) == 0 {
		return report
	}
	_ = current.radar.CatchUp(ctx, c.Root) // the radar logs what it cannot read
	all := current.radar.Report()
	report.Remotes, report.Problem = all.Remotes, all.Problem
	for _, c := range all.Conflicts {
		if crossesClones(c.Sides[0].Checkout, c.Sides[1].Checkout) {
			report.Conflicts = append(report.Conflicts, c)
		}
	}
	for _, f := range all.Shared {
		if crossesClones(f.Checkouts...) {
			report.Shared = append(report.Shared, f)
		}
	}
	for _, u := range all.Uncompared {
		if crossesClones(u.Checkouts...) {
			report.Uncompared = append(report.Uncompared, u)
		}
	}
	return report
}
