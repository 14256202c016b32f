package autotest

import (
	"fmt"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// Findings are what the tests have to add to a radar's report.
type Findings struct {
	Tested map[string]team.Tested // by root; work that has changed since it was tested is left out
	Breaks []conflict.Conflict    // each of the kind [conflict.FailingTests]
}

// Findings returns what is known of the work in a report. If the report may have ended a break, it also asks
// for a round.
func (r *Runner) Findings(report radar.Report) Findings {
	r.mu.Lock()
	last, testing := r.results, r.testing
	r.watchBreaksLocked(report)
	r.mu.Unlock()

	f := Findings{Tested: make(map[string]team.Tested), Breaks: last.breaksIn(report)}
	if testing != nil {
		for _, w := range testing.work {
			f.Tested[w.Root] = team.Tested{State: team.TestsRunning}
		}
	}
	if last.Trunk != report.Trunk.Commit {
		return f
	}
	for root, result := range last.Work {
		if _, running := f.Tested[root]; !running && result.Digest == r.opts.Radar().Digest(root) {
			f.Tested[root] = result.Tested
		}
	}
	f.nameBrokenWork(report)
	return f
}

// Breaks returns the pairs that are known to fail together.
func (r *Runner) Breaks() []conflict.Conflict {
	r.mu.Lock()
	last := r.results
	r.mu.Unlock()
	return last.breaksIn(r.opts.Radar().Report())
}

// breaksIn returns the breaks as they stand until the next round. Where a side has landed meanwhile, the trunk takes
// its place, so that its agent is not asked to mend work that it no longer has.
func (r *results) breaksIn(report radar.Report) (breaks []conflict.Conflict) {
	trunkMoved := r.Trunk != report.Trunk.Commit
	for _, c := range r.Breaks {
		left := slices.DeleteFunc(slices.Clone(c.Sides[:]), func(side conflict.Side) bool {
			return side.Checkout == conflict.Trunk || !hasWork(report, side.Checkout)
		})
		if trunkMoved && len(left) == 1 {
			c.Sides = [2]conflict.Side{trunkSide(report), left[0]}
		}
		over := trunkMoved && len(left) == 0
		if !over && !hasPair(breaks, c) {
			breaks = append(breaks, c)
		}
	}
	return breaks
}

// nameBrokenWork adds to the result of work that would land the name of any work that then would not.
func (f *Findings) nameBrokenWork(report radar.Report) {
	for _, broken := range report.Checkouts {
		result := f.Tested[broken.Root]
		i := slices.IndexFunc(report.Checkouts, func(c radar.Checkout) bool { return c.Name == result.With })
		if result.State != team.TestsFailTogether || i < 0 {
			continue
		}
		if other := report.Checkouts[i].Root; f.Tested[other].State == team.TestsPass {
			f.Tested[other] = team.Tested{State: team.TestsPass, With: broken.Name}
		}
	}
}

// watchBreaksLocked asks for a round when the trunk has moved, or a side of a break has a new commit or no
// more work. A person may have mended or landed it, and then no turn will end.
func (r *Runner) watchBreaksLocked(report radar.Report) {
	var seen []string
	for _, c := range r.results.Breaks {
		for _, side := range c.Sides {
			checkout, _ := report.Checkout(side.Checkout)
			seen = append(seen, fmt.Sprint(report.Trunk.Commit, checkout.Head, hasWork(report, side.Checkout)))
		}
	}
	slices.Sort(seen)
	watched := team.Digest(seen...)
	if len(seen) > 0 && watched != r.watched {
		r.requestLocked()
	}
	r.watched = watched
}
