//go:build e2e || slow

package agent

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"huddle/e2e/model"
)

// An interactiveDriver knows a client that can also be run in a terminal.
type interactiveDriver interface {
	// interactive prepares a session in dir that starts with a prompt.
	interactive(a *Agent, dir, modelURL, prompt string) invocation
}

var interruptHint = regexp.MustCompile(`esc (to )?interrupt`)

// A Terminal is an interactive session, inside a tmux server of its own.
type Terminal struct {
	agent  *Agent
	socket string
	pid    int
}

// Open starts Claude Code, Codex or OpenCode in a terminal, trusts the folder and any
// hooks as a user would, and returns once the model has been sent the prompt, if any.
// Codex's terminals on one Bed share a daemon. All stop when the test ends.
func (a *Agent) Open(dir string, m *model.Server, prompt string) *Terminal {
	a.tb.Helper()
	driver, ok := a.driver.(interactiveDriver)
	if !ok {
		a.tb.Fatalf("%s cannot be run in a terminal", a.Kind)
	}
	a.need("tmux")
	in := driver.interactive(a, dir, m.URL, prompt)
	client := a.command(dir, in)

	sockets, err := os.MkdirTemp("", "tmux") // a test's own folder can be too deep for a socket
	a.check(err)
	a.tb.Cleanup(func() { a.check(os.RemoveAll(sockets)) })
	t := &Terminal{agent: a, socket: filepath.Join(sockets, "socket")}

	server := a.bed.Command(dir, "tmux", "-u", "-f", os.DevNull, "-S", t.socket, "-D")
	server.Env = client.Env
	a.start(server)
	if !eventually(func() bool { return t.command("set-option", "-g", "remain-on-exit", "on").Run() == nil }) {
		a.tb.Fatal("tmux did not start")
	}
	requests := len(m.Requests())
	pid := t.tmux(
		slices.Concat([]string{"new-session", "-d", "-x", "200", "-y", "50", "-c", dir, "-P", "-F", "#{pane_pid}"},
			client.Args)...)
	t.pid, err = strconv.Atoi(pid)
	a.check(err)
	a.tb.Cleanup(t.Close)

	t.await("send its first prompt", func() bool {
		t.choose(in.choices)
		return prompt == "" || len(m.Requests()) > requests
	})
	return t
}

// Type enters a one-line prompt, or a command such as /clear, once the turn
// under way has ended.
func (t *Terminal) Type(text string) {
	t.agent.tb.Helper()
	t.AwaitIdle()
	before := t.Screen()
	t.tmux("set-buffer", "--", text)
	t.tmux("paste-buffer", "-p")
	t.await("echo "+text, func() bool { return strings.Count(t.Screen(), text) > strings.Count(before, text) })
	t.Press("Enter")
}

// Press sends a key by its name in tmux, such as Escape.
func (t *Terminal) Press(key string) {
	t.agent.tb.Helper()
	t.tmux("send-keys", key)
}

// Screen returns what the user sees.
func (t *Terminal) Screen() string {
	t.agent.tb.Helper()
	return t.tmux("capture-pane", "-p", "-J")
}

// Await waits until the screen shows text, and fails the test if it never does.
func (t *Terminal) Await(text string) {
	t.agent.tb.Helper()
	t.await("show "+text, func() bool { return strings.Contains(t.Screen(), text) })
}

// AwaitIdle waits until the turn under way, with its hooks, has ended.
func (t *Terminal) AwaitIdle() {
	t.agent.tb.Helper()
	// During a turn Claude Code and OpenCode say how to interrupt it, and Codex spins Braille
	// patterns in its title.
	spinner := func(r rune) bool { return unicode.Is(unicode.Braille, r) }
	t.await("end its turn", func() bool {
		title := t.tmux("display-message", "-p", "#{pane_title}")
		return !strings.ContainsFunc(title, spinner) && !interruptHint.MatchString(t.Screen())
	})
}

// Close ends the client, if it is running, and waits until it has gone.
func (t *Terminal) Close() {
	t.agent.tb.Helper()
	if t.agent.tb.Failed() {
		t.agent.tb.Logf("the screen of %s:\n%s", t.agent.Kind, t.Screen())
	}
	if !t.exited() {
		_ = syscall.Kill(-t.pid, syscall.SIGTERM) // it may have exited since
		t.await("exit", t.exited)
	}
}

func (t *Terminal) exited() bool { return t.tmux("display-message", "-p", "#{pane_dead}") == "1" }

// choose takes one step towards picking a choice that is on the screen.
func (t *Terminal) choose(choices []string) {
	screen := t.Screen()
	for line := range strings.Lines(screen) {
		if !slices.ContainsFunc(choices, func(choice string) bool { return strings.Contains(line, choice) }) {
			continue
		}
		if strings.Contains(line, "›") {
			t.Press("Enter")
		} else {
			t.Press("Down")
		}
		// A key that changed nothing came too early, and is pressed again.
		poll(2*time.Second, func() bool { return t.Screen() != screen })
		return
	}
}

func (t *Terminal) await(what string, done func() bool) {
	t.agent.tb.Helper()
	finished := false
	eventually(func() bool {
		exited := t.exited()
		finished = done()
		return finished || exited
	})
	if !finished {
		t.agent.tb.Fatalf("%s did not %s", t.agent.Kind, what)
	}
}

func (t *Terminal) tmux(args ...string) string {
	t.agent.tb.Helper()
	out, err := t.command(args...).CombinedOutput()
	if err != nil {
		t.agent.tb.Fatalf("tmux %s: %v\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

// command returns a tmux command that starts no server, and that still works
// during cleanup, when the test's context has ended.
func (t *Terminal) command(args ...string) *exec.Cmd {
	bed := t.agent.bed
	cmd := exec.CommandContext(
		context.Background(),
		filepath.Join(bed.Bin, "tmux"),
		slices.Concat([]string{"-u", "-N", "-S", t.socket}, args)...)
	cmd.Env = bed.Env
	return cmd
}

func eventually(done func() bool) bool { return poll(model.Timeout, done) }

// poll reports whether done came true in time. It is for screens and sockets,
// which announce nothing.
func poll(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
