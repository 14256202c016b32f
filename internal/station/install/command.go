package install

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"huddle/internal/station/hook"
)

// The indexes in a command line of the parts that may have moved.
const (
	binaryArg    = 0
	hookStateArg = 4
	mcpStateArg  = 3
)

// waitFlag makes a hook wait for a reason to wake an idle agent.
const waitFlag = "--wait"

func hookCommand(binary, stateDir string, client hook.ClientName) []string {
	return []string{binary, "hook", string(client), "--home", stateDir}
}

// dirFlag tells the MCP server where its client works.
const dirFlag = "--dir"

func mcpCommand(binary, stateDir string, client hook.ClientName) []string {
	return []string{binary, "mcp", "--home", stateDir, "--enrolled", "--client", string(client)}
}

// dirArgs returns the arguments that follow [mcpCommand] for a client that may start the
// server outside its working folder.
func (p Profile) dirArgs() []string {
	if p.WorkspacePlaceholder == "" {
		return nil
	}
	return []string{dirFlag, p.WorkspacePlaceholder}
}

// isHookCommand reports whether some installation of Huddle wrote argv. Any
// other command line, even one that runs Huddle, is the user's own.
func isHookCommand(argv []string, client hook.ClientName) bool {
	if len(argv) <= hookStateArg {
		return false
	}
	want := hookCommand(argv[binaryArg], argv[hookStateArg], client)
	return slices.Equal(argv, want) || slices.Equal(argv, append(want, waitFlag))
}

// isMCPCommand is [isHookCommand] for the MCP server. A command that lacks
// [Profile.dirArgs] is Huddle's too, and out of date.
func (d *Draft) isMCPCommand(argv []string) bool {
	if len(argv) <= mcpStateArg {
		return false
	}
	want := mcpCommand(argv[binaryArg], argv[mcpStateArg], d.client.Name())
	return slices.Equal(argv, want) || slices.Equal(argv, slices.Concat(want, d.profile.dirArgs()))
}

// A shell is a dialect of command line, for clients that take a hook as one.
type shell int

const (
	posix shell = iota
	powerShell
)

func localShell() shell {
	if runtime.GOOS == "windows" {
		return powerShell
	}
	return posix
}

// join returns the line that runs argv. Ordinary paths stay bare, with forward
// slashes, so that on Windows the line also suits cmd and Git Bash.
func (s shell) join(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = s.quote(filepath.ToSlash(arg))
	}
	line := strings.Join(words, " ")
	if s == powerShell && strings.HasPrefix(line, "'") {
		return "& " + line
	}
	return line
}

func (s shell) quote(word string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-:"
	if strings.Trim(word, bare) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", s.apostrophe()) + "'"
}

// apostrophe returns how one is written between single quotes.
func (s shell) apostrophe() string {
	if s == powerShell {
		return `''`
	}
	return `'\''`
}

// split is the inverse of [shell.join]. It returns nil for any line that join
// would not write, which spares it the rest of the shell's grammar.
func (s shell) split(line string) []string {
	var argv []string
	for rest := strings.TrimPrefix(line, "& "); rest != ""; {
		var word string
		if quoted, ok := strings.CutPrefix(rest, "'"); ok {
			// No argument can hold a NUL, so one can stand in for each apostrophe.
			word, rest, _ = strings.Cut(strings.ReplaceAll(quoted, s.apostrophe(), "\x00"), "'")
			word = strings.ReplaceAll(word, "\x00", "'")
			rest = strings.TrimPrefix(strings.ReplaceAll(rest, "\x00", s.apostrophe()), " ")
		} else {
			word, rest, _ = strings.Cut(rest, " ")
		}
		argv = append(argv, filepath.FromSlash(word))
	}
	if s.join(argv) != line {
		return nil
	}
	return argv
}
