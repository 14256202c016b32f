package main

import (
	"strings"
	"testing"

	"huddle/internal/station/hook"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// traced sends an event, and reports whether its process ended before the rest of
// the program was initialised.
func traced(m *huddletest.Machine, s *huddletest.Session, payload string) (out string, express bool) {
	cmd := s.Command("hook", string(hook.Claude))
	cmd.Env = append(cmd.Env, "GODEBUG=inittrace=1")
	got := m.Feed(payload, cmd)
	return got.Stdout, strings.Contains(got.Stderr, "init syscall ") && !strings.Contains(got.Stderr, "init os ")
}

func TestHookSkipsStartUpWhileItsHubRuns(t *testing.T) {
	m, dir := initialised(t)
	s := m.Session(hook.Claude, "one", dir)
	s.Start()
	// The padding spans many messages, and the command nests as deeply as is parsed.
	payload := s.Payload("PostToolUse", huddletest.Fields{
		"tool_name": "Bash", "tool_input": huddletest.Fields{"command": strings.Repeat("$(", 60_000) + "> x"}, "tool_response": strings.Repeat("x", 1<<20),
	})
	testbed.Eventually(t, "a hook goes by express", func() bool { // on a busy machine, one may go the usual way
		m.Run(dir, "huddle", "send", "one", "Wait for the release.")
		out, express := traced(m, s, payload)
		if !strings.Contains(out, "Wait for the release.") {
			t.Fatalf("the hook printed %q", out)
		}
		return express
	})
	wantSilence(t, pulse(s))

	m.Run(dir, "huddle", "send", "one", "The release is out.")
	m.Run(dir, "huddle", "stop")
	if out, express := traced(m, s, payload); express || !strings.Contains(out, "The release is out.") {
		t.Errorf("with no hub, the hook printed %q; by express: %t", out, express)
	}
}

func TestAHookThatNeverSendsItsEventCannotHoldItsHubUp(t *testing.T) {
	t.Parallel()
	m, dir := initialised(t)
	s := m.Session(hook.Claude, "one", dir)
	s.Start()
	cmd := s.Command("hook", string(hook.Claude))
	cmd.Env = append(cmd.Env, "HUDDLE_HOOK_TIMEOUT=4m")
	input, err := cmd.StdinPipe()
	check(t, err)
	m.Start(cmd)
	_, err = input.Write(make([]byte, 1<<20)) // more than a pipe holds, so it is being read
	check(t, err)
	wantOutcome(t, m.Huddle(dir, "stop"), 0, "Stopped")
}
