// Package claude connects Huddle to Claude Code.
package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/shell"
)

// Name is the client's name on Huddle's command line.
const Name hook.ClientName = "claude"

// sessionVariable holds the id of the session, in hooks and in the agent's shell.
const sessionVariable = "CLAUDE_CODE_SESSION_ID"

// Client is the [client.Client] for Claude Code.
type Client struct{}

// Name implements [client.Client].
func (Client) Name() hook.ClientName { return Name }

// Title implements [client.Client].
func (Client) Title() string { return "Claude Code" }

// Capabilities implements [client.Client].
func (Client) Capabilities() client.Capabilities {
	return client.Capabilities{
		PromptAlerts:  true,
		MidTurnAlerts: true,
		Holds:         true,
		ContinuesTurn: true,
		Notices:       true,
		Compaction:    true,
		Clear:         true,
		Subagents:     true,
		SharesHooks:   true,
		WaitingHook:   true,
		Channel:       "claude/channel",
	}
}

// Identity implements [client.Client].
func (Client) Identity() client.Identity {
	return client.Identity{
		Match: client.ByProcess,
		ShellVariables: []client.ShellVariable{
			{Name: sessionVariable},
			{Name: "CLAUDE_CODE_CHILD_SESSION"},
			// Older versions set only this. The editor extensions also set it in the person's own
			// terminals (code.claude.com/docs/en/env-vars), but the shell tool has no terminal.
			{Name: "CLAUDECODE", Priority: -1, AlsoInTerminals: true},
		},
		ProcessVariable: "CLAUDE_PID",
		ProjectVariable: "CLAUDE_PROJECT_DIR",
		CallKey:         "claudecode/toolUseId",
	}
}

// Subscriptions implements [client.Client].
func (Client) Subscriptions() []hook.Subscription {
	return []hook.Subscription{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		// Subagents share their parent's MCP connection; only the call's id,
		// which this hook sees first, says whose call it is.
		{Event: "PreToolUse", Matcher: "^(Write|Edit|NotebookEdit|Bash|" + hook.OwnToolPrefix + ".*)$"},
		{Event: "PermissionRequest"},
		{Event: "PostToolUse"},
		{Event: "PostToolUseFailure"},
		{Event: "Stop"},
		{Event: "StopFailure"},
		{Event: "SubagentStart"},
		{Event: "SubagentStop"},
		{Event: "SessionEnd"},
	}
}

// A payload is what Claude Code gives a hook.
type payload struct {
	hook.Payload
	Interrupted bool `json:"is_interrupt"`

	// At StopFailure, Error is the class of the error, such as "rate_limit". Both are strings there.
	Error        json.RawMessage `json:"error"`
	ErrorDetails json.RawMessage `json:"error_details"`

	// Cursor, Copilot CLI and VS Code also run Claude Code's hooks. Each sends
	// one of these, which Claude Code does not.
	Conversation json.RawMessage `json:"conversation_id"`
	Timestamp    json.RawMessage `json:"timestamp"`
}

// A toolInput holds the arguments of the tools that read and edit files.
type toolInput struct {
	Path     string  `json:"file_path"`
	Notebook string  `json:"notebook_path"`
	Content  *string `json:"content"`
	Old      string  `json:"old_string"`
	New      string  `json:"new_string"`
	All      bool    `json:"replace_all"`
	Command  string  `json:"command"`
}

// Decode implements [client.Client].
func (Client) Decode(data []byte, getenv func(string) string) (hook.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return hook.Event{}, err
	}
	// If a later Claude Code sends those fields too, its variable still identifies it.
	foreignFields := p.Conversation != nil || p.Timestamp != nil
	ownSession := p.Session != "" && p.Session == getenv(sessionVariable)
	if foreignFields && !ownSession {
		return hook.Event{Name: p.Name}, nil
	}

	var e hook.Event
	switch p.Name {
	case "PostToolUseFailure":
		e = p.Event(hook.AfterTool, !p.Interrupted)
	case "StopFailure":
		e = p.Event(hook.TurnEnd, false)
		e.Failed = true
		e.Cause = hook.Arguments[string](p.Error)
		e.Reply = cmp.Or(e.Reply, hook.Arguments[string](p.ErrorDetails), e.Cause)
	default:
		e = p.Event(hook.CommonPhase(p.Name))
	}
	e.Attended = getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1"
	if strings.HasPrefix(e.Prompt, "<task-notification>") || strings.HasPrefix(e.Prompt, "<channel source=") {
		e.Prompt = "" // a hook, a background task or a channel woke the session
	}
	if e.AboutTool() {
		p.describeTool(&e)
	}
	if p.Name == "PostToolUseFailure" {
		e.SetFailed()
	}
	return e, nil
}

func (p payload) describeTool(e *hook.Event) {
	args := hook.Arguments[toolInput](p.Input)
	switch p.Tool {
	case "Read":
		e.AddRead(args.Path)
	case "Write":
		e.AddEdits(hook.Edit{Path: args.Path, Content: args.Content})
	case "Edit":
		rules := edit.Rules{LineEndings: edit.MostCommon, DeleteLineBreak: true}
		replacement := &edit.Replacement{Old: args.Old, New: args.New, All: args.All}
		e.AddEdits(hook.Edit{Path: args.Path, Rules: rules, Replace: replacement})
	case "NotebookEdit":
		e.AddEdits(hook.Edit{Path: args.Notebook})
	case "Bash":
		dir := e.Dir
		if e.Phase == hook.AfterTool { // cwd is by now wherever the command left the shell
			dir = shell.Origin(args.Command, dir)
		}
		e.SetCommand(args.Command, dir)
	default:
		if strings.HasPrefix(p.Tool, hook.OwnToolPrefix) {
			e.SetOwnTool(p.Input)
		}
	}
}

// Encode implements [client.Client]. It continues a turn with additional context, since
// Claude Code would show [hook.ContinueOutput] as an error.
func (Client) Encode(e hook.Event, a hook.Answer) []byte { return hook.NewOutput(e, a).Bytes() }

// EndPayload implements [client.Client].
func (Client) EndPayload(session, dir string) []byte {
	return hook.JSONLine(hook.Payload{Name: "SessionEnd", Session: session, Dir: dir})
}
