package station

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"sync"
	"sync/atomic"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// A repository is an enrolled one that the station follows. Its locks are taken
// in the order in which they are declared.
type repository struct {
	station   *Station
	commonDir string
	entry     enrol.Repository
	fileID    string // of commonDir, when the station began to follow it
	readTimes readTimes
	current   atomic.Pointer[settings] // never nil once the repository is made

	configuring sync.Mutex
	sources     checkout.FileStats // of the files that the settings come from; nil once closed

	surveying sync.Mutex   // keeps an older survey from overtaking a newer one
	last      radar.Report // that the hub has had
	surveyed  *settings    // under which it had that
}

// settings are what config.toml and a repository's git config and binding say, with
// a radar and a sharing that obey them. They are replaced whole.
type settings struct {
	placement
	noConsent bool // a member may not have the code, so only paths are shared

	config   config.Config
	options  radar.Options
	spelling checkout.Spelling
	radar    *radar.Radar
	sharing  *sharing
}

func newRepository(s *Station, commonDir string) (*repository, error) {
	entry, enrolled := s.list.Lookup(commonDir)
	if !enrolled {
		return nil, fault.New(fault.Invalid, "%s is not an enrolled repository", commonDir)
	}
	r := &repository{
		station: s, commonDir: commonDir, entry: entry, fileID: repo.FileID(commonDir), sources: checkout.FileStats{},
	}
	r.surveying.Lock() // the first report may come before there are settings
	defer r.surveying.Unlock()
	return r, r.configure(s.ctx)
}

func (r *repository) close() {
	r.configuring.Lock()
	defer r.configuring.Unlock()
	r.sources = nil
	r.current.Load().close()
}

func (s *settings) close() {
	s.sharing.close()
	s.radar.Close()
}

func (r *repository) radar() *radar.Radar { return r.current.Load().radar }

func (r *repository) paused(c radar.Checkout) bool {
	return r.station.list.PausedAt(r.commonDir, c.ID, c.Root)
}

// pausedAt is [repository.paused] for the checkout at root.
func (r *repository) pausedAt(root string) bool {
	c, _ := r.radar().Report().Checkout(root)
	return r.paused(c)
}

// checkoutID returns the id by which a team knows a checkout wherever it is moved to.
// It gives away no name.
func (r *repository) checkoutID(c radar.Checkout) string {
	sum := sha256.Sum256([]byte(cmp.Or(r.entry.Mark, r.commonDir) + "\x00" + c.ID))
	return hex.EncodeToString(sum[:8])
}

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
	if r.sources == nil || r.sources.Check(filepath.Join(r.commonDir, "config"), s.list.Home.Settings(), s.list.BindingFile(r.commonDir)) && !fresh {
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
	next.spelling, _ = checkout.ReadSpelling(ctx, r.commonDir) // the radar reports a config that git cannot read
	next.placement, err = r.findPlacement(ctx, cfg)
	if next.noConsent = r.lacksConsent(next.placement); next.noConsent {
		next.share = config.SharePaths
	}
	if err == nil && old != nil && old.placement == next.placement && sameOptions(old.options, next.options) {
		next.radar, next.sharing = old.radar, old.sharing
		r.current.Store(next)
		return nil
	}
	if err == nil {
		next.sharing = newSharing(r, next.placement)
		next.radar, err = radar.Follow(s.ctx, r.commonDir, next.options, func() {
			next.sharing.nudge()
			_ = r.report(s.ctx, false) // it has been logged
		})
	}
	if err != nil {
		clear(r.sources)
		return err
	}
	r.current.Store(next)
	if old != nil {
		old.close()
		if old.team != next.team {
			r.move(ctx, old.team)
		} else if next.noConsent && !old.noConsent {
			r.withdrawCode(ctx, next)
		}
	}
	next.sharing.start(next.radar)
	return nil
}

func (r *repository) findPlacement(ctx context.Context, cfg config.Config) (at placement, err error) {
	binding, joined, err := r.station.list.Binding(r.commonDir)
	if at = (placement{binding.Handle, joined, binding.Share.Least(cfg.Share)}); !joined && err == nil {
		at.team, err = r.station.list.Team(ctx, repo.Checkout{Root: r.commonDir, CommonDir: r.commonDir})
	}
	return at, err
}

// move takes the repository's agents, work and conflicts out of the team that it has
// left. Those that are idle then go on waiting in the new one.
func (r *repository) move(ctx context.Context, from string) {
	r.station.hub.Reap(func(p team.Profile) bool { return p.Repository == r.commonDir })
	r.withdraw(ctx, from)
}
