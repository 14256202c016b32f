package hook

import (
	"encoding/json"
	"strings"

	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/shell"
)

// ownTools starts the names of Huddle's tools in Claude Code and Codex.
const ownTools = "mcp__" + Server + "__"

func claudeSubscriptions() []Subscription {
	return []Subscription{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		// Subagents share their parent's MCP connection; only the call's id,
		// which this hook sees first, says whose call it is.
		{Event: "PreToolUse", Matcher: "^(Write|Edit|NotebookEdit|Bash|" + ownTools + ".*)$"},
		{Event: "PostToolUse"},
		{Event: "PostToolUseFailure"},
		{Event: "Stop"},
		{Event: "StopFailure"},
		{Event: "SubagentStart"},
		{Event: "SubagentStop"},
		{Event: "SessionEnd"},
	}
}

type claudePayload struct {
	common
	Interrupted bool `json:"is_interrupt"`

	// Cursor, Copilot CLI and VS Code also run Claude Code's hooks. Each sends
	// one of these, which Claude Code does not.
	Conversation json.RawMessage `json:"conversation_id"`
	Timestamp    json.RawMessage `json:"timestamp"`
}

type claudeArguments struct {
	Path     string  `json:"file_path"`
	Notebook string  `json:"notebook_path"`
	Content  *string `json:"content"`
	Old      string  `json:"old_string"`
	New      string  `json:"new_string"`
	All      bool    `json:"replace_all"`
	Command  string  `json:"command"`
}

func parseClaude(payload []byte, getenv func(string) string) (Event, error) {
	var p claudePayload
	if err := json.Unmarshal(payload, &p); err != nil {
		return Event{}, err
	}
	// The variable vouches for a Claude Code that has come to send those fields.
	vouched := p.Session != "" && p.Session == getenv("CLAUDE_CODE_SESSION_ID")
	if (p.Conversation != nil || p.Timestamp != nil) && !vouched {
		return Event{Name: p.Name}, nil
	}

	var e Event
	switch p.Name {
	case "PostToolUseFailure":
		e = p.event(AfterTool, !p.Interrupted)
	case "StopFailure":
		e = p.event(TurnEnd, false)
	default:
		e = p.event(claudePhase(p.Name))
	}
	e.Attended = getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1"
	if strings.HasPrefix(e.Prompt, "<task-notification>") || strings.HasPrefix(e.Prompt, "<channel source=") {
		e.Prompt = "" // a hook, a background task or a channel woke the session
	}
	if e.Phase == BeforeTool || e.Phase == AfterTool {
		p.describeTool(&e)
	}
	if p.Name == "PostToolUseFailure" {
		e.failed()
	}
	return e, nil
}

// claudePhase knows the events that Claude Code and Codex have in common.
func claudePhase(name string) (phase Phase, speaks bool) {
	switch name {
	case "SessionStart":
		return Start, true
	case "UserPromptSubmit":
		return Prompt, true
	case "PreToolUse":
		return BeforeTool, true
	case "PostToolUse":
		return AfterTool, true
	case "Stop":
		return TurnEnd, true
	case "SubagentStart":
		return SubagentStart, true
	case "SubagentStop":
		return SubagentEnd, false
	case "SessionEnd":
		return End, false
	}
	return "", false
}

func (p claudePayload) describeTool(e *Event) {
	switch args := arguments[claudeArguments](p.Input); p.Tool {
	case "Read":
		e.read(args.Path)
	case "Write":
		e.edit(Edit{Path: args.Path, Content: args.Content})
	case "Edit":
		e.edit(Edit{Path: args.Path, Rules: edit.Claude, Replace: &edit.Replacement{Old: args.Old, New: args.New, All: args.All}})
	case "NotebookEdit":
		e.edit(Edit{Path: args.Notebook})
	case "Bash":
		dir := e.Dir
		if e.Phase == AfterTool { // cwd is by now wherever the command left the shell
			dir = shell.Origin(args.Command, dir)
		}
		e.run(args.Command, dir)
	default:
		if strings.HasPrefix(p.Tool, ownTools) {
			e.ownTool(p.Input)
		}
	}
}

// renderClaude ends a turn with context too, rather than with [block], which
// Claude Code would present as an error.
func renderClaude(e Event, a Answer) output {
	out := output{SystemMessage: a.Notice}
	if a.Context != "" || a.Hold != "" {
		out.Specific = specific{Event: e.Name, Context: a.Context}
	}
	if a.Hold != "" {
		out.Specific.Permission, out.Specific.PermissionReason = "deny", a.Hold
	}
	return out
}
