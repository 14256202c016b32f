package bridge

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
)

// An Activity is something that a peer on this machine has done, which its team is told of.
type Activity struct {
	Agent string // the peer's name in the team, the same throughout a context
	Peer  string
	Dir   string
	By    Caller // who asked for its latest turn

	Action Action
	Paths  []string // absolute; for [Read] and [Edited]
}

// An Action is a kind of [Activity].
type Action int

// The actions.
const (
	Joined Action = iota // its process has started, and begins a turn
	Began                // it begins a later turn
	Read                 // it has read files
	Edited               // it has changed files
	Ended                // its turn has ended
	Left                 // its process has ended
)

// agent returns the name in the team of the context's peer.
func (k ContextKey) agent() string {
	sum := sha256.Sum256([]byte(k.Member + "\x00" + k.ID))
	return k.Peer + "-" + hex.EncodeToString(sum[:3])
}

// An activityReporter reports what one conversation does. A nil one does nothing.
type activityReporter struct {
	onActivity func(Activity)

	mu       sync.Mutex
	template Activity
	calls    map[string]ToolCall // the kinds and paths of those still running
}

func newActivityReporter(onActivity func(Activity), agent, dir string) *activityReporter {
	if onActivity == nil {
		return nil
	}
	return &activityReporter{onActivity: onActivity, template: Activity{Agent: agent, Dir: dir}}
}

func (r *activityReporter) begin(t *turn) {
	if r == nil {
		return
	}
	action := Began
	if r.calls == nil {
		action = Joined
	}
	r.template.Peer = t.key.Peer
	r.template.By = t.by
	r.calls = make(map[string]ToolCall)
	r.report(action, nil)
}

// tool reports the files that a tool call has read or edited, once the call has succeeded.
func (r *activityReporter) tool(update ToolCall) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	call := r.calls[update.ID]
	call.Kind = cmp.Or(update.Kind, call.Kind)
	if len(update.Paths) > 0 {
		call.Paths = slices.Clone(update.Paths)
	}
	if update.Status != ToolDone && update.Status != ToolFailed {
		r.calls[update.ID] = call
		return
	}
	delete(r.calls, update.ID)
	switch {
	case update.Status == ToolFailed || len(call.Paths) == 0:
	case call.Kind == ToolEdit:
		r.report(Edited, call.Paths)
	case call.Kind == ToolRead:
		r.report(Read, call.Paths)
	}
}

func (r *activityReporter) end() { r.report(Ended, nil) }

func (r *activityReporter) leave() { r.report(Left, nil) }

func (r *activityReporter) report(action Action, paths []string) {
	if r != nil {
		s := r.template
		s.Action = action
		s.Paths = paths
		r.onActivity(s)
	}
}
