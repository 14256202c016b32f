package board

import (
	"reflect"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
)

// A Task is the start of an intent's text.
type Task struct {
	Text     string `json:"text"`
	Prompted bool   `json:"prompted,omitempty"` // as in [team.Event.Prompted]
}

// A Stop is a [team.Stop] that has been recorded. The zero value is none.
type Stop struct {
	team.Stop
	Seq team.Seq   `json:"seq"`
	At  team.Stamp `json:"at"`
}

// An Activity is what the board remembers of an agent. Unlike an intent, it outlasts the agent's exit. It is
// part of a snapshot.
type Activity struct {
	Task Task `json:"task"`

	// Began is the event by which its conversation took the place of an earlier one of the same name, if any.
	Began team.Seq `json:"began,omitempty"`
	// Arrived is the event by which its conversation began, or came to its checkout and branch.
	Arrived team.Seq `json:"arrived,omitempty"`
	// Turn is when its latest turn there began, or 0 if it has taken none.
	Turn team.Stamp `json:"turn,omitempty"`

	// Work is the id of the work that it last changed.
	Work team.Seq `json:"work,omitempty"`
	// Edited holds the last few files that it has edited in the checkout at EditedIn, while no survey has
	// shown work there.
	Edited   []string `json:"edited,omitempty"`
	EditedIn string   `json:"edited_in,omitempty"`

	Stop    Stop `json:"stop"`
	Stopped bool `json:"stopped,omitempty"` // it has not gone on since Stop
}

// IsZero reports whether nothing is remembered.
func (a *Activity) IsZero() bool { return reflect.ValueOf(a).Elem().IsZero() }

// Needs returns [team.WorkAsks] or [team.WorkStalled] if the agent cannot go on by itself, and otherwise "".
func (a *Activity) Needs() team.WorkState {
	if !a.Stopped {
		return ""
	}
	return a.Stop.Reason.State()
}

// WithFile adds a file to a list of the last few that were edited.
func WithFile(files []string, file string) []string {
	const kept = 10
	if slices.Contains(files, file) {
		return files
	}
	return bounded.Last(append(files, file), kept)
}
