package trace

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/team"
)

// progress is how far a [Reporter] has come, as it is kept in a file. It holds only
// numbers: what is to be sent is in the teams' logs. Sending anything twice is harmless.
type progress struct {
	Phoenix string             `json:"phoenix,omitempty"` // the server, once it has shown that it takes annotations
	Teams   map[string]*cursor `json:"teams"`
	Pauses  []pause            `json:"pauses,omitempty"`
}

// A cursor is a place in a team's log. The time shows whether it is still that log.
type cursor struct {
	Seq  team.Seq  `json:"seq"`
	At   time.Time `json:"at"`
	Sent bool      `json:"sent,omitempty"` // that event has been dealt with, as have all before it

	Pending map[team.Seq]team.Seq `json:"owed,omitempty"` // by alert, the event of a verdict that is not yet annotated

	behind bool // there may be events after it
}

// A pause is a time when the hub ran with tracing off. What happened then is never sent.
type pause struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero"`
}

// readProgress returns nil and no error if tracing has never been on.
func readProgress(path string) (*progress, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	p := new(progress)
	if err == nil {
		err = json.Unmarshal(data, p)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *progress) write(path string) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

// setEnabled notes that tracing is on or off from now, and reports whether that is a change.
func (p *progress) setEnabled(on bool, now time.Time) bool {
	now = now.Truncate(time.Millisecond) // as events' times are
	last := len(p.Pauses) - 1
	wasOn := last < 0 || !p.Pauses[last].Until.IsZero()
	switch {
	case on == wasOn:
		return false
	case on:
		p.Pauses[last].Until = now
	default:
		past := func(q pause) bool { return now.Sub(q.Until) > team.Retention }
		p.Pauses = append(slices.DeleteFunc(p.Pauses, past), pause{From: now})
	}
	return true
}

func (p *progress) paused(at time.Time) bool {
	return slices.ContainsFunc(p.Pauses, func(q pause) bool { return !at.Before(q.From) && at.Before(q.Until) })
}
