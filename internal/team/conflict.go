package team

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/mask"
)

// A Conflict records that git would not merge two sides, or that their merge would not work. It keeps its
// identity while the conflicting lines change, and so it holds none of them.
type Conflict struct {
	ID         string        `json:"id"`
	Repository string        `json:"repository"` // "" if it is between two clones
	File       string        `json:"file"`
	Kind       conflict.Kind `json:"kind"`
	Sides      [2]Side       `json:"sides"`
	Yields     int           `json:"yields"`            // the side that should
	Resumed    bool          `json:"resumed,omitempty"` // it ended lately, and is back as it was
	Since      Seq           `json:"since,omitempty"`   // the event before the one that recorded it

	// Minor is set unless it is [conflict.Conflict.Serious]. Nobody then has to yield. When that changes,
	// the conflict is recorded anew.
	Minor bool `json:"minor,omitempty"`

	// Definition is a digest of the name that a [conflict.Broken] is about. It sets that apart from the
	// other conflicts of the same file and sides.
	Definition string `json:"definition,omitempty"`
}

// A Side is a checkout, or the trunk, in a [Conflict].
type Side struct {
	Checkout string `json:"checkout,omitempty"` // "" for the trunk
	ID       string `json:"id,omitempty"`       // the checkout's, by which it is known after a move
	Name     string `json:"name"`
	Path     string `json:"path,omitempty"` // set if it has the file under another path
	By       []Name `json:"by,omitempty"`   // the agents that had changed the file there

	Repository string `json:"repository,omitempty"` // set if the other side's is another
}

// CrossClone reports whether the conflict is between two clones.
func (c *Conflict) CrossClone() bool { return c.Sides[0].Repository != "" }

// InOneCheckout reports whether it is a break between two agents in one checkout. Each side's By is then its agent.
func (c *Conflict) InOneCheckout() bool { return c.Sides[0].Checkout == c.Sides[1].Checkout }

// CoveredBy reports whether u leaves it unknown whether the conflict still stands.
func (c *Conflict) CoveredBy(u conflict.Uncompared) bool {
	return u.Covers(c.Sides[0].Checkout, c.Sides[1].Checkout, c.File, c.Sides[0].Path, c.Sides[1].Path)
}

// Subjects returns each value of File that a [conflict.Uncompared] can have if it covers the conflict.
func (c *Conflict) Subjects() []string {
	files := []string{"", c.File, c.Sides[0].Path, c.Sides[1].Path}
	slices.Sort(files)
	return slices.Compact(files)
}

// Awaited is work that an agent has yielded to, and will hear of when it lands.
type Awaited struct {
	Agent    Name   `json:"agent"`
	Checkout string `json:"checkout"` // the agent's
	Path     string `json:"path"`
	From     string `json:"from"`           // the checkout that has the work
	With     string `json:"with"`           // whose work it is, ready to print
	Line     string `json:"line,omitempty"` // the hash of one line that it adds
}

// In reports whether the work can be recognised among changes to its file.
func (w Awaited) In(hunks []conflict.Hunk) bool {
	return slices.ContainsFunc(hunks, func(h conflict.Hunk) bool {
		return slices.ContainsFunc(
			mask.Lines(h.Lines, w.Path),
			func(line string) bool { return Digest(line) == w.Line },
		)
	})
}

// Digest returns a short hash of some texts.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
