// Package bridge lets any agent or editor call any other. One gateway owns the
// tasks; each protocol, inward or outward, is an adapter around it. The bridge only
// carries messages: it never orders, retries, approves or summarises.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
)

// A Peer is an agent that the bridge can call. It is safe for concurrent use.
type Peer interface {
	// Open starts a conversation, or takes an earlier one up again. ctx bounds
	// only the opening. A peer that cannot honour an option fails and names it;
	// it never goes on without.
	Open(ctx context.Context, opts Options) (Conversation, error)
}

// A QuestionCanceler is a [Peer] that keeps a task of its own open while it waits for the answer to a
// question.
type QuestionCanceler interface {
	// CancelQuestion tells the peer that the question in the conversation [Options.Resume] will not be
	// answered.
	CancelQuestion(ctx context.Context, opts Options) error
}

// Options say how a conversation is to run.
type Options struct {
	Resume string // a [Conversation.Token]; "" starts afresh
	For    string // the [Caller.Member] whose context it is

	// These are for a peer that runs as a process on this machine.
	Dir string   // its working folder
	Env []string // its whole environment

	Model    string   // "" means the peer's own choice
	ReadOnly bool     // it must change nothing
	Allow    []string // tools that it may use unasked, by the peer's names
	Deny     []string // tools that it may not use
	Steps    int      // how often it may call its model in a turn; 0 means without limit

	// Writable lists folders to add to those in which the peer's sandbox lets it write. It has no effect on a
	// read-only peer, or on one that has no such setting.
	Writable []string
}

// A Conversation is a peer's side of one context. Its turns come one at a time.
type Conversation interface {
	// Prompt runs one turn, passing on what the peer says as it says it. A part
	// that the peer cannot take is refused by name before anything is sent.
	//
	// If ctx ends, the peer is told to stop, and Prompt returns ctx's error
	// promptly even if the peer does not. After any error the gateway closes the
	// conversation, and resumes it for the next turn. The result's usage counts
	// even with an error. [TaskIn] finds the turn's task in ctx.
	Prompt(ctx context.Context, prompt []Part, out Listener) (Result, error)

	// Token returns what [Options.Resume] needs, even in another process, or "" if
	// there is nothing to resume yet. It may be called during a turn, and does not block.
	Token() string

	// Close ends the conversation's connection, or its process and all that the
	// process started, and waits for that. It may be called during a turn.
	Close() error
}

// A Listener receives what a peer says and asks in one turn. It is never called after Prompt has
// returned.
type Listener interface {
	// Update is given what the peer says, byte for byte, once and in order. It
	// does not wait for any reader.
	Update(Update)

	// Permit asks the caller whether the peer may do something, and blocks for
	// the answer. It is false if nobody can answer, or if ctx ends.
	Permit(ctx context.Context, p Permission) bool
}

// A Part is a piece of a prompt or reply. Exactly one of Text, Bytes, URL and Data
// is set.
type Part struct {
	Text      string          `json:"text,omitempty"`
	Bytes     []byte          `json:"bytes,omitempty"`
	URL       string          `json:"url,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	Name      string          `json:"name,omitempty"` // of a file
	MediaType string          `json:"media_type,omitempty"`
}

// An Update is one piece of a turn. Exactly one field is set.
type Update struct {
	Reply   *Part     `json:"reply,omitempty"` // text continues the text before it
	Thought string    `json:"thought,omitempty"`
	Tool    *ToolCall `json:"tool,omitempty"`
}

// A ToolCall reports the state of one of the peer's tool calls. A later one with the same ID may leave
// out what has not changed.
type ToolCall struct {
	ID     string          `json:"id"`
	Title  string          `json:"title,omitempty"`
	Kind   ToolKind        `json:"kind,omitempty"`
	Status ToolStatus      `json:"status,omitempty"`
	Paths  []string        `json:"paths,omitempty"` // absolute; the files that it reads or changes
	Input  json.RawMessage `json:"input,omitempty"`
	Output string          `json:"output,omitempty"`
}

// A ToolKind says what sort of thing a tool does.
type ToolKind string

// The kinds of tool.
const (
	ToolRead    ToolKind = "read"
	ToolEdit    ToolKind = "edit"
	ToolExecute ToolKind = "execute"
	ToolOther   ToolKind = "other"
)

// A ToolStatus says how far a tool call has got.
type ToolStatus string

// The statuses of a tool call.
const (
	ToolRunning ToolStatus = "running"
	ToolDone    ToolStatus = "done"
	ToolFailed  ToolStatus = "failed"

	// A peer reports these as failures, and only the gateway knows better.
	ToolDenied   ToolStatus = "denied"   // the peer's own report may follow
	ToolCanceled ToolStatus = "canceled" // it failed because its turn was stopped
)

// A Permission is a peer's request to make a tool call.
type Permission struct {
	Tool   ToolCall `json:"tool"`
	Reason string   `json:"reason,omitempty"`
}

// Describe returns what to show whoever decides: the action, and any details. All of it is the peer's
// own text.
func (p Permission) Describe() (act string, details []string) {
	details = slices.Concat(p.Tool.Paths, []string{string(p.Tool.Input), p.Reason})
	details = slices.DeleteFunc(details, func(d string) bool { return d == "" })
	return cmp.Or(p.Tool.Title, string(p.Tool.Kind), "use a tool"), details
}

// A Result is how a turn ended.
type Result struct {
	NeedsInput bool // the reply is a question, and the next prompt its answer
	Usage      Usage
}
