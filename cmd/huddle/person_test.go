package main

import (
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
)

// inShell runs huddle with one more variable in its environment.
func inShell(m *huddletest.Machine, variable, dir, args string) huddletest.Outcome {
	cmd := m.Command(dir, "huddle", strings.Fields(args)...)
	cmd.Env = append(cmd.Env[:len(cmd.Env):len(cmd.Env)], variable)
	return m.Feed("", cmd)
}

func TestAnAgentsShellCannotRunThePersonsCommands(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("shop", nil)
	m.Run(root, "huddle", "init")
	m.Run(root, "huddle", "pause", "--repo")
	for _, args := range []string{
		"token create eve --role lead", "token revoke ann", "join --yes http://127.0.0.1:1", "leave", "init --yes",
		"init --team other",
		"forget --team shop --yes", "forget n1", "restore file", "backup file", "uninit", "pause --repo", "resume",
		"export --prompts out", "serve --no-auth",
		"serve --behind-proxy", "playbook accept --yes", "playbook resume", "playbook approve shop",
	} {
		wantOutcome(t, inShell(m, "CODEX_THREAD_ID=t", root, args), 3, "only the person", "ask your user")
	}
	for _, variable := range []string{
		"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s", "CLAUDE_CODE_CHILD_SESSION=1", "GEMINI_CLI=1", "CURSOR_AGENT=1",
		"HUDDLE_AGENT=codex", "HUDDLE_CHAIN=task-1",
	} {
		name, _, _ := strings.Cut(variable, "=")
		wantOutcome(t, inShell(m, variable, root, "token create eve"), 3, name+" is set")
	}
	if info, running := m.Info(); running {
		t.Errorf("a refused command started a hub: %+v", info)
	}

	m.Run(root, "huddle", "resume")
	for _, args := range []string{
		"init", "uninit --dry-run", "pause", "resume", "export out", "token list", "backup --help",
	} {
		wantOutcome(t, inShell(m, "CODEX_THREAD_ID=t", root, args), 0)
	}
}

func TestAPeerCannotRunThePersonsCommands(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "")
	wantOutcome(t, m.Huddle(m.Home, "ask", "fake", "sh huddle token create eve 2>&1"), 0, "only the person")
	wantOutcome(t, m.Huddle(m.Home, "token", "list"), 0, "has no members")
}
