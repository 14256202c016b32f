//go:build e2e || slow

package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// finishTool is offered only to a subagent, which must call it to finish.
const finishTool = "complete_task"

// gemini is a request to generateContent, as Gemini CLI sends it.
type gemini struct {
	Tools []struct {
		FunctionDeclarations []struct {
			Name string `json:"name"`
		} `json:"functionDeclarations"`
	} `json:"tools"`

	streams bool
}

func parseGemini(r *http.Request, body []byte) (dialect, error) {
	d := &gemini{streams: strings.HasSuffix(r.URL.Path, ":streamGenerateContent")}
	return d, json.Unmarshal(body, d)
}

func (*gemini) clientTraits() clientTraits { return clientTraits{fatal: http.StatusBadRequest} }

func (d *gemini) speaker() speaker {
	who := aside
	for _, tool := range d.Tools {
		for _, function := range tool.FunctionDeclarations {
			if function.Name == finishTool {
				return subagent
			}
			who = primary
		}
	}
	return who
}

func (d *gemini) reply(w http.ResponseWriter, _ string, a action) error {
	var parts []Object
	for _, a := range split(a) {
		part, err := d.part(a)
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	response := Object{
		"candidates": []Object{
			{"content": Object{"role": "model", "parts": parts}, "finishReason": "STOP"},
		},
		"usageMetadata": Object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	if d.streams {
		stream(w, response)
		return nil
	}
	w.Header().Set("Content-Type", "application/json")
	_, err := io.WriteString(w, encode(response))
	return err
}

func (d *gemini) part(a action) (Object, error) {
	function := func(name string, args Object) (Object, error) {
		return Object{"functionCall": Object{"name": name, "args": args}}, nil
	}
	switch a := a.(type) {
	case say:
		if d.speaker() == subagent {
			return function(finishTool, Object{"result": Object{"response": a.text}})
		}
		return Object{"text": a.text}, nil
	case read:
		return function("read_file", Object{"file_path": a.path})
	case write:
		return function("write_file", Object{"file_path": a.path, "content": a.content})
	case replace:
		return function(
			"replace",
			Object{"file_path": a.path, "instruction": "Replace the text.", "old_string": a.from, "new_string": a.to},
		)
	case shell:
		return function("run_shell_command", Object{"command": a.command})
	case call:
		return function("mcp_"+a.server+"_"+a.tool, a.args)
	case invoke:
		return function("invoke_agent", Object{"agent_name": a.agent, "prompt": a.prompt})
	case spawn:
		return function("invoke_agent", Object{"agent_name": "generalist", "prompt": subagentTask})
	}
	return nil, fmt.Errorf("no tool of Gemini CLI can %T", a)
}
