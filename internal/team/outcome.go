package team

import (
	"fmt"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/mask"
)

// TaskPrefix starts the id of every task of the bridge.
const TaskPrefix = "task-"

// MaxOutcome is the most of a peer's reply that an alert quotes, in bytes.
const MaxOutcome = 4_000

// An Outcome tells an agent how a task that it gave a peer has turned out. It is
// a message, but the agent asked for it, so no limit on waking holds it back.
type Outcome struct {
	Task    string `json:"task"`
	Peer    string `json:"peer"`
	Context string `json:"context"`
	State   string `json:"state"`

	Text    string `json:"text,omitempty"`    // the reply, or the cause of a failure
	Partial bool   `json:"partial,omitempty"` // Text is not the reply as it was given
}

func (o Outcome) clean() *Outcome {
	text := clip(mask.Secrets(o.Text), MaxOutcome)
	o.Text, o.Partial = text, o.Partial || text != o.Text
	return &o
}

// announce queues an outcome for the agent that the call names. That agent is not
// the one calling, so this is no sign of its life; if it has gone, it may be resumed.
func (t *Team) announce(c Call) error {
	a := t.find(c.Who)
	if a == nil && c.Who.Member == "" { // the hub's own bridge works for every member
		a = t.agent(c.Who.Name)
	}
	if a == nil {
		return fault.New(fault.NotFound, "there is no agent %s to tell of task %s", c.Who.Name, Show(c.Outcome.Task))
	}
	if _, done := a.recall(c.ID); !done {
		t.callID = c.ID
		t.raise(a, Alert{Kind: MessageAlert, With: []Name{Name(c.Outcome.Task)}, Outcome: c.Outcome})
	}
	return nil
}

func (o *Outcome) text() string {
	text := fmt.Sprintf("%s, which you asked of %s in context %s, is %s", Show(o.Task), Show(o.Peer), Show(o.Context), Show(o.State))
	if o.Partial {
		text += fmt.Sprintf(". For the whole reply, call ask_peer(task=%q)", o.Task)
	}
	if o.Text == "" {
		return text + "."
	}
	return text + ": " + quote(o.Text, 2*MaxOutcome)
}

// IsOutcome reports whether an alert is that of a task's [Outcome].
func IsOutcome(alert, task string) bool {
	return strings.HasPrefix(alert, "["+string(MessageAlert)+"] "+Show(task)+", which you asked")
}
