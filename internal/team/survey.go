package team

import (
	"fmt"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/quote"
)

// A Survey is what merging the checkouts of one repository shows now. Each one
// replaces the last, and its contents must not be changed afterwards.
type Survey struct {
	Member     string    // stamped by the adapter; "" for the owner
	Sent       time.Time // by the station's clock, as its other times are
	Repository string
	Trunk      string // its name
	Ignoring   string // changes with the settings that leave files and checkouts out; "" if there are none
	Checkouts  []Checkout
	Conflicts  []conflict.Conflict
	Shared     []conflict.Shared
	Uncompared []conflict.Uncompared
	Submodules []string  `json:",omitempty"` // their paths, in any of the checkouts
	Landed     []Awaited // those that have now reached the trunk
	LandedWork []string  `json:",omitempty"` // the names of the checkouts whose last work was seen to land
	Post       *Post     // set if it may be overtaken on its way by a later one
}

// A Checkout is one working tree in a [Survey].
type Checkout struct {
	Root, Name string
	ID         string   // stays the same when it is moved; "" if it is of another clone
	Quiet      bool     // it is paused or in mid-merge: its conflicts are neither news nor over
	Changed    []string // the paths of its work that has not landed, sorted
	LastChange time.Time

	Committed  []string        `json:",omitempty"` // those of Changed that have no uncommitted change, sorted
	Undone     int             `json:",omitempty"` // how many committed files an uncommitted change has put back
	NoWorktree bool            `json:",omitempty"` // it is a branch that is not checked out
	Head, Fork conflict.Commit `json:",omitempty"` // as in [conflict.Work]
	Parent     conflict.Parent `json:",omitzero"`  // the branch that it is stacked on, if any

	// Ahead counts its commits that the trunk lacks, and Commits are the latest of them, newest first.
	Ahead   int      `json:",omitempty"`
	Commits []Commit `json:",omitempty"`

	Tested Tested `json:",omitzero"` // what the background tests found for its work as it is now

	// Revision is that of its work as other clones have it, and 0 if they do not.
	// Withheld are the paths of it whose contents they are not given, sorted.
	Revision int64
	Withheld []string
	Remote   *Remote // set if it is of another clone, which only Root then stands for
}

// Has reports whether the checkout has work on a file that has not landed.
func (c Checkout) Has(path string) bool {
	_, found := slices.BinarySearch(c.Changed, path)
	return found
}

// Uncommitted reports whether the checkout has an uncommitted change to a file.
func (c Checkout) Uncommitted(path string) bool {
	_, committed := slices.BinarySearch(c.Committed, path)
	return !committed && c.Has(path)
}

// Shared reports whether other clones have the checkout's work.
func (c Checkout) Shared() bool { return c.Revision > 0 && !c.Quiet }

// Withholds reports whether other clones cannot merge the checkout's version of a file.
func (c Checkout) Withholds(file string) bool {
	_, withheld := slices.BinarySearch(c.Withheld, file)
	return withheld
}

// A Remote says which checkout of another clone a [Checkout] stands for.
type Remote struct {
	Member, Repository, Checkout string // as its own station names them

	Guessed bool     // it builds on commits that the surveying station lacks
	Behind  []string // the files in which it conflicts with that station's trunk
}

// An Attempt is a conflict that an edit in a checkout would create.
type Attempt struct {
	Checkout string            `json:"checkout"`
	Conflict conflict.Conflict `json:"conflict"`
	Edit     string            `json:"edit,omitempty"` // the same for a tool call that repeats the same edits
}

// Stale says that a file has changed since the caller read it.
type Stale struct {
	Checkout string          `json:"checkout"`
	Path     string          `json:"path"`
	ReadAt   time.Time       `json:"read_at"`
	Deleted  bool            `json:"deleted,omitempty"`
	Hunks    []conflict.Hunk `json:"hunks,omitempty"`

	// Unsure is set if the caller's own command may have made the change. It then
	// counts only if another agent was seen to.
	Unsure bool `json:"unsure,omitempty"`

	// These are set if the change is on the trunk rather than in the checkout.
	Trunk   string `json:"trunk,omitempty"`
	Author  string `json:"author,omitempty"`
	Subject string `json:"subject,omitempty"`
}

// AmongAttempts reports whether the change is on the trunk, and is what one of the
// attempts conflicts with.
func (s Stale) AmongAttempts(attempts []Attempt) bool {
	return s.Trunk != "" && slices.ContainsFunc(attempts, func(at Attempt) bool {
		return at.MayHold() && at.Conflict.File == s.Path && at.Conflict.Sides[0].Checkout == conflict.Trunk
	})
}

// MayHold reports whether the conflict is of a kind for which an edit is held.
func (at Attempt) MayHold() bool {
	return at.Conflict.Serious() && !at.Conflict.Generated && !at.Conflict.Inherited
}

// Warning words an attempt for a station whose hub is out of reach. Only the hub knows who is on the
// other side and who should yield. It returns "" for a conflict that would hold no edit.
func (at Attempt) Warning() string {
	c := at.Conflict
	if !at.MayHold() {
		return ""
	}
	other := c.Sides[0]
	if other.Checkout == at.Checkout {
		other = c.Sides[1]
	}
	return fmt.Sprintf("[%s] This edit conflicts with %s in %s. The team's hub is out of reach, so it goes ahead: "+
		"huddle conflicts --diff shows the lines.", ConflictAlert, SideLabel(other), quote.Name(c.File))
}
