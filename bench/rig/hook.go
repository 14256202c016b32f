package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
)

// An Event is what Claude Code gives a hook.
type Event struct {
	Name    string    `json:"hook_event_name"`
	Session string    `json:"session_id"`
	Dir     string    `json:"cwd"`
	Tool    string    `json:"tool_name,omitempty"`
	Input   ToolInput `json:"tool_input"`
}

// A ToolInput holds the arguments of a tool call.
type ToolInput struct {
	Path    string `json:"file_path,omitempty"`
	Content string `json:"content,omitempty"`
	Command string `json:"command,omitempty"`
}

// Hook returns the command that Claude Code runs for an event.
func (r *Rig) Hook(ctx context.Context, home string, e Event) *exec.Cmd {
	payload, _ := json.Marshal(e) // it holds only strings
	cmd := r.Command(ctx, home, r.Binary, "hook", "claude")
	cmd.Dir = e.Dir
	cmd.Stdin = bytes.NewReader(payload)
	return cmd
}

// Held reports whether a hook's answer refuses the tool call.
func Held(answer []byte) bool { return bytes.Contains(answer, []byte(`"deny"`)) }
