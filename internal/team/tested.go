package team

import "huddle/internal/team/quote"

// A TestState says what the background tests found for a piece of work, as it is now.
type TestState string

// The states of the background tests. The zero value means that the work, as it is now, has not been tested.
const (
	TestsRunning      TestState = "running"
	TestsPass         TestState = "passed"      // on the merge with the trunk and the other work that passes
	TestsFailAlone    TestState = "failed"      // without any other work
	TestsFailTogether TestState = "broken"      // it passes alone
	TestsUnmerged     TestState = "unmerged"    // it could not be merged, so it was not tested
	TestsFailOnTrunk  TestState = "trunk_fails" // the trunk fails without it, so it was not judged
	TestsSkipped      TestState = "skipped"     // it has commits that were made elsewhere
	TestsNotRun       TestState = "error"
)

// Tested is the result of the background tests for one piece of work.
type Tested struct {
	State TestState `json:"state"`
	With  string    `json:"with,omitempty"` // the work, or the trunk, that it fails or does not merge with
}

// Describe words the result for a row of the board. It is safe to print, and "" for a state that it does not know.
func (t Tested) Describe() string {
	switch t.State {
	case TestsRunning:
		return "is being tested"
	case TestsPass:
		if t.With != "" {
			return "is tested, and would land, but not together with " + quote.Name(t.With)
		}
		return "is tested, and would land"
	case TestsFailAlone:
		return "fails the tests by itself: huddle land --dry-run shows how"
	case TestsFailTogether:
		return "passes the tests alone, and fails them together with " + quote.Name(t.With)
	case TestsUnmerged:
		return "would not land together with " + quote.Name(t.With)
	case TestsFailOnTrunk:
		return "is not tested, since the tests fail on " + quote.Name(t.With) + " itself"
	case TestsSkipped:
		return "is not tested, since it has commits that were made elsewhere"
	case TestsNotRun:
		return "could not be tested: huddle land --dry-run shows why"
	}
	return ""
}
