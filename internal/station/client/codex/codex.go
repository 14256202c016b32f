// Package codex connects Huddle to Codex.
package codex

import (
	"encoding/json"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/patch"
)

// Name is the client's name on Huddle's command line.
const Name hook.ClientName = "codex"

// Client is the [client.Client] for Codex.
type Client struct{}

// Name implements [client.Client].
func (Client) Name() hook.ClientName { return Name }

// Title implements [client.Client].
func (Client) Title() string { return "Codex" }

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
		Waker:         Waker{},
	}
}

// Identity implements [client.Client].
func (Client) Identity() client.Identity {
	return client.Identity{
		Match:          client.BySession, // One daemon runs the conversations of all terminals.
		ShellVariables: []client.ShellVariable{{Name: "CODEX_THREAD_ID", Priority: 1}},
		IsProcess:      func(program string) bool { return strings.HasPrefix(program, "codex") },
		SessionKey:     "threadId",
	}
}

// Subscriptions implements [client.Client].
func (Client) Subscriptions() []hook.Subscription {
	return []hook.Subscription{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		{Event: "PreToolUse", Matcher: "^(apply_patch|Bash|" + hook.OwnToolPrefix + ".*)$"},
		{Event: "PermissionRequest"},
		{Event: "PostToolUse"},
		{Event: "Stop"},
		{Event: "Interrupt"},
		{Event: "SubagentStart"},
		{Event: "SubagentStop"},
		{Event: "SessionEnd"},
	}
}

// A toolInput holds the arguments of the tools that read and edit files.
type toolInput struct {
	Command string `json:"command"`
}

// Decode implements [client.Client].
func (Client) Decode(data []byte, _ func(string) string) (hook.Event, error) {
	var p hook.Payload
	if err := json.Unmarshal(data, &p); err != nil {
		return hook.Event{}, err
	}
	if p.Name == "Interrupt" {
		return p.Event(hook.TurnEnd, false), nil
	}
	e := p.Event(hook.CommonPhase(p.Name))
	if !e.AboutTool() {
		return e, nil
	}
	args := hook.Arguments[toolInput](p.Input)
	switch p.Tool {
	case "apply_patch":
		e.AddEdits(patch.Parse(args.Command)...)
	case "Bash": // no exit status is sent, so a failed command keeps its effects
		e.SetCommand(args.Command, e.Dir)
	default:
		if strings.HasPrefix(p.Tool, hook.OwnToolPrefix) {
			e.SetOwnTool(p.Input)
		}
	}
	return e, nil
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
