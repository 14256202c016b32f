package caller

import (
	"os"
	"slices"

	"golang.org/x/term"

	"huddle/internal/bridge"
	"huddle/internal/station/hook"
)

// InAgentShell reports whether an agent, rather than the person, runs this command.
func InAgentShell() bool { return AgentMarker() != "" }

// AgentMarker returns the name of a variable that shows this command to be run by an
// agent or a peer, or "" if the person runs it.
func AgentMarker() string {
	if _, variable := clientShell(); variable != "" {
		return variable
	}
	for _, variable := range []string{bridge.AgentVariable, bridge.ChainVariable} {
		if os.Getenv(variable) != "" {
			return variable
		}
	}
	return ""
}

// ShellSession returns the id of the conversation whose shell this is, or "".
func ShellSession() string {
	if _, id := shellSession(); id != "1" {
		return id
	}
	return ""
}

// shellSession returns the client whose shell this is, and the session's id. For some
// clients the id is just "1".
func shellSession() (client hook.Client, id string) {
	client, variable := clientShell()
	return client, os.Getenv(variable)
}

// clientShell returns the client whose shell this is, and the variable that shows it.
func clientShell() (client hook.Client, variable string) {
	for _, shell := range []struct {
		client   hook.Client
		variable string
	}{
		{hook.Codex, "CODEX_THREAD_ID"},
		{hook.Claude, "CLAUDE_CODE_SESSION_ID"},
		{hook.Claude, "CLAUDE_CODE_CHILD_SESSION"},
		{hook.Gemini, "GEMINI_CLI"},
		{hook.Cursor, "CURSOR_AGENT"},
	} {
		if os.Getenv(shell.variable) != "" {
			return shell.client, shell.variable
		}
	}
	// Older versions of Claude Code set only this. Its editor extensions also set it in the
	// person's own terminals (code.claude.com/docs/en/env-vars), but its shell tool has no terminal.
	if os.Getenv("CLAUDECODE") != "" && !hasTerminal() {
		return hook.Claude, "CLAUDECODE"
	}
	return "", ""
}

func hasTerminal() bool {
	return slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool {
		return term.IsTerminal(int(f.Fd()))
	})
}
