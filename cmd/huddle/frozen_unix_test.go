//go:build unix

package main

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"huddle/internal/daemon/instance"
	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// freeze suspends the machine's hub, and returns its PID.
func freeze(t *testing.T, m *huddletest.Machine) int {
	t.Helper()
	info, running := m.Info()
	if !running {
		t.Fatal("there is no hub to freeze")
	}
	check(t, syscall.Kill(info.PID, syscall.SIGSTOP))
	return info.PID
}

func TestCallersGiveUpOnAFrozenHub(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice := m.Session(claude.Name, "alice", root)
	alice.Start()
	bob := m.Stdio(root, "--agent", "bob")
	follower := m.Start(m.Command(root, "huddle", "log", "--follow"))
	follower.Await("alice")
	pid := freeze(t, m)

	callers := []*huddletest.Process{follower}
	for _, args := range [][]string{
		{"status"}, {"send", "alice", "Sent in vain"}, {"backup", filepath.Join(m.Home, "backup.gz")}, {"serve"},
	} {
		callers = append(callers, m.Start(m.Command(root, "huddle", args...)))
	}
	got := bob.Refused("query", huddletest.Fields{"question": "who is here?"})
	if !strings.Contains(got.Error, "huddle stop") {
		t.Errorf("a tool answered %+v", got)
	}
	for _, p := range callers {
		wantOutcome(t, p.Wait(), 1, "the hub does not answer", "huddle stop")
	}

	check(t, syscall.Kill(pid, syscall.SIGCONT))
	testbed.Eventually(t, "the hub is used again", func() bool { return m.Huddle(root, "status").Code == 0 })
	m.Run(root, "huddle", "send", "alice", "Sent again")
	if said := alice.Read("a.txt"); !said.Told("Sent again") || said.Told("Sent in vain") {
		t.Errorf("alice was told %+v, want only the message whose sending succeeded", said)
	}
}

func TestStopEndsAFrozenHub(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Run(root, "huddle", "tickets", "open", "Renew the certificate.")
	freeze(t, m)
	wantOutcome(t, m.Huddle(root, "stop"), 0, "Stopped")
	wantOutcome(t, m.Huddle(root, "tickets"), 0, "Renew the certificate.")
}

// Once the system's queue of connections is full, a frozen hub refuses more, as if it had gone.
func TestAFrozenHubWithAFullQueueIsNotTakenForNone(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Serve()
	freeze(t, m)
	var err error
	for err == nil {
		var conn net.Conn
		if conn, err = instance.Dial(t.Context(), m.State()); err == nil {
			conn.Close()
		}
	}
	if !errors.Is(err, instance.ErrUnresponsive) {
		t.Errorf("the dial failed with %v", err)
	}
	wantNotice(t, m.Session(claude.Name, "alice", root).Start(), "huddle stop")
	wantOutcome(t, m.Huddle(root, "stop"), 0, "Stopped")
}

func TestStopKillsNoOtherProcess(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	hub := m.Serve()
	freeze(t, m)
	// The record now names a process with the hub's PID that was started at another time.
	other := strings.TrimSuffix(m.Read("hub.json"), `"}`) + `0"}`
	check(t, os.WriteFile(m.State().Path("hub.json"), []byte(other), 0o600))
	m.Write(m.State().Path("hub.unresponsive"), "") // which spares the test the full wait
	wantOutcome(t, m.Huddle(m.Home, "stop"), 1, "cannot be ended from here")
	if hub.Ended() {
		t.Error("the process was killed")
	}
}

func TestALongCallLastsForAsLongAsItsHubAnswers(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "")
	asker := m.Start(m.Command(m.Home, "huddle", "ask", "fake", "hang"))
	asker.Await("hanging")
	// Another hub is frozen only to let the time pass after which a caller gives up.
	other := huddletest.New(t)
	other.Serve()
	freeze(t, other)
	wantOutcome(t, other.Huddle(other.Home, "status"), 1, "the hub does not answer")
	wantOutcome(t, other.Huddle(other.Home, "stop"), 0, "Stopped")
	if asker.Ended() {
		t.Fatalf("the call was cut short: %+v", asker.Wait())
	}
	freeze(t, m)
	wantOutcome(t, asker.Wait(), 1, "the hub does not answer")
}

func TestOwnerGetsNoAllClearFromAFrozenHub(t *testing.T) {
	r := newRemoteTeam(t)
	startAgent(t, r.Member("ana"))
	owner := startOwnerAgent(t, r)
	owner.sees(0)
	pid := freeze(t, r.Machine)
	wantUncompared(t, owner.Huddle(owner.Root, "conflicts"), "other clones (ana:main)", "huddle stop")
	check(t, syscall.Kill(pid, syscall.SIGCONT))
}
