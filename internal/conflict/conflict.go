package conflict

import (
	"cmp"
	"strings"
	"time"
)

// A Kind is a way in which two sides can conflict.
type Kind string

// The kinds of conflict. Git stops a merge for all but the last three.
const (
	Content      Kind = "content"       // both changed the same or adjacent lines
	AddAdd       Kind = "add/add"       // both created the file, differently
	ModifyDelete Kind = "modify/delete" // one changed the file and the other deleted it
	Rename       Kind = "rename"        // one moved the file, and the other deleted it or moved it elsewhere
	Location     Kind = "file location" // one added the file to a folder that the other moved
	FileFolder   Kind = "file/folder"   // one has a file where the other has a folder
	Binary       Kind = "binary"        // both changed something that is not merged by line
	FileType     Kind = "file type"     // they disagree on whether it is a link, or executable
	Sequence     Kind = "sequence"      // each created a file, or a folder, with the same number in one folder
	Broken       Kind = "broken"        // one added a use of a definition that the other removed or changed
	FailingTests Kind = "failing tests" // each passes the tests alone, and their merge fails them
)

// IsBreak reports whether the kind is about what the merged code does, rather than about merging it.
func (k Kind) IsBreak() bool { return k == Broken || k == FailingTests }

// A Conflict is one reason why two sides do not merge.
type Conflict struct {
	// File is the path under which git would report it. If the Kind is [Broken], it is the file with the
	// new use. If it is [FailingTests], it is empty, as is each side's Path.
	File      string
	Kind      Kind
	Generated bool // a lock file or other output of a tool
	// Inherited is set if one side has its part only from trunk commits that the
	// other lacks. The other's conflict is then really with the trunk. It is also set if a
	// side has its part only from its [Parent].
	Inherited bool
	Sides     [2]Side // ordered by Checkout, which puts the trunk first
	// Regions correspond to each side's Hunks, if the Kind is [Content]. They say whether it is [Conflict.Easy].
	Regions []Region `json:",omitempty"`
	Omitted Omission `json:",omitzero"`

	Definition Definition  `json:",omitzero"` // if the Kind is [Broken]
	Tests      TestFailure `json:",omitzero"` // if the Kind is [FailingTests]
}

// A Definition is what one side of a [Broken] conflict has removed, renamed or given other parameters. That
// side's only hunk is the definition's first line, and the other side has a hunk for each new use.
type Definition struct {
	Name    string // "" if it may not leave its machine
	NewName string `json:",omitempty"` // what has replaced it, if that is known
	NewPath string `json:",omitempty"` // the file that has NewName, if that is another

	// Call is set if the definition is still there, but no longer takes the arguments that the use passes.
	Call *Call `json:",omitempty"`
}

// A Call is a number of arguments that a function no longer takes.
type Call struct {
	Passes int // by the first of the new uses
	Takes  int // the nearest number that the function takes now
}

// A TestFailure is how the tests failed on the merge of two sides.
type TestFailure struct {
	Command string
	Output  string // its end; "" if it may not leave its machine
}

// Definer returns the side of a [Broken] conflict that has changed the definition.
func (c *Conflict) Definer() int {
	if c.Sides[1].Defines {
		return 1
	}
	return 0
}

// A Side is one party to a [Conflict].
type Side struct {
	Checkout string // [Trunk], or a checkout
	Name     string
	Path     string    // where this side has the file, or had it if Deleted
	Deleted  bool      // this side no longer has the file
	Changed  time.Time // when this side last changed it, as near as is known
	Hunks    []Hunk    // at most [MaxHunks]; where lines conflict, both sides' correspond

	Reformats bool `json:",omitempty"` // it is a checkout, and has changed only the file's format
	Defines   bool `json:",omitempty"` // in a [Broken] conflict, it has changed the definition
	// BuildOn is how the other side can take this side's version from the branch Name. The engine
	// does not know what is committed, and leaves it unset.
	BuildOn GitCommand `json:",omitempty"`
}

// A GitCommand is a git command that brings another branch's commits into a checkout.
type GitCommand string

// The commands.
const (
	GitRebase GitCommand = "rebase"
	GitMerge  GitCommand = "merge" // where a rebase might copy commits of the trunk
)

// Shared is a file that several checkouts have changed in ways that merge cleanly.
type Shared struct {
	File      string
	Checkouts []string // sorted
}

// Swap exchanges the conflict's sides, as it would have been found had their checkouts
// sorted the other way round.
func (c *Conflict) Swap() {
	c.Sides[0], c.Sides[1] = c.Sides[1], c.Sides[0]
	if c.Kind == Sequence { // its File is the first side's numbered file or folder
		names := strings.Split(c.Sides[0].Path, "/")
		c.File = strings.Join(names[:min(len(names), strings.Count(c.File, "/")+1)], "/")
	}
}

// Compare orders conflicts, and finds two equal if they are about the same thing.
func Compare(a, b *Conflict) int {
	if a.File != b.File {
		return cmp.Compare(a.File, b.File)
	}
	return cmp.Or(
		cmp.Compare(a.Sides[0].Checkout, b.Sides[0].Checkout),
		cmp.Compare(a.Sides[1].Checkout, b.Sides[1].Checkout),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Definition.Name, b.Definition.Name),
	)
}
