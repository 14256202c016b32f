package autotest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/land/scratch"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// resultsDir, in the state folder, has a file for each repository.
const resultsDir = "tested"

// results are those of the last round. They are stored, or a restart would tell agents that a break had cleared.
type results struct {
	Command enrol.TestCommand   `json:"command"`
	Inputs  string              `json:"inputs"` // as in [plan]; empty if the round is to be repeated
	Trunk   conflict.Commit     `json:"trunk"`  // the radar's
	Work    map[string]result   `json:"work"`   // by root
	Breaks  []conflict.Conflict `json:"breaks"`
}

// A result holds for as long as its work and the trunk stay as they were.
type result struct {
	team.Tested
	Digest string    `json:"digest"`
	At     time.Time `json:"at"`
}

// loadResults returns the stored results, or none if they cannot be read. The next round then replaces them.
func loadResults(home config.Home, commonDir string) *results {
	var r results
	data, err := os.ReadFile(home.Entry(resultsDir, commonDir))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return new(results)
	}
	return &r
}

func (r *results) save(home config.Home, commonDir string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	file := home.Entry(resultsDir, commonDir)
	// Not MkdirAll, which would bring back a state folder that has been deleted.
	if err := os.Mkdir(filepath.Dir(file), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return atomicfile.Write(file, data, 0o600)
}

// Forget deletes a repository's stored results and its scratch tree, which hold copies of its files.
func Forget(home config.Home, commonDir string) error {
	return errors.Join(os.RemoveAll(home.Entry(resultsDir, commonDir)), scratch.Remove(home, commonDir))
}

// results combines a round's outcomes, by root, with what still holds of the earlier results.
func (p *plan) results(outcomes map[string]outcome) *results {
	next := &results{Command: p.command, Inputs: p.inputs, Trunk: p.report.Trunk.Commit, Work: maps.Clone(p.settled)}
	for _, w := range p.work {
		o := outcomes[w.Root]
		next.Work[w.Root] = result{Tested: o.Tested, Digest: w.digest, At: time.Now()}
		if o.failure != nil && !isExplained(p.report, *o.failure) {
			next.Breaks = append(next.Breaks, *o.failure)
		}
		if o.State == team.TestsNotRun {
			next.Inputs = ""
		}
	}
	for _, old := range p.previous.Breaks {
		if !hasPair(next.Breaks, old) && !p.ends(old, outcomes) {
			next.Breaks = append(next.Breaks, old)
		}
	}
	return next
}

// hasPair reports whether one of the conflicts is between the same checkouts as c.
func hasPair(conflicts []conflict.Conflict, c conflict.Conflict) bool {
	return slices.ContainsFunc(conflicts, func(other conflict.Conflict) bool { return samePair(other, c) })
}

func samePair(a, b conflict.Conflict) bool {
	return a.Sides[0].Checkout == b.Sides[0].Checkout && a.Sides[1].Checkout == b.Sides[1].Checkout
}

// isExplained reports whether a pair that fails the tests is known to break over a definition. Its agents have then
// heard of it, with the exact place. If that was not the cause, the round after it is mended reports the failure.
func isExplained(report radar.Report, failure conflict.Conflict) bool {
	return slices.ContainsFunc(report.Conflicts, func(c conflict.Conflict) bool {
		return c.Kind == conflict.Broken && samePair(c, failure)
	})
}

// ends reports whether a round proves that a break is over: a side has no work any more, or the two have passed
// together. A side that now fails alone, as it may in the middle of a turn, proves nothing.
func (p *plan) ends(c conflict.Conflict, outcomes map[string]outcome) bool {
	passed := true
	for _, side := range c.Sides {
		if side.Checkout == conflict.Trunk {
			continue
		}
		if !hasWork(p.report, side.Checkout) {
			return true
		}
		passed = passed && outcomes[side.Checkout].State == team.TestsPass
	}
	return passed
}

// hasWork reports whether the checkout at root differs from the trunk, or may.
func hasWork(report radar.Report, root string) bool {
	c, _ := report.Checkout(root)
	return len(c.Changed) > 0 || c.Unsettled
}
