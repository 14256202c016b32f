package bridge

import (
	"time"

	"huddle/internal/fault"
)

// A State says where a task stands.
type State string

// The states of a task.
const (
	Queued        State = "queued" // behind its context's earlier turns, or the peer's limit
	Working       State = "working"
	InputRequired State = "input-required" // for a permission, or for the answer to a question
	Completed     State = "completed"
	Failed        State = "failed"
	Canceled      State = "canceled"
)

// States returns every [State].
func States() []State { return []State{Queued, Working, InputRequired, Completed, Failed, Canceled} }

// Final reports whether nothing more will happen to a task in this state.
func (s State) Final() bool { return s == Completed || s == Failed || s == Canceled }

// A Format is the caller's hint at the shape of the reply. The peer is told of it;
// the bridge never reshapes anything.
type Format string

// The formats. The zero value means Full.
const (
	Full    Format = "full"
	Summary Format = "summary"
	Verdict Format = "verdict"
)

// A Request is a prompt for a peer.
type Request struct {
	Peer    string `json:"peer"`              // "" means the default peer
	Context string `json:"context,omitempty"` // "" starts a new one
	Task    string `json:"task,omitempty"`    // one that is waiting for this as its input
	Message string `json:"message,omitempty"` // the caller's id for this prompt, which makes a retry safe
	Prompt  []Part `json:"prompt"`
	Format  Format `json:"format,omitempty"`
	Dir     string `json:"dir,omitempty"`

	// Forwards is set by a gateway that passes one of its own tasks on to this one. It is that task's id.
	Forwards string `json:"forwards,omitempty"`

	// Last is set if the context is not expected to go on. Its process then ends with the turn, and is
	// not kept warm.
	Last bool `json:"last,omitempty"`

	// Permits is set if the caller can answer permission requests. If it is not,
	// they are denied.
	Permits bool `json:"permits,omitempty"`

	// Permit, if set, makes the request the answer to the permission that Task waits
	// for, as in [Service.Permit]. The prompt then goes to no peer.
	Permit *Decision `json:"permit,omitempty"`

	// These are as in [Options]. Only a local caller may set Allow and Writable.
	Model    string   `json:"model,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`
	Allow    []string `json:"allow,omitempty"`
	Deny     []string `json:"deny,omitempty"`
	Steps    int      `json:"steps,omitempty"`
	Writable []string `json:"writable,omitempty"`

	// As is whom a local caller has the peer work as. The bridge only passes it on,
	// in [AsVariable], also to the peers that this one calls.
	As string `json:"as,omitempty"`

	// Env holds a local caller's values of the variables in [PeerInfo.Env], for a hub
	// that was started without them. They go to the peer, and are never stored.
	Env map[string]string `json:"env,omitempty"`
}

// A Task is one prompt to a peer and its reply. The prompt and reply themselves
// are in its events.
type Task struct {
	ID      string    `json:"id"`
	Context string    `json:"context"`
	Peer    string    `json:"peer"`
	Caller  Caller    `json:"caller"`
	Dir     string    `json:"dir,omitempty"` // where a peer on this machine works
	Title   string    `json:"title"`         // the start of the prompt
	State   State     `json:"state"`
	Cause   string    `json:"cause,omitempty"` // why it failed
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Usage   Usage     `json:"usage"`

	// Forwards is as in the [Request] that began the task.
	Forwards string `json:"forwards,omitempty"`

	// RefusedReadOnly is set if the task failed with a [ReadOnlyError].
	RefusedReadOnly bool `json:"refused_read_only,omitempty"`

	// Permission is set while the task waits for one.
	Permission *Permission `json:"permission,omitempty"`

	// Resumable is set if the task outlasts a restart of the hub; see [Resumer].
	Resumable bool `json:"resumable,omitempty"`

	// RepeatOf is set only in what [Service.Submit] returns for a retry. It is the
	// number of the first event that the original request caused.
	RepeatOf int `json:"repeat_of,omitempty"`
}

// A ReadOnlyError is a peer's failure to promise that it will change nothing.
type ReadOnlyError struct{ Err error }

func (e *ReadOnlyError) Error() string { return e.Err.Error() }

func (e *ReadOnlyError) Unwrap() error { return e.Err }

// Asks reports whether the task's turn has ended with a question, so that it waits
// for a prompt with its id in [Request.Task].
func (t Task) Asks() bool { return t.State == InputRequired && t.Permission == nil }

// Err says why the task gave no whole reply, if it has failed or been canceled.
func (t Task) Err() error {
	switch t.State {
	case Failed:
		return fault.New(fault.Unavailable, "peer %s failed: %s", t.Peer, t.Cause)
	case Canceled:
		return fault.New(fault.Unavailable, "task %s was canceled", t.ID)
	default:
		return nil
	}
}

// An Event is one step of a task. Exactly one of Prompt, Update and Status is set.
type Event struct {
	Seq     int     `json:"seq"` // from 1, within the task; a crash leaves a gap
	Prompt  []Part  `json:"prompt,omitempty"`
	Message string  `json:"message,omitempty"` // with Prompt, as in [Request]
	Format  Format  `json:"format,omitempty"`  // likewise
	Update  *Update `json:"update,omitempty"`
	Status  *Task   `json:"status,omitempty"` // the task, on entering a state
}

// TurnEnded reports whether the task's turn is over: it is final, or has asked a question.
func (t Task) TurnEnded() bool { return t.State.Final() || t.Asks() }
