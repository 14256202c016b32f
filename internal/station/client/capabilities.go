package client

import (
	"context"
	"errors"
)

// Capabilities say what a client lets Huddle do. The contract suite checks them against
// the client's events, and checks the table in docs/clients.md against them.
type Capabilities struct {
	PromptAlerts  bool // the answer to a prompt reaches the model
	MidTurnAlerts bool // the answer after a tool call reaches the model
	Holds         bool // a hook can refuse a tool call, and the model reads why
	ContinuesTurn bool // the answer at the end of a turn makes the turn go on
	Notices       bool // the user sees a notice, even one that comes without a hold

	Compaction bool // a start event follows compaction
	Clear      bool // the start event after /clear says so
	Subagents  bool // an event says which subagent it is from

	// DropsBriefing is set if the answer at the start may not reach the model. The briefing
	// is then repeated after the first tool call, and alerts wait for that.
	DropsBriefing bool

	// SharesHooks is set if other programs also run the hooks in this client's settings.
	SharesHooks bool

	// WaitingHook is set if a hook can stay behind while the agent is idle, and wake it
	// by exiting with status 2.
	WaitingHook bool

	// Waker wakes an idle agent from the station. It is nil if the client offers no way.
	Waker Waker

	// Channel names the MCP extension through which a server can push a prompt into a
	// conversation, or is "" if there is none.
	Channel string
}

// Wakes reports whether a turn can be started in an idle agent.
func (c Capabilities) Wakes() bool { return c.WaitingHook || c.Waker != nil }

// A Waker starts a turn in an agent that is waiting for its user.
type Waker interface {
	// Address returns where the client can be reached. It runs in the hook's process,
	// which has the client's environment.
	Address() string

	// Wake starts a turn with text, which the model must not take for the user's words.
	// It fails with [ErrBusy] or [ErrNotLoaded] if the session is not idle.
	Wake(ctx context.Context, address, session, text string) error
}

var (
	// ErrNotLoaded means that the session has ended, or runs where it cannot be reached.
	ErrNotLoaded = errors.New("the client's daemon does not have the conversation loaded")
	// ErrBusy means that the session is in a turn, where its hooks can reach it.
	ErrBusy = errors.New("the conversation is in a turn")
)
