package team

import (
	"strings"

	"huddle/internal/mask"
	"huddle/internal/team/quote"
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
	text := quote.Clip(mask.Secrets(o.Text), MaxOutcome)
	o.Text, o.Partial = text, o.Partial || text != o.Text
	return &o
}

// IsOutcome reports whether an alert is that of a task's [Outcome].
func IsOutcome(alert, task string) bool {
	return strings.HasPrefix(alert, "["+string(MessageAlert)+"] "+quote.Name(task)+", which you asked")
}
