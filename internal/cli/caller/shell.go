package caller

import (
	"os"
	"slices"

	"golang.org/x/term"

	"huddle/internal/bridge"
	"huddle/internal/station/client/clients"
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
func shellSession() (name hook.ClientName, id string) {
	name, variable := clientShell()
	return name, os.Getenv(variable)
}

// clientShell returns the client whose shell this is, and the variable that shows it.
func clientShell() (name hook.ClientName, variable string) {
	return clients.FromShell(os.Getenv, hasTerminal)
}

func hasTerminal() bool {
	return slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool {
		return term.IsTerminal(int(f.Fd()))
	})
}
