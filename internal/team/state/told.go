package state

import (
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/notes"
	"huddle/internal/team/target"
)

// MarkTold records in [Agent.Told] that the agent has been told about a topic. The number says which of
// another agent's periods of work or intents that concerned, and is 0 if it concerned none.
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

// TaskTopic is the key in [Agent.Told] for the other tasks that an alert has described to the agent.
// Unlike [DuplicateTopic], it outlasts a change of the agent's own intent.
const TaskTopic = "task"

// KnowsTask reports whether an alert has described another's task, given the id of its intent.
func (a *Agent) KnowsTask(intent team.Seq) bool { return slices.Contains(a.Told[TaskTopic], intent) }

// KnowsNote reports whether the agent wrote a note, or has been handed it.
func (a *Agent) KnowsNote(n *notes.Note) bool {
	return n.Author == a.Name && n.Seq > a.Began || a.Heard[n.ID]
}

// A KnownConflict is a conflict for which an agent has had an alert raised.
type KnownConflict struct {
	Side  int  `json:"side"`
	Heard bool `json:"heard,omitempty"` // so its end is news
}

// A heldEdit is what an agent has lately been refused for one conflict.
type heldEdit struct {
	At      time.Time         `json:"at"`                // of the latest hold
	Lines   string            `json:"lines"`             // the digest of what that would have written
	Edits   []string          `json:"edits,omitempty"`   // as in [team.Attempt]
	Regions []conflict.Region `json:"regions,omitempty"` // none if the file conflicts as a whole
}

func (h heldEdit) expired(now time.Time) bool { return now.Sub(h.At) >= team.HoldMemory }

// HeldLines returns the digest of the lines that the agent was lately refused for a
// conflict, and whether there are any.
func (st *State) HeldLines(a *Agent, id string) (lines string, ok bool) {
	h, ok := a.Held[id]
	return h.Lines, ok && !h.expired(st.Now)
}

// HeldFor reports whether the agent has lately been held for each of the given regions of a conflict.
func (st *State) HeldFor(a *Agent, id string, regions []conflict.Region) bool {
	h, ok := a.Held[id]
	isNew := func(r conflict.Region) bool { return !slices.ContainsFunc(h.Regions, r.Touches) }
	return ok && !h.expired(st.Now) && !slices.ContainsFunc(regions, isNew)
}

// Repeats reports whether an attempt is part of an edit that was lately held, for whatever conflict.
func (st *State) Repeats(a *Agent, at team.Attempt) bool {
	for _, h := range a.Held {
		if !h.expired(st.Now) && slices.Contains(h.Edits, at.Edit) {
			return true
		}
	}
	return false
}

// MarkHeld applies the delivery of a hold of an edit.
func (a *Agent) MarkHeld(part team.ConflictPart, edit string, at time.Time) {
	const remembered = 64
	if a.Held == nil {
		a.Held = make(map[string]heldEdit)
	}
	maps.DeleteFunc(a.Held, func(_ string, h heldEdit) bool { return h.expired(at) })
	h := a.Held[part.ID]
	h.At = at
	h.Lines = part.Lines
	h.Regions = bounded.Last(slices.Concat(h.Regions, part.Regions), remembered)
	if edit != "" {
		h.Edits = bounded.Last(slices.Concat(h.Edits, []string{edit}), remembered)
	}
	a.Held[part.ID] = h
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
