package state

import (
	"time"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
)

// A Queued alert waits for its agent.
type Queued struct {
	team.Alert
	Seq   team.Seq
	At    time.Time
	Again bool // the agent had already been told of this subject

	// These are not stored.
	LeasedUntil time.Time
	LeasedWatch *Watch // gathers evidence for the verdict while the alert is leased
	Said        string // its text when it was last leased; "" if another alert of that reply said the same
}

type queuedJSON struct {
	team.AlertJSON
	Seq   team.Seq  `json:"seq"`
	At    time.Time `json:"at"`
	Again bool      `json:"again,omitempty"`
}

// MarshalJSON writes the alert's fields and the queue's as one object.
func (q Queued) MarshalJSON() ([]byte, error) {
	return json.Append(nil, &queuedJSON{AlertJSON: q.JSON(), Seq: q.Seq, At: q.At, Again: q.Again}, 0)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (q *Queued) UnmarshalJSON(data []byte) error {
	var j queuedJSON
	err := json.Unmarshal(data, &j)
	*q = Queued{Alert: j.Alert(), Seq: j.Seq, At: j.At, Again: j.Again}
	return err
}
