package land

import (
	"slices"
	"strings"
)

// An Outcome says what became of a piece of work. In a dry run, it says what would.
type Outcome string

// The outcomes.
const (
	Landed        Outcome = "landed"
	AlreadyLanded Outcome = "already_landed" // the target had all of it before
	Conflict      Outcome = "conflict"       // it does not merge, or its conflicts were combined and the tests failed
	Failed        Outcome = "failed"         // the tests pass without it, and fail with it
	Unrelated     Outcome = "unrelated"      // it has no history in common with the target
	InTheWay      Outcome = "in_the_way"     // it would overwrite something uncommitted in the person's checkout
	ParentRefused Outcome = "parent_refused" // it is stacked on work that did not land
	TargetFails   Outcome = "target_fails"   // the tests fail on the target itself, so the work was not judged
)

// OK reports whether the target has the work.
func (o Outcome) OK() bool { return o == Landed || o == AlreadyLanded }

// A Report says what a landing did.
type Report struct {
	Target string `json:"target"`
	Before string `json:"before"` // the commit that the work was merged onto
	Commit string `json:"commit"` // where the target is now; in a dry run, that is Before
	Tree   string `json:"tree"`   // the tree of Commit; in a dry run, the tree that would land

	DryRun   bool     `json:"dry_run"`
	Tested   bool     `json:"tested"`    // there was a test command
	TestRuns int      `json:"test_runs"` // not counting trees that were known to pass
	Results  []Result `json:"results"`   // in the order of landing
}

// AllLanded reports whether the target has every piece of work.
func (r Report) AllLanded() bool {
	return !slices.ContainsFunc(r.Results, func(r Result) bool { return !r.Outcome.OK() })
}

// A Result says what became of one piece of work.
type Result struct {
	Name        string  `json:"branch"`
	Commit      string  `json:"commit"`                // the commit that was submitted
	Uncommitted bool    `json:"uncommitted,omitempty"` // a dry run also tried the files of its checkout
	Outcome     Outcome `json:"outcome"`

	// Tip is the commit that was tried, which has any uncommitted files. It lasts only as long as the scratch
	// tree is open.
	Tip string `json:"-"`
	// LandedAs is the commit of the target that brought the work in. It is empty in a dry run.
	LandedAs string `json:"landed_as,omitempty"`
	// Combined lists the files whose easy conflicts were combined. After a [Conflict], it lists those that
	// could be, if there were tests and they passed.
	Combined []string `json:"combined,omitempty"`
	// Mended lists the files that the [Resolver] changed.
	Mended []string `json:"mended,omitempty"`
	// Flaky is set if the tests failed with the work, and then passed on the same tree.
	Flaky bool `json:"flaky,omitempty"`

	// Files lists the files that conflict, or that are in the way.
	Files []string `json:"files,omitempty"`
	// With names the other work that it conflicts with, fails with, or is stacked on. If it is empty, the work
	// has the same trouble with the target alone.
	With []string `json:"with,omitempty"`
	// TestsFailed is set if the work was refused for a failure of the tests. Output is the end of what they printed.
	TestsFailed bool   `json:"tests_failed,omitempty"`
	Output      string `json:"output,omitempty"`
}

// report returns the results of a finished plan, as they are before any commit is written.
func (p *planner) report() Report {
	r := Report{
		Target: p.Target, Before: p.target.start.id, Commit: p.target.start.id, Tree: p.tip.tree,
		DryRun: p.DryRun, Tested: p.Scratch != nil, TestRuns: p.testRuns, Results: []Result{},
	}
	for _, s := range p.steps {
		r.Results = append(r.Results, p.result(s))
	}
	return r
}

// result returns a step's result, corrected for what became of the work that it is stacked with.
func (p *planner) result(s step) Result {
	if s.Outcome.OK() {
		return s.Result
	}
	for _, other := range p.steps {
		if other.Outcome.OK() && other.piece.includes(s.piece) { // a child has fixed it, and brought it along
			return s.piece.result(Landed)
		}
	}
	if parent, refused := p.refusedParent(s.piece); refused && s.Outcome != TargetFails {
		r := s.piece.result(ParentRefused)
		r.With = []string{parent}
		return r
	}
	return s.Result
}

// refusedParent returns the name of some refused work that a piece is stacked on, if there is any.
func (p *planner) refusedParent(work *piece) (string, bool) {
	for _, s := range p.steps {
		if !s.Outcome.OK() && work.buildsOn(s.piece) {
			return s.Name, true
		}
	}
	return "", false
}

// names lists the work of some steps.
func names(steps []step) string {
	var all []string
	for _, s := range steps {
		all = append(all, s.Name)
	}
	return strings.Join(all, ", ")
}
