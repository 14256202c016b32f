package state

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/notes"
	"huddle/internal/team/target"
)

// MarkTold records that the agent has been told, under a topic, of another's period of work or intent.
func (a *Agent) MarkTold(topic string, of team.Seq) {
	const remembered = 4 * MaxOthers
	if a.Told == nil {
		a.Told = make(map[string][]team.Seq)
	}
	a.Told[topic] = bounded.Last(append(a.Told[topic], of), remembered)
}

// OverlapTopic returns the key in [Agent.Told] for overlaps on a subject.
func OverlapTopic(subject target.Target) string { return "overlap:" + subject.Key() }

// DuplicateTopic is the key in [Agent.Told] for duplicates.
const DuplicateTopic = "duplicate"

// KnowsNote reports whether the agent wrote a note, or has been handed it.
func (a *Agent) KnowsNote(n *notes.Note) bool {
	return n.Author == a.Name && n.Seq > a.Began || a.Heard[n.ID]
}

// A KnownConflict is a conflict for which an agent has had an alert raised.
type KnownConflict struct {
	Side  int  `json:"side"`
	Heard bool `json:"heard,omitempty"` // so its end is news
}

// A heldEdit is one that an agent has been refused.
type heldEdit struct {
	At    time.Time `json:"at"`
	Lines string    `json:"lines"` // their digest
}

// HeldLines returns the digest of the lines that the agent was lately refused for a
// conflict, and whether there are any.
func (st *State) HeldLines(a *Agent, id string) (lines string, ok bool) {
	h, ok := a.Held[id]
	return h.Lines, ok && st.Now.Sub(h.At) < team.HoldMemory
}

// MarkHeld applies the delivery of a hold.
func (a *Agent) MarkHeld(s team.ConflictPart, at time.Time) {
	if a.Held == nil {
		a.Held = make(map[string]heldEdit)
	}
	maps.DeleteFunc(a.Held, func(_ string, h heldEdit) bool { return at.Sub(h.At) >= team.HoldMemory })
	a.Held[s.ID] = heldEdit{at, s.Lines}
}

// Await has the agent wait for w, if it is not nil, in place of any earlier
// version of the same work.
func (a *Agent) Await(w *team.Awaited) {
	const most = 100
	if w != nil {
		others := slices.DeleteFunc(a.Awaits, func(o team.Awaited) bool { return o.From == w.From && o.Path == w.Path })
		a.Awaits = bounded.Last(append(others, *w), most)
	}
}
