package bridge

import (
	"context"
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

// A Caller is who asks, as an adapter has established it.
type Caller struct {
	Member string `json:"member,omitempty"` // "" is the owner, who sees every task
	Team   string `json:"team,omitempty"`
	Agent  string `json:"agent,omitempty"`

	// Local is set for the user's own commands and editors, which may name any
	// folder. Others are held to those allowed for the peer.
	Local bool `json:"local,omitempty"`

	// Chain holds the tasks, outermost first, from within which this call is made.
	Chain []string `json:"chain,omitempty"`

	// Session is the id that the caller's client has for its conversation, if known.
	// Like Agent, it finds the chain of a peer whose environment was stripped.
	Session string `json:"session,omitempty"`
}

// A Request is a prompt for a peer.
type Request struct {
	Peer    string `json:"peer"`              // "" means the default peer
	Context string `json:"context,omitempty"` // "" starts a new one
	Task    string `json:"task,omitempty"`    // one that is waiting for this as its input
	Message string `json:"message,omitempty"` // the caller's id for this prompt
	Prompt  []Part `json:"prompt"`
	Format  Format `json:"format,omitempty"`
	Dir     string `json:"dir,omitempty"`

	// Permits is set if the caller can answer permission requests. If it is not,
	// they are denied.
	Permits bool `json:"permits,omitempty"`

	// These are as in [Options]. Only a local caller may set Allow.
	Model    string   `json:"model,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`
	Allow    []string `json:"allow,omitempty"`
	Deny     []string `json:"deny,omitempty"`
	Steps    int      `json:"steps,omitempty"`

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

	// Permission is set while the task waits for one.
	Permission *Permission `json:"permission,omitempty"`
}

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
	Update  *Update `json:"update,omitempty"`
	Status  *Task   `json:"status,omitempty"` // the task, on entering a state
}

// A Query selects tasks, the latest updated first. Zero fields select all.
type Query struct {
	Team    string    `json:"team,omitempty"` // the caller's
	Peer    string    `json:"peer,omitempty"`
	Context string    `json:"context,omitempty"`
	Own     bool      `json:"own,omitempty"` // leaves out other members' tasks, which the owner sees too
	State   State     `json:"state,omitempty"`
	After   time.Time `json:"after,omitzero"` // updated since
	Limit   int       `json:"limit,omitempty"`
	Cursor  string    `json:"cursor,omitempty"` // a [Page.Next]
	Totals  bool      `json:"totals,omitempty"` // asks for [Page.Totals]
}

// A Page is part of what a [Query] selects.
type Page struct {
	Tasks []Task `json:"tasks"`
	Total int    `json:"total"`
	Next  string `json:"next,omitempty"`

	Totals *Totals `json:"totals,omitempty"` // of all that is selected
}

// Totals sum what peers have reported, and count the tasks that each sum leaves out.
type Totals struct {
	Usage
	UnknownTokens int `json:"tasks_with_unknown_tokens"`
	UnknownCost   int `json:"tasks_with_unknown_cost"`
}

// PeerInfo describes a peer to callers.
type PeerInfo struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"` // its protocol
	Description string `json:"description,omitempty"`
	Default     bool   `json:"default,omitempty"`
	Problem     string `json:"problem,omitempty"` // why it cannot be called now

	// Env names the variables that its config has it take from the environment.
	Env []string `json:"env,omitempty"`

	Offers []Offer `json:"offers,omitempty"`
}

// FindPeer returns the peer with a name or, for "", the default one.
func FindPeer(peers []PeerInfo, name string) (PeerInfo, bool) {
	for _, p := range peers {
		if p.Name == name || name == "" && p.Default {
			return p, true
		}
	}
	return PeerInfo{}, false
}

// A Service is the gateway as its inward shims see it, in this process or through
// the local socket. A task that a caller may not see is not found.
type Service interface {
	Peers(ctx context.Context, by Caller) ([]PeerInfo, error)

	// Submit returns once the task, or the input for it, is stored. The task then
	// runs whatever becomes of ctx.
	Submit(ctx context.Context, by Caller, r Request) (Task, error)

	// Task returns a task with the number of its events so far.
	Task(ctx context.Context, by Caller, id string) (t Task, events int, err error)
	Tasks(ctx context.Context, by Caller, q Query) (Page, error)

	// Events passes a task's events after the given one to use, in order: those
	// so far or, with follow, all until the task is final. It stops at use's first
	// error. A slow reader holds up nobody else, and costs no memory.
	Events(ctx context.Context, by Caller, id string, after int, follow bool, use func(Event) error) error

	// Permit answers the permission that a task waits for.
	Permit(ctx context.Context, by Caller, id string, allow bool) error

	// Cancel returns once the task is final. One that already was is refused.
	Cancel(ctx context.Context, by Caller, id string) (Task, error)
}
