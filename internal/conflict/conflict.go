package conflict

import (
	"cmp"
	"strings"
	"time"

	"huddle/internal/conflict/merge"
)

// A Kind is a way in which two sides can conflict.
type Kind string

// The kinds of conflict. Git stops a merge for all but Sequence.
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
)

// A Conflict is one reason why two sides do not merge.
type Conflict struct {
	File      string // the path under which git would report it
	Kind      Kind
	Generated bool // a lock file or other output of a tool
	// Inherited is set if one side has its part only from trunk commits that the
	// other lacks. The other's conflict is then really with the trunk. It is also set if a
	// side has its part only from its [Parent].
	Inherited bool
	Sides     [2]Side // ordered by Checkout, which puts the trunk first
	// Regions correspond to each side's Hunks, if the Kind is [Content]. They say whether it is [Conflict.Easy].
	Regions []Region `json:",omitempty"`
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

// Bounds on what a [Side] quotes.
const (
	MaxHunks     = 8
	MaxLines     = 20  // in each of a hunk's Lines and Base
	MaxLineBytes = 240 // a longer line is cut, and ends in an ellipsis
)

// A Hunk quotes a change, without line endings.
type Hunk struct {
	// Start and End are the numbers, from 1, of its first and last line in the
	// side's own file. If it only removes lines, both number the next line.
	Start, End int
	Lines      []string // what the side has there
	Base       []string // what was there before
	Function   string   `json:",omitempty"` // the name of the function or type around it, if that is known
}

// Shared is a file that several checkouts have changed in ways that merge cleanly.
type Shared struct {
	File      string
	Checkouts []string // sorted
}

// Quote returns the start of a diff, within the bounds of a [Side].
func Quote(diff []merge.Hunk) []Hunk {
	var hunks []Hunk
	for _, h := range diff[:min(len(diff), MaxHunks)] {
		start := h.New.Start + 1
		hunks = append(hunks, Hunk{
			Start: start, End: max(start, h.New.End()),
			Lines: quoteLines(h.New.Lines), Base: quoteLines(h.Old.Lines),
		})
	}
	return hunks
}

func quoteLines(lines []string) []string {
	var quoted []string
	for _, line := range lines[:min(len(lines), MaxLines)] {
		line = strings.TrimRight(line, "\r\n")
		if len(line) > MaxLineBytes {
			line = strings.ToValidUTF8(line[:MaxLineBytes], "") + "…"
		}
		quoted = append(quoted, strings.Clone(line)) // or the whole hunk would be kept
	}
	return quoted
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

// compare orders conflicts, and finds two equal if they are about the same thing.
func compare(a, b *Conflict) int {
	if a.File != b.File {
		return cmp.Compare(a.File, b.File)
	}
	return cmp.Or(
		cmp.Compare(a.Sides[0].Checkout, b.Sides[0].Checkout),
		cmp.Compare(a.Sides[1].Checkout, b.Sides[1].Checkout),
		cmp.Compare(a.Kind, b.Kind),
	)
}
