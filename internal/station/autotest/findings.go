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

	f := Findings{Tested: make(map[string]team.Tested), Breaks: last.Breaks}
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
	f.nameBrokenWork()
	return f
}

// Breaks returns the pairs that are known to fail together. The caller must not change them.
func (r *Runner) Breaks() []conflict.Conflict {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.results.Breaks
}

// nameBrokenWork adds to the result of work that would land the name of any work that then would not.
func (f *Findings) nameBrokenWork() {
	for _, c := range f.Breaks {
		for i, side := range c.Sides {
			other := c.Sides[1-i]
			otherFails := f.Tested[other.Checkout].State == team.TestsFailTogether
			if otherFails && f.Tested[side.Checkout].State == team.TestsPass {
				f.Tested[side.Checkout] = team.Tested{State: team.TestsPass, With: other.Name}
			}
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
