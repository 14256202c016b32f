package notes

import (
	"slices"
	"strings"

	"huddle/internal/team"
)

// A List holds a team's notes as they were at one time. It can be searched while
// the team goes on.
type List struct{ Notes []*Note }

// Search returns the newest notes, up to a limit, that have every word somewhere in
// their text, subjects, author or id, and counts all that do. It goes by letters and
// ignores case, as a person who is still typing expects.
func (s List) Search(words string, limit int) (notes []team.NoteView, found int) {
	wanted := strings.Fields(strings.ToLower(words))
	notes = []team.NoteView{}
	for _, n := range slices.Backward(s.Notes) {
		if !n.contains(wanted) {
			continue
		}
		found++
		if len(notes) < limit {
			notes = append(notes, team.NoteView{Note: n.Note, ID: n.ID, Author: n.Author, At: n.At})
		}
	}
	return notes, found
}

func (n *Note) contains(words []string) bool {
	if len(words) == 0 {
		return true
	}
	parts := []string{n.ID, string(n.Author), n.Text}
	for _, about := range n.About {
		parts = append(parts, string(about))
	}
	all := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(all, w) })
}

// List returns the notes as they are now.
func (b *Book) List() List { return List{slices.Clone(b.All)} }
