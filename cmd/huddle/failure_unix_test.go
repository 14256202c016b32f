//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"huddle/internal/daemon/instance"
	"huddle/internal/repo"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// withDefaultDeadline gives a session's hooks the deadline that users have.
func withDefaultDeadline(s *huddletest.Session) *huddletest.Session {
	s.Env = append(s.Env, "HUDDLE_HOOK_TIMEOUT=")
	return s
}

func wantNotice(t *testing.T, got huddletest.Said, cause string) {
	t.Helper()
	if !strings.Contains(got.Notice, "checking is off") || !strings.Contains(got.Notice, cause) ||
		got.Context+got.Hold != "" {
		t.Errorf("the hook said %+v\nwant only a notice that names %q", got, cause)
	}
}

func TestBadInputLetsTheAgentGoOn(t *testing.T) {
	t.Parallel()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			m, root := initialised(t)
			s := m.Session(client, "", root)
			told := 0
			for _, input := range []string{
				"", "garbage", "\xff\x00", "[]", "null", `{"hook_event_name":7}`, `{"hook_event_name":"SessionStart"}`,
				strings.Repeat("[", 1<<20),
			} {
				got := m.Feed(input, s.Command("hook", string(client)))
				if got.Stdout != "" {
					told++
					wantOutcome(t, got, 0, `{"systemMessage":"Huddle's checking is off`)
				}
				if got.Code != 0 || got.Stderr != "" {
					t.Errorf("%.20q: %+v", input, got)
				}
			}
			if told != 1 {
				t.Errorf("the user was told %d times", told)
			}
			wantSilence(t, s.Send("NewInTheNextVersion", nil),
				s.Tool("Write", huddletest.Fields{"file_path": 7}, func() {}), s.Write("a.txt", "1\n"))
		})
	}
}

func TestAWrongCommandLineLetsTheAgentGoOn(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	s := m.Session(claude.Name, "", root)
	payload := s.Payload("PreToolUse", nil)
	for _, args := range [][]string{
		{"hook"},
		{"hook", "emacs"},
		{"hook", "claude", "--new"},
		{"hook", "claude", "codex"},
		{"hook", "claude", "--home"},
	} {
		if got := m.Feed(payload, s.Command(args...)); got.Code != 0 || got.Stdout != "" || got.Stderr == "" {
			t.Errorf("huddle %v: %+v, want status 0 and a complaint", args, got)
		}
	}
	// Other clients run Claude Code's hooks, some without their arguments.
	foreign := s.Payload("PreToolUse", huddletest.Fields{"timestamp": 1})
	if got := m.Feed(foreign, s.Command()); got != (huddletest.Outcome{Stdout: "{}\n"}) {
		t.Errorf("bare huddle answered an event with %+v", got)
	}
	wantOutcome(t, m.Feed("", s.Command()), 0, "Usage:")
	wantOutcome(t, m.Feed(foreign, s.Command("hook", "claude")), 0)
	if _, running := m.Info(); running {
		t.Error("a hub was started")
	}
}

func TestAHookGivesUpOnInputThatNeverEnds(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	cmd := withDefaultDeadline(m.Session(claude.Name, "", root)).Command("hook", "claude")
	_, err := cmd.StdinPipe()
	check(t, err)
	wantOutcome(t, m.Start(cmd).Wait(), 0, "checking is off", "did not send")
}

func TestAlertsComeBackIfTheClientHasStoppedListening(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice := m.Session(claude.Name, "alice", root)
	alice.Start()
	m.Run(root, "huddle", "send", "alice", "Do not lose this")

	r, w, err := os.Pipe()
	check(t, err)
	defer w.Close()
	check(t, r.Close())
	cmd := alice.Command("hook", "claude")
	cmd.Stdin, cmd.Stdout = strings.NewReader(alice.Payload("PostToolUse", nil)), w
	check(t, cmd.Run())
	wantSaid(t, alice.Read("a.txt"), "Do not lose this")
}

func TestAHubThatCannotStart(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Write(m.State().Path("config.toml"), "colour = true\n")
	alice := m.Session(claude.Name, "alice", root)
	wantNotice(t, alice.Start(), "config.toml:1")
	wantSilence(t, alice.Prompt("Rewrite the parser"), alice.Write("a.txt", "1\n"), alice.Stop())
	wantNotice(t, m.Session(gemini.Name, "", root).Start(), "config.toml:1")

	m.Write(m.State().Path("config.toml"), "")
	alice.Read("a.txt")
	wantStates(t, m, root, "alice busy")
}

func TestAHungHub(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	hub := m.Serve()
	longDeadline := m.Session(claude.Name, "alice", root)
	longDeadline.Start()
	m.Run(root, "huddle", "send", "alice", "Do not lose this")

	check(t, hub.Cmd.Process.Signal(syscall.SIGSTOP))
	alice := withDefaultDeadline(new(*longDeadline))
	wantNotice(t, alice.Prompt("hi"), "in time")
	wantSilence(t, alice.Write("a.txt", "1\n"))
	check(t, hub.Cmd.Process.Signal(syscall.SIGCONT))
	testbed.Eventually(t, "the message comes after all",
		func() bool { return longDeadline.Read("a.txt").Told("Do not lose this") })
}

// Git may take long to read a repository for the first time.
func TestARepositorysFirstEventIsAColdStart(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Serve()
	hub := instance.Client(m.State())
	defer hub.Close()
	checkout, _ := repo.Find(root)
	req := station.HookRequest{
		Checkout: checkout,
		Who:      team.Who{Keys: []string{"k"}},
		Event:    hook.Event{Client: claude.Name, Session: "k", Phase: hook.Start},
	}
	ask := func() station.HookResponse {
		resp, err := api.Hook.Do(t.Context(), hub, req)
		check(t, err)
		return resp
	}
	if !ask().Cold {
		t.Error("the first event was not sent back for a longer deadline")
	}
	wantSilence(t, m.Session(claude.Name, "alice", root).Start())
	if ask().Cold {
		t.Error("a later event was sent back")
	}
}
