package advice

import (
	"time"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
)

// A Withheld alert is one that a rule would have raised, and that waits for the model's decision.
type Withheld struct {
	Agent team.Name // its recipient
	Alert team.Alert
	Seq   team.Seq
	At    time.Time
}

type withheldJSON struct {
	Agent team.Name `json:"agent"`
	team.AlertJSON
	Seq team.Seq  `json:"seq"`
	At  time.Time `json:"at"`
}

// MarshalJSON writes the alert's fields and the others as one object.
func (w *Withheld) MarshalJSON() ([]byte, error) {
	return json.Append(nil, &withheldJSON{Agent: w.Agent, AlertJSON: w.Alert.JSON(), Seq: w.Seq, At: w.At}, 0)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (w *Withheld) UnmarshalJSON(data []byte) error {
	var j withheldJSON
	err := json.Unmarshal(data, &j)
	*w = Withheld{Agent: j.Agent, Alert: j.Alert(), Seq: j.Seq, At: j.At}
	return err
}
