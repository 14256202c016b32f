package state

import (
	"time"

	"huddle/internal/team"
	"huddle/internal/team/target"
)

// A Demand is what an alert asks of its agent, as far as the hub could see it done.
// An alert that makes none can be acted on, but not ignored.
type Demand string

// A Watch holds the evidence on a delivered alert that awaits its verdict. It is part of a snapshot, and holds
// nobody's words.
type Watch struct {
	Alert     team.Seq        `json:"alert"`
	Kind      team.AlertKind  `json:"kind"`
	Delivered time.Time       `json:"delivered"`
	Demand    Demand          `json:"demand,omitempty"`
	With      []team.Name     `json:"with,omitempty"`
	Target    target.Target   `json:"target,omitempty"`
	ID        string          `json:"id,omitempty"`        // of a note or ticket
	Theirs    team.Seq        `json:"theirs,omitempty"`    // the other's intent, in a duplicate
	Done      []target.Target `json:"done,omitempty"`      // the files of their work, if that is finished
	Conflicts []string        `json:"conflicts,omitempty"` // those that have not cleared
	Checkout  string          `json:"checkout,omitempty"`  // the agent's side of them

	// What has happened since.
	On        int  `json:"on,omitempty"`        // changes that the agent made to the alert's subject
	Elsewhere int  `json:"elsewhere,omitempty"` // and to other things
	Contacted bool `json:"contacted,omitempty"` // the other party wrote to it, and may have told it to go on

	// These are set once the verdict is plain, until the end of that decision.
	Verdict team.Verdict `json:"verdict,omitempty"`
	Grounds string       `json:"grounds,omitempty"`
}

// Decide gives the verdict, unless one has been given.
func (w *Watch) Decide(v team.Verdict, grounds string) {
	if w.Verdict == "" {
		w.Verdict = v
		w.Grounds = grounds
	}
}
