package station

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// survey catches up with the settings, and gives the hub the radar's latest report.
func (r *repository) survey(ctx context.Context) {
	if err := r.configure(r.station.ctx); err != nil && r.station.ctx.Err() == nil {
		r.station.log.Warn("cannot apply the settings", "repository", r.commonDir, "error", err)
	}
	r.tests.Reload()
	r.current.Load().syncer.wake() // a checkout may have been paused
	_ = r.report(ctx, true)        // report logs its own errors
}

// report sends the hub the radar's latest report, unless the hub already has it and always is false.
func (r *repository) report(ctx context.Context, always bool) error {
	r.surveyMu.Lock()
	defer r.surveyMu.Unlock()
	s := r.current.Load()
	report := s.radar.Report()
	alreadySent := s == r.surveyed && report.Version == r.last.Version
	if report.Version == 0 || alreadySent && !always {
		return nil
	}
	var arrived []team.Awaited
	if report.Trunk.Commit != r.last.Trunk.Commit {
		// A landing and the conflicts that it ends must reach an agent together, in the next survey.
		// So the hub is asked for the awaited work with the survey that it already has, if any.
		known := report
		if r.surveyed != nil {
			known = r.last
		}
		awaited, _ := rpc.Survey.DoFor(
			ctx,
			r.station.hub,
			s.team,
			r.surveyOf(s.syncer, known),
		) // the next call fails too
		arrived = landed(ctx, s.radar, awaited, r.last, report)
	}
	survey := r.surveyOf(s.syncer, report)
	survey.Landed = arrived
	survey.LandedWork = r.work.landedSince(ctx, s.radar, r.last, report)
	_, err := rpc.Survey.DoFor(ctx, r.station.hub, s.team, survey)
	r.warn(ctx, "cannot report conflicts", err)
	if err == nil {
		r.surveyed = s
		r.last = report
	}
	return err
}

// withdrawTimeout is how long a hub has to take a repository's last survey.
const withdrawTimeout = 2 * time.Second

// withdraw tells a team's hub that the repository is no longer followed there.
func (r *repository) withdraw(ctx context.Context, teamName string) {
	ctx, cancel := context.WithTimeout(ctx, withdrawTimeout)
	defer cancel()
	r.surveyMu.Lock()
	defer r.surveyMu.Unlock()
	r.surveyed = nil
	r.sendLastSurvey(ctx, teamName, team.Survey{Repository: r.commonDir})
	r.warn(ctx, "cannot delete the list of other clones", r.station.list.SetOtherClones(r.commonDir, teamName, nil))
}

// sendLastSurvey gives the hub a final survey, and withdraws the repository's shared work. Errors are
// ignored, because the hub expires whatever is left. The caller holds surveyMu.
func (r *repository) sendLastSurvey(ctx context.Context, teamName string, survey team.Survey) {
	_, _ = rpc.Survey.DoFor(ctx, r.station.hub, teamName, survey)
	_, _ = rpc.Publish.DoFor(ctx, r.station.hub, teamName, worksync.Update{Source: r.source()})
}

// surveyOf converts a radar's report to a survey, without the lines that may not leave the machine.
func (r *repository) surveyOf(with *syncer, report radar.Report) team.Survey {
	s := team.Survey{Sent: time.Now(), Repository: r.commonDir, Trunk: report.Trunk.Name, Shared: report.Shared}
	s.Ignoring = ignoreDigest(r.current.Load().options)
	paused, quiet := make(map[string]bool), make(map[string]bool)
	findings := r.tests.Findings(report)
	for _, c := range report.Checkouts {
		paused[c.Root] = r.paused(c)
		quiet[c.Root] = c.Unsettled || paused[c.Root]
		own := team.Checkout{
			Root:       c.Root,
			Name:       c.Name,
			Quiet:      quiet[c.Root],
			Changed:    c.Changed,
			LastChange: c.LastChange,
			Committed:  c.Committed,
			Undone:     len(c.Undone),
			NoWorktree: c.NoWorktree,
			Head:       c.Head,
			Fork:       c.Fork,
			Parent:     c.Parent,
			Tested:     findings.Tested[c.Root],
		}
		own.ID = r.checkoutID(c)
		own.Ahead, own.Commits = r.work.commitsOf(r.station.ctx, with.radar, c)
		if m := c.SharedWork.Manifest; m != nil && m.Skipped == "" {
			own.Revision = m.Revision
			own.Withheld = m.Unmergeable()
			if c.Trunk { // to the others, a commit there has not landed until it is pushed
				unpushed := slices.DeleteFunc(slices.Clone(m.Paths()), own.Has)
				own.Changed = slices.Sorted(slices.Values(slices.Concat(unpushed, c.Changed)))
				own.Committed = slices.Sorted(slices.Values(slices.Concat(unpushed, c.Committed)))
			}
		}
		s.Checkouts = append(s.Checkouts, own)
	}
	s.Submodules = report.Submodules
	for _, c := range report.Remotes {
		s.Checkouts = append(s.Checkouts, team.Checkout{
			Root:       c.Root,
			Name:       c.Name,
			LastChange: c.LastChange,
			Revision:   c.Revision,
			Withheld:   c.Withheld,
			Remote: &team.Remote{
				Member:     c.Key.Member,
				Repository: c.Key.Repository,
				Checkout:   c.Key.Checkout,
				Guessed:    c.Guessed,
				Behind:     c.Behind,
			},
		})
	}
	for _, u := range report.Uncompared {
		// What the person has paused is left out by choice.
		if !slices.ContainsFunc(u.Checkouts, func(root string) bool { return paused[root] }) {
			s.Uncompared = append(s.Uncompared, u)
		}
	}
	conflicts := slices.Concat(report.Conflicts, report.OwnBreaks)
	if with.joined {
		var unsent []conflict.Uncompared
		conflicts, unsent = boundConflicts(conflicts)
		s.Uncompared = append(s.Uncompared, unsent...)
	}
	conflicts = append(conflicts, findings.Breaks...)
	s.Conflicts = slices.Grow(s.Conflicts, len(conflicts))
	for _, c := range conflicts {
		withheld := quiet[c.Sides[0].Checkout] || quiet[c.Sides[1].Checkout]
		s.Conflicts = append(s.Conflicts, with.redactConflict(c, report, withheld))
	}
	return s
}

// ignoreDigest returns a hash of the settings that leave files and checkouts out, or "" if there are
// none.
func ignoreDigest(o radar.Options) string {
	if len(o.IgnorePaths)+len(o.IgnoreCheckouts) == 0 {
		return ""
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q %q", o.IgnorePaths, o.IgnoreCheckouts)))
}

// boundConflicts keeps a survey within what a hub takes from a member. Two builds can
// conflict in thousands of files, so those of the folder with the most are left out, and
// are named as uncompared instead.
func boundConflicts(all []conflict.Conflict) (kept []conflict.Conflict, unsent []conflict.Uncompared) {
	const limit = 1_000
	if len(all) <= limit {
		return all, nil
	}
	scopeOf := func(c conflict.Conflict) string { // a top folder with its slash, or a file at the top
		return strings.SplitAfterN(c.File, "/", 2)[0]
	}
	counts := make(map[string]int)
	for _, c := range all {
		counts[scopeOf(c)]++
	}
	// A hub drops the inherited ones in any case.
	all = slices.DeleteFunc(slices.Clone(all), func(c conflict.Conflict) bool { return c.Inherited })
	slices.SortStableFunc(all, func(a, b conflict.Conflict) int { return counts[scopeOf(a)] - counts[scopeOf(b)] })
	kept = all[:min(len(all), limit)]
	for _, c := range all[len(kept):] {
		pair := []string{c.Sides[0].Checkout, c.Sides[1].Checkout}
		unsent = append(unsent, conflict.Uncompared{File: scopeOf(c), Checkouts: pair, Reason: conflict.NoRoom})
	}
	return kept, conflict.SortUncompared(unsent)
}
