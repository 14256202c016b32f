package station

import (
	"context"
	"os"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/sleep"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// gone reports whether the folder that the station began to follow is no longer there,
// or no longer enrolled.
func (r *repository) gone() bool {
	return !r.entry.Present() || repo.FileID(r.commonDir) != r.fileID
}

// dropGoneLocked stops following the repositories that are gone. The caller holds openMu,
// so that a repository's old path is dropped before its new one is followed.
func (s *Station) dropGoneLocked(ctx context.Context) {
	gone := slices.DeleteFunc(s.following(), func(r *repository) bool { return !r.gone() && s.list.Lists(r.entry) })
	for _, r := range s.unfollow(func(r *repository) bool { return slices.Contains(gone, r) }) {
		if s.list.Lists(r.entry) {
			r.suspend(ctx)
		} else {
			r.withdraw(ctx, r.current.Load().team)
		}
	}
}

// unfollowed reports whether the user has taken an agent's checkout off the list, or paused it.
// An agent whose repository is missing stays, since it may be moving with it.
func (s *Station) unfollowed(p team.Profile) bool {
	_, err := os.Stat(p.Repository)
	return err == nil && !s.list.Follows(checkoutOf(p))
}

// suspend tells the hub that an enrolled repository cannot be found. Its conflicts are then neither
// reported nor cleared, until it reappears or [enrol.MissingTimeout] passes.
func (r *repository) suspend(ctx context.Context) {
	s := r.station
	settings := r.current.Load()
	r.reportMissing(ctx, settings)
	s.start(func() { //nolint:contextcheck // It outlasts the call.
		sleep.For(s.ctx, enrol.MissingTimeout)
		if s.ctx.Err() == nil && s.repository(r.commonDir) == nil {
			r.withdraw(s.ctx, settings.team)
		}
	})
}

// reportMissing sends a survey in which every checkout is unreadable.
func (r *repository) reportMissing(ctx context.Context, s *settings) {
	ctx, cancel := context.WithTimeout(ctx, withdrawTimeout)
	defer cancel()
	r.surveyMu.Lock()
	defer r.surveyMu.Unlock()
	r.surveyed, r.last = s, s.radar.Report() // so that a hook still under way reports nothing
	if r.last.Version == 0 {
		return
	}
	unread := radar.Report{Trunk: r.last.Trunk}
	for _, c := range r.last.Checkouts {
		c.Unsettled = true
		unread.Checkouts = append(unread.Checkouts, c)
		whole := conflict.Uncompared{Checkouts: []string{c.Root}, Reason: conflict.Unreadable}
		unread.Uncompared = append(unread.Uncompared, whole)
	}
	r.sendLastSurvey(ctx, s.team, r.surveyOf(s.syncer, unread))
}
