package hook

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/shell"
)

// A Phase is a point in a conversation.
type Phase string

// The phases that Huddle follows.
const (
	Start         Phase = "start" // also after resuming, clearing and, except in Gemini CLI and Cursor, compacting
	Prompt        Phase = "prompt"
	BeforeTool    Phase = "before_tool"
	AfterTool     Phase = "after_tool" // some calls that fail or are refused have none
	TurnEnd       Phase = "turn_end"   // not if interrupted in Claude Code, nor if failed in Codex or Gemini CLI
	End           Phase = "end"
	SubagentStart Phase = "subagent_start"
	SubagentEnd   Phase = "subagent_end"
)

// An Edit is what a tool call does to one file.
type Edit = edit.Edit

// An Event is one call of a hook.
type Event struct {
	Client Client `json:"client"`
	Name   string `json:"name,omitempty"`   // the client's own name for the event
	Phase  Phase  `json:"phase,omitempty"`  // "" for an event to ignore
	Source string `json:"source,omitempty"` // at Start: startup, resume, clear, compact or fork; at End, the reason

	Session   string `json:"session,omitempty"`
	Subagent  string `json:"subagent,omitempty"`   // "" in the main conversation, and always in Gemini CLI and Cursor
	AgentType string `json:"agent_type,omitempty"` // at a start: the agent file that the conversation runs as
	CallID    string `json:"call_id,omitempty"`    // the tool call; "" in Gemini CLI
	Dir       string `json:"dir,omitempty"`        // follows the agent's shell, so it can differ from event to event
	Prompt    string `json:"prompt,omitempty"`     // "" for a turn that the client or a hook started

	// Reply is the model's last message, at TurnEnd in Claude Code and Codex. It is
	// left out of the JSON, so that it stays in the hook's process.
	Reply string `json:"-"`

	// Roots are the folders of Cursor's workspace. Mentions are what a call of one of
	// Huddle's tools names, each taken as a path. Both are absolute.
	Roots    []string `json:"roots,omitempty"`
	Mentions []string `json:"mentions,omitempty"`

	// Reads and Edits name files by absolute path, each at most once. They are
	// set before and after a call, unless the client says that it failed.
	Reads []string `json:"reads,omitempty"`
	Edits []Edit   `json:"edits,omitempty"`

	Shell     bool `json:"shell,omitempty"`     // the tool runs a command that may change more than Edits
	OwnTool   bool `json:"own_tool,omitempty"`  // the tool is one of Huddle's; Cursor does not tell
	Continued bool `json:"continued,omitempty"` // a hook has already kept this turn from ending
	Attended  bool `json:"attended,omitempty"`  // the session is interactive; only Claude Code tells
	Speaks    bool `json:"speaks,omitempty"`    // [Answer.Context] reaches the model
	Holds     bool `json:"holds,omitempty"`     // [Answer.Hold] stops the call and reaches the model
}

// Last reports whether the conversation ends with this event. After a /clear it
// goes on, under another session.
func (e *Event) Last() bool { return e.Phase == End && e.Source != "clear" }

// Parse reads the payload that a client gave a hook, whose environment getenv
// looks up. An event that Huddle does not follow has no Phase, and neither has
// one that another client sent to a hook installed for Claude Code.
//
// Even with an error, the event is fit to pass to [Render].
func Parse(client Client, payload []byte, getenv func(string) string) (Event, error) {
	var (
		e   Event
		err error
	)
	payload = bytes.TrimLeft(payload, "\ufeff") // on Windows, Cursor sends one or two
	switch client {
	case Claude:
		e, err = parseClaude(payload, getenv)
	case Codex:
		e, err = parseCodex(payload)
	case Gemini:
		e, err = parseGemini(payload)
	case Cursor:
		e, err = parseCursor(payload)
	default:
		return Event{}, fault.New(fault.Invalid, "unknown client %q: choose from %s", client, ClientList())
	}
	switch {
	case err != nil:
		return Event{Client: client}, fault.New(fault.Invalid, "read %s hook event: %w", client, err)
	case e.Phase == "":
		return Event{Client: client, Name: e.Name}, nil
	case e.Session == "":
		return Event{Client: client}, fault.New(fault.Invalid, "%s hook event %s names no session", client, e.Name)
	}
	e.Client = client
	e.Holds = e.Phase == BeforeTool
	e.Edits = edit.Combine(e.Edits)
	return e, nil
}

// common is the payload that Claude Code defined and the others borrow from.
type common struct {
	Name           string          `json:"hook_event_name"`
	Session        string          `json:"session_id"`
	Agent          string          `json:"agent_id"`
	AgentType      string          `json:"agent_type"`
	Dir            string          `json:"cwd"`
	Source         string          `json:"source"`
	Reason         string          `json:"reason"`
	Prompt         string          `json:"prompt"`
	Tool           string          `json:"tool_name"`
	Input          json.RawMessage `json:"tool_input"`
	CallID         string          `json:"tool_use_id"`
	StopHookActive bool            `json:"stop_hook_active"`
	LastMessage    string          `json:"last_assistant_message"`
}

// event returns what the payload says in every client.
func (c common) event(phase Phase, speaks bool) Event {
	e := Event{Name: c.Name, Phase: phase, Speaks: speaks, Session: c.Session, Subagent: c.Agent, Dir: c.Dir}
	switch phase {
	case Start:
		e.Source, e.AgentType = c.Source, c.AgentType
	case End:
		e.Source = c.Reason
	case Prompt:
		if e.Continued = strings.HasPrefix(c.Prompt, continuation); !e.Continued {
			e.Prompt = c.Prompt
		}
	case BeforeTool, AfterTool:
		e.CallID = c.CallID
	case TurnEnd, SubagentEnd:
		if e.Continued = c.StopHookActive; phase == TurnEnd {
			e.Reply = c.LastMessage
		}
	case SubagentStart:
		e.AgentType = c.AgentType
	}
	return e
}

// arguments decodes a tool's input as far as it fits T. The model wrote it, so
// a misfit is not an error in the event: the tool will refuse the call.
func arguments[T any](input json.RawMessage) T {
	var args T
	_ = json.Unmarshal(input, &args)
	return args
}

// ownTool notes a call of one of Huddle's tools.
func (e *Event) ownTool(input json.RawMessage) {
	e.OwnTool = true
	args := arguments[struct {
		Target        string
		Domain, About []string
	}](input)
	for _, name := range slices.Concat(args.About, args.Domain, []string{args.Target}) {
		if path, ok := edit.Resolve(e.Dir, name); ok && len(e.Mentions) < maxMentions {
			e.Mentions = append(e.Mentions, path)
		}
	}
}

// maxMentions bounds the paths that a hook looks up for one call.
const maxMentions = 16

func (e *Event) read(path string) {
	if path, ok := edit.Resolve(e.Dir, path); ok {
		e.Reads = append(e.Reads, path)
	}
}

func (e *Event) edit(edits ...Edit) {
	for _, change := range edits {
		if change, ok := change.In(e.Dir); ok {
			e.Edits = append(e.Edits, change)
		}
	}
}

func (e *Event) run(command, dir string) {
	effects := shell.Analyze(command, dir)
	e.Shell, e.Reads, e.Edits = !shell.OnlyLooks(command), effects.Reads, effects.Edits
}

// failed withdraws what the call would have done.
func (e *Event) failed() { e.Reads, e.Edits = nil, nil }
