//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// reinstall puts a new file in the place of the machine's huddle, as an upgrade does.
func reinstall(t *testing.T, m *huddletest.Machine) {
	t.Helper()
	path := filepath.Join(m.Bin, "huddle")
	// A file that this process had open for writing could still be so in a child that
	// another test is starting, and would then refuse to run.
	m.Run(m.Home, "sh", "-c", `/bin/cp "$0" "$0.new"`, path)
	check(t, os.Rename(path+".new", path))
}

func TestUpgradeReplacesABackgroundHubAtTheNextHook(t *testing.T) {
	m, dir := initialised(t)
	s := m.Session(claude.Name, "one", dir)
	s.Start()
	m.Run(dir, "huddle", "send", "one", "Wait for the release.")
	before, _ := m.Info()

	reinstall(t, m)
	if said := s.Prompt("Go on."); !said.Told("Wait for the release.") {
		t.Errorf("the first hook after the upgrade said %+v", said)
	}
	after, _ := m.Info()
	s.Prompt("And on.")
	if again, _ := m.Info(); after.PID == before.PID || again.PID != after.PID {
		t.Errorf("the hub's process was %d, then %d, then %d; want one replacement", before.PID, after.PID, again.PID)
	}
}

func TestUpgradeKeepsAForegroundHubsProcessAndFlags(t *testing.T) {
	m := huddletest.New(t)
	h := m.Serve("--db", filepath.Join(m.Home, "elsewhere.db"))
	m.Run(m.Home, "huddle", "tickets", "open", "Renew the certificate.")
	before := m.Read("hub.json")

	reinstall(t, m)
	if out := m.Run(m.Home, "huddle", "status"); !strings.Contains(out, "Renew the certificate.") {
		t.Errorf("status after the upgrade:\n%s", out)
	}
	if info, _ := m.Info(); info.PID != h.Cmd.Process.Pid || info.Background || m.Read("hub.json") == before {
		t.Errorf("the hub is now %+v, built as %s", info, m.Read("hub.json"))
	}
}

func TestUpgradeWaitsForARunningTask(t *testing.T) {
	m := withFakePeer(t, "")
	asker := m.Start(m.Command(m.Home, "huddle", "ask", "fake", "hang"))
	asker.Await("hanging")
	before, _ := m.Info()

	reinstall(t, m)
	wantOutcome(t, m.Huddle(m.Home, "serve"), 1, "is running a task")
	m.Run(m.Home, "huddle", "tasks", "cancel", listTasks(m).Tasks[0].ID)
	wantOutcome(t, asker.Wait(), 1, "was canceled")
	testbed.Eventually(t, "the hub is replaced", func() bool {
		m.Run(m.Home, "huddle", "status")
		after, _ := m.Info()
		return after.PID != before.PID
	})
}
