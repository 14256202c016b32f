package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"huddle/internal/fault"
)

// A turn is one prompt on its way through a [turnQueue], and the [Listener] for its reply.
type turn struct {
	g         *Gateway
	peer      *peer
	key       ContextKey
	run       *run
	parent    *turn // the one from within which it was asked for, if any
	by        Caller
	prompt    []Part
	opts      Options // the queue adds the rest when it opens the conversation
	permits   bool
	last      bool // see [Request.Last]
	fresh     bool // its context is new
	queuedSeq int  // the event that queued it
	message   MessageKey
	forwards  string // as in [Request]

	// These are for a turn of a [Resumer].
	resumable  bool
	resumed    bool   // it was at work under an earlier hub
	checkpoint string // as that hub left it

	ctx  context.Context // ends, with the cause, when it is to stop
	stop context.CancelCauseFunc

	// These are set when it starts work.
	silence  *time.Timer
	asking   chan struct{} // holds a value while the caller is asked for a permission
	reporter *activityReporter
}

// chain returns [Caller.Chain] for a call made from within the turn.
func (t *turn) chain() []string { return append(slices.Clip(t.by.Chain), t.run.id) }

type taskKey struct{}

// promptContext returns the context for [Conversation.Prompt].
func (t *turn) promptContext() context.Context { return context.WithValue(t.ctx, taskKey{}, t.run.id) }

// TaskIn returns the id of the task for which [Conversation.Prompt] was given ctx, or "".
func TaskIn(ctx context.Context) string {
	id, _ := ctx.Value(taskKey{}).(string)
	return id
}

func (t *turn) awaitStored() error { return t.run.awaitStored(t.queuedSeq) }

// watch stops the turn if its peer is silent for too long, if its parent turn is cut short, or if
// [Config.Watch] says so. The returned function ends the watch.
func (t *turn) watch() (done func()) {
	t.asking = make(chan struct{}, 1)
	t.silence = time.AfterFunc(t.peer.Timeout, func() {
		if len(t.asking) == 0 { // otherwise the peer is waiting for the caller
			t.stop(fault.New(fault.Unavailable,
				"peer %s said nothing for %s, and was stopped; if it needs longer, raise timeout in its config",
				t.peer.Name, t.peer.Timeout))
		}
	})
	stopWatchingParent := func() bool { return false }
	if t.parent != nil {
		stopWatchingParent = context.AfterFunc(t.parent.ctx, func() {
			if !errors.Is(context.Cause(t.parent.ctx), endedError{}) {
				t.stop(canceledError{})
			}
		})
	}
	ctx, cancel := context.WithCancel(t.ctx)
	var watcher sync.WaitGroup
	if watch := t.g.cfg.Watch; watch != nil && t.opts.Dir != "" {
		watcher.Go(func() {
			if err := watch(ctx, t.opts.Dir); err != nil {
				t.stop(err)
			}
		})
	}
	return func() {
		cancel()
		watcher.Wait()
		t.silence.Stop()
		stopWatchingParent()
	}
}

// An endedError is the cause of a turn that ran to its end.
type endedError struct{}

func (endedError) Error() string { return "the turn has ended" }

// resetSilence restarts the time-out on the peer's silence.
func (t *turn) resetSilence() { t.silence.Reset(t.peer.Timeout) }

// Update implements [Listener].
func (t *turn) Update(u Update) {
	t.resetSilence()
	switch {
	case u.Reply != nil:
		part := *u.Reply
		part.Data = asJSON(part.Data)
		u.Reply = &part
	case u.Tool != nil:
		call := *u.Tool
		call.Input = asJSON(call.Input)
		defer t.reporter.tool(call)
		if call.Status == ToolFailed && t.ctx.Err() != nil {
			call.Status = ToolCanceled
		}
		u.Tool = &call
	}
	t.run.addUpdate(t, u)
}

// asJSON quotes what is not JSON, which could not be stored, and would fail the
// commit of every other task with it.
func asJSON(data json.RawMessage) json.RawMessage {
	if len(data) == 0 {
		return nil
	}
	if !json.Valid(data) {
		data, _ = json.Marshal(string(data)) // a string always encodes
	}
	return data
}
