package notes

import (
	"slices"
	"strings"
	"unicode"

	"huddle/internal/team"
)

// A List holds a team's notes as they were at one time. It can be searched while
// the team goes on.
type List struct{ Notes []*Note }

// Search returns the newest notes, up to a limit, that have every term somewhere in their text, subjects
// or author, and counts all that do. The terms come from [SearchTerms]. A term may be part of a word, as a
// person who is still typing expects. Only a note's id must match whole, since n1 does not mean n12.
func (s List) Search(terms []string, limit int) (notes []team.NoteView, found int) {
	notes = []team.NoteView{}
	for _, n := range slices.Backward(s.Notes) {
		if !n.hasAll(terms) {
			continue
		}
		found++
		if len(notes) < limit {
			notes = append(notes, team.NoteView{Note: n.Note, ID: n.ID, Author: n.Author, At: n.At})
		}
	}
	return notes, found
}

// SearchTerms splits a search into its words and quoted phrases, in lower case. A quotation that is still
// open runs to the end.
func SearchTerms(search string) []string {
	straightQuotes := strings.NewReplacer("“", `"`, "”", `"`) // a phone types curly ones
	terms := []string{}
	for i, part := range strings.Split(straightQuotes.Replace(strings.ToLower(search)), `"`) {
		words := strings.Fields(part)
		if quoted := i%2 == 1; quoted && len(words) > 0 {
			words = []string{strings.Join(words, " ")}
		}
		terms = append(terms, words...)
	}
	return terms
}

func (n *Note) hasAll(terms []string) bool {
	if len(terms) == 0 {
		return true
	}
	parts := []string{string(n.Author), n.Text}
	for _, about := range n.About {
		parts = append(parts, string(about))
	}
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(terms, func(term string) bool { return !n.has(text, term) })
}

// has reports whether the note, whose searchable text is given, has a term.
func (n *Note) has(text, term string) bool {
	switch {
	case strings.Contains(term, " "):
		return strings.Contains(strings.Join(strings.Fields(text), " "), term)
	case !isID(term):
		return strings.Contains(text, term)
	}
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return n.ID == term || strings.Contains(text, term) && slices.Contains(strings.FieldsFunc(text, separates), term)
}

// isID reports whether a term has the form of a note's id.
func isID(term string) bool {
	number, ok := strings.CutPrefix(term, "n")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// List returns the notes as they are now.
func (b *Book) List() List { return List{slices.Clone(b.All)} }
