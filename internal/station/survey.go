package station

import (
	"context"
	"slices"
	"time"

	"huddle/internal/exchange"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// survey catches up with the settings, and gives the hub the radar's latest report.
func (r *repository) survey(ctx context.Context) {
	if err := r.configure(r.station.ctx); err != nil && r.station.ctx.Err() == nil {
		r.station.log.Warn("cannot apply the settings", "repository", r.commonDir, "error", err)
	}
	r.current.Load().sharing.nudge() // a checkout may have been paused
	_ = r.report(ctx, true)          // it has been logged
}

// report gives the hub the radar's latest report, if it is new or always is set.
func (r *repository) report(ctx context.Context, always bool) error {
	r.surveying.Lock()
	defer r.surveying.Unlock()
	s := r.current.Load()
	report := s.radar.Report()
	if report.Version == 0 || s == r.surveyed && report.Version == r.last.Version && !always {
		return nil
	}
	var arrived []team.Awaited
	if report.Trunk.Commit != r.last.Trunk.Commit {
		// An agent is to hear of a landing and of what it ends as one thing. So the
		// hub is asked what is awaited by a survey that it has had, if there is one.
		known := report
		if r.surveyed != nil {
			known = r.last
		}
		awaited, _ := r.station.hub.Survey(ctx, s.team, r.surveyOf(s.sharing, known)) // the next call fails too
		arrived = landed(ctx, s.radar, awaited, r.last, report)
	}
	survey := r.surveyOf(s.sharing, report)
	survey.Landed = arrived
	_, err := r.station.hub.Survey(ctx, s.team, survey)
	if r.warn(ctx, "cannot report conflicts", err); err == nil {
		r.surveyed, r.last = s, report
	}
	return err
}

// withdrawTimeout is how long a hub has to take a repository's last survey.
const withdrawTimeout = 2 * time.Second

// withdraw tells a team's hub that the repository is no longer followed there.
func (r *repository) withdraw(ctx context.Context, teamName string) {
	ctx, cancel := context.WithTimeout(ctx, withdrawTimeout)
	defer cancel()
	r.surveying.Lock()
	defer r.surveying.Unlock()
	r.surveyed = nil
	// What a failure leaves, the hub drops in time.
	_, _ = r.station.hub.Survey(ctx, teamName, team.Survey{Repository: r.commonDir})
	_, _ = r.station.hub.Publish(ctx, teamName, exchange.Update{Source: r.source()})
}

func (r *repository) surveyOf(with *sharing, report radar.Report) team.Survey {
	s := team.Survey{Sent: time.Now(), Repository: r.commonDir, Trunk: report.Trunk.Name, Shared: report.Shared}
	paused, quiet := make(map[string]bool), make(map[string]bool)
	for _, c := range report.Checkouts {
		paused[c.Root] = r.paused(c)
		quiet[c.Root] = c.Unsettled || paused[c.Root]
		own := team.Checkout{Root: c.Root, Name: c.Name, Quiet: quiet[c.Root], Changed: c.Changed, LastChange: c.LastChange}
		own.ID = r.checkoutID(c)
		if m := c.Parcel.Manifest; m != nil {
			own.Revision, own.Withheld = m.Revision, m.Withheld
			if c.Trunk { // to the others, a commit there has not landed until it is pushed
				own.Changed = m.Paths()
			}
		}
		s.Checkouts = append(s.Checkouts, own)
	}
	for _, c := range report.Remotes {
		s.Checkouts = append(s.Checkouts, team.Checkout{
			Root: c.Root, Name: c.Name, LastChange: c.LastChange, Revision: c.Revision, Withheld: c.Withheld,
			Remote: &team.Remote{Member: c.Key.Member, Repository: c.Key.Repository, Checkout: c.Key.Checkout, Guessed: c.Guessed, Behind: c.Behind},
		})
	}
	for _, u := range report.Uncompared {
		// What the person has paused is left out by choice.
		if !slices.ContainsFunc(u.Checkouts, func(root string) bool { return paused[root] }) {
			s.Uncompared = append(s.Uncompared, u)
		}
	}
	for _, c := range report.Conflicts {
		s.Conflicts = append(s.Conflicts, with.quotable(c, report, quiet[c.Sides[0].Checkout] || quiet[c.Sides[1].Checkout]))
	}
	return s
}
