package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"huddle/internal/fault"
)

// A turn is one prompt on its way through a lane, and the [Listener] for its reply.
type turn struct {
	g       *Gateway
	peer    *peer
	key     ContextKey
	run     *run
	parent  *turn // the one from within which it was asked for, if any
	by      Caller
	prompt  []Part
	opts    Options // but for what the lane adds
	permits bool
	fresh   bool // its context is new
	begun   int  // the event that queued it
	message MessageKey

	// These are for a turn of a [Resumer].
	resumable  bool
	resumed    bool   // it was at work under an earlier hub
	checkpoint string // as that hub left it

	ctx  context.Context // ends, with the cause, when it is to stop
	stop context.CancelCauseFunc

	// These are set when it starts work.
	silence *time.Timer
	asking  chan struct{} // holds a value while the caller is asked for a permission
	witness *witness
}

// chain returns [Caller.Chain] for a call made from within the turn.
func (t *turn) chain() []string { return append(slices.Clip(t.by.Chain), t.run.id) }

func (t *turn) awaitStored() error { return t.run.awaitStored(t.begun) }

// watch stops the turn if its peer falls silent, or if the turn that asked for it
// is cut short, until the result is called.
func (t *turn) watch() (done func()) {
	t.asking = make(chan struct{}, 1)
	t.silence = time.AfterFunc(t.peer.Timeout, func() {
		if len(t.asking) == 0 { // else it is the caller who is slow
			t.stop(fault.New(fault.Unavailable, "peer %s said nothing for %s, and was stopped; if it needs longer, raise timeout in its config", t.peer.Name, t.peer.Timeout))
		}
	})
	orphan := func() bool { return false }
	if t.parent != nil {
		orphan = context.AfterFunc(t.parent.ctx, func() {
			if !errors.Is(context.Cause(t.parent.ctx), endedError{}) {
				t.stop(canceledError{})
			}
		})
	}
	return func() {
		t.silence.Stop()
		orphan()
	}
}

// An endedError is the cause of a turn that ran to its end.
type endedError struct{}

func (endedError) Error() string { return "the turn has ended" }

// heard notes a sign of life.
func (t *turn) heard() { t.silence.Reset(t.peer.Timeout) }

// Update implements [Listener].
func (t *turn) Update(u Update) {
	t.heard()
	switch {
	case u.Reply != nil:
		part := *u.Reply
		part.Data, u.Reply = asJSON(part.Data), &part
	case u.Tool != nil:
		call := *u.Tool
		call.Input, u.Tool = asJSON(call.Input), &call
		defer t.witness.tool(call)
	}
	t.run.say(t, u)
}

// asJSON quotes what is not JSON, which could not be stored, and would fail the
// commit of every other task with it.
func asJSON(data json.RawMessage) json.RawMessage {
	if len(data) == 0 {
		return nil
	}
	if !json.Valid(data) {
		data, _ = json.Marshal(string(data)) // a string always can be
	}
	return data
}
