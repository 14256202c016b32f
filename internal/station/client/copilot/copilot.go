// Package copilot connects Huddle to GitHub Copilot CLI.
//
// Its hooks are installed under the event names that begin with a capital, for which it sends a
// [hook.Payload] with Claude Code's names for its tools, but their own arguments.
package copilot

import (
	"cmp"
	"encoding/json"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/patch"
)

// Name is the client's name on Huddle's command line.
const Name hook.ClientName = "copilot"

// cliVariable is set in the hooks and the shell of Copilot CLI.
const cliVariable = "COPILOT_CLI"

// ownToolPrefix starts the names of Huddle's tools.
const ownToolPrefix = hook.Server + "-"

// Client is the [client.Client] for GitHub Copilot CLI.
type Client struct{}

// Name implements [client.Client].
func (Client) Name() hook.ClientName { return Name }

// Title implements [client.Client].
func (Client) Title() string { return "Copilot CLI" }

// Capabilities implements [client.Client].
func (Client) Capabilities() client.Capabilities {
	return client.Capabilities{
		PromptAlerts:  true,
		MidTurnAlerts: true,
		Holds:         true,
		ContinuesTurn: true,
		Notices:       true,
		Subagents:     true,
	}
}

// Identity implements [client.Client].
func (Client) Identity() client.Identity {
	return client.Identity{
		Match:          client.ByArguments,
		ShellVariables: []client.ShellVariable{{Name: "COPILOT_AGENT_SESSION_ID"}, {Name: cliVariable, Priority: -1}},
		IsProcess: func(program string) bool { // It is built on Node, which names the process for its main thread.
			return strings.HasPrefix(program, "copilot") || strings.HasSuffix(program, "MainThread")
		},
	}
}

// Subscriptions leaves out PermissionRequest, which also fires for calls that need no permission, and
// ErrorOccurred, which is the same whether or not the turn goes on.
func (Client) Subscriptions() []hook.Subscription {
	return []hook.Subscription{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		{Event: "PreToolUse", Matcher: "^(Write|Edit|Bash|" + ownToolPrefix + ".*)$"},
		{Event: "Notification", Matcher: permissionPrompt + "|" + questionPrompt},
		{Event: "PostToolUse"},
		{Event: "PostToolUseFailure"},
		{Event: "Stop"},
		{Event: "SubagentStart"},
		{Event: "SubagentStop"},
		{Event: "SessionEnd"},
	}
}

// The types of notification that mean that the agent waits for its user.
const (
	permissionPrompt = "permission_prompt"
	questionPrompt   = "elicitation_dialog"
)

// A payload is what Copilot CLI gives a hook.
type payload struct {
	hook.Payload
	SessionID string `json:"sessionId"`       // in place of session_id, at Notification and SubagentStart
	Parent    string `json:"parent_agent_id"` // of a subagent, whose session_id may be its own id

	Notification string `json:"notification_type"`
	Message      string `json:"message"`
}

// A toolInput holds the arguments of the tools that read and edit files.
type toolInput struct {
	Path    string `json:"path"`
	Content string `json:"file_text"`
	Old     string `json:"old_str"`
	New     string `json:"new_str"`
	Command string `json:"command"` // the shell's, or which operation str_replace_editor is to do
}

// Decode implements [client.Client].
func (Client) Decode(data []byte, getenv func(string) string) (hook.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return hook.Event{}, err
	}
	// VS Code's own agent can run these hooks too. It has other tools, and reads other answers.
	if getenv("VSCODE_CWD") != "" && getenv(cliVariable) == "" {
		return hook.Event{Name: p.Name}, nil
	}
	p.Session = cmp.Or(p.Parent, p.Session, p.SessionID)
	if p.Name == "" && p.Agent != "" { // This is the one event that does not say its name.
		p.Name = "SubagentStart"
	}
	e := p.Event(p.phase())
	switch {
	case e.AboutTool():
		p.describeTool(&e)
	case e.Phase == hook.Start && e.Source == "new":
		e.Source = "startup"
	case e.Phase == hook.Permission:
		e.Reply = p.Message
	}
	if p.Name == "PostToolUseFailure" {
		e.SetFailed()
	}
	return e, nil
}

// phase is [hook.CommonPhase] for this client.
func (p payload) phase() (phase hook.Phase, speaks bool) {
	switch p.Name {
	case "PostToolUseFailure":
		return hook.AfterTool, true
	case "Notification":
		if p.Notification == permissionPrompt || p.Notification == questionPrompt {
			return hook.Permission, false
		}
	case "UserPromptSubmit", "Stop":
		if p.Agent != "" { // A subagent also has SubagentStart and SubagentStop.
			return "", false
		}
	}
	return hook.CommonPhase(p.Name)
}

func (p payload) describeTool(e *hook.Event) {
	args := hook.Arguments[toolInput](p.Input)
	switch p.Tool {
	case "Read":
		e.AddRead(args.Path)
	case "Write":
		e.AddEdits(creation(args))
	case "Edit":
		p.describeEdit(e, args)
	case "Bash":
		e.SetCommand(args.Command, e.Dir)
	default:
		if tool, ok := strings.CutPrefix(p.Tool, ownToolPrefix); ok {
			e.SetOwnTool(p.Input)
			e.CallID = hook.CallDigest(tool, p.Input)
		}
	}
}

// describeEdit covers the three tools that are all reported as Edit: apply_patch, whose input is
// a string, edit, and str_replace_editor.
func (p payload) describeEdit(e *hook.Event, args toolInput) {
	if text := hook.Arguments[string](p.Input); text != "" {
		e.AddEdits(patch.Parse(text)...)
		return
	}
	switch args.Command {
	case "view":
		e.AddRead(args.Path)
	case "create":
		e.AddEdits(creation(args))
	case "", "str_replace":
		rules := edit.Rules{LineEndings: edit.AnyCRLF, NormalizeReplacement: true}
		e.AddEdits(hook.Edit{Path: args.Path, Rules: rules, Replace: &edit.Replacement{Old: args.Old, New: args.New}})
	default:
		e.AddEdits(hook.Edit{Path: args.Path})
	}
}

// creation returns the edit of a tool that creates a file, and refuses to replace one.
func creation(args toolInput) hook.Edit {
	return hook.Edit{Path: args.Path, Replace: &edit.Replacement{New: args.Content}}
}

// An output is the reply to a hook.
type output struct {
	Context          string `json:"additionalContext,omitempty"`
	Permission       string `json:"permissionDecision,omitempty"`
	PermissionReason string `json:"permissionDecisionReason,omitempty"`
}

// A progress is a line before the reply, which Copilot CLI shows to the user.
type progress struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// Encode implements [client.Client].
func (Client) Encode(e hook.Event, a hook.Answer) []byte {
	var lines []byte
	if a.Notice != "" {
		lines = hook.JSONLine(progress{Type: "progress", Message: a.Notice})
	}
	switch {
	case a.Hold != "":
		return append(lines, hook.JSONLine(output{Context: a.Context, Permission: "deny", PermissionReason: a.Hold})...)
	case a.Context == "":
		return lines
	case e.Phase == hook.TurnEnd:
		return append(lines, hook.ContinueOutput(hook.Answer{Context: a.Context}).Bytes()...)
	}
	return append(lines, hook.JSONLine(output{Context: a.Context})...)
}

// EndPayload implements [client.Client].
func (Client) EndPayload(session, dir string) []byte {
	return hook.JSONLine(hook.Payload{Name: "SessionEnd", Session: session, Dir: dir})
}
