package bridge

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
)

// A Activity is something that a peer on this machine has done, as its team sees it.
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

// The acts.
const (
	Joined Action = iota // its process has started, and begins a turn
	Began                // a later turn
	Read
	Edited
	Ended // the turn
	Left  // its process has ended
)

// agent returns the name in the team of the context's peer.
func (k ContextKey) agent() string {
	sum := sha256.Sum256([]byte(k.Member + "\x00" + k.ID))
	return k.Peer + "-" + hex.EncodeToString(sum[:3])
}

// A witness turns one conversation's doings into sightings. A nil one does nothing.
type witness struct {
	tell func(Activity)

	mu    sync.Mutex
	about Activity
	calls map[string]ToolCall // the kinds and paths of those still running
}

func newWitness(tell func(Activity), agent, dir string) *witness {
	if tell == nil {
		return nil
	}
	return &witness{tell: tell, about: Activity{Agent: agent, Dir: dir}}
}

func (w *witness) begin(t *turn) {
	if w != nil {
		act := Began
		if w.calls == nil {
			act = Joined
		}
		w.about.Peer, w.about.By, w.calls = t.key.Peer, t.by, make(map[string]ToolCall)
		w.saw(act, nil)
	}
}

// tool tells of a call's files once it has succeeded.
func (w *witness) tool(news ToolCall) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	call := w.calls[news.ID]
	if call.Kind = cmp.Or(news.Kind, call.Kind); len(news.Paths) > 0 {
		call.Paths = slices.Clone(news.Paths)
	}
	if news.Status != ToolDone && news.Status != ToolFailed {
		w.calls[news.ID] = call
		return
	}
	delete(w.calls, news.ID)
	switch {
	case news.Status == ToolFailed || len(call.Paths) == 0:
	case call.Kind == ToolEdit:
		w.saw(Edited, call.Paths)
	case call.Kind == ToolRead:
		w.saw(Read, call.Paths)
	}
}

func (w *witness) end() { w.saw(Ended, nil) }

func (w *witness) leave() { w.saw(Left, nil) }

func (w *witness) saw(act Action, paths []string) {
	if w != nil {
		s := w.about
		s.Action, s.Paths = act, paths
		w.tell(s)
	}
}
