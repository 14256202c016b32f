//go:build e2e

package e2e

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/internal/testbed/huddletest"
)

// inapplicable gives the reason why a scenario of the MCP conformance suite cannot
// apply, or "" if it must pass. A scenario that the suite gains must pass.
func inapplicable(scenario, version string) string {
	const (
		fixture  = "it calls a tool that only the suite's own server has"
		sessions = "the hub keeps no sessions, so that a client does not notice it restarting"
	)
	for _, rule := range [][2]string{
		{"tools-call-*", fixture},
		{"elicitation-*", fixture},
		{"input-required-result-*", fixture},
		{"json-schema-2020-12", fixture},
		{"http-custom-header-server-validation", "no tool takes an argument from a header"},
		{"prompts-get-*", "the hub has no prompts"},
		{"completion-complete", "the hub has no prompts or resources to complete"},
		{"resources-*read*", "the hub has no resources"},
		{"resources-*subscribe", "the hub has no resources"},
		{"sep-2640-skills-*", "the hub does not offer the skills extension"},
		{"tasks-*", "the hub does not offer the tasks extension"},
		{"server-session-lifecycle", sessions},
		{"server-sse-polling", sessions},
	} {
		if matched, _ := path.Match(rule[0], scenario); matched {
			return rule[1]
		}
	}
	if scenario == "server-sse-multiple-streams" && version < "2026-07-28" {
		return sessions
	}
	return ""
}

// needsFixture reports whether a check, in a scenario that otherwise applies,
// calls a tool that only the suite's own server has.
func needsFixture(check string) bool {
	return slices.Contains([]string{
		"sep-2575-server-rejects-undeclared-capability",
		"sep-2575-missing-capability-http-400",
		"sep-2575-http-server-no-independent-requests-on-stream",
		"sep-2575-server-no-log-without-loglevel",
	}, check)
}

func TestMCPConformance(t *testing.T) {
	m := huddletest.New(t)
	m.Link("node")
	suite, url := agent.Module(t, ".bin/conformance"), m.Serve("--no-auth").URL // the suite sends no token
	list := m.Run(m.Home, "node", suite, "list", "--server")
	scenarios := regexp.MustCompile(`(?m)^ +- (\S+) \[(.*)\]$`).FindAllStringSubmatch(list, -1)
	ran := 0
	for _, listed := range scenarios {
		for version := range strings.SplitSeq(listed[2], ",") {
			scenario := listed[1]
			if reason := inapplicable(scenario, version); reason != "" {
				t.Logf("%s (%s) does not apply: %s", scenario, version, reason)
				continue
			}
			ran++
			t.Run(scenario+"/"+version, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				// The checks decide, since the exit code also counts those that need a fixture.
				out, _ := m.Command(dir, "node", suite, "server", "--url", url, "--scenario", scenario,
					"--spec-version", version, "-o", dir).CombinedOutput()
				reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
				if len(reports) != 1 {
					t.Fatalf("the suite wrote %d reports:\n%s", len(reports), out)
				}
				wantConformant(t, reports[0])
			})
		}
	}
	if ran == 0 {
		t.Error("the suite listed no scenario that applies")
	}
}

func wantConformant(t *testing.T, report string) {
	t.Helper()
	passed := 0
	for _, check := range decodeFile[[]struct{ ID, Status, ErrorMessage string }](t, report) {
		switch {
		case check.Status == "SUCCESS":
			passed++
		case check.Status != "INFO" && check.Status != "SKIPPED" && !needsFixture(check.ID):
			t.Errorf("%s: %s: %s", check.ID, check.Status, check.ErrorMessage)
		}
	}
	if passed == 0 {
		t.Error("no check passed")
	}
}
