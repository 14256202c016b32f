package main

import (
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
)

// typing runs huddle on a terminal at which some keys have been pressed.
func typing(t *testing.T, m *huddletest.Machine, keys, dir, args string) huddletest.Outcome {
	t.Helper()
	keyboard, terminal := openTerminal(t)
	_, err := keyboard.WriteString(keys)
	check(t, err)
	cmd := m.Command(dir, "huddle", strings.Fields(args)...)
	cmd.Stdin = terminal
	return m.Start(cmd).Wait()
}

func TestAnEditorsTerminalIsThePersons(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Setenv("CLAUDECODE", "1")
	wantOutcome(t, typing(t, m, "", m.Home, "token create ann"), 0, "huddle_")
	m.Setenv("GEMINI_CLI", "1") // whose shell tool has a terminal
	wantOutcome(t, typing(t, m, "", m.Home, "token create bob"), 3, "only the person")
}

func TestSharingIsAskedOnTheTerminalForEachRepository(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	first, second, late := m.Repo("first", nil), m.Repo("second", nil), m.Repo("late", nil)
	m.Run(first, "huddle", "init", "--team", "shop")
	m.Run(second, "huddle", "init", "--team", "shop")
	made := typing(t, m, "y\nn\n", first, "token create ann")
	questions, notices := strings.Count(made.Stderr, "[y/N]"), strings.Count(made.Stderr, withheld)
	if questions != 2 || notices != 1 || strings.Count(made.Stdout, "\n") != 1 {
		t.Errorf("token create gave %+v, want two questions, one repository withheld, and the token", made)
	}
	wantOutcome(t, typing(t, m, "\n", late, "init --team shop"), 3, late, "(ann)", "[y/N]", "nothing was changed")
	wantOutcome(t, typing(t, m, "y\n", late, "init --team shop"), 0, "Enrolled", "shared with ann")
}
