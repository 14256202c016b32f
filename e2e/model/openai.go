//go:build e2e || slow

package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// DirectModel is the one model that Codex lets call its tools directly. Any
// other is answered in code mode.
const DirectModel = "gpt-5.5"

// The namespaces of the tools that run subagents, for [DirectModel] and for code
// mode, where they are the only ones called directly.
const (
	agentTools = "multi_agent_v1"
	teamTools  = "collaboration"
)

// openAI is a request to the Responses API, as Codex sends it.
type openAI struct {
	Model string `json:"model"`
	Input []struct {
		Type   string          `json:"type"`
		Output json.RawMessage `json:"output"`
	} `json:"input"`

	turn struct {
		Kind   string `json:"request_kind"`
		Source string `json:"thread_source"`
	}
}

func parseOpenAI(r *http.Request, body []byte) (dialect, error) {
	d := &openAI{}
	return d, errors.Join(json.Unmarshal(body, d),
		json.Unmarshal([]byte(r.Header.Get("X-Codex-Turn-Metadata")), &d.turn))
}

func (*openAI) clientTraits() clientTraits {
	return clientTraits{fatal: http.StatusBadRequest, detaches: true}
}

func (d *openAI) speaker() speaker {
	switch {
	case d.turn.Kind == "turn" && d.turn.Source == "user":
		return primary
	case d.turn.Kind == "turn" && d.turn.Source == "subagent":
		return subagent
	}
	return aside
}

func (d *openAI) reply(w http.ResponseWriter, id string, a action) error {
	response := Object{"id": "resp_" + id, "usage": Object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
	events := []Object{{"type": "response.created", "response": response}}
	for _, a := range split(a) {
		item, err := d.item(id, a)
		if err != nil {
			return err
		}
		events = append(events, Object{"type": "response.output_item.done", "item": item})
	}
	stream(w, append(events, Object{"type": "response.completed", "response": response})...)
	return nil
}

func (d *openAI) item(id string, a action) (Object, error) {
	if a, ok := a.(say); ok {
		return Object{
			"type":    "message",
			"role":    "assistant",
			"content": []Object{{"type": "output_text", "text": a.text}},
		}, nil
	}
	t, err := d.tool(a)
	if err != nil {
		return nil, err
	}
	if d.Model != DirectModel && t.namespace != teamTools {
		return t.script(id), nil
	}
	return t.direct(id), nil
}

// A codexTool is one call of one of Codex's tools.
type codexTool struct {
	namespace, name string
	input           any // text for a free-form tool, and otherwise an Object
}

func (d *openAI) tool(a action) (codexTool, error) {
	switch a := a.(type) {
	case read:
		return d.tool(shell{"cat '" + strings.ReplaceAll(a.path, "'", `'\''`) + "'"})
	case write:
		return d.tool(envelope("*** Add File: " + a.path + "\n" + prefixed("+", a.content)))
	case replace:
		return d.tool(
			envelope("*** Update File: " + a.path + "\n@@\n" + prefixed("-", a.from+"\n") + prefixed("+", a.to+"\n")),
		)
	case patch:
		return codexTool{name: "apply_patch", input: a.text}, nil
	case shell:
		return codexTool{name: "exec_command", input: Object{"cmd": a.command, "login": false}}, nil
	case call:
		return codexTool{"mcp__" + a.server, a.tool, a.args}, nil
	case spawn:
		if d.Model == DirectModel {
			return codexTool{agentTools, "spawn_agent", Object{"message": subagentTask}}, nil
		}
		return codexTool{
			teamTools,
			"spawn_agent",
			Object{"task_name": "helper", "message": subagentTask, "fork_turns": "none"},
		}, nil
	case join:
		if d.Model == DirectModel {
			id, err := d.spawned()
			return codexTool{
				agentTools,
				"wait_agent",
				Object{"targets": []string{id}, "timeout_ms": Timeout.Milliseconds()},
			}, err
		}
		return codexTool{teamTools, "wait_agent", Object{"timeout_ms": Timeout.Milliseconds()}}, nil
	}
	return codexTool{}, fmt.Errorf("no tool of Codex can %T", a)
}

// spawned returns the subagent's id from the latest tool output.
func (d *openAI) spawned() (string, error) {
	var output string
	for _, item := range d.Input {
		if item.Type == "function_call_output" {
			_ = json.Unmarshal(item.Output, &output) // other tools' outputs need not be text
		}
	}
	var result struct {
		ID string `json:"agent_id"`
	}
	if err := json.Unmarshal([]byte(output), &result); err != nil {
		return "", fmt.Errorf("spawn_agent answered %q: %w", output, err)
	}
	return result.ID, nil
}

// direct returns the call as an item of its own.
func (t codexTool) direct(id string) Object {
	if text, ok := t.input.(string); ok {
		return Object{"type": "custom_tool_call", "call_id": id, "name": t.name, "input": text}
	}
	item := Object{"type": "function_call", "call_id": id, "name": t.name, "arguments": encode(t.input)}
	if t.namespace != "" {
		item["namespace"] = t.namespace
	}
	return item
}

// script returns the call as JavaScript for code mode's one tool.
func (t codexTool) script(id string) Object {
	name := t.name
	if t.namespace != "" {
		name = t.namespace + "__" + name
	}
	return codexTool{name: "exec", input: fmt.Sprintf("text(await tools.%s(%s));", name, encode(t.input))}.direct(id)
}

func envelope(body string) patch { return patch{"*** Begin Patch\n" + body + "*** End Patch\n"} }

func prefixed(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
