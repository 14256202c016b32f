package bridge

import (
	"context"
	"time"
)

// A Service is the gateway as the protocol adapters see it, in this process or through the local
// socket. A task that a caller may not see is not found.
type Service interface {
	Peers(ctx context.Context, by Caller) ([]PeerInfo, error)

	// Submit returns once the task, or the input for it, is stored. The task then
	// runs whatever becomes of ctx. A retry of a request that has a [Request.Message]
	// runs nothing, and returns the task that accepted the original.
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

	// PermitAsked is Permit for one particular request, identified by the task's Updated while it
	// waits. Any other request is left waiting. The zero time answers whichever request waits.
	PermitAsked(ctx context.Context, by Caller, id string, asked time.Time, allow bool) error

	// Cancel returns once the task is final. One that already was is refused.
	Cancel(ctx context.Context, by Caller, id string) (Task, error)
}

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
	Problem     string `json:"problem,omitempty"`      // why it cannot be called now
	NoReadOnly  bool   `json:"no_read_only,omitempty"` // as in [Spec]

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
