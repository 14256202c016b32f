package team

import (
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// A View is a team as a dashboard shows it. Making one costs in proportion to the
// agents and conflicts, and not to their touches, notes or past. Nothing that it
// refers to changes afterwards.
type View struct {
	Seq      Seq
	Work     []WorkStatus
	Agents   []AgentView
	Tickets  []Ticket       // those not closed
	Closed   []Ticket       // the last few that were
	Inbox    []InboxMessage `json:"Letters"`
	Notes    int
	LastNote int
	Merges
}

// An AgentView is one agent in a [View].
type AgentView struct {
	Name    Name            `json:"name"`
	Parent  Name            `json:"parent,omitempty"`
	Client  string          `json:"client,omitempty"`
	Role    Name            `json:"role,omitempty"`
	Branch  string          `json:"branch,omitempty"`
	State   State           `json:"state"`
	Seen    time.Time       `json:"seen"`             // roughly, so that not every call changes it
	Intent  string          `json:"intent,omitempty"` // its start
	Domain  []target.Target `json:"domain,omitempty"` // the first few
	Latest  []target.Target `json:"latest,omitempty"` // the last few that it changed
	Waiting int             `json:"waiting,omitempty"`
}

// An AgentDetail is what an [AgentView] cuts short.
type AgentDetail struct {
	Checkout string          `json:"checkout,omitempty"`
	Intent   string          `json:"intent,omitempty"`
	Domain   []target.Target `json:"domain,omitempty"`
	Changed  []target.Target `json:"changed,omitempty"` // the latest first, at most [MaxTargets]
	Changes  int             `json:"changes"`
}

// A NoteView is a note as a dashboard shows it.
type NoteView struct {
	Note
	ID     string    `json:"id"`
	Author Name      `json:"author"`
	At     time.Time `json:"at"`
}

// An InboxMessage is a message to a person that they have neither answered nor dismissed.
// [Message.Answers] says which messages answer it.
type InboxMessage struct {
	Seq  Seq       `json:"seq"`
	At   time.Time `json:"at"`
	From Name      `json:"from"`
	To   Name      `json:"to"`
	Text string    `json:"text"`
}

// Merges are the checkouts of a [View], and how their work merges.
type Merges struct {
	Checkouts []CheckoutView
	Conflicts []ConflictView
	Unlisted  int // conflicts past the limit of a view
	Shared    []SharedView
}

// A CheckoutView is a checkout, or the trunk.
type CheckoutView struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Trunk bool   `json:"trunk,omitempty"`
	Quiet bool   `json:"quiet,omitempty"`
}

// A ConflictView is a conflict without its lines.
type ConflictView struct {
	ID         string        `json:"id"`
	File       string        `json:"file"`
	Kind       conflict.Kind `json:"kind"`
	Generated  bool          `json:"generated,omitempty"`
	Easy       bool          `json:"easy,omitempty"`
	Minor      bool          `json:"minor,omitempty"`      // nobody has to yield
	Break      bool          `json:"break,omitempty"`      // see [conflict.Kind.IsBreak]
	Definition string        `json:"definition,omitempty"` // the name of one that is broken, if it is known
	Sides      [2]SideView   `json:"sides"`
	Yields     int           `json:"yields"`
	Changed    time.Time     `json:"changed,omitzero"`  // when either side last did
	Neglect    string        `json:"neglect,omitempty"` // why it needs a person, if it does
}

// A SideView is one side of a [ConflictView].
type SideView struct {
	Checkout  string `json:"checkout"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	Deleted   bool   `json:"deleted,omitempty"`
	Reformats bool   `json:"reformats,omitempty"`
	Agents    []Name `json:"agents,omitempty"` // who answers for it
}

// A SharedView is a file that several checkouts have changed in ways that merge.
type SharedView struct {
	File      string   `json:"file"`
	Checkouts []string `json:"checkouts"`
}

// ConflictLines are what may be shown of the two sides of a conflict.
type ConflictLines struct {
	Hunks   [2][]HunkView
	Paired  bool // each hunk is another version of the same lines as the other side's
	Omitted conflict.Omission
	Secret  bool // the file looks like one, so there are only the lines' numbers

	Definition *DefinitionView
	Tests      *TestsView
}

// A DefinitionView says how one side of a [conflict.Broken] conflict has changed the definition. With
// neither NewName nor Parameters, it has removed it.
type DefinitionView struct {
	Side       int    `json:"side"`
	NewName    string `json:"new_name,omitempty"`
	Parameters bool   `json:"parameters,omitempty"`
}

// A TestsView is a [conflict.TestFailure] with its secrets masked.
type TestsView struct {
	Command string `json:"command"`
	Output  string `json:"output,omitempty"`
}

// A HunkView is a [conflict.Hunk] with its secrets masked.
type HunkView struct {
	Start, End  int
	Lines, Base []string
}

// A Mark is a [eventlog.Moment] as a dashboard shows it.
type Mark struct {
	Seq   Seq       `json:"seq"`
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	Agent string    `json:"agent"`
	With  []Name    `json:"with,omitempty"` // an alert's other parties, or an address
	Text  string    `json:"text"`
	Alert AlertKind `json:"alert,omitempty"`
	Stage Stage     `json:"stage,omitempty"` // set for an alert that waits, or was dropped
	Acted bool      `json:"acted,omitempty"`
}
