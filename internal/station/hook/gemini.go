package hook

import (
	"cmp"
	"encoding/json"
	"strings"

	"huddle/internal/station/hook/edit"
)

// geminiSubscriptions has nothing for subagents, whose calls look like their
// parent's, nor for compaction: PreCompress fires before every request, whether
// or not anything is compacted.
func geminiSubscriptions() []Subscription {
	return []Subscription{
		{Event: "SessionStart"},
		{Event: "BeforeAgent"},
		{Event: "BeforeTool", Matcher: "^(write_file|replace|run_shell_command|mcp_" + Server + "_.*)$"},
		{Event: "AfterTool"},
		{Event: "AfterAgent"},
		{Event: "SessionEnd"},
	}
}

type geminiPayload struct {
	common
	MCP struct {
		Server string `json:"server_name"`
	} `json:"mcp_context"`
	Response struct {
		Error *struct{} `json:"error"`
	} `json:"tool_response"`
}

type geminiArguments struct {
	Path    string  `json:"file_path"`
	Content *string `json:"content"`
	Old     string  `json:"old_string"`
	New     string  `json:"new_string"`
	All     bool    `json:"allow_multiple"`
	Command string  `json:"command"`
	Dir     string  `json:"dir_path"`
}

func parseGemini(payload []byte) (Event, error) {
	var p geminiPayload
	if err := json.Unmarshal(payload, &p); err != nil {
		return Event{}, err
	}
	switch p.Name {
	case "SessionStart":
		return p.event(Start, true), nil
	case "BeforeAgent":
		p.Prompt = withoutHookContext(p.Prompt)
		return p.event(Prompt, true), nil
	case "BeforeTool":
		return p.toolEvent(BeforeTool, false), nil
	case "AfterTool":
		// Context rides on the tool's result. No model reads that of a failed
		// call, nor of the call with which a subagent ends.
		return p.toolEvent(AfterTool, p.Response.Error == nil && p.Tool != "complete_task"), nil
	case "AfterAgent":
		return p.event(TurnEnd, true), nil
	case "SessionEnd":
		return p.event(End, false), nil
	}
	return Event{Name: p.Name}, nil
}

// withoutHookContext removes what SessionStart hooks said, which a one-shot run
// puts in front of the user's prompt.
func withoutHookContext(prompt string) string {
	if strings.HasPrefix(prompt, "<hook_context>") {
		if _, typed, ok := strings.Cut(prompt, "</hook_context>"); ok {
			return strings.TrimLeft(typed, "\n")
		}
	}
	return prompt
}

func (p geminiPayload) toolEvent(phase Phase, speaks bool) Event {
	e := p.event(phase, speaks)
	switch args := arguments[geminiArguments](p.Input); p.Tool {
	case "read_file":
		e.read(args.Path)
	case "write_file":
		e.edit(Edit{Path: args.Path, Rules: edit.Gemini, Content: args.Content})
	case "replace":
		e.edit(Edit{Path: args.Path, Rules: edit.Gemini, Replace: &edit.Replacement{Old: args.Old, New: args.New, All: args.All}})
	case "run_shell_command":
		dir, _ := edit.Resolve(e.Dir, cmp.Or(args.Dir, "."))
		e.run(args.Command, dir)
	default:
		if p.MCP.Server == Server {
			e.ownTool(p.Input)
		}
	}
	if p.Response.Error != nil {
		e.failed()
	}
	return e
}

func renderGemini(e Event, a Answer) output {
	switch {
	case a.Hold != "":
		return output{Decision: "deny", Reason: a.Hold, SystemMessage: a.Notice}
	case e.Phase == TurnEnd && a.Context != "":
		return block(continuation+a.Context, a.Notice)
	}
	return renderClaude(e, a)
}
