package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestHandoverAtTheEndOfATurn(t *testing.T) {
	t.Parallel()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			m, root := initialised(t)
			alice, bob := m.Session(client, "alice", root), m.Session(client, "bob", root)
			alice.Write("a.txt", "alice\n")
			bob.Write("a.txt", "bob\n")
			wantSilence(t, alice.Stop()) // an overlap is not worth a turn

			m.Run(root, "huddle", "send", "bob", "First")
			said := bob.Stop()
			wantSaid(t, said, "[message]", "First")
			wantSaid(t, said, "Huddle", "from your user")
			wantStates(t, m, root, "alice idle, bob busy")

			m.Run(root, "huddle", "send", "bob", "Second")
			event := map[hook.ClientName]string{
				claude.Name: "Stop", codex.Name: "Stop", gemini.Name: "AfterAgent",
			}[client]
			wantSilence(t, bob.Send(event, huddletest.Fields{"stop_hook_active": true}))
			testbed.Eventually(t, "the second message comes with a later turn",
				func() bool { return bob.Prompt("hi").Told("Second") })
		})
	}
}

// waiter starts the hook that stays behind after an event.
func waiter(m *huddletest.Machine, s *huddletest.Session, event string) *huddletest.Process {
	cmd := s.Command("hook", "claude", "--wait")
	cmd.Stdin = strings.NewReader(s.Payload(event, nil))
	return m.Start(cmd)
}

// asleep ends a turn with the waiter alone, and returns once the hub knows of it.
func asleep(t *testing.T, m *huddletest.Machine, s *huddletest.Session) *huddletest.Process {
	t.Helper()
	s.Send("PreToolUse", huddletest.Fields{"tool_name": "mcp__huddle__query"}) // which carries no alert
	p := waiter(m, s, "Stop")
	testbed.Eventually(t, "alice is idle", func() bool { return strings.Contains(statesOf(m, s.Dir), "alice idle") })
	return p
}

func sleepingAlice(t *testing.T) (m *huddletest.Machine, alice *huddletest.Session, client *huddletest.Process) {
	t.Helper()
	m, root := initialised(t)
	alice = m.Session(claude.Name, "alice", root)
	return m, alice, standIn(t, m, alice)
}

func TestOnlyDirectMessagesAndUrgentTicketsWake(t *testing.T) {
	t.Parallel()
	m, alice, _ := sleepingAlice(t)
	alice.Write("a.txt", "alice\n")
	p, bob := asleep(t, m, alice), m.Stdio(alice.Dir, "--agent", "bob")
	bob.Edit("a.txt")
	bob.Call("send_message", mcptest.Args{"to": "all", "text": "For everyone"})
	bob.Call("ticket", mcptest.Args{"action": "open", "to": "alice", "text": "Some day"})
	bob.Call("ticket", mcptest.Args{"action": "open", "to": "alice", "text": "At once", "urgent": true})

	got := p.Wait()
	wantOutcome(t, got, 2, "not your user's", "At once")
	if strings.Count(got.Stderr, "\n") != 1 || got.Stdout != "" {
		t.Errorf("the wake-up holds more than the urgent ticket: %+v", got)
	}
	said := alice.Prompt("<task-notification>" + got.Stderr)
	if !said.Told("[overlap]") || !said.Told("For everyone") || !said.Told("Some day") || said.Told("At once") {
		t.Errorf("the turn began with %+v, want all the rest", said)
	}
}

func TestWakesAreCappedForEachPair(t *testing.T) {
	t.Parallel()
	m, alice, _ := sleepingAlice(t)
	bob := m.Stdio(alice.Dir, "--agent", "bob")
	for range team.MaxWakes {
		p := asleep(t, m, alice)
		bob.Call("send_message", mcptest.Args{"to": "alice", "text": "Ping"})
		wantOutcome(t, p.Wait(), 2, "Ping")
	}
	p := asleep(t, m, alice)
	bob.Call("send_message", mcptest.Args{"to": "alice", "text": "One too many"})
	wantSilence(t, alice.Stop())
	m.Stdio(alice.Dir, "--agent", "carol").Call("send_message", mcptest.Args{"to": "alice", "text": "From another"})
	if got := p.Wait(); got.Code != 2 || !strings.Contains(got.Stderr, "From another") ||
		strings.Contains(got.Stderr, "too many") {
		t.Errorf("woken with %+v, want carol's message alone", got)
	}
	wantSaid(t, alice.Prompt("hi"), "One too many")
}

func TestAWaiterFromTheStartOutlivesTheHub(t *testing.T) {
	t.Parallel()
	m, alice, _ := sleepingAlice(t)
	p := waiter(m, alice, "SessionStart")
	alice.Start()
	m.Run(alice.Dir, "huddle", "stop")
	m.Run(alice.Dir, "huddle", "send", "alice", "Good morning")
	wantOutcome(t, p.Wait(), 2, "Good morning")
}

func TestWaitersDoNotLinger(t *testing.T) {
	t.Parallel()
	m, alice, client := sleepingAlice(t)
	endsQuietly := func(when string, p *huddletest.Process) {
		t.Helper()
		if got := p.Wait(); got != (huddletest.Outcome{}) {
			t.Errorf("%s, the waiter ended with %+v", when, got)
		}
	}
	oneShot := m.Session(claude.Name, "", alice.Dir)
	endsQuietly("in a one-shot run", waiter(m, oneShot, "SessionStart"))
	endsQuietly("in a one-shot run", waiter(m, oneShot, "Stop"))

	p := asleep(t, m, alice)
	alice.Prompt("hi")
	endsQuietly("at the next prompt", p)
	endsQuietly("in a session that began with a prompt", waiter(m, alice, "SessionStart"))

	p = asleep(t, m, alice)
	next := waiter(m, alice, "Stop")
	endsQuietly("with another in its place", p)
	alice.End()
	endsQuietly("at the end of the session", next)

	p = asleep(t, m, alice)
	m.Run(alice.Dir, "huddle", "stop")
	client.Kill()
	endsQuietly("with neither hub nor client", p)
}

func TestCodexIsWokenEvenAfterARestartAndLosesNothingIfThatFails(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	home, err := os.MkdirTemp("", "codex") //nolint:usetesting // a test's own folder can be too deep for a socket
	check(t, err)
	defer os.RemoveAll(home)
	check(t, os.Mkdir(filepath.Join(home, "app-server-control"), 0o700))
	daemon, err := net.ListenUnix("unix",
		&net.UnixAddr{Name: filepath.Join(home, "app-server-control", "app-server-control.sock")})
	check(t, err)
	defer daemon.Close()

	alice := m.Session(codex.Name, "alice", root)
	alice.Env = append(alice.Env, "CODEX_HOME="+home)
	alice.Stop()
	m.Run(root, "huddle", "stop")
	m.Run(root, "huddle", "send", "alice", "Are you there?")

	check(t, daemon.SetDeadline(time.Now().Add(testbed.Timeout)))
	conn, err := daemon.Accept()
	check(t, err)
	conn.Close()
	testbed.Eventually(t, "alice is idle again", func() bool { return statesOf(m, root) == "alice idle" })
	wantSaid(t, alice.Prompt("hi"), "Are you there?")
}
