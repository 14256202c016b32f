//go:build e2e || slow

// Package agent runs the real agent clients from e2e/node_modules on a
// [testbed.Bed], each against a scripted model.
//
// Clients may read, edit and run commands without asking. They are granted no
// MCP tool, so a test sees exactly what `huddle init` granted.
package agent

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/e2e/model"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
)

// A Kind is a client and the way its model calls tools.
type Kind string

// The kinds of agent.
const (
	Claude        Kind = "claude"
	Codex         Kind = "codex"           // a model that calls each tool directly
	CodexCodeMode Kind = "codex-code-mode" // a model that calls tools from JavaScript
	Gemini        Kind = "gemini"

	// These are installed only in e2e/slow.
	OpenCode        Kind = "opencode"
	OpenCodePatches Kind = "opencode-patches" // a model that edits by patch
	Copilot         Kind = "copilot"
	CopilotPatches  Kind = "copilot-patches"
)

// unknownModel is a name for which a client offers its usual tools.
const unknownModel = "scripted"

// Kinds returns every [Kind] that CI runs.
func Kinds() []Kind { return []Kind{Claude, Codex, CodexCodeMode, Gemini} }

// Client returns the client that runs this kind of agent.
func (k Kind) Client() hook.ClientName {
	name, _, _ := strings.Cut(string(k), "-")
	return hook.ClientName(name)
}

// An Agent is a client installed on a Bed. It can run many conversations.
type Agent struct {
	Kind Kind

	tb     testing.TB
	bed    *testbed.Bed
	driver driver
}

// A driver knows one client's files, flags and variables.
type driver interface {
	// program returns the executable, as a pattern under node_modules.
	program() string
	// configure writes the user-level configuration.
	configure(bed *testbed.Bed)
	// oneShot returns how to answer one prompt and exit.
	oneShot(modelURL, prompt string) invocation
}

// An invocation is what a client is started with, beyond the Bed's variables.
type invocation struct {
	args, env []string
	choices   []string // what to pick in the dialogs that a terminal opens with
}

// Install puts a client on the Bed's PATH, with node, bash and the common file
// tools, and configures it as for a user who has logged in and has no hooks or
// MCP servers. Installing a client again changes nothing.
func Install(tb testing.TB, bed *testbed.Bed, kind Kind) *Agent {
	tb.Helper()
	a := &Agent{Kind: kind, tb: tb, bed: bed}
	switch kind {
	case Claude:
		a.driver = claude{}
	case Codex:
		a.driver = codex{model: model.DirectModel}
	case CodexCodeMode:
		a.driver = codex{model: codeModeModel}
	case Gemini:
		a.driver = gemini{}
	case OpenCode:
		a.driver = opencode{model: unknownModel}
	case OpenCodePatches:
		a.driver = opencode{model: model.DirectModel}
	case Copilot:
		a.driver = copilot{model: unknownModel}
	case CopilotPatches:
		a.driver = copilot{model: model.DirectModel}
	default:
		tb.Fatalf("no such kind of agent: %q", kind)
	}
	a.need("node", "bash", "env", "cat", "head", "tail", "ls", "sed", "grep", "tee", "cp", "mv", "rm", "mkdir", "touch")
	if name := string(kind.Client()); !a.has(name) {
		a.check(os.Symlink(Module(tb, a.driver.program()), filepath.Join(bed.Bin, name)))
		a.driver.configure(bed)
	}
	return a
}

// Module returns the path of the file under the nearest node_modules that matches a
// pattern, such as ".bin/conformance".
func Module(tb testing.TB, pattern string) string {
	tb.Helper()
	dir, _ := os.Getwd() // a test starts in its package's folder, which is in e2e
	for !hasPackages(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	matches, _ := filepath.Glob(filepath.Join(dir, "node_modules", pattern))
	if len(matches) == 0 {
		tb.Fatalf("node_modules has no %s: run `npm ci` in %s", pattern, dir)
	}
	return matches[0]
}

func hasPackages(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "package.json"))
	return err == nil
}

// Run has the agent answer one prompt in dir, and returns what it printed. The
// test fails if the client does.
func (a *Agent) Run(dir string, m *model.Server, prompt string) string {
	a.tb.Helper()
	out, err := a.Start(dir, m, prompt).Wait()
	if err != nil {
		a.tb.Fatalf("%s: %v\n%s", a.Kind, err, out)
	}
	return out
}

// Start is like [Agent.Run] but does not wait.
func (a *Agent) Start(dir string, m *model.Server, prompt string) *Process {
	a.tb.Helper()
	return a.start(a.command(dir, a.driver.oneShot(m.URL, prompt)))
}

func (a *Agent) command(dir string, in invocation) *exec.Cmd {
	cmd := a.bed.Command(dir, string(a.Kind.Client()), in.args...)
	cmd.Env = slices.Concat(cmd.Env, in.env, []string{"SHELL=" + filepath.Join(a.bed.Bin, "bash"), "LANG=C.UTF-8"})
	return cmd
}

// need links those of the programs that the Bed lacks.
func (a *Agent) need(programs ...string) {
	a.tb.Helper()
	a.bed.Link(slices.DeleteFunc(programs, a.has)...)
}

func (a *Agent) has(program string) bool {
	_, err := os.Lstat(filepath.Join(a.bed.Bin, program))
	return !errors.Is(err, fs.ErrNotExist)
}

func (a *Agent) check(err error) {
	a.tb.Helper()
	if err != nil {
		a.tb.Fatalf("%s: %v", a.Kind, err)
	}
}
