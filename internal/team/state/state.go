// Package state holds the live data of one team: its agents, what they claim, and its collections. It
// answers the questions about that data which the rules, the alerts and the views have in common.
//
// Only package rules changes a State, by applying events; the methods for that are named Apply, or say
// what they change. Every other package only reads it.
package state

import (
	"cmp"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/advice"
	"huddle/internal/team/board"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/history"
	"huddle/internal/team/match"
	"huddle/internal/team/messages"
	"huddle/internal/team/notes"
	"huddle/internal/team/stats"
	"huddle/internal/team/target"
	"huddle/internal/team/tickets"
)

// Options tune the rules.
type Options struct {
	// IntentTTL is how long a touch lasts, and how long an agent may be quiet before its intent expires.
	// Zero means [team.DefaultIntentTTL].
	IntentTTL time.Duration

	// Sameness weighs the words of two intents. Zero means [match.Tuned].
	Sameness match.Weights

	// Model, if the hub has one, reports its current condition. It must not block.
	Model func() team.Adviser
}

// A State is what is known of a team. It is not safe for concurrent use, even by readers.
type State struct {
	TTL      time.Duration // as in [Options.IntentTTL]
	Sameness match.Weights
	Model    func() team.Adviser // nil if the hub has none

	Now    time.Time // of the decision or the view in progress
	Seq    team.Seq  // of the last event applied
	Opened team.Seq  // of the last [team.Opened] event, or 0

	Agents  map[string]*Agent // by folded name, including those that have gone
	Present map[*Agent]bool   // those that have not gone
	ByKey   map[ScopedKey]*Agent
	Named   map[string]int    // the last number given to each client's agents
	Persons map[string]*Agent // by member, of each that has been here; see [State.PersonOf]
	Claims  target.Tree[*Claim]
	Intents match.Index[*Agent]

	Notes     notes.Book
	Tickets   tickets.Book
	Messages  messages.Book
	Inbox     []team.InboxMessage
	History   history.History
	Conflicts conflicts.Book
	Board     board.Book
	Stats     stats.Book
	Advice    advice.Record
	Words     match.Analyzer
	Prompts   match.PromptReader // not stored: it only guides the choice of an intent, which is
}

// New returns the state of a team to which nothing has happened.
func New(opts Options) *State {
	if opts.IntentTTL <= 0 {
		opts.IntentTTL = team.DefaultIntentTTL
	}
	return &State{
		TTL:       opts.IntentTTL,
		Sameness:  cmp.Or(opts.Sameness, match.Tuned()),
		Model:     opts.Model,
		Agents:    make(map[string]*Agent),
		Present:   make(map[*Agent]bool),
		ByKey:     make(map[ScopedKey]*Agent),
		Named:     make(map[string]int),
		Persons:   map[string]*Agent{"": {Name: team.Person}},
		Tickets:   tickets.Book{ByNote: make(map[string]*team.Ticket)},
		Conflicts: conflicts.NewBook(),
	}
}

// Strictness says how far the threshold for a kind of alert is raised now: from 0, as tuned, to 1.
func (st *State) Strictness(kind team.AlertKind) float64 { return st.Stats.Strictness(kind, st.Now) }

// Adviser describes the hub's model. It is the zero value if there is none.
func (st *State) Adviser() team.Adviser {
	if st.Model == nil {
		return team.Adviser{}
	}
	return st.Model()
}

// ModelMayRead reports whether the model may read a text, given whether it is from a prompt.
func (st *State) ModelMayRead(prompted bool) bool { return !prompted || st.Adviser().SharePrompts }

// Cutoff returns the time up to which touches have expired.
func (st *State) Cutoff() team.Stamp { return team.StampOf(st.Now.Add(-st.TTL)) }

// MaxOthers is the number of others on one target past which an agent that has been
// told of some is not told of more.
const MaxOthers = 3

// RecordExists reports whether an id is that of a note or ticket which has not been forgotten.
func (st *State) RecordExists(id string) bool {
	k := st.Tickets.Get(id)
	return st.Notes.ByID[id] != nil || strings.HasPrefix(id, "t") && k != nil && !k.Forgotten
}

// ListTickets returns the tickets that are not closed, or all, oldest first.
func (st *State) ListTickets(all bool) []team.Ticket {
	from := st.Tickets.Pending
	if all {
		from = st.Tickets.Remembered()
	}
	out := make([]team.Ticket, len(from))
	for i, k := range from {
		out[i] = *k
	}
	return out
}
