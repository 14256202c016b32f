//go:build e2e || slow

package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
)

// summaryRequest is in the prompt that compacts a conversation, which is
// otherwise sent like any turn.
const summaryRequest = "summary of the conversation so far"

// anthropic is a request to the Messages API, as Claude Code sends it.
type anthropic struct {
	Model    string            `json:"model"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []json.RawMessage `json:"messages"`

	agentID string
}

func parseAnthropic(r *http.Request, body []byte) (dialect, error) {
	d := &anthropic{agentID: r.Header.Get("X-Claude-Code-Agent-Id")}
	return d, json.Unmarshal(body, d)
}

func (*anthropic) clientTraits() clientTraits {
	return clientTraits{fatal: http.StatusInternalServerError}
}

func (d *anthropic) speaker() speaker {
	switch {
	case len(d.Tools) == 0, len(d.Messages) == 0, bytes.Contains(d.Messages[len(d.Messages)-1], []byte(summaryRequest)):
		return aside
	case d.agentID != "":
		return subagent
	}
	return primary
}

func (d *anthropic) reply(w http.ResponseWriter, id string, a action) error {
	usage := Object{"input_tokens": 1, "output_tokens": 1}
	events := []Object{{"type": "message_start", "message": Object{
		"id":      "msg_" + id,
		"type":    "message",
		"role":    "assistant",
		"model":   d.Model,
		"content": []Object{},
		"usage":   usage,
	}}}
	stop := "end_turn"
	for i, a := range split(a) {
		var block, delta Object
		if said, ok := a.(say); ok {
			block, delta = Object{"type": "text", "text": ""}, Object{"type": "text_delta", "text": said.text}
		} else {
			name, input, err := claudeTool(a)
			if err != nil {
				return err
			}
			block = Object{"type": "tool_use", "id": id, "name": name, "input": Object{}}
			delta = Object{"type": "input_json_delta", "partial_json": encode(input)}
			stop = "tool_use"
		}
		events = append(events,
			Object{"type": "content_block_start", "index": i, "content_block": block},
			Object{"type": "content_block_delta", "index": i, "delta": delta},
			Object{"type": "content_block_stop", "index": i},
		)
	}
	stream(w, append(events,
		Object{"type": "message_delta", "delta": Object{"stop_reason": stop}, "usage": usage},
		Object{"type": "message_stop"},
	)...)
	return nil
}

func claudeTool(a action) (name string, input Object, err error) {
	switch a := a.(type) {
	case read:
		return "Read", Object{"file_path": a.path}, nil
	case write:
		return "Write", Object{"file_path": a.path, "content": a.content}, nil
	case replace:
		return "Edit", Object{"file_path": a.path, "old_string": a.from, "new_string": a.to}, nil
	case shell:
		return "Bash", Object{"command": a.command}, nil
	case call:
		return "mcp__" + a.server + "__" + a.tool, a.args, nil
	case spawn:
		return "Agent", Object{
			"description":       "Delegate",
			"prompt":            subagentTask,
			"subagent_type":     "general-purpose",
			"run_in_background": false,
		}, nil
	}
	return "", nil, fmt.Errorf("no tool of Claude Code can %T", a)
}
