package main

import (
	"testing"

	"huddle/internal/testbed/huddletest"
)

func TestPlaybookRunAsksATerminalToAcceptTheTerms(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("company", nil)
	m.Run(root, "huddle", "playbook", "init")
	keyboard, terminal := openTerminal(t)
	run := func(typed string) huddletest.Outcome {
		_, err := keyboard.WriteString(typed)
		check(t, err)
		cmd := m.Command(root, "huddle", "playbook", "run", "--once")
		cmd.Stdin = terminal
		return m.Start(cmd).Wait()
	}
	wantOutcome(t, run("n\n"), 3, `there is no peer "claude"`, "nothing was accepted")
	wantOutcome(t, run("y\n"), 0)
	if got := m.Huddle(root, "playbook", "check"); got.Code != 3 {
		t.Errorf("once the terms are accepted, a missing peer gave %+v", got)
	}
}
