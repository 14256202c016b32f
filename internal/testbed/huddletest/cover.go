package huddletest

import "os"

// coverDir is where the program under test writes its coverage, or "". make cover sets it.
var coverDir = os.Getenv("HUDDLE_TEST_COVER")

// coverFlags returns the flags with which to build the program under test.
func coverFlags() []string {
	if coverDir == "" {
		return nil
	}
	return []string{"-cover", "-coverpkg=huddle/internal/...,huddle/cmd/..."}
}

// collectCoverage has the Machine's programs add to the coverage of the tests.
func (m *Machine) collectCoverage() {
	if coverDir != "" {
		m.Env = append(m.Env, "GOCOVERDIR="+coverDir)
	}
}
