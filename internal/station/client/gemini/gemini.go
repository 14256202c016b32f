// Package gemini connects Huddle to Gemini CLI.
package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/edit"
)

// Name is the client's name on Huddle's command line.
const Name hook.ClientName = "gemini"

// Client is the [client.Client] for Gemini CLI.
type Client struct{}

// Name implements [client.Client].
func (Client) Name() hook.ClientName { return Name }

// Title implements [client.Client].
func (Client) Title() string { return "Gemini CLI" }

// Capabilities implements [client.Client].
func (Client) Capabilities() client.Capabilities {
	return client.Capabilities{
		PromptAlerts:  true,
		MidTurnAlerts: true,
		Holds:         true,
		ContinuesTurn: true,
		Notices:       true,
		Clear:         true,
	}
}

// Identity implements [client.Client].
func (Client) Identity() client.Identity {
	return client.Identity{
		Match:          client.ByProcess,
		ShellVariables: []client.ShellVariable{{Name: "GEMINI_CLI"}},
		IsProcess: func(program string) bool { // Newer versions of Node name the process for its main thread.
			return program == "node" || strings.HasSuffix(program, "MainThread")
		},
		ProjectVariable: "CLAUDE_PROJECT_DIR", // It sets this for hooks that were written for Claude Code.
	}
}

// Subscriptions has nothing for subagents, whose calls look like their
// parent's, nor for compaction: PreCompress fires before every request, whether
// or not anything is compacted.
func (Client) Subscriptions() []hook.Subscription {
	return []hook.Subscription{
		{Event: "SessionStart"},
		{Event: "BeforeAgent"},
		{Event: "BeforeTool", Matcher: "^(write_file|replace|run_shell_command|mcp_" + hook.Server + "_.*)$"},
		{Event: "Notification"},
		{Event: "AfterTool"},
		{Event: "AfterAgent"},
		{Event: "SessionEnd"},
	}
}

// A payload is what Gemini CLI gives a hook.
type payload struct {
	hook.Payload
	MCP struct {
		Server string `json:"server_name"`
	} `json:"mcp_context"`
	Response struct {
		Error *struct{} `json:"error"`
	} `json:"tool_response"`

	TurnText string `json:"prompt_response"` // all that the model has said in the turn

	Notification string          `json:"notification_type"`
	Message      string          `json:"message"`
	Details      json.RawMessage `json:"details"`
}

// A toolInput holds the arguments of the tools that read and edit files.
type toolInput struct {
	Path    string  `json:"file_path"`
	Content *string `json:"content"`
	Old     string  `json:"old_string"`
	New     string  `json:"new_string"`
	All     bool    `json:"allow_multiple"`
	Command string  `json:"command"`
	Dir     string  `json:"dir_path"`
}

// Decode implements [client.Client].
func (Client) Decode(data []byte, _ func(string) string) (hook.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return hook.Event{}, err
	}
	switch p.Name {
	case "SessionStart":
		return p.Event(hook.Start, true), nil
	case "BeforeAgent":
		p.Prompt = withoutHookContext(p.Prompt)
		return p.Event(hook.Prompt, true), nil
	case "BeforeTool":
		return p.toolEvent(hook.BeforeTool, false), nil
	case "AfterTool":
		// The context is appended to the tool's result. No model reads that of a failed
		// call, nor of the call with which a subagent ends.
		return p.toolEvent(hook.AfterTool, p.Response.Error == nil && p.Tool != "complete_task"), nil
	case "Notification":
		if p.Notification == "ToolPermission" {
			e := p.Event(hook.Permission, false)
			e.Reply = cmp.Or(hook.Arguments[toolInput](p.Details).Command, p.Message)
			return e, nil
		}
	case "AfterAgent":
		if p.TurnText != "[no response text]" {
			p.LastMessage = p.TurnText
		}
		return p.Event(hook.TurnEnd, true), nil
	case "SessionEnd":
		return p.Event(hook.End, false), nil
	}
	return hook.Event{Name: p.Name}, nil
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

func (p payload) toolEvent(phase hook.Phase, speaks bool) hook.Event {
	e := p.Event(phase, speaks)
	args := hook.Arguments[toolInput](p.Input)
	rules := edit.Rules{LineEndings: edit.AnyCRLF, NormalizeReplacement: true, KeepFinalBreak: true}
	switch p.Tool {
	case "read_file":
		e.AddRead(args.Path)
	case "write_file":
		e.AddEdits(hook.Edit{Path: args.Path, Rules: rules, Content: args.Content})
	case "replace":
		replacement := &edit.Replacement{Old: args.Old, New: args.New, All: args.All}
		e.AddEdits(hook.Edit{Path: args.Path, Rules: rules, Replace: replacement})
	case "run_shell_command":
		dir, _ := edit.Resolve(e.Dir, cmp.Or(args.Dir, "."))
		e.SetCommand(args.Command, dir)
	default:
		if p.MCP.Server == hook.Server {
			e.SetOwnTool(p.Input)
		}
	}
	if p.Response.Error != nil {
		e.SetFailed()
	}
	return e
}

// Encode implements [client.Client].
func (Client) Encode(e hook.Event, a hook.Answer) []byte {
	switch {
	case a.Hold != "":
		return hook.Output{Decision: "deny", Reason: a.Hold, SystemMessage: a.Notice}.Bytes()
	case e.Phase == hook.TurnEnd && a.Context != "":
		return hook.ContinueOutput(a).Bytes()
	}
	return hook.NewOutput(e, a).Bytes()
}

// EndPayload implements [client.Client].
func (Client) EndPayload(session, dir string) []byte {
	return hook.JSONLine(hook.Payload{Name: "SessionEnd", Session: session, Dir: dir})
}
