package station

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// A repository is an enrolled one that the station follows. Its locks are taken
// in the order in which they are declared.
type repository struct {
	station   *Station
	commonDir string
	current   atomic.Pointer[settings] // never nil once the repository is made

	configuring sync.Mutex
	sources     checkout.Stamps // of the files that the settings come from; nil once closed

	surveying sync.Mutex   // keeps an older survey from overtaking a newer one
	last      radar.Report // that the hub has had
	surveyed  *settings    // under which it had that
}

// settings are what config.toml and a repository's git config say, with a radar
// that obeys them. They are replaced whole.
type settings struct {
	team    string
	config  config.Config
	options radar.Options
	radar   *radar.Radar
}

func newRepository(s *Station, commonDir string) (*repository, error) {
	r := &repository{station: s, commonDir: commonDir, sources: checkout.Stamps{}}
	r.surveying.Lock() // the first report may come before there are settings
	defer r.surveying.Unlock()
	return r, r.configure(s.ctx)
}

func (r *repository) close() {
	r.configuring.Lock()
	defer r.configuring.Unlock()
	r.sources = nil
	r.radar().Close()
}

func (r *repository) radar() *radar.Radar { return r.current.Load().radar }

func checkoutOf(p team.Profile) repo.Checkout {
	return repo.Checkout{Root: p.Checkout, CommonDir: p.Repository}
}

// team returns the repository's team, having caught up with any change to the settings.
func (r *repository) team(ctx context.Context) (string, error) {
	err := r.configure(ctx)
	return r.current.Load().team, err
}

// configure reads the settings if their files have changed. After a failure the
// old ones stay in force, and the next call tries again.
func (r *repository) configure(ctx context.Context) error {
	r.configuring.Lock()
	defer r.configuring.Unlock()
	s, old, fresh := r.station, r.current.Load(), len(r.sources) == 0
	if r.sources == nil || r.sources.Check(filepath.Join(r.commonDir, "config"), s.list.Home.Path("config.toml"), s.list.BindingFile(r.commonDir)) && !fresh {
		return nil
	}
	cfg, err := config.Load(s.list.Home)
	if err != nil { // perhaps half typed, which is no reason to stop
		s.log.Warn("cannot read config.toml, so its earlier settings apply", "error", err)
		if cfg = s.config; old != nil {
			cfg = old.config
		}
	}
	next := &settings{config: cfg, options: RadarOptions(ctx, cfg, r.commonDir)}
	next.options.Watches, next.options.Logger = s.watches, s.log
	next.team, err = s.list.Team(ctx, repo.Checkout{Root: r.commonDir, CommonDir: r.commonDir})
	if old != nil && sameOptions(old.options, next.options) {
		next.radar = old.radar
	} else if err == nil {
		next.radar, err = radar.Follow(s.ctx, r.commonDir, next.options, func() { r.report(s.ctx, false) })
	}
	if err != nil {
		clear(r.sources)
		return err
	}
	if old != nil && old.team != next.team {
		r.move(ctx, old.team)
	}
	r.current.Store(next)
	if old != nil && old.radar != next.radar {
		old.radar.Close()
		r.report(ctx, false) // the new radar's first report may have come before it was stored
	}
	return nil
}

// move takes the repository's agents and conflicts out of the team that it has left.
// Those that are idle then go on waiting in the new one.
func (r *repository) move(ctx context.Context, from string) {
	r.station.hub.Bury(func(p team.Profile) bool { return p.Repository == r.commonDir })
	_, _ = r.station.hub.Survey(ctx, from, team.Survey{Repository: r.commonDir}) // nobody is left to hear of a failure
}

// survey catches up with the settings, and gives the hub the radar's latest report
// if it is new or always is set.
func (r *repository) survey(ctx context.Context, always bool) {
	if err := r.configure(r.station.ctx); err != nil && r.station.ctx.Err() == nil {
		r.station.log.Warn("cannot apply the settings", "repository", r.commonDir, "error", err)
	}
	r.report(ctx, always)
}

// report gives the hub the radar's latest report, if it is new or always is set.
func (r *repository) report(ctx context.Context, always bool) {
	r.surveying.Lock()
	defer r.surveying.Unlock()
	s := r.current.Load()
	report := s.radar.Report()
	if report.Version == 0 || s == r.surveyed && report.Version == r.last.Version && !always {
		return
	}
	survey := r.surveyOf(report)
	if report.Trunk.Commit != r.last.Trunk.Commit {
		// An agent is to hear of a landing and of what it ends as one thing. So the
		// hub is asked what is awaited by a survey that it has had, if there is one.
		known := survey
		if r.surveyed != nil {
			known = r.surveyOf(r.last)
		}
		awaited, _ := r.station.hub.Survey(ctx, s.team, known) // the next call fails too
		survey.Landed = landed(ctx, s.radar, awaited, r.last, report)
	}
	switch _, err := r.station.hub.Survey(ctx, s.team, survey); {
	case ctx.Err() != nil: // the next report covers this one
	case err != nil:
		r.station.log.Warn("cannot report conflicts", "repository", r.commonDir, "error", err)
	default:
		r.surveyed, r.last = s, report
	}
}

// withdraw tells the hub that the repository is no longer followed.
func (r *repository) withdraw(ctx context.Context) {
	r.surveying.Lock()
	defer r.surveying.Unlock()
	// Its agents have gone, so nobody hears of what a failure leaves.
	_, _ = r.station.hub.Survey(ctx, r.current.Load().team, team.Survey{Repository: r.commonDir})
}

func (r *repository) surveyOf(report radar.Report) team.Survey {
	s := team.Survey{Repository: r.commonDir, Trunk: report.Trunk.Name, Conflicts: report.Conflicts, Shared: report.Shared}
	for _, c := range report.Checkouts {
		quiet := c.Paused || r.station.list.Paused(repo.Checkout{Root: c.Root, CommonDir: r.commonDir})
		s.Checkouts = append(s.Checkouts, team.Checkout{Root: c.Root, Name: c.Name, Quiet: quiet, Changed: c.Changed, LastChange: c.LastChange})
	}
	return s
}
