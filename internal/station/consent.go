package station

import (
	"context"
	"slices"
	"time"

	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
)

// hasMembers reports whether a team on this machine's hub has members.
func (s *Station) hasMembers(teamName string) bool { return len(s.members(teamName)) > 0 }

// lacksConsent reports whether the repository's team is on this machine's hub, and has a
// member with whom the person has not agreed to share its code.
func (r *repository) lacksConsent(at placement) bool {
	s := r.station
	return !at.joined && !s.list.Consent(r.commonDir).Covers(at.team, s.members(at.team))
}

// checkConsent marks the settings to be read again if the team's members or the person's consent have
// changed what may be shared.
func (r *repository) checkConsent() {
	r.configMu.Lock()
	defer r.configMu.Unlock()
	if s := r.current.Load(); s.noConsent != r.lacksConsent(s.placement) {
		clear(r.sources)
	}
}

// withdrawCode removes from the hub the code that the repository sent under its earlier settings: the
// published work, and the lines that its last survey quoted. It does not wait for the new radar,
// because a new member's token is about to become valid.
func (r *repository) withdrawCode(ctx context.Context, next *settings) {
	const timeout = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r.surveyMu.Lock()
	defer r.surveyMu.Unlock()
	_, err := rpc.Publish.DoFor(ctx, r.station.hub, next.team, worksync.Update{Source: r.source()})
	r.warn(ctx, "cannot withdraw the work in this repository", err)
	if r.surveyed == nil {
		return
	}
	report := r.last
	report.Checkouts = slices.Clone(report.Checkouts)
	for i := range report.Checkouts {
		report.Checkouts[i].SharedWork = worksync.SharedWork{} // no line is quoted of work that is not published
	}
	_, err = rpc.Survey.DoFor(ctx, r.station.hub, next.team, r.surveyOf(next.syncer, report))
	r.warn(ctx, "cannot withdraw the lines that conflicts quote", err)
}
