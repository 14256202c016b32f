package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/cli/caller"
	"huddle/internal/cli/hookcmd"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/station"
	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
)

const (
	agents    = 50
	worktrees = 10
	files     = 1_000
	homeName  = "state"
)

// A fixture is an enrolled repository whose agents share its worktrees. Each has
// edited a file of its own.
type fixture struct{ *rig.Rig }

func (f *fixture) home() config.Home { return config.Home(filepath.Join(f.Dir, homeName)) }

func fileName(n int) string { return fmt.Sprintf("pkg%d/file%d.go", n%50, n) }

// content returns a file's text, which starts with the given line.
func content(first string) []byte {
	return []byte(first + "\n" + strings.Repeat("// One more line of the file.\n", 200))
}

func (f *fixture) populate(ctx context.Context) error {
	file := func(n int) (string, []byte) { return fileName(n), content(fileName(n)) }
	if err := f.Repository(ctx, homeName, worktrees, files, file); err != nil {
		return err
	}
	time.Sleep(time.Second) // git rereads files that are as young as its index
	if err := f.greet(ctx); err != nil {
		return err
	}
	return f.checkAgents(ctx, filepath.Join(f.Dir, "main"))
}

// greet has each agent send one event of each kind.
func (f *fixture) greet(ctx context.Context) error {
	for n := range agents {
		for _, k := range kinds() {
			payload, err := f.agent(n).payload(k, 0)
			if err = errors.Join(err, f.hook(ctx, f.agent(n), payload).Run()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fixture) checkAgents(ctx context.Context, dir string) error {
	name, err := caller.At(dir).Team(ctx, f.home(), "")
	if err != nil {
		return err
	}
	hub := instance.Client(f.home())
	defer hub.Close()
	status, err := rpc.Status.DoFor(ctx, hub, name, rpc.None{})
	if err == nil && len(status.Agents) != agents {
		err = fmt.Errorf("%d agents are live, not %d", len(status.Agents), agents)
	}
	return err
}

func (f *fixture) hook(ctx context.Context, a agent, payload []byte) *exec.Cmd {
	return f.command(ctx, a, payload, f.Binary, "hook", "claude", "--home", string(f.home()))
}

// command starts a program as Claude Code starts a hook.
func (f *fixture) command(ctx context.Context, a agent, payload []byte, program string, args ...string) *exec.Cmd {
	cmd := f.Command(ctx, homeName, program, args...)
	cmd.Dir, cmd.Stdin = a.root, bytes.NewReader(payload)
	cmd.Env = append(cmd.Env, fmt.Sprint("CLAUDE_PID=", os.Getpid()), "CLAUDE_PROJECT_DIR="+a.root)
	return cmd
}

type agent struct {
	number int
	root   string
}

func (f *fixture) agent(n int) agent {
	return agent{n % agents, repo.Resolve(filepath.Join(f.Dir, fmt.Sprint("w", n%worktrees)))}
}

// A kind is one kind of event.
type kind struct {
	name, event, tool string
	command           string
	slow              bool // it has the checkout read again
}

func kinds() []kind {
	return []kind{
		{"after a read", "PostToolUse", "Read", "", false},
		{"before an edit", "PreToolUse", "Edit", "", false},
		{"after an edit", "PostToolUse", "Edit", "", true},
		{"after a search", "PostToolUse", "Bash", "grep -rn TODO . | head -20", false},
		{"before a build", "PreToolUse", "Bash", "make 2>&1 | tail -20", false},
		{"after a build", "PostToolUse", "Bash", "make 2>&1 | tail -20", true},
		{"before a commit", "PreToolUse", "Bash", "git add -A && git commit -m Done", true},
		{"before a reset", "PreToolUse", "Bash", "git reset --hard", true},
	}
}

// payload returns the agent's nth event of a kind. It makes the edit that one reports.
func (a agent) payload(k kind, n int) ([]byte, error) {
	own, line := filepath.Join(a.root, fileName(a.number)), fmt.Sprint("// Edit ", n)
	input := map[string]string{"command": k.command}
	switch k.tool {
	case "Read":
		input = map[string]string{"file_path": filepath.Join(a.root, fileName(agents+n%(files-agents)))}
	case "Edit":
		input = map[string]string{"file_path": own, "old_string": "// Edit", "new_string": line}
		if k.event == "PostToolUse" {
			if err := os.WriteFile(own, content(line), 0o600); err != nil {
				return nil, err
			}
		}
	}
	event := map[string]any{
		"hook_event_name": k.event,
		"session_id":      fmt.Sprint("s", a.number),
		"cwd":             a.root,
		"tool_name":       k.tool,
		"tool_input":      input,
	}
	if k.event == "PostToolUse" {
		event["tool_response"] = string(content(line))
	}
	return json.Marshal(event)
}

// request returns what the hook's process makes of an agent's event.
func (f *fixture) request(a agent, k kind) (station.HookRequest, error) {
	payload, err := a.payload(k, a.number)
	if err != nil {
		return station.HookRequest{}, err
	}
	e, err := client.Parse(claude.Client{}, payload, func(string) string { return "" })
	requests := hookcmd.Handler{Home: f.home()}.Requests(e)
	if len(requests) == 0 {
		return station.HookRequest{}, errors.Join(err, errors.New("the repository is not followed"))
	}
	requests[0].GitTimeout = time.Second
	return requests[0], err
}
