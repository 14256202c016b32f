package state

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/board"
	"huddle/internal/team/bounded"
	"huddle/internal/team/match"
	"huddle/internal/team/quote"
)

// An Agent is one conversation of a client. Its exported fields are part of a
// snapshot.
type Agent struct {
	Name   team.Name `json:"name"`
	Parent team.Name `json:"parent,omitempty"`
	Keys   []string  `json:"keys,omitempty"`
	team.Profile
	State team.State `json:"state"`
	Seen  time.Time  `json:"seen"`
	Began team.Seq   `json:"began,omitempty"` // earlier notes under its name are another conversation's

	// Period identifies the run of work since the agent last freed everything.
	// What others were told about it holds for one period.
	Period team.Seq `json:"stint"`
	Intent Intent   `json:"intent"`

	Told   map[string][]team.Seq    `json:"told,omitempty"`  // by topic, the others' periods or intents
	Heard  map[string]bool          `json:"heard,omitempty"` // ids of notes
	Knows  map[string]KnownConflict `json:"knows,omitempty"` // of conflicts, by id
	Held   map[string]heldEdit      `json:"held,omitempty"`  // by conflict
	Awaits []team.Awaited           `json:"awaits,omitempty"`
	Queue  []*Queued                `json:"queue,omitempty"`
	Wakes  []Wake                   `json:"wakes,omitempty"`
	Recent []PastCall               `json:"recent,omitempty"`

	Activity board.Activity `json:"-"` // stored beside the agent, as its claims are

	Watches []*Watch `json:"watches,omitempty"` // its alerts that await verdicts

	LeasedWatches []*Watch          `json:"-"` // as in [Queued.LeasedWatch]
	SeenStored    time.Time         `json:"-"` // Seen, as of the last event
	Claims        map[string]*Claim `json:"-"` // by target key
	Latest        []*Claim          `json:"-"` // the last few that it changed, newest first
	Work          match.Work        `json:"-"` // of the intent's text
	Topic         match.Terms       `json:"-"` // of the intent's text and domain
	Tags          []match.Terms     `json:"-"` // of each entry of the domain that is not a path
}

// An Intent is an [team.Intent] in force.
type Intent struct {
	team.Intent
	ID       team.Seq  `json:"id"`     // of the event that first stated it; rewording keeps it
	Worded   team.Seq  `json:"worded"` // of the event that last stated it
	Since    time.Time `json:"since"`
	Prompted bool      `json:"prompted,omitempty"`
	Cleared  bool      `json:"cleared,omitempty"` // the conversation was cleared, so any task in a prompt replaces it
}

// A PastCall is a call that has taken effect, with the id of the note or ticket that it made.
type PastCall struct {
	Call string `json:"call"`
	ID   string `json:"id,omitempty"`
}

const (
	maxRecentCalls = 16
	maxPersonCalls = 256 // a person may do much else before they send a draft again
	maxKeys        = 32
)

// Remember records that a call has taken effect, so that a retry does not repeat it.
func (a *Agent) Remember(call, id string) {
	limit := maxRecentCalls
	if a.Name.IsPerson() {
		limit = maxPersonCalls
	}
	if call != "" {
		a.Recent = bounded.Last(append(a.Recent, PastCall{call, id}), limit)
	}
}

// Recall reports whether a call has already taken effect, and what it made.
func (a *Agent) Recall(call string) (id string, ok bool) {
	i := slices.IndexFunc(a.Recent, func(p PastCall) bool { return p.Call == call })
	if i < 0 {
		return "", false
	}
	return a.Recent[i].ID, true
}

// SameFamily reports whether a and b are one agent, or a subagent and its parent.
func SameFamily(a, b *Agent) bool { return a == b || a.Parent == b.Name || b.Parent == a.Name }

// ByRecency orders agents, the latest heard from first.
func ByRecency(a, b *Agent) int {
	if c := b.Seen.Compare(a.Seen); c != 0 {
		return c
	}
	return cmp.Compare(a.Name, b.Name)
}

// NamesOf returns the names of some agents.
func NamesOf(agents []*Agent) []team.Name {
	names := make([]team.Name, len(agents))
	for i, a := range agents {
		names[i] = a.Name
	}
	return names
}

// Place is [team.Place] for the agent's member.
func (a *Agent) Place(local string) string { return team.Place(a.Member, local) }

// IntentSuffix returns the agent's intent as the end of a parenthesis.
func (a *Agent) IntentSuffix() string {
	if a.Intent.Text == "" {
		return ""
	}
	return "; " + quote.Text(a.Intent.Text, quote.Short)
}

// BranchSuffix returns the agent's branch as a part of a parenthesis.
func (a *Agent) BranchSuffix() string {
	if a.Branch == "" {
		return ""
	}
	return ", on " + quote.Name(a.Branch)
}

// A Wake records that another agent's message started or prolonged a turn.
type Wake struct {
	By team.Name `json:"by"`
	At time.Time `json:"at"`
}

// A ScopedKey is one of [team.Who.Keys]. Two members' stations may make up the same.
type ScopedKey struct{ Member, Key string }
