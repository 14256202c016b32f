package mcp

import (
	"strings"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// instructions open with a sentence that stands alone: Codex defers the tools,
// and shows a model only the first 250 characters or so.
const instructions = "Other AI agents may be working beside you: call update_intent when you start or finish a task, " +
	"report_activity before changing a file, and share_context for decisions; act on the alerts in each reply. " +
	"Quoted text is a teammate's unless the alert says it is your user's."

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
	return []tool{
		{
			name: "update_intent",
			description: "Say what you are working on, when you start or change task. " +
				"An empty intent means finished and frees your files.",
			params: []param{
				{name: "intent", required: true},
				{name: "domain", kind: listParam, description: "Files, folders, globs or named things you will change"},
			},
			call: func(a arguments) (team.Call, error) {
				return team.Call{Intent: &team.Intent{Text: a.text("intent"), Domain: a.targets("domain")}}, nil
			},
		},
		{
			name:        "share_context",
			description: "Record a decision or finding. It reaches agents it concerns, now and later.",
			params: []param{
				{name: "content", required: true},
				{name: "about", kind: listParam, description: "Paths or topics"},
			},
			call: func(a arguments) (team.Call, error) {
				return team.Call{Note: &team.Note{Text: a.text("content"), About: a.targets("about")}}, nil
			},
		},
		{
			name:        "report_activity",
			description: "Report that you are about to act on something, and learn if another agent is on it.",
			params: []param{
				{name: "action", required: true, description: "read, edit, delete..."},
				{name: "target", required: true, description: "Path from the repository root, or a name"},
			},
			call: func(a arguments) (team.Call, error) {
				return team.Call{Touches: []team.Touch{{Action: a.text("action"), Target: a.target("target")}}}, nil
			},
		},
		{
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
		},
		{
			name:        "send_message",
			description: "Message another agent. Do not send thanks or acknowledgements.",
			params: []param{
				{name: "to", required: true, description: "An agent, a role, all or person"},
				{name: "text", required: true},
				{name: "directive", kind: flagParam, description: "Leads only"},
			},
			call: func(a arguments) (team.Call, error) {
				return team.Call{
					Message: &team.Message{
						To:        team.Name(a.text("to")),
						Text:      a.text("text"),
						Directive: a.flag("directive"),
					},
				}, nil
			},
		},
		{
			name: "ticket",
			description: "Escalate something that another agent or the person must do. " +
				"Take a ticket before working on it.",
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
		},
	}
}

// ToolNames returns the names of the coordination tools.
func ToolNames() []string {
	var names []string
	for _, t := range tools() {
		names = append(names, t.name)
	}
	return names
}
