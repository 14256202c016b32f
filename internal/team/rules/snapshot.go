package rules

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
	"huddle/internal/team/advice"
	"huddle/internal/team/board"
	"huddle/internal/team/history"
	"huddle/internal/team/messages"
	"huddle/internal/team/state"
	"huddle/internal/team/stats"
)

// A snapshot is a team's state less its notes and tickets, whose events are
// kept. It is stored as gzipped lines of JSON: this, then a savedAgent for each
// agent. No buffer ever holds the whole text.
type snapshot struct {
	Seq       team.Seq            `json:"seq"`
	Opened    team.Seq            `json:"opened,omitempty"`
	LastNote  int                 `json:"last_note"`
	Named     map[string]int      `json:"named,omitempty"`
	Agents    int                 `json:"agents"`
	Jobs      []*history.Job      `json:"jobs,omitempty"`
	Inbox     []team.InboxMessage `json:"letters,omitempty"`
	Messages  []*messages.Message `json:"messages,omitempty"`
	Conflicts []*team.Conflict    `json:"conflicts,omitempty"`
	Work      []*board.Record     `json:"work,omitempty"`
	Calls     []state.PastCall    `json:"calls,omitempty"` // of the owner's person
	Stats     stats.Book          `json:"outcomes"`
	Advice    advice.Record       `json:"counsel"`

	Members map[string][]state.PastCall `json:"members,omitempty"` // the same, of each member's

	Offsets map[string][]streamOffset `json:"postmarks,omitempty"`
	Private []team.PrivateName        `json:"private,omitempty"`
}

type savedAgent struct {
	Agent  state.Agent    `json:"agent"`
	Claims []*state.Claim `json:"claims,omitempty"`

	Activity *board.Activity `json:"activity,omitempty"`
}

// Snapshot encodes the team so that [Restore] need not replay its activity. The
// same events always give the same bytes.
func (t *Team) Snapshot() ([]byte, error) {
	var buf bytes.Buffer
	zw, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed) // the level is valid
	enc := json.NewEncoder(zw)
	head := snapshot{
		Seq:      t.state.Seq,
		LastNote: t.state.Notes.Last,
		Named:    t.state.Named,
		Agents:   len(t.state.Agents),
		Jobs:     t.state.History.Jobs,
		Calls:    t.state.Persons[""].Recent,
	}
	head.Conflicts = t.state.Conflicts.Sorted()
	head.Work = t.state.Board.All()
	head.Members = personCalls(t.state)
	head.Stats = t.state.Stats
	head.Advice = t.state.Advice
	head.Offsets = t.offsets
	head.Inbox = t.state.Inbox
	head.Messages = t.state.Messages.All
	head.Opened = t.state.Opened
	head.Private = t.private.Snapshot()
	if err := enc.Encode(head); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(t.state.Agents)) {
		saved := savedAgent{Agent: *t.state.Agents[name]}
		saved.Agent.Seen = saved.Agent.SeenStored
		saved.Claims = slices.SortedFunc(maps.Values(saved.Agent.Claims),
			func(c, d *state.Claim) int { return cmp.Compare(c.Target, d.Target) })
		if activity := &saved.Agent.Activity; !activity.IsZero() {
			saved.Activity = activity
		}
		if err := enc.Encode(&saved); err != nil {
			return nil, err
		}
	}
	err := zw.Close()
	return buf.Bytes(), err
}

// Size returns roughly how many things a snapshot would hold.
func (t *Team) Size() int {
	n := len(t.state.Agents) + len(t.state.History.Jobs)
	for a := range t.state.Present {
		n += len(a.Claims) + len(a.Queue)
	}
	return n
}

// Restore decodes a snapshot; nil gives a new team. The caller then applies, in
// order, the older events whose kind [team.EventKind.Restores] and all the newer ones.
func Restore(data []byte, opts Options) (*Team, error) {
	t := New(opts)
	if data == nil {
		return t, nil
	}
	zr, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("open snapshot: %w", err)
	}
	var s snapshot
	dec := json.NewDecoder(zr)
	if err := dec.Decode(&s); err != nil {
		return nil, fmt.Errorf("decode snapshot: %w", err)
	}
	t.state.Seq = s.Seq
	t.state.Notes.Last = s.LastNote
	t.state.Persons[""].Recent = s.Calls
	t.state.Stats = s.Stats
	t.state.Advice = s.Advice
	t.offsets = s.Offsets
	t.state.Inbox = s.Inbox
	t.state.Opened = s.Opened
	maps.Copy(t.state.Named, s.Named)
	for member, calls := range s.Members {
		t.state.PersonOf(member, true).Recent = calls
	}
	for _, m := range s.Messages {
		t.state.Messages.Add(m, &t.state.Words)
	}
	for _, c := range s.Conflicts {
		t.state.Conflicts.Add(c)
	}
	for _, r := range s.Work {
		t.state.Board.Add(r)
	}
	for _, j := range s.Jobs {
		t.state.History.Restore(j, &t.state.Words)
	}
	for range s.Agents {
		var saved savedAgent
		if err := dec.Decode(&saved); err != nil {
			return nil, fmt.Errorf("decode snapshot's agent: %w", err)
		}
		a := new(saved.Agent)
		if saved.Activity != nil {
			a.Activity = *saved.Activity
		}
		t.state.RestoreAgent(a, saved.Claims)
		t.watcher.Restore(a)
	}
	t.restorePrivate(s.Private)
	// The index ranks equal intents by the order in which it was given them.
	byWorded := func(a, b *state.Agent) int { return cmp.Compare(a.Intent.Worded, b.Intent.Worded) }
	for _, a := range slices.SortedFunc(maps.Keys(t.state.Present), byWorded) {
		if a.Intent.Text != "" {
			t.state.IndexIntent(a)
		}
	}
	return t, nil
}
