package station

import (
	"context"
	"path/filepath"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// settings hold what config.toml, the git config and the binding say about a repository, with a radar
// and a syncer that were started for them. They are replaced as a whole.
type settings struct {
	placement
	noConsent bool // the person has not agreed to share code with some member, so only paths are shared

	config   config.Config
	options  radar.Options
	spelling checkout.Spelling
	radar    *radar.Radar
	syncer   *syncer
}

// A placement says which team a repository is in, and how much it shares there.
type placement struct {
	team   string
	joined bool // the team is on another machine's hub
	share  config.Share
}

func (s *settings) close() {
	s.syncer.close()
	s.radar.Close()
}

// team returns the repository's team, having caught up with any change to the settings.
func (r *repository) team(ctx context.Context) (string, error) {
	err := r.configure(ctx)
	return r.current.Load().team, err
}

// settingsChangedLocked reports whether the settings must be read again, and records the present
// state of their files. It reports false once the repository is closed.
func (r *repository) settingsChangedLocked() bool {
	if r.sources == nil {
		return false
	}
	unread := len(r.sources) == 0
	list := r.station.list
	gitConfig := filepath.Join(r.commonDir, "config")
	unchanged := r.sources.Check(gitConfig, list.Home.Settings(), list.BindingFile(r.commonDir))
	return unread || !unchanged
}

// configure reads the settings if their files have changed. After a failure the
// old ones stay in force, and the next call tries again.
func (r *repository) configure(ctx context.Context) error {
	r.configMu.Lock()
	defer r.configMu.Unlock()
	if !r.settingsChangedLocked() {
		return nil
	}
	s := r.station
	old := r.current.Load()
	cfg, err := config.Load(s.list.Home)
	if err != nil { // the person may be in the middle of editing it
		s.log.Warn("cannot read config.toml, so its earlier settings apply", "error", err)
		cfg = s.config
		if old != nil {
			cfg = old.config
		}
	}
	next := &settings{config: cfg, options: RadarOptions(ctx, cfg, r.commonDir)}
	next.options.Watches = s.watches
	next.options.InUse = r.guard.HasLiveAuthor
	next.options.Logger = s.log
	next.options.Observer = r.saver
	next.spelling, _ = checkout.ReadSpelling(ctx, r.commonDir) // the radar reports a config that git cannot read
	next.placement, err = r.findPlacement(ctx, cfg)
	next.noConsent = r.lacksConsent(next.placement)
	if next.noConsent {
		next.share = config.SharePaths
	}
	if err == nil && old != nil && old.placement == next.placement && sameOptions(old.options, next.options) {
		next.radar = old.radar
		next.syncer = old.syncer
		r.current.Store(next)
		return nil
	}
	if err == nil {
		r.saver.SetTeam(next.team)
		next.syncer = newSyncer(r, next.placement)
		next.radar, err = radar.Follow(s.ctx, r.commonDir, next.options, func() {
			next.syncer.wake()
			_ = r.report(s.ctx, false) // report logs its own errors
		})
	}
	if err != nil {
		clear(r.sources)
		return err
	}
	next.syncer.radar = next.radar // a hook may use the syncer as soon as the settings are stored
	r.current.Store(next)
	if old != nil {
		old.close()
		if old.team != next.team {
			r.move(ctx, old.team)
		} else if next.noConsent && !old.noConsent {
			r.withdrawCode(ctx, next)
		}
	}
	next.syncer.start()
	return nil
}

func (r *repository) findPlacement(ctx context.Context, cfg config.Config) (at placement, err error) {
	binding, joined, err := r.station.list.Binding(r.commonDir)
	at = placement{team: binding.Handle, joined: joined, share: binding.Share.Least(cfg.Share)}
	if !joined && err == nil {
		at.team, err = r.station.list.Team(ctx, repo.Checkout{Root: r.commonDir, CommonDir: r.commonDir})
	}
	return at, err
}

// move removes the repository's agents, work and conflicts from the team that it has left. Idle agents
// go on waiting in the new team.
func (r *repository) move(ctx context.Context, from string) {
	r.station.hub.Reap(func(p team.Profile) bool { return p.Repository == r.commonDir })
	r.withdraw(ctx, from)
}
