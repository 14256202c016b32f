package hook

import (
	"cmp"
	"encoding/json"
	"runtime"
	"strings"

	"huddle/internal/station/hook/edit"
)

// Cursor cannot run without an account, so this file follows published accounts
// of its hooks, and accepts each spelling where they differ.

func cursorSubscriptions() []Subscription {
	return []Subscription{
		{Event: "sessionStart"},
		{Event: "beforeSubmitPrompt"},
		{Event: "preToolUse", Matcher: "Write|Delete|Shell"},
		{Event: "postToolUse"},
		{Event: "postToolUseFailure"},
		{Event: "afterFileEdit"}, // names the file whatever the tool is called
		{Event: "stop"},
		{Event: "sessionEnd"},
	}
}

type cursorPayload struct {
	common
	Conversation string   `json:"conversation_id"`
	Roots        []string `json:"workspace_roots"`
	File         string   `json:"file_path"`
	Status       string   `json:"status"`
	Loops        int      `json:"loop_count"`
}

type cursorArguments struct {
	FilePath string  `json:"file_path"`
	Path     string  `json:"path"`
	Content  *string `json:"content"`
	Contents *string `json:"contents"`
	Command  string  `json:"command"`
	Dir      string  `json:"working_directory"`
	Cwd      string  `json:"cwd"`
}

func parseCursor(payload []byte) (Event, error) {
	var p cursorPayload
	if err := json.Unmarshal(payload, &p); err != nil {
		return Event{}, err
	}
	p.Session = cmp.Or(p.Conversation, p.Session)
	p.Dir = CursorPath(p.Dir, runtime.GOOS)
	for i, root := range p.Roots {
		p.Roots[i] = CursorPath(root, runtime.GOOS)
		p.Dir = cmp.Or(p.Dir, p.Roots[i])
	}
	e := p.translate()
	e.Roots = p.Roots
	return e, nil
}

// CursorPath returns a path from Cursor as the system goos spells it. On Windows, Cursor
// gives some as the path of a URI: "/c:/Users/ana" for "C:/Users/ana".
func CursorPath(path, goos string) string {
	if goos == "windows" && len(path) >= len("/c:") && path[0] == '/' && path[2] == ':' {
		return strings.ToUpper(path[1:2]) + path[2:]
	}
	return path
}

func (p cursorPayload) translate() Event {
	switch p.Name {
	case "sessionStart":
		p.Source = "startup"
		return p.event(Start, true)
	case "beforeSubmitPrompt":
		return p.event(Prompt, false)
	case "preToolUse":
		return p.toolEvent(BeforeTool, false)
	case "postToolUse":
		return p.toolEvent(AfterTool, true)
	case "postToolUseFailure":
		e := p.toolEvent(AfterTool, true)
		e.failed()
		return e
	case "afterFileEdit":
		e := p.event(AfterTool, false)
		e.edit(Edit{Path: CursorPath(p.File, runtime.GOOS)})
		return e
	case "stop":
		p.StopHookActive = p.Loops > 0
		return p.event(TurnEnd, p.Status == "completed")
	case "sessionEnd":
		return p.event(End, false)
	}
	return Event{Name: p.Name}
}

func (p cursorPayload) toolEvent(phase Phase, speaks bool) Event {
	e := p.event(phase, speaks)
	args := arguments[cursorArguments](p.Input)
	switch path := CursorPath(cmp.Or(args.FilePath, args.Path), runtime.GOOS); p.Tool {
	case "Read":
		e.read(path)
	case "Write":
		e.edit(Edit{Path: path, Content: cmp.Or(args.Content, args.Contents)})
	case "Delete":
		e.edit(Edit{Path: path, Delete: true})
	case "Shell":
		dir, _ := edit.Resolve(e.Dir, CursorPath(cmp.Or(args.Dir, args.Cwd, "."), runtime.GOOS))
		e.run(args.Command, dir)
	}
	return e
}

// cursorOutput is sent even when empty: Cursor is reported to take silence for
// invalid JSON, and to refuse the call.
type cursorOutput struct {
	Permission   string `json:"permission,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	Context      string `json:"additional_context,omitempty"`
	Followup     string `json:"followup_message,omitempty"`
}

func renderCursor(e Event, a Answer) cursorOutput {
	switch {
	case a.Hold != "":
		return cursorOutput{Permission: "deny", AgentMessage: a.Hold, UserMessage: cmp.Or(a.Notice, a.Hold)}
	case e.Phase == TurnEnd && a.Context != "":
		return cursorOutput{Followup: continuation + a.Context}
	}
	return cursorOutput{Context: a.Context}
}
