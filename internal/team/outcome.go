package team

import (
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

// AddAlert adds an alert's text to a reply. outcome is the task's outcome that it tells of, or nil.
func (r *Reply) AddAlert(text string, outcome *Outcome) {
	if outcome != nil {
		if r.Outcomes == nil {
			r.Outcomes = make(map[string]int)
		}
		r.Outcomes[outcome.Task] = len(r.Alerts)
	}
	r.Alerts = append(r.Alerts, text)
}
