package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/hub/trace/tracetest"
	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// wantStoredTeam checks what a user sees of the part of a fixture's team that never expires.
func wantStoredTeam(t *testing.T, m *huddletest.Machine) {
	t.Helper()
	wantOutcome(t, m.Huddle(m.Home, "tickets", "--all", "--team", "shop"), 0,
		"review the login route", "renew the certificate")
	wantOutcome(t, m.Huddle(m.Home, "tasks", "--team", "shop"), 0, "hello, 円")
	answer := m.Stdio(m.Home, "--team", "shop", "--agent", "reader").Ask("n1 n2 n3").Answer
	for note, kept := range map[string]bool{
		"Prices are in cents":     true,
		"VAT is rounded per line": true,
		"A note to forget":        false,
	} {
		if strings.Contains(answer, note) != kept {
			t.Errorf("the note %q: want kept = %t in:\n%s", note, kept, answer)
		}
	}
}

func TestAReleasedStateFolderOpensWhole(t *testing.T) {
	t.Parallel()
	for _, archive := range []string{"format3.txtar", "format4.txtar"} {
		t.Run(archive, func(t *testing.T) {
			t.Parallel()
			m, root := unpackOwner(t, archive)
			token := m.Read("mcp-token")
			hub := m.Serve()
			if hub.Token != token {
				t.Error("the token has been replaced")
			}

			// The team's state comes from its snapshot and from the events after it.
			wantStoredTeam(t, m)
			wantOutcome(t, m.Huddle(root, "status"), 0, "alice", "bob", "add rate limiting to the login route")
			wantOutcome(t, m.Huddle(root, "log", "--all"), 0,
				"main and feature conflict in cart.txt", "login.txt is yours", "reviewed",
				"[conflict]", "[cleared]", "[duplicate]", "[overlap]", "[context]")
			wantAlerts(t, hub.AgentOf("shop", "carol"), "sent before the snapshot", "sent after the snapshot")
			wantAlerts(t, hub.AgentOf("shop", "dave"), "task-")

			wantOutcome(t, m.Huddle(root, "peers"), 0, "architect")
			m.Session(claude.Name, "erin", root).Start()
			m.Session(claude.Name, "frank", root+"-paused").Start()
			if agents := statesOf(m, root); !strings.Contains(agents, "erin") || strings.Contains(agents, "frank") {
				t.Errorf("want the enrolled checkout's agent and not the paused one's, got %s", agents)
			}
			wantOutcome(t, m.Huddle(filepath.Join(m.Home, "playbook"), "playbook", "advance", "shop"), 0, "LIVE")

			// The receipt lets uninit put the client's config back as it was.
			wantOutcome(t, m.Huddle(root, "uninit"), 0)
			settings, err := os.ReadFile(filepath.Join(m.Home, ".claude", "settings.json"))
			check(t, err)
			if want := `{"theme": "dark"}` + "\n"; string(settings) != want {
				t.Errorf("after uninit, the settings are %q, want %q", settings, want)
			}
		})
	}
}

// wantAlerts collects an agent's alerts until they have held each of the parts.
func wantAlerts(t *testing.T, agent *mcptest.Agent, parts ...string) {
	t.Helper()
	var told []string
	for _, part := range parts {
		testbed.Eventually(t, "an alert with "+part, func() bool {
			told = append(told, agent.Collect().Alerts...)
			return strings.Contains(strings.Join(told, "\n"), part)
		})
	}
}

func TestReleasedMembersAndTracesCarryOn(t *testing.T) {
	t.Parallel()
	m, root := unpackOwner(t, "format4.txtar")
	phoenix := tracetest.New(t, "")
	m.Setenv("HUDDLE_TRACES_ENDPOINT", phoenix.URL)
	hub := m.Serve()
	testbed.Eventually(t, "the alerts that were never traced are", func() bool {
		return len(phoenix.Spans("alert duplicate")) == 2
	})
	wantOutcome(t, m.Huddle(root, "token", "list"), 0, "ann")
	wantOutcome(t, m.Huddle(root, "tickets"), 0, "check the rounding")

	laptop := unpackFixture(t, "format4.txtar", "laptop", hub.Addr)
	clone := laptop.Repo("shop", nil)
	wantOutcome(t, laptop.Huddle(clone, "status"), 0, "carol")
	wantAlerts(t, hub.AgentOf("shop", "carol"), "stop and rebase", "Mind the rounding", "queued on the laptop")

	revoked, err := os.ReadFile(filepath.Join(m.Home, "revoked-token"))
	check(t, err)
	join := laptop.Command(laptop.Repo("other", nil), "huddle", "join", "--yes", "http://"+hub.Addr)
	if got := laptop.Feed(string(revoked), join); got.Code == 0 {
		t.Errorf("a revoked token joined: %+v", got)
	}
}

func TestAReleasedBackupIsRestoredWhole(t *testing.T) {
	t.Parallel()
	backup, err := filepath.Abs(filepath.Join("testdata", "stored", "format4.backup"))
	check(t, err)
	m := huddletest.New(t)
	wantOutcome(t, m.Huddle(m.Home, "restore", backup), 0)
	wantStoredTeam(t, m)
	wantOutcome(t, m.Huddle(m.Home, "token", "list"), 0, "ann")
}

func TestAnUpgradeClearsNoConflictThatStands(t *testing.T) {
	t.Parallel()
	for _, archive := range []string{"format3.txtar", "format4.txtar"} {
		t.Run(archive, func(t *testing.T) {
			t.Parallel()
			m, root := unpackOwner(t, archive)
			bob := m.Session(claude.Name, "bob", root+"-feature")
			bob.ID = "bob-session"
			if got := pulse(bob); got.Told("[cleared]", "tax.txt") {
				t.Errorf("bob heard %+v", got)
			}
			wantOutcome(t, m.Huddle(root, "status"), 0, "tax.txt  CONFLICT")
			if got := pulse(bob); got.Told("tax.txt") {
				t.Errorf("bob heard %+v", got)
			}
		})
	}
}
