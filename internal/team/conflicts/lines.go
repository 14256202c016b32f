package conflicts

import (
	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team"
)

// ID names a conflict by its subject and sides.
func ID(c *conflict.Conflict) string {
	return SubjectOf(c).ID(c.Sides[0].Checkout, c.Sides[1].Checkout)
}

// IDBetween is the [ID] of a merge conflict in a file between two checkouts, which may be in either order.
func IDBetween(file, a, b string) string { return Subject{File: file}.ID(a, b) }

// A Subject is what a conflict is about, whichever sides it is between. Its fields are as in [team.Conflict].
type Subject struct{ File, Definition string }

// SubjectOf returns the subject of a conflict that a survey shows.
func SubjectOf(c *conflict.Conflict) Subject {
	if c.Kind == conflict.Broken {
		return Subject{File: c.File, Definition: team.Digest(c.Definition.Name)}
	}
	return Subject{File: c.File}
}

// RecordedSubject returns the subject of a recorded conflict.
func RecordedSubject(c *team.Conflict) Subject {
	return Subject{File: c.File, Definition: c.Definition}
}

// ID returns the id of the conflict about the subject between two checkouts, which may be in either order.
func (s Subject) ID(a, b string) string {
	if s.Definition == "" {
		return team.Digest(s.File, min(a, b), max(a, b))
	}
	return team.Digest(s.File, min(a, b), max(a, b), s.Definition)
}

// Digest returns a hash of one side's lines in a conflict, as they would be shown.
func Digest(c *conflict.Conflict, side int) string { return team.Digest(ShownLines(c, side)...) }

// Digests returns the [Digest] of each side.
func Digests(c *conflict.Conflict) [2]string { return [2]string{Digest(c, 0), Digest(c, 1)} }

// ShownLines returns what may be shown of one side's lines in the worst regions of a conflict.
func ShownLines(c *conflict.Conflict, side int) (lines []string) {
	for _, h := range c.WorstHunks(side) {
		lines = append(lines, mask.Lines(h.Lines, Paths(c)...)...)
	}
	return lines
}

// Paths returns every path that a conflict's file goes by.
func Paths(c *conflict.Conflict) []string {
	return []string{c.File, c.Sides[0].Path, c.Sides[1].Path}
}
