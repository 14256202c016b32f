package team

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/encoding/json"
)

// A snapshot is a team's state less its notes and tickets, whose events are
// kept. It is stored as gzipped lines of JSON: this, then a savedAgent for each
// agent. No buffer ever holds the whole text.
type snapshot struct {
	Seq       Seq            `json:"seq"`
	Opened    Seq            `json:"opened,omitempty"`
	LastNote  int            `json:"last_note"`
	Named     map[string]int `json:"named,omitempty"`
	Agents    int            `json:"agents"`
	Jobs      []*job         `json:"jobs,omitempty"`
	Letters   []Letter       `json:"letters,omitempty"`
	Conflicts []*Conflict    `json:"conflicts,omitempty"`
	Calls     []pastCall     `json:"calls,omitempty"` // of the owner's person
	Verdicts  verdictbook    `json:"outcomes"`
	Counsel   counsel        `json:"counsel"`

	Members map[string][]pastCall `json:"members,omitempty"` // the same, of each member's

	Postmarks map[string][]postmark `json:"postmarks,omitempty"`
	Private   []PrivateName         `json:"private,omitempty"`
}

type savedAgent struct {
	Agent  agent    `json:"agent"`
	Claims []*claim `json:"claims,omitempty"`
}

// Snapshot encodes the team so that [Restore] need not replay its activity. The
// same events always give the same bytes.
func (t *Team) Snapshot() ([]byte, error) {
	var buf bytes.Buffer
	zw, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed) // the level is valid
	enc := json.NewEncoder(zw)
	head := snapshot{Seq: t.seq, LastNote: t.notes.last, Named: t.named, Agents: len(t.agents), Jobs: t.history.jobs, Calls: t.persons[""].Recent}
	head.Conflicts, head.Members = t.conflicts.sorted(), t.personCalls()
	head.Verdicts, head.Counsel = t.verdicts, t.counsel
	head.Postmarks, head.Letters, head.Opened = t.postmarks, t.letters, t.opened
	head.Private = t.private.snapshot()
	if err := enc.Encode(head); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(t.agents)) {
		saved := savedAgent{Agent: *t.agents[name]}
		saved.Agent.Seen = saved.Agent.stored
		saved.Claims = slices.SortedFunc(maps.Values(saved.Agent.claims), func(c, d *claim) int { return cmp.Compare(c.Target, d.Target) })
		if err := enc.Encode(&saved); err != nil {
			return nil, err
		}
	}
	err := zw.Close()
	return buf.Bytes(), err
}

// Size returns roughly how many things a snapshot would hold.
func (t *Team) Size() int {
	n := len(t.agents) + len(t.history.jobs)
	for a := range t.present {
		n += len(a.claims) + len(a.Queue)
	}
	return n
}

// Restore decodes a snapshot; nil gives a new team. The caller then applies, in
// order, the older events whose kind [EventKind.Restores] and all the newer ones.
func Restore(data []byte, opts Options) (*Team, error) {
	t := New(opts)
	if data == nil {
		return t, nil
	}
	zr, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("open snapshot: %w", err)
	}
	s := snapshot{Verdicts: t.verdicts}
	dec := json.NewDecoder(zr)
	if err := dec.Decode(&s); err != nil {
		return nil, fmt.Errorf("decode snapshot: %w", err)
	}
	t.seq, t.notes.last, t.persons[""].Recent = s.Seq, s.LastNote, s.Calls
	t.verdicts, t.counsel = s.Verdicts, s.Counsel
	t.postmarks, t.letters, t.opened = s.Postmarks, s.Letters, s.Opened
	maps.Copy(t.named, s.Named)
	for member, calls := range s.Members {
		t.personOf(member, true).Recent = calls
	}
	for _, c := range s.Conflicts {
		t.conflicts.add(c)
	}
	for _, j := range s.Jobs {
		t.history.keep(j, &t.words)
	}
	for range s.Agents {
		var saved savedAgent
		if err := dec.Decode(&saved); err != nil {
			return nil, fmt.Errorf("decode snapshot's agent: %w", err)
		}
		t.restoreAgent(new(saved.Agent), saved.Claims)
	}
	t.restorePrivate(s.Private)
	// The index ranks equal intents by the order in which it was given them.
	for _, a := range slices.SortedFunc(maps.Keys(t.present), func(a, b *agent) int { return cmp.Compare(a.Intent.Worded, b.Intent.Worded) }) {
		if a.Intent.Text != "" {
			t.indexIntent(a)
		}
	}
	return t, nil
}

func (t *Team) restoreAgent(a *agent, claims []*claim) {
	a.stored, t.agents[a.Name.fold()] = a.Seen, a
	if a.State != Gone {
		t.present[a] = true
	}
	if len(a.Watches) > 0 {
		t.verdicts.watched[a] = true
	}
	for _, key := range a.Keys {
		t.byKey[scopedKey{a.Member, key}] = a
	}
	for _, c := range claims {
		if t.file(a, c); c.Changed > 0 {
			a.noteLatest(c)
		}
	}
}
