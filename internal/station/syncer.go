package station

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/worksync"
	"huddle/internal/retry"
	"huddle/internal/rpc"
	"huddle/internal/sleep"
	"huddle/internal/station/radar"
)

// hubBackoff spaces out the attempts to reach a hub.
var hubBackoff = retry.Backoff{First: 100 * time.Millisecond, Max: 5 * time.Second}

// maxLoggedFailures is how many failures in a row to follow a hub are logged.
const maxLoggedFailures = 6

// A syncer publishes a repository's work to its team and follows the other clones', for as long as
// its placement stays the same. Its stream also shows when the hub has been reconnected, and so needs
// the work and the survey again.
type syncer struct {
	placement
	repository *repository
	radar      *radar.Radar

	changed chan struct{} // holds a value while there may be something to send
	streams atomic.Int64  // counts connections to the hub; each new one needs everything sent again

	online atomic.Bool   // the radar has the latest that the hub has
	tried  chan struct{} // closed once the hub has first been reached, or has failed to be

	stop  context.CancelFunc
	tasks sync.WaitGroup
}

func newSyncer(r *repository, at placement) *syncer {
	return &syncer{placement: at, repository: r, changed: make(chan struct{}, 1), tried: make(chan struct{})}
}

func (s *syncer) start() {
	ctx, stop := context.WithCancel(s.repository.station.ctx)
	s.stop = stop
	s.wake() // the radar's first report may have come before its settings were stored
	s.tasks.Go(func() { s.follow(ctx) })
	s.tasks.Go(func() { s.publish(ctx) })
}

func (s *syncer) close() {
	s.stop()
	s.tasks.Wait()
}

func (r *repository) source() worksync.Source { return worksync.Source{Repository: r.commonDir} }

// wake wakes the goroutine that sends changes to the hub.
func (s *syncer) wake() {
	sleep.Wake(s.changed)
}

// follow gives the radar the others' work. While the hub is out of reach, the radar
// keeps the last that it had, marked as offline.
func (s *syncer) follow(ctx context.Context) {
	var (
		mirror worksync.Mirror
		others map[worksync.Key]worksync.SharedWork // as the radar has them
	)
	known := s.loadKnown()
	markTried := sync.OnceFunc(func() { close(s.tried) })
	// On this machine's hub, the radar builds no shared work until another clone has appeared.
	active := s.joined
	if active {
		s.setRemoteWork(ctx, nil)
	}
	for failures := 0; ctx.Err() == nil; failures++ {
		sub := mirror.Subscribe(s.repository.source())
		news := true
		err := rpc.Follow.DoFor(ctx, s.repository.station.hub, s.team, sub, func(n worksync.News) error {
			if err := mirror.Apply(n); err != nil || !n.Current {
				news = true
				return err
			}
			if latest := mirror.Known(known, time.Now()); !slices.Equal(latest, known) {
				known = latest
				news = true
				s.storeKnown(ctx, known)
			}
			firstOther := (n.HasOthers || len(known) > 0) && !active
			if firstOther || active && news {
				active = true
				news = false
				others = mirror.Works()
				worksync.AddMissing(others, known)
				s.setRemoteWork(ctx, others)
			}
			if !s.online.Swap(true) {
				failures = 0
				markTried()
				s.streams.Add(1)
				s.wake()
			}
			return nil
		})
		markTried()
		if s.online.Swap(false) && len(others) > 0 {
			s.setRemoteWork(ctx, asOffline(others))
		}
		if failures < maxLoggedFailures {
			s.repository.warn(ctx, "cannot follow the work in other clones", err)
		}
		hubBackoff.Wait(ctx, failures)
	}
}

// loadKnown returns the checkouts of other machines that the repository knew of when it was last followed.
// This machine's own are left out: they are never offline, and one may have been deleted since.
func (s *syncer) loadKnown() []worksync.KnownCheckout {
	known := s.repository.station.list.OtherClones(s.repository.commonDir, s.team)
	return slices.DeleteFunc(known, func(c worksync.KnownCheckout) bool { return !s.joined && c.Key.Member == "" })
}

func (s *syncer) storeKnown(ctx context.Context, known []worksync.KnownCheckout) {
	err := s.repository.station.list.SetOtherClones(s.repository.commonDir, s.team, known)
	s.repository.warn(ctx, "cannot store the list of other clones", err)
}

func (s *syncer) setRemoteWork(ctx context.Context, others map[worksync.Key]worksync.SharedWork) {
	share := s.radar.Share
	if s.share != config.ShareCode {
		share = s.radar.SharePaths
	}
	_ = share(ctx, others) // the radar logs what it cannot read
}

func asOffline(works map[worksync.Key]worksync.SharedWork) map[worksync.Key]worksync.SharedWork {
	works = maps.Clone(works)
	for k, p := range works {
		p.Offline = true
		works[k] = p
	}
	return works
}

// awaitOnline reports whether the radar has the latest that the hub has. A station that
// has only just started is given a moment to reach the hub.
func (s *syncer) awaitOnline(ctx context.Context) bool {
	const timeout = 2 * time.Second
	select {
	case <-s.tried:
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return s.online.Load()
}

// publish keeps the hub up to date with the radar.
func (s *syncer) publish(ctx context.Context) {
	var (
		p        *worksync.Publisher
		stream   int64 // the value of streams when p was made
		surveyed bool  // the hub has had a survey since then
		failures int   // in a row
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		}
		if now := s.streams.Load(); p == nil || now != stream {
			p = s.publisher(ctx)
			stream = now
			surveyed = false
		}
		var err error
		if report := s.radar.Report(); report.Version > 0 {
			err = p.Publish(s.works(report))
			s.repository.warn(ctx, "cannot share the work in this repository", err)
		}
		surveyErr := s.repository.report(ctx, !surveyed)
		surveyed = surveyed || surveyErr == nil
		if !isTransient(err) && !isTransient(surveyErr) {
			failures = 0
			continue
		}
		hubBackoff.Wait(ctx, failures)
		failures++
		s.wake()
	}
}

func (s *syncer) publisher(ctx context.Context) *worksync.Publisher {
	return &worksync.Publisher{
		Source: s.repository.source(),
		Send: func(u worksync.Update) (missing []conflict.ID, err error) {
			ctx, cancel := context.WithTimeout(ctx, worksync.SendTimeout)
			defer cancel()
			return rpc.Publish.DoFor(ctx, s.repository.station.hub, s.team, u)
		},
	}
}

// works returns the work that is to be shared. A paused checkout is only named, so that the other clones
// can say that they were not compared with it.
func (s *syncer) works(report radar.Report) (works []worksync.SharedWork) {
	for _, c := range report.Checkouts {
		switch {
		case c.SharedWork.Manifest == nil:
		case s.repository.paused(c):
			works = append(works, c.SharedWork.Manifest.Skip(conflict.Paused))
		default:
			works = append(works, c.SharedWork)
		}
	}
	return works
}

// isTransient reports whether an error may go away if the call is repeated.
func isTransient(err error) bool {
	return fault.KindOf(err) == fault.Unavailable || errors.Is(err, context.DeadlineExceeded)
}

// warn logs an error, unless it is nil or the hub is only unreachable, which the link reports.
func (r *repository) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil && !isTransient(err) {
		r.station.log.Warn(what, "repository", r.commonDir, "error", err)
	}
}
