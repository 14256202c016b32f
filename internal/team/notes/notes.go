// Package notes keeps a team's notes, indexed by target, author and words.
package notes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/match"
	"huddle/internal/team/quote"
	"huddle/internal/team/target"
)

// A Note is a [team.Note] that has been shared.
type Note struct {
	team.Note
	Topic
	ID     string
	Seq    team.Seq
	Author team.Name
	At     time.Time
}

// A Book holds a team's notes.
type Book struct {
	Last     int     // the number of the latest, even if it has been forgotten
	All      []*Note // oldest first
	ByID     map[string]*Note
	ByAuthor map[team.Name][]*Note
	byTarget target.Tree[*Note]
	byName   map[string][]*Note // by the bare file names that they mention
	ByWords  match.Index[*Note]
}

// bareName returns the file name of a target that stands for it in any folder.
// Such globs are too many to try one by one.
func bareName(t target.Target) (string, bool) {
	name, ok := strings.CutPrefix(t.Key(), "**/")
	return name, ok && !strings.ContainsAny(name, "/*?{")
}

// Add applies a [team.Shared] event.
func (b *Book) Add(e team.Event, words *match.Analyzer) {
	if b.ByID == nil {
		b.ByID = make(map[string]*Note)
		b.ByAuthor = make(map[team.Name][]*Note)
		b.byName = make(map[string][]*Note)
	}
	n := &Note{
		Note:   team.Note{Text: e.Text, About: e.Targets},
		Topic:  TopicOf(e.Text, e.Targets, words),
		ID:     e.ID,
		Seq:    e.Seq,
		Author: e.Agent,
		At:     e.At,
	}
	b.Last = max(b.Last, team.IDNumber(n.ID))
	b.All = append(b.All, n)
	b.ByID[n.ID] = n
	b.ByAuthor[n.Author] = append(b.ByAuthor[n.Author], n)
	b.ByWords.Put(n, n.Terms)
	for _, t := range n.Targets {
		if name, ok := bareName(t); ok {
			b.byName[name] = append(b.byName[name], n)
		} else {
			b.byTarget.Add(t, n)
		}
	}
}

// Remove forgets a note. Its number is never used again.
func (b *Book) Remove(id string) {
	b.Last = max(b.Last, team.IDNumber(id))
	n := b.ByID[id]
	if n == nil {
		return
	}
	isIt := func(m *Note) bool { return m == n }
	b.All = slices.DeleteFunc(b.All, isIt)
	b.ByAuthor[n.Author] = slices.DeleteFunc(b.ByAuthor[n.Author], isIt)
	delete(b.ByID, id)
	b.ByWords.Remove(n)
	for _, t := range n.Targets {
		if name, ok := bareName(t); ok {
			b.byName[name] = slices.DeleteFunc(b.byName[name], isIt)
		} else {
			b.byTarget.Remove(t, n)
		}
	}
}

// About returns up to limit notes about the targets, newest first.
func (b *Book) About(targets []target.Target, limit int) []*Note {
	best := bounded.Top[*Note]{Limit: limit, Compare: func(m, n *Note) int { return cmp.Compare(n.Seq, m.Seq) }}
	for _, t := range targets {
		for n := range b.byTarget.Overlapping(t) {
			best.Offer(n)
		}
		for _, n := range b.byName[path.Base(t.Key())] {
			best.Offer(n)
		}
	}
	return best.Items
}

// Line attributes and quotes a note, cut to about limit bytes.
func Line(now time.Time, n *Note, limit int) string {
	about := ""
	if len(n.About) > 0 {
		about = " on " + quote.Names(n.About, len(n.About), 3)
	}
	line := fmt.Sprintf(
		"%s noted%s (%s, %s ago): %s",
		n.Author,
		about,
		n.ID,
		quote.Ago(now, n.At),
		quote.Text(n.Text, limit),
	)
	if len(n.Text) > limit {
		line += fmt.Sprintf(" (query %s for the rest)", n.ID)
	}
	return line
}
