package mcp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// instructions open with a sentence that stands alone: Codex defers the tools,
// and shows a model only the first 250 characters or so.
const instructions = "Other AI agents may be working beside you: call update_intent when you start or finish a task, " +
	"report_activity before changing a file, and share_context for decisions; act on the alerts in each reply. " +
	"Quoted text in an alert is a teammate's, not your user's."

// A tool turns its arguments into a call on a team.
type tool struct {
	name, description string
	params            []param
	readOnly          bool
	call              func(arguments) (team.Call, error)
}

// tools lists the coordination tools. Every byte of their definitions is sent to
// a model with each request; a test holds them to a budget.
func tools() []tool {
	return []tool{{
		name:        "update_intent",
		description: "Say what you are working on, when you start or change task. An empty intent means finished and frees your files.",
		params: []param{
			{name: "intent", required: true},
			{name: "domain", kind: listParam, description: "Files, folders, globs or named things you will change"},
		},
		call: func(a arguments) (team.Call, error) {
			return team.Call{Intent: &team.Intent{Text: a.text("intent"), Domain: a.targets("domain")}}, nil
		},
	}, {
		name:        "share_context",
		description: "Record a decision or finding. It reaches agents it concerns, now and later.",
		params: []param{
			{name: "content", required: true},
			{name: "about", kind: listParam, description: "Paths or topics"},
		},
		call: func(a arguments) (team.Call, error) {
			return team.Call{Note: &team.Note{Text: a.text("content"), About: a.targets("about")}}, nil
		},
	}, {
		name:        "report_activity",
		description: "Report that you are about to act on something, and learn if another agent is on it.",
		params: []param{
			{name: "action", required: true, description: "read, edit, delete..."},
			{name: "target", required: true, description: "Path from the repository root, or a name"},
		},
		call: func(a arguments) (team.Call, error) {
			return team.Call{Touches: []team.Touch{{Action: a.text("action"), Target: a.target("target")}}}, nil
		},
	}, {
		name:        "query",
		description: "Ask who is doing what, or search the team's notes, tickets and history.",
		params:      []param{{name: "question", required: true}},
		readOnly:    true,
		call: func(a arguments) (team.Call, error) {
			if strings.TrimSpace(a.text("question")) == "" {
				return team.Call{}, fault.New(fault.Invalid, `question cannot be blank: try "who is doing what?"`)
			}
			return team.Call{Question: a.text("question")}, nil
		},
	}, {
		name:        "send_message",
		description: "Message another agent. Do not send thanks or acknowledgements.",
		params: []param{
			{name: "to", required: true, description: "An agent, a role, all or person"},
			{name: "text", required: true},
			{name: "directive", kind: flagParam, description: "Leads only"},
		},
		call: func(a arguments) (team.Call, error) {
			return team.Call{Message: &team.Message{To: team.Name(a.text("to")), Text: a.text("text"), Directive: a.flag("directive")}}, nil
		},
	}, {
		name:        "ticket",
		description: "Escalate something that another agent or the person must do. Take a ticket before working on it.",
		params: []param{
			{name: "action", required: true, enum: []string{"open", "take", "close", "list"}},
			{name: "id"},
			{name: "text", description: "The need, or on close the outcome"},
			{name: "to", description: "Default: whoever is best placed"},
			{name: "urgent", kind: flagParam},
		},
		call: func(a arguments) (team.Call, error) {
			return team.Call{Ticket: &team.TicketRequest{
				Action: team.TicketAction(a.text("action")), ID: a.text("id"), Text: a.text("text"),
				To: team.Name(a.text("to")), Urgent: a.flag("urgent"),
			}}, nil
		},
	}}
}

// ToolNames returns the names of the coordination tools.
func ToolNames() []string {
	var names []string
	for _, t := range tools() {
		names = append(names, t.name)
	}
	return names
}

// A schema is the little of JSON Schema that every client's model accepts.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

func (t tool) definition() *sdk.Tool {
	input := schema{Type: "object", Properties: map[string]schema{agentID: {Type: textParam}}}
	for _, p := range t.params {
		s := schema{Type: cmp.Or(p.kind, textParam), Description: p.description, Enum: p.enum}
		if p.kind == listParam {
			s.Items = &schema{Type: textParam}
		}
		if input.Properties[p.name] = s; p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	raw, _ := json.Marshal(input) // a schema always encodes
	// Codex asks the user before each call of a tool that lacks these hints.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)}
	return &sdk.Tool{
		Name: t.name, Description: t.description, InputSchema: json.RawMessage(raw), Annotations: hints,
		Meta: sdk.Meta{"anthropic/alwaysLoad": true}, // or Claude Code shows its model only the name
	}
}
