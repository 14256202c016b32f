//go:build e2e || slow

package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// chat is a request to OpenAI's Chat Completions API, as OpenCode and Copilot CLI send it.
type chat struct {
	Tools    []json.RawMessage `json:"tools"`
	Messages []chatMessage     `json:"messages"`

	fromOpenCode bool
}

type chatMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

func parseChat(r *http.Request, body []byte) (dialect, error) {
	d := &chat{fromOpenCode: strings.HasPrefix(r.UserAgent(), "opencode/")}
	return d, json.Unmarshal(body, d)
}

func (*chat) clientTraits() clientTraits { return clientTraits{fatal: http.StatusBadRequest} }

func (d *chat) speaker() speaker {
	delegates := func(m chatMessage) bool { return m.Role == "user" && bytes.Contains(m.Content, []byte(subagentTask)) }
	switch {
	case len(d.Tools) == 0:
		return aside
	case slices.ContainsFunc(d.Messages, delegates):
		return subagent
	}
	return primary
}

func (d *chat) reply(w http.ResponseWriter, id string, a action) error {
	if a, ok := a.(say); ok {
		stream(w, chatChunk(Object{"content": a.text}, nil), chatChunk(Object{}, "stop"))
		return nil
	}
	tool := copilotTool
	if d.fromOpenCode {
		tool = openCodeTool
	}
	name, args := tool(a)
	if name == "" {
		return fmt.Errorf("no tool of this client can %T", a)
	}
	call := Object{
		"index":    0,
		"id":       id,
		"type":     "function",
		"function": Object{"name": name, "arguments": encode(args)},
	}
	stream(w, chatChunk(Object{"tool_calls": []Object{call}}, nil), chatChunk(Object{}, "tool_calls"))
	return nil
}

func (*chat) recite(w http.ResponseWriter, _ string, r recite) {
	if r.thought != "" {
		stream(w, chatChunk(Object{"reasoning_content": r.thought}, nil))
	}
	r.each(w, func(piece string) Object { return chatChunk(Object{"content": piece}, nil) })
	stream(w, chatChunk(Object{}, "stop"))
}

// chatChunk returns one event of a reply. The reason is nil in all but the last.
func chatChunk(delta Object, reason any) Object {
	delta["role"] = "assistant"
	return Object{"id": "chat", "choices": []Object{{"index": 0, "delta": delta, "finish_reason": reason}}}
}

// openCodeTool returns OpenCode's tool for an action, or "".
func openCodeTool(a action) (name string, args Object) {
	switch a := a.(type) {
	case read:
		return "read", Object{"filePath": a.path}
	case write:
		return "write", Object{"filePath": a.path, "content": a.content}
	case replace:
		return "edit", Object{"filePath": a.path, "oldString": a.from, "newString": a.to}
	case patch:
		return "apply_patch", Object{"patchText": a.text}
	case shell:
		return "bash", Object{"command": a.command, "description": "A step"}
	case call:
		return a.server + "_" + a.tool, a.args
	case spawn:
		return "task", Object{"subagent_type": "general", "description": "Help", "prompt": subagentTask}
	}
	return "", nil
}

// copilotTool returns Copilot CLI's tool for an action, or "".
func copilotTool(a action) (name string, args Object) {
	switch a := a.(type) {
	case read:
		return "view", Object{"path": a.path}
	case write:
		return "create", Object{"path": a.path, "file_text": a.content}
	case replace:
		return "edit", Object{"path": a.path, "old_str": a.from, "new_str": a.to}
	case patch:
		return "apply_patch", Object{"input": a.text}
	case shell:
		return "bash", Object{"command": a.command, "description": "A step"}
	case call:
		return a.server + "-" + a.tool, a.args
	case spawn:
		return "task", Object{
			"agent_type": "general-purpose", "name": "helper", "mode": "sync",
			"description": "Help", "prompt": subagentTask,
		}
	}
	return "", nil
}
