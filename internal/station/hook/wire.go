package hook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// OwnToolPrefix starts the names of Huddle's tools in most clients.
const OwnToolPrefix = "mcp__" + Server + "__"

// A Payload holds the fields that most clients give a hook. A client embeds it to add its own.
type Payload struct {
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

// Event returns the payload as an event of a phase. See [Event.Speaks] for speaks.
func (p Payload) Event(phase Phase, speaks bool) Event {
	e := Event{Name: p.Name, Phase: phase, Speaks: speaks, Session: p.Session, Subagent: p.Agent, Dir: p.Dir}
	switch phase {
	case Start:
		e.Source = p.Source
		e.AgentType = p.AgentType
	case End:
		e.Source = p.Reason
	case Prompt:
		e.Continued = strings.HasPrefix(p.Prompt, ContinuationPrefix)
		if !e.Continued {
			e.Prompt = p.Prompt
		}
	case BeforeTool, AfterTool:
		e.CallID = p.CallID
	case Permission:
		e.Reply = p.request()
	case TurnEnd:
		e.Continued = p.StopHookActive
		e.Reply = p.LastMessage
	case SubagentStart:
		e.AgentType = p.AgentType
	case Message: // each client has its own field for the text
	case SubagentEnd:
		e.Continued = p.StopHookActive
	}
	return e
}

// request says what a tool call needs permission for. A tool that puts questions to the user asks in the
// same way, and then they are what it waits for.
func (p Payload) request() string {
	args := Arguments[struct {
		Command, URL string
		Path         string `json:"file_path"`
		Questions    []struct{ Question string }
	}](p.Input)
	parts := []string{p.Tool, cmp.Or(args.Command, args.Path, args.URL)}
	for _, q := range args.Questions {
		parts = append(parts, q.Question)
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// CommonPhase returns the phase of an event by the name that several clients give it, and
// whether its answer reaches the model. The phase is "" for any other name.
func CommonPhase(name string) (phase Phase, speaks bool) {
	switch name {
	case "SessionStart":
		return Start, true
	case "UserPromptSubmit":
		return Prompt, true
	case "PreToolUse":
		return BeforeTool, true
	case "PostToolUse":
		return AfterTool, true
	case "PermissionRequest":
		return Permission, false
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

// Arguments decodes a tool's input as far as it fits T. The model wrote it, so a value of
// the wrong type is not an error in the event: the tool will refuse the call.
func Arguments[T any](input json.RawMessage) T {
	var args T
	_ = json.Unmarshal(input, &args)
	return args
}

// An Output is the reply that most clients read from a hook.
type Output struct {
	Decision      string      `json:"decision,omitempty"`
	Reason        string      `json:"reason,omitempty"`
	SystemMessage string      `json:"systemMessage,omitempty"`
	Specific      eventOutput `json:"hookSpecificOutput,omitzero"`
}

// An eventOutput is the part of an [Output] whose meaning depends on the event.
type eventOutput struct {
	Event            string `json:"hookEventName"`
	Context          string `json:"additionalContext,omitempty"`
	Permission       string `json:"permissionDecision,omitempty"`
	PermissionReason string `json:"permissionDecisionReason,omitempty"`
}

// NewOutput returns the reply that gives an answer's context as additional context, and
// its hold as a denial of permission.
func NewOutput(e Event, a Answer) Output {
	out := Output{SystemMessage: a.Notice}
	if a.Context != "" || a.Hold != "" {
		out.Specific = eventOutput{Event: e.Name, Context: a.Context}
	}
	if a.Hold != "" {
		out.Specific.Permission = "deny"
		out.Specific.PermissionReason = a.Hold
	}
	return out
}

// ContinueOutput returns the reply that makes a turn go on with an answer's context.
func ContinueOutput(a Answer) Output {
	return Output{Decision: "block", Reason: ContinuationPrefix + a.Context, SystemMessage: a.Notice}
}

// Bytes returns the reply as a line of JSON, or nil if it says nothing.
func (o Output) Bytes() []byte {
	if o == (Output{}) {
		return nil
	}
	return JSONLine(o)
}

// JSONLine encodes a payload or a reply, which must be made of plain values.
func JSONLine[T any](message T) []byte {
	data, _ := json.Marshal(message) // Plain values always encode.
	return append(data, '\n')
}
