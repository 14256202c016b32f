package autotest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/land/trunk"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// failureMaxAge is how long work that fails alone is left out of later rounds, if it has not changed. The
// cause may have been outside it, such as a dependency that was not installed.
const failureMaxAge = time.Hour

// A plan is what one round will test.
type plan struct {
	commonDir string
	command   enrol.TestCommand
	report    radar.Report
	start     conflict.Commit // the local trunk, which is what huddle land builds on
	source    repo.Checkout   // whose ignored files the tests get
	inputs    string          // a digest of all that decides the results

	work     []work            // to test
	settled  map[string]result // by root, for the work that needs no run
	previous *results

	cancel context.CancelFunc // stops the run
}

// A work is a checkout, or a branch with none, that differs from the trunk.
type work struct {
	radar.Checkout
	digest string
}

// plan reads the repository, and returns nil if there is nothing new to test.
func (r *Runner) plan(ctx context.Context) (*plan, error) {
	r.Reload()
	r.mu.Lock()
	p := &plan{commonDir: r.opts.CommonDir, command: r.command, previous: r.results, settled: map[string]result{}}
	r.mu.Unlock()
	rd := r.opts.Radar()
	_ = rd.CatchUpAll(ctx) // the radar logs what it cannot read, and reports that checkout as unsettled
	p.report = rd.Report()
	if p.command.Line == "" || p.report.Trunk.Branch == "" {
		return nil, nil
	}
	// What has only been fetched is not built on: the person has not taken that code into any checkout.
	local, err := repo.Git(ctx, p.commonDir, "rev-parse", "--verify", "refs/heads/"+p.report.Trunk.Branch)
	if err != nil {
		return nil, fmt.Errorf("find the local trunk: %w", err)
	}
	p.start = conflict.Commit(strings.TrimSpace(string(local)))
	p.source = trunk.IgnoredFilesSource(p.report, repo.Checkout{CommonDir: p.commonDir})

	var all []work
	inputs := []string{string(p.start), string(p.report.Trunk.Commit)}
	for _, c := range p.report.Checkouts {
		if len(c.Changed) > 0 && c.Head != "" && !c.Unsettled && !r.opts.Paused(c) {
			w := work{Checkout: c, digest: rd.Digest(c.Root)}
			all = append(all, w)
			inputs = append(inputs, w.Root, w.Name, w.digest)
		}
	}
	if p.inputs = team.Digest(inputs...); p.inputs == p.previous.Inputs {
		return nil, nil
	}
	if err := p.choose(ctx, all); err != nil {
		return nil, err
	}
	return p, nil
}

// choose divides the work into what is to be tested, and what needs no run.
func (p *plan) choose(ctx context.Context, all []work) error {
	origins := trunk.NewOriginChecker(p.commonDir, p.start, p.report.Trunk.Commit)
	for _, w := range all {
		last := p.previous.Work[w.Root]
		unchanged := last.Digest == w.digest && p.previous.Trunk == p.report.Trunk.Commit
		if unchanged && last.State == team.TestsFailAlone && time.Since(last.At) < failureMaxAge {
			p.settled[w.Root] = last
			continue
		}
		foreign, err := origins.HasForeignCommits(ctx, w.Head)
		switch {
		case err != nil:
			return fmt.Errorf("find where the commits of %s were made: %w", w.Name, err)
		case foreign:
			p.settled[w.Root] = result{Tested: team.Tested{State: team.TestsSkipped}, Digest: w.digest}
		default:
			p.work = append(p.work, w)
		}
	}
	// Of work of the same age, what is committed goes first, as it would in a real landing.
	uncommitted := func(w work) int { return min(len(w.Changed)-len(w.Committed), 1) }
	slices.SortStableFunc(p.work, func(a, b work) int { return uncommitted(a) - uncommitted(b) })
	return nil
}
