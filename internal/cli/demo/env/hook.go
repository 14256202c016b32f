package env

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An event is what Claude Code and Codex give a hook.
type event struct {
	Name    string          `json:"hook_event_name"`
	Session string          `json:"session_id"`
	Dir     string          `json:"cwd"`
	Source  string          `json:"source,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Prompt  string          `json:"prompt,omitempty"`
	Tool    string          `json:"tool_name,omitempty"`
	Input   json.RawMessage `json:"tool_input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
}

// An input is the arguments of one of a client's own tools.
type input struct {
	Path    string `json:"file_path,omitempty"`
	Old     string `json:"old_string,omitempty"`
	New     string `json:"new_string,omitempty"`
	Command string `json:"command,omitempty"`
}

func (in input) json() json.RawMessage {
	raw, _ := json.Marshal(in) // it has only strings
	return raw
}

// Begin starts the conversation with its user's prompt.
func (a *Agent) Begin(ctx context.Context, prompt string) (Reply, error) {
	started, err := a.hook(ctx, event{Name: "SessionStart", Source: "startup"})
	if err != nil {
		return started, err
	}
	r, err := a.hook(ctx, event{Name: "UserPromptSubmit", Prompt: prompt})
	r.Alerts = append(started.Alerts, r.Alerts...)
	return r, err
}

// EndTurn ends the agent's turn.
func (a *Agent) EndTurn(ctx context.Context) (Reply, error) { return a.hook(ctx, event{Name: "Stop"}) }

// Leave ends the conversation.
func (a *Agent) Leave(ctx context.Context) (Reply, error) {
	a.disconnect()
	return a.hook(ctx, event{Name: "SessionEnd", Reason: "other"})
}

// Read reads a file of the checkout.
func (a *Agent) Read(ctx context.Context, path string) (Reply, error) {
	if a.Client == Codex { // which has no tool for it
		noOutput := func(string) (Reply, error) { return Reply{}, nil }
		return a.useTool(ctx, "Bash", input{Command: "cat " + path}.json(), noOutput)
	}
	in := input{Path: filepath.Join(a.Dir, path)}
	return a.hook(ctx, event{Name: "PostToolUse", Tool: "Read", Input: in.json(), CallID: rand.Text()})
}

// Edit replaces one whole line of a file, unless Huddle holds the edit.
func (a *Agent) Edit(ctx context.Context, path, old, line string) (Reply, error) {
	file := filepath.Join(a.Dir, path)
	tool := "Edit"
	in := input{Path: file, Old: old, New: line}
	if a.Client == Codex {
		const patch = "*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n"
		tool = "apply_patch"
		in = input{Command: fmt.Sprintf(patch, path, old, line)}
	}
	return a.useTool(ctx, tool, in.json(), func(string) (Reply, error) {
		text, err := os.ReadFile(file)
		if err != nil {
			return Reply{}, err
		}
		if !bytes.Contains(text, []byte(old)) {
			return Reply{}, fmt.Errorf("%s has no line %q", path, old)
		}
		return Reply{}, os.WriteFile(file, bytes.Replace(text, []byte(old), []byte(line), 1), 0o600)
	})
}

// Git runs git as the agent's shell tool would.
func (a *Agent) Git(ctx context.Context, args ...string) (Reply, error) {
	return a.run(ctx, "git", a.env.command(ctx, a.Dir, a.env.git, args...))
}

// Huddle runs a huddle command as the agent's shell tool would. What it prints is the reply's answer,
// even if its exit code means "no".
func (a *Agent) Huddle(ctx context.Context, args ...string) (Reply, error) {
	return a.run(ctx, "huddle", a.huddle(ctx, args...))
}

func (a *Agent) run(ctx context.Context, name string, cmd *exec.Cmd) (Reply, error) {
	const exitNo = 3
	in := input{Command: CommandLine(name, cmd.Args[1:]...)}
	return a.useTool(ctx, "Bash", in.json(), func(string) (Reply, error) {
		out, err := output(cmd)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitNo {
			err = nil
		}
		return Reply{Answer: string(bytes.TrimSpace(out))}, err
	})
}

// CommandLine writes a command as an agent would. No shell ever runs it.
func CommandLine(program string, args ...string) string {
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = strconv.Quote(arg)
		}
		program += " " + arg
	}
	return program
}

// useTool runs a tool between its two hooks, and gathers what all three say.
func (a *Agent) useTool(
	ctx context.Context,
	tool string,
	in json.RawMessage,
	run func(callID string) (Reply, error),
) (Reply, error) {
	e := event{Name: "PreToolUse", Tool: tool, Input: in, CallID: rand.Text()}
	before, err := a.hook(ctx, e)
	if err != nil || before.Held {
		return before, err
	}
	r, err := run(e.CallID)
	if err != nil {
		return before, err
	}
	e.Name = "PostToolUse"
	after, err := a.hook(ctx, e)
	r.Alerts = slices.Concat(before.Alerts, r.Alerts, after.Alerts)
	return r, err
}

// hook gives one event to "huddle hook", if the agent's client has hooks.
func (a *Agent) hook(ctx context.Context, e event) (Reply, error) {
	if a.Client == Hookless {
		return Reply{}, nil
	}
	e.Session = a.session
	e.Dir = a.Dir
	payload, err := json.Marshal(e)
	if err != nil {
		return Reply{}, err
	}
	cmd := a.huddle(ctx, "hook", string(a.Client))
	cmd.Stdin = bytes.NewReader(payload)
	out, err := output(cmd)
	if err != nil || len(out) == 0 {
		return Reply{}, err
	}
	var answer struct {
		Reason, SystemMessage string
		HookSpecificOutput    struct{ AdditionalContext, PermissionDecisionReason string }
	}
	if err := json.Unmarshal(out, &answer); err != nil {
		return Reply{}, fmt.Errorf("%s's hook printed %q: %w", a.Name, out, err)
	}
	if answer.SystemMessage != "" { // a hook never fails, but tells the user that it could not check
		return Reply{}, fmt.Errorf("%s's hook: %s", a.Name, answer.SystemMessage)
	}
	hold := answer.HookSpecificOutput.PermissionDecisionReason
	lines := strings.Split(hold+"\n"+answer.HookSpecificOutput.AdditionalContext+"\n"+answer.Reason, "\n")
	alerts := slices.DeleteFunc(lines, func(line string) bool { return Kind(line) == "" })
	return Reply{Held: hold != "", Alerts: alerts}, nil
}
