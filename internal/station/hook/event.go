package hook

import (
	"encoding/json"
	"slices"

	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/shell"
)

// A Phase is a point in a conversation.
type Phase string

// The phases that Huddle follows.
const (
	Start         Phase = "start" // also after resuming, clearing and, in some clients, compacting
	Prompt        Phase = "prompt"
	BeforeTool    Phase = "before_tool"
	AfterTool     Phase = "after_tool" // some calls that fail or are refused have none
	Permission    Phase = "permission" // the client is about to ask its user whether a tool may run
	Message       Phase = "message"    // the model has said something, in a client whose TurnEnd lacks that
	TurnEnd       Phase = "turn_end"   // some turns that fail or are interrupted have none
	End           Phase = "end"
	SubagentStart Phase = "subagent_start"
	SubagentEnd   Phase = "subagent_end"
)

// An Edit is what a tool call does to one file.
type Edit = edit.Edit

// An Event is one call of a hook. A field is empty if the client does not report it.
type Event struct {
	Client ClientName `json:"client"`
	Name   string     `json:"name,omitempty"`  // the client's own name for the event
	Phase  Phase      `json:"phase,omitempty"` // "" for an event to ignore

	// Source is startup, resume, clear, compact or fork at Start, and the reason at End.
	Source string `json:"source,omitempty"`

	Session   string `json:"session,omitempty"`
	Subagent  string `json:"subagent,omitempty"`   // "" in the main conversation
	AgentType string `json:"agent_type,omitempty"` // at a start: the agent file that the conversation runs as
	CallID    string `json:"call_id,omitempty"`    // the id of the tool call
	Dir       string `json:"dir,omitempty"`        // follows the agent's shell, so it can differ from event to event
	Prompt    string `json:"prompt,omitempty"`     // "" for a turn that the client or a hook started

	// Failed is set at the TurnEnd of a turn that has failed. Cause is the client's class of the error.
	Failed bool   `json:"failed,omitempty"`
	Cause  string `json:"cause,omitempty"`

	// Reply is the model's message at TurnEnd and Message, the error of a turn that has failed, or what
	// is asked at Permission. It is left out of the JSON, because events may be saved to disk.
	Reply string `json:"-"`

	// Roots are the folders of the client's workspace. Mentions are what a call of one of
	// Huddle's tools names, each taken as a path. Both are absolute.
	Roots    []string `json:"roots,omitempty"`
	Mentions []string `json:"mentions,omitempty"`

	// Reads and Edits name files by absolute path, each at most once. They are
	// set before and after a call, unless the client says that it failed.
	Reads []string `json:"reads,omitempty"`
	Edits []Edit   `json:"edits,omitempty"`

	// Operations are the parts of a shell command that could discard, hide or sweep up work.
	Operations []shell.Operation `json:"operations,omitempty"`

	Shell     bool `json:"shell,omitempty"`     // the tool runs a command that may change more than Edits
	NoGit     bool `json:"no_git,omitempty"`    // that command is known not to have git change files
	OwnTool   bool `json:"own_tool,omitempty"`  // the tool is one of Huddle's
	Continued bool `json:"continued,omitempty"` // a hook has already kept this turn from ending
	Attended  bool `json:"attended,omitempty"`  // the session is interactive
	Speaks    bool `json:"speaks,omitempty"`    // [Answer.Context] reaches the model
	Holds     bool `json:"holds,omitempty"`     // [Answer.Hold] stops the call and reaches the model
}

// Last reports whether the conversation ends with this event. After a /clear it
// goes on, under another session.
func (e *Event) Last() bool { return e.Phase == End && e.Source != "clear" }

// AboutTool reports whether the event comes before or after a tool call.
func (e *Event) AboutTool() bool { return e.Phase == BeforeTool || e.Phase == AfterTool }

// maxMentions bounds the paths that a hook looks up for one call.
const maxMentions = 16

// SetOwnTool records that the call is of one of Huddle's tools, and the paths that it names.
func (e *Event) SetOwnTool(input json.RawMessage) {
	e.OwnTool = true
	args := Arguments[struct {
		Target        string
		Domain, About []string
	}](input)
	for _, name := range slices.Concat(args.About, args.Domain, []string{args.Target}) {
		if path, ok := edit.Resolve(e.Dir, name); ok && len(e.Mentions) < maxMentions {
			e.Mentions = append(e.Mentions, path)
		}
	}
}

// AddRead records that the call reads a file, whose path may be relative to Dir.
func (e *Event) AddRead(path string) {
	if path, ok := edit.Resolve(e.Dir, path); ok {
		e.Reads = append(e.Reads, path)
	}
}

// AddEdits records the edits that the call makes, whose paths may be relative to Dir.
func (e *Event) AddEdits(edits ...Edit) {
	for _, change := range edits {
		if change, ok := change.In(e.Dir); ok {
			e.Edits = append(e.Edits, change)
		}
	}
}

// SetCommand records the reads and edits of a shell command that starts in dir.
func (e *Event) SetCommand(command, dir string) {
	effects := shell.Analyze(command, dir)
	e.Shell = !effects.ReadOnly
	e.NoGit = e.Shell && effects.NoGit
	e.Operations = effects.Operations
	e.Reads = effects.Reads
	e.Edits = effects.Edits
}

// SetFailed withdraws the reads and edits of a call that has failed.
func (e *Event) SetFailed() {
	e.Reads = nil
	e.Edits = nil
}
