package station

import (
	"context"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/radar"
)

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
	online := current.syncer.awaitOnline(ctx)
	hasOthers := current.joined || len(s.list.OtherClones(c.CommonDir, current.team)) > 0
	if !online && hasOthers {
		report.Uncompared = append(report.Uncompared, radar.OtherClonesOffline())
	}
	if current.noConsent && current.config.Share != config.SharePaths { // the person has not chosen to go without
		withheld := conflict.Uncompared{Checkouts: []string{radar.OtherClones}, Reason: conflict.Withheld}
		report.Uncompared = append(report.Uncompared, withheld)
	}
	report.Foreign = current.radar.Report().Foreign
	if len(current.radar.Report().Remotes) == 0 {
		return report
	}
	_ = current.radar.CatchUp(ctx, c.Root) // the radar logs what it cannot read
	all := current.radar.Report()
	report.Remotes = all.Remotes
	report.Problem = all.Problem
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
