// Package cursor connects Huddle to Cursor.
//
// Cursor cannot run without an account, so this package follows published accounts of its
// hooks, and accepts each spelling where they differ.
package cursor

import (
	"cmp"
	"encoding/json"
	"runtime"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/edit"
)

// Name is the client's name on Huddle's command line.
const Name hook.ClientName = "cursor"

// Client is the [client.Client] for Cursor.
type Client struct{}

// Name implements [client.Client].
func (Client) Name() hook.ClientName { return Name }

// Title implements [client.Client].
func (Client) Title() string { return "Cursor" }

// Capabilities implements [client.Client].
func (Client) Capabilities() client.Capabilities {
	return client.Capabilities{
		MidTurnAlerts: true,
		Holds:         true,
		ContinuesTurn: true,
		DropsBriefing: true,
	}
}

// Identity implements [client.Client].
func (Client) Identity() client.Identity {
	return client.Identity{
		Match:           client.ByFolder,
		ShellVariables:  []client.ShellVariable{{Name: "CURSOR_AGENT"}},
		ProjectVariable: "CLAUDE_PROJECT_DIR", // It sets this for hooks that were written for Claude Code.
		Workspace:       workspace,
	}
}

// workspace returns the folders of the workspace. Cursor may start an MCP server in the home
// folder. It puts its first folder in dir, or leaves the placeholder there if it has none
// open, and its editor lists them all in a variable.
func workspace(dir string, getenv func(string) string) []string {
	folders := []string{nativePath(dir, runtime.GOOS)}
	for folder := range strings.SplitSeq(getenv("WORKSPACE_FOLDER_PATHS"), ",") {
		folders = append(folders, nativePath(folder, runtime.GOOS))
	}
	return folders
}

// Subscriptions implements [client.Client].
func (Client) Subscriptions() []hook.Subscription {
	return []hook.Subscription{
		{Event: "sessionStart"},
		{Event: "beforeSubmitPrompt"},
		{Event: "preToolUse", Matcher: "Write|Delete|Shell"},
		{Event: "postToolUse"},
		{Event: "postToolUseFailure"},
		{Event: "afterFileEdit"}, // names the file whatever the tool is called
		{Event: "afterAgentResponse"},
		{Event: "stop"},
		{Event: "sessionEnd"},
	}
}

// A payload is what Cursor gives a hook.
type payload struct {
	hook.Payload
	Conversation string   `json:"conversation_id"`
	Roots        []string `json:"workspace_roots"`
	File         string   `json:"file_path"`
	Status       string   `json:"status"`
	Text         string   `json:"text"`
	Loops        int      `json:"loop_count"`
}

// A toolInput holds the arguments of the tools that read and edit files.
type toolInput struct {
	FilePath string  `json:"file_path"`
	Path     string  `json:"path"`
	Content  *string `json:"content"`
	Contents *string `json:"contents"`
	Command  string  `json:"command"`
	Dir      string  `json:"working_directory"`
	Cwd      string  `json:"cwd"`
}

// Decode implements [client.Client].
func (Client) Decode(data []byte, _ func(string) string) (hook.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return hook.Event{}, err
	}
	p.Session = cmp.Or(p.Conversation, p.Session)
	p.Dir = nativePath(p.Dir, runtime.GOOS)
	for i, root := range p.Roots {
		p.Roots[i] = nativePath(root, runtime.GOOS)
		p.Dir = cmp.Or(p.Dir, p.Roots[i])
	}
	e := p.translate()
	e.Roots = p.Roots
	return e, nil
}

// nativePath returns a path from Cursor as the system goos spells it. On Windows, Cursor
// gives some as the path of a URI: "/c:/Users/ana" for "C:/Users/ana".
func nativePath(path, goos string) string {
	if goos == "windows" && len(path) >= len("/c:") && path[0] == '/' && path[2] == ':' {
		return strings.ToUpper(path[1:2]) + path[2:]
	}
	return path
}

func (p payload) translate() hook.Event {
	switch p.Name {
	case "sessionStart":
		p.Source = "startup"
		return p.Event(hook.Start, true)
	case "beforeSubmitPrompt":
		return p.Event(hook.Prompt, false)
	case "preToolUse":
		return p.toolEvent(hook.BeforeTool, false)
	case "postToolUse":
		return p.toolEvent(hook.AfterTool, true)
	case "postToolUseFailure":
		e := p.toolEvent(hook.AfterTool, true)
		e.SetFailed()
		return e
	case "afterFileEdit":
		e := p.Event(hook.AfterTool, false)
		e.AddEdits(hook.Edit{Path: nativePath(p.File, runtime.GOOS)})
		return e
	case "afterAgentResponse":
		e := p.Event(hook.Message, false)
		e.Reply = p.Text
		return e
	case "stop":
		p.StopHookActive = p.Loops > 0
		e := p.Event(hook.TurnEnd, p.Status == "completed")
		e.Failed = p.Status == "error"
		return e
	case "sessionEnd":
		return p.Event(hook.End, false)
	}
	return hook.Event{Name: p.Name}
}

func (p payload) toolEvent(phase hook.Phase, speaks bool) hook.Event {
	e := p.Event(phase, speaks)
	args := hook.Arguments[toolInput](p.Input)
	path := nativePath(cmp.Or(args.FilePath, args.Path), runtime.GOOS)
	switch p.Tool {
	case "Read":
		e.AddRead(path)
	case "Write":
		e.AddEdits(hook.Edit{Path: path, Content: cmp.Or(args.Content, args.Contents)})
	case "Delete":
		e.AddEdits(hook.Edit{Path: path, Delete: true})
	case "Shell":
		dir, _ := edit.Resolve(e.Dir, nativePath(cmp.Or(args.Dir, args.Cwd, "."), runtime.GOOS))
		e.SetCommand(args.Command, dir)
	}
	return e
}

// An output is the reply to a hook. It is sent even when empty: Cursor is reported to take
// silence for invalid JSON, and to refuse the call.
type output struct {
	Permission   string `json:"permission,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	Context      string `json:"additional_context,omitempty"`
	Followup     string `json:"followup_message,omitempty"`
}

// Encode implements [client.Client].
func (Client) Encode(e hook.Event, a hook.Answer) []byte {
	switch {
	case a.Hold != "":
		return hook.JSONLine(output{Permission: "deny", AgentMessage: a.Hold, UserMessage: cmp.Or(a.Notice, a.Hold)})
	case e.Phase == hook.TurnEnd && a.Context != "":
		return hook.JSONLine(output{Followup: hook.ContinuationPrefix + a.Context})
	}
	return hook.JSONLine(output{Context: a.Context})
}

// EndPayload implements [client.Client].
func (Client) EndPayload(session, dir string) []byte {
	return hook.JSONLine(hook.Payload{Name: "sessionEnd", Session: session, Dir: dir})
}
