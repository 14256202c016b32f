package team

import (
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
)

// These kinds of event follow a piece of work. Each sets Work to all that is then known of it. The work's
// task, if it had one before the event, is in Text, and may be marked Prompted.
const (
	WorkBegan     EventKind = "work"
	WorkCommitted EventKind = "work-commit" // its commits have changed
	WorkUpdated   EventKind = "work-update" // anything else has
	WorkEnded     EventKind = "work-end"
)

// Limits on what is kept of work.
const (
	MaxWork        = 2_000 // pieces in one team
	MaxWorkFiles   = 20    // that are named
	MaxWorkCommits = 20    // that are named
	MaxWorkAgents  = 20
)

// A Work is a piece of work: a branch or checkout that differs from the trunk. Nothing that it refers to is
// ever changed, because events share it with the team's state.
type Work struct {
	ID         Seq       `json:"id"`         // of the event with which it began
	Repository string    `json:"repository"` // as a [Place]
	Checkout   string    `json:"checkout"`   // as a [Place]
	Branch     string    `json:"branch"`     // the name of its checkout, if that is on no branch
	Since      time.Time `json:"since"`
	Agents     []Name    `json:"agents,omitempty"` // those that have changed it, in the order in which they came

	Files   int      `json:"files"`
	Changed []string `json:"changed,omitempty"` // the first few files, less those whose names look secret
	Progress

	Outcome WorkOutcome `json:"outcome,omitempty"` // "" until it ends
}

// Progress says how much of a checkout's work is committed.
type Progress struct {
	NoWorktree bool `json:"no_worktree,omitempty"` // it is a branch that is not checked out

	Uncommitted int      `json:"uncommitted,omitempty"` // files
	Ahead       int      `json:"ahead,omitempty"`       // commits that the trunk lacks
	Commits     []Commit `json:"commits,omitempty"`     // the latest few of those, newest first
}

// Progress returns how much of the checkout's work is committed.
func (c Checkout) Progress() Progress {
	return Progress{
		NoWorktree:  c.NoWorktree,
		Uncommitted: max(len(c.Changed)-len(c.Committed), 0) + max(c.Undone, 0),
		Ahead:       c.Ahead,
		Commits:     c.Commits,
	}
}

// MemberAt returns the member whose checkout or repository is at a [Place], or "" for the owner.
func MemberAt(place string) string {
	prefix, _, _ := strings.Cut(place, " ")
	if member, ok := strings.CutPrefix(prefix, "@"); ok {
		return member
	}
	return ""
}

// A Commit is one commit of a piece of work.
type Commit struct {
	ID      string    `json:"id"`
	Subject string    `json:"subject,omitempty"`
	At      time.Time `json:"at"`
}

// commits checks those of a member's checkout, which the team will store.
func (k *cleaner) commits(all []Commit) {
	if len(all) > MaxWorkCommits {
		k.fail(fault.Limit, "a survey may name at most %d commits of a checkout", MaxWorkCommits)
	}
	for _, c := range all {
		k.length("a commit's id", c.ID, MaxName)
		k.length("a commit's subject", c.Subject, MaxTarget)
	}
}

// A WorkOutcome says how a piece of work ended. The values are part of the stored format.
type WorkOutcome string

// The outcomes of work.
const (
	WorkLanded WorkOutcome = "landed"
	WorkGone   WorkOutcome = "gone" // it was not seen to land: it may have been stashed, undone or deleted
)

// A WorkState says what a piece of work needs.
type WorkState string

// The states of work.
const (
	WorkAsks    WorkState = "asks"    // an agent has asked a question, or waits for a permission
	WorkStalled WorkState = "stalled" // an agent's turn has failed
	WorkBlocked WorkState = "blocked" // it has a hard conflict with the trunk
	WorkWorking WorkState = "working" // an agent is in a turn
	WorkIdle    WorkState = "idle"    // it is not ready, and nobody is at work
	WorkReady   WorkState = "ready"   // it is committed, clean, and merges with the trunk
)

// Rank orders the states: the lower, the more the work needs the person.
func (s WorkState) Rank() int {
	return slices.Index([]WorkState{WorkAsks, WorkStalled, WorkBlocked, WorkWorking, WorkIdle, WorkReady}, s)
}

// WorkStatus is one row of the board: a piece of work, or else agents that need the person and have changed
// nothing.
type WorkStatus struct {
	ID       Seq       `json:"id,omitempty"` // 0 if nothing has been changed
	Branch   string    `json:"branch"`
	Member   string    `json:"member,omitempty"`
	Checkout string    `json:"checkout,omitempty"` // "" for a branch that is not checked out
	State    WorkState `json:"state"`
	Task     string    `json:"task,omitempty"`
	Agents   []Name    `json:"agents"`
	Since    time.Time `json:"since"`

	Files       int      `json:"files"`
	Uncommitted int      `json:"uncommitted"`
	Commits     int      `json:"commits"`
	Changed     []string `json:"changed,omitempty"` // as in [Work]

	Waiting []Waiting `json:"waiting,omitempty"` // the agents that ask or have stalled
	Detail  string    `json:"detail,omitempty"`  // what else keeps it from landing; safe to print

	// Tests is what the background tests found, and TestsDetail says it in words that are safe to print.
	Tests       Tested `json:"tests,omitzero"`
	TestsDetail string `json:"tests_detail,omitempty"`
}

// Label returns what to call the work, as in "bob:main".
func (w *WorkStatus) Label() string {
	if w.Member == "" || w.Branch == "" {
		return w.Branch
	}
	return w.Member + ":" + w.Branch
}

// Waiting is an agent that cannot go on without its person.
type Waiting struct {
	Agent Name      `json:"agent"`
	State WorkState `json:"state"` // [WorkAsks] or [WorkStalled]
	Since time.Time `json:"since"`
	Text  string    `json:"text"` // from [Stop.Describe]
	ID    string    `json:"id"`   // by which its words can be forgotten
	Gone  bool      `json:"gone,omitempty"`
}
