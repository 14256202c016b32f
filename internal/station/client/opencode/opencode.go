// Package opencode connects Huddle to OpenCode.
//
// OpenCode runs no commands as hooks, but loads plugins. Huddle's plugin, plugin.js, runs the hook with
// a [hook.Payload] and acts on its [hook.Output]. The names and arguments of tools are OpenCode's own.
package opencode

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/patch"
)

// Name is the client's name on Huddle's command line.
const Name hook.ClientName = "opencode"

// sessionVariable holds the id of the session in the agent's shell. The plugin sets it.
const sessionVariable = "OPENCODE_SESSION_ID"

// ownToolPrefix starts the names of Huddle's tools.
const ownToolPrefix = hook.Server + "_"

// beforeToolMatcher selects the calls that the plugin reports before they run.
const beforeToolMatcher = "^(write|edit|apply_patch|bash|" + ownToolPrefix + ".*)$"

// Client is the [client.Client] for OpenCode.
type Client struct{}

// Name implements [client.Client].
func (Client) Name() hook.ClientName { return Name }

// Title implements [client.Client].
func (Client) Title() string { return "OpenCode" }

// Capabilities implements [client.Client].
func (Client) Capabilities() client.Capabilities {
	return client.Capabilities{
		PromptAlerts:  true,
		MidTurnAlerts: true,
		Holds:         true,
		ContinuesTurn: true,
		Notices:       true,
		Compaction:    true,
		Subagents:     true,
		WaitingHook:   true,
	}
}

// Identity implements [client.Client].
func (Client) Identity() client.Identity {
	return client.Identity{
		Match: client.ByArguments,
		ShellVariables: []client.ShellVariable{
			{Name: sessionVariable},
			{Name: "OPENCODE", Priority: -1, AlsoInTerminals: true}, // It is also in the terminals of its desktop app.
		},
		IsProcess: func(program string) bool { return strings.Contains(program, "opencode") },
	}
}

// Subscriptions lists the events that the plugin sends.
func (Client) Subscriptions() []hook.Subscription {
	return []hook.Subscription{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		{Event: "PreToolUse", Matcher: beforeToolMatcher},
		{Event: "PermissionRequest"},
		{Event: "PostToolUse"},
		{Event: "Stop"},
		{Event: "SubagentStart"},
		{Event: "SubagentStop"},
		{Event: "SessionEnd"},
	}
}

// A payload is what the plugin gives the hook.
type payload struct {
	hook.Payload
	Attended bool       `json:"attended"` // the plugin can start a turn
	Error    *turnError `json:"error"`
}

// A turnError is why a turn has ended early.
type turnError struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Status  int    `json:"status"` // of the model's HTTP response, if there was one
}

// cause returns the class of the error as [hook.Event.Cause] names it, or "".
func (t turnError) cause() string {
	switch {
	case t.Name == "ProviderAuthError", t.Status == http.StatusUnauthorized:
		return "authentication_failed"
	case t.Status == http.StatusTooManyRequests:
		return "rate_limit"
	case t.Status == http.StatusBadRequest:
		return "invalid_request"
	case t.Status >= http.StatusInternalServerError:
		return "server_error"
	}
	return ""
}

// A toolInput holds the arguments of the tools that read and edit files.
type toolInput struct {
	Path    string  `json:"filePath"`
	Content *string `json:"content"`
	Old     string  `json:"oldString"`
	New     string  `json:"newString"`
	All     bool    `json:"replaceAll"`
	Patch   string  `json:"patchText"`
	Command string  `json:"command"`
	Dir     string  `json:"workdir"`
}

// Decode implements [client.Client].
func (Client) Decode(data []byte, _ func(string) string) (hook.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return hook.Event{}, err
	}
	e := p.Event(hook.CommonPhase(p.Name))
	e.Attended = p.Attended
	if e.AboutTool() {
		e.Speaks = e.Phase == hook.AfterTool // Before a tool, a plugin can only refuse it.
		p.describeTool(&e)
	}
	if e.Phase == hook.TurnEnd {
		p.describeEnd(&e)
	}
	return e, nil
}

func (p payload) describeEnd(e *hook.Event) {
	e.Speaks = p.Attended && p.Error == nil
	switch {
	case p.Error == nil:
	case p.Error.Name == "MessageAbortedError": // The user has interrupted the turn.
		e.Reply = ""
	default:
		e.Failed = true
		e.Cause = p.Error.cause()
		e.Reply = cmp.Or(p.Error.Message, p.Error.Name)
	}
}

func (p payload) describeTool(e *hook.Event) {
	args := hook.Arguments[toolInput](p.Input)
	switch p.Tool {
	case "read":
		e.AddRead(args.Path)
	case "write":
		e.AddEdits(hook.Edit{Path: args.Path, Content: args.Content})
	case "edit":
		rules := edit.Rules{LineEndings: edit.AnyCRLF, NormalizeReplacement: true}
		replacement := &edit.Replacement{Old: args.Old, New: args.New, All: args.All}
		e.AddEdits(hook.Edit{Path: args.Path, Rules: rules, Replace: replacement})
	case "apply_patch":
		e.AddEdits(patch.Parse(args.Patch)...)
	case "bash":
		dir, _ := edit.Resolve(e.Dir, cmp.Or(args.Dir, "."))
		e.SetCommand(args.Command, dir)
	default:
		if tool, ok := strings.CutPrefix(p.Tool, ownToolPrefix); ok {
			e.SetOwnTool(p.Input)
			e.CallID = hook.CallDigest(tool, p.Input)
		}
	}
}

// Encode implements [client.Client].
func (Client) Encode(e hook.Event, a hook.Answer) []byte {
	if e.Phase == hook.TurnEnd && a.Context != "" {
		return hook.ContinueOutput(a).Bytes()
	}
	return hook.NewOutput(e, a).Bytes()
}

// EndPayload implements [client.Client].
func (Client) EndPayload(session, dir string) []byte {
	return hook.JSONLine(hook.Payload{Name: "SessionEnd", Session: session, Dir: dir})
}
