package team

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// maxMentions bounds the paths taken from one text.
const maxMentions = 20

// A topic is what a note or ticket is about.
type topic struct {
	terms   match.Terms
	targets []target.Target // those given, and the paths that the text names
	tags    []match.Terms   // of each given target that is not a path
}

func topicOf(text string, about []target.Target, words *match.Analyzer) topic {
	var p topic
	texts := []string{text}
	for _, name := range about {
		texts, p.targets = append(texts, string(name)), append(p.targets, name)
		if !name.IsPath() {
			p.tags = append(p.tags, words.Terms(string(name)))
		}
	}
	for _, name := range target.Mentions(text, maxMentions) {
		if !slices.Contains(p.targets, name) {
			p.targets = append(p.targets, name)
		}
	}
	for _, name := range p.targets {
		// "checkout.py" is that file in whatever folder.
		if name.IsPath() && !strings.ContainsAny(string(name), "/*") {
			p.targets = append(p.targets, "**/"+name)
		}
	}
	p.terms = words.Spellings(texts...)
	return p
}

// A note is a [Note] that has been shared.
type note struct {
	Note
	topic
	id     string
	seq    Seq
	author Name
	at     time.Time
}

// A notebook holds a team's notes.
type notebook struct {
	last     int     // the number of the latest, even if it has been forgotten
	all      []*note // oldest first
	byID     map[string]*note
	byAuthor map[Name][]*note
	byTarget target.Tree[*note]
	byName   map[string][]*note // by the bare file names that they mention
	byWords  match.Index[*note]
}

// bareName returns the file name of a target that stands for it in any folder.
// Such globs are too many to try one by one.
func bareName(t target.Target) (string, bool) {
	name, ok := strings.CutPrefix(t.Key(), "**/")
	return name, ok && !strings.ContainsAny(name, "/*?{")
}

func (b *notebook) add(e Event, words *match.Analyzer) {
	if b.byID == nil {
		b.byID, b.byAuthor, b.byName = make(map[string]*note), make(map[Name][]*note), make(map[string][]*note)
	}
	n := &note{Note{e.Text, e.Targets}, topicOf(e.Text, e.Targets, words), e.ID, e.Seq, e.Agent, e.At}
	b.last, b.all, b.byID[n.id] = max(b.last, number(n.id)), append(b.all, n), n
	b.byAuthor[n.author] = append(b.byAuthor[n.author], n)
	b.byWords.Put(n, n.terms)
	for _, t := range n.targets {
		if name, ok := bareName(t); ok {
			b.byName[name] = append(b.byName[name], n)
		} else {
			b.byTarget.Add(t, n)
		}
	}
}

func (b *notebook) remove(id string) {
	b.last = max(b.last, number(id))
	n := b.byID[id]
	if n == nil {
		return
	}
	isIt := func(m *note) bool { return m == n }
	b.all = slices.DeleteFunc(b.all, isIt)
	b.byAuthor[n.author] = slices.DeleteFunc(b.byAuthor[n.author], isIt)
	delete(b.byID, id)
	b.byWords.Remove(n)
	for _, t := range n.targets {
		if name, ok := bareName(t); ok {
			b.byName[name] = slices.DeleteFunc(b.byName[name], isIt)
		} else {
			b.byTarget.Remove(t, n)
		}
	}
}

// on returns up to limit notes about the targets, newest first.
func (b *notebook) on(targets []target.Target, limit int) []*note {
	best := top[*note]{limit: limit, before: func(m, n *note) int { return cmp.Compare(n.seq, m.seq) }}
	for _, t := range targets {
		for n := range b.byTarget.Overlapping(t) {
			best.offer(n)
		}
		for _, n := range b.byName[path.Base(t.Key())] {
			best.offer(n)
		}
	}
	return best.items
}

// number returns the number in an id such as "n12" or "t3", or 0.
func number(id string) int {
	n, _ := strconv.Atoi(strings.TrimLeft(id, "ntNT#"))
	return n
}

func (t *Team) share(a *agent, n Note) (string, error) {
	if len(t.notes.all) >= MaxNotes {
		return "", fault.New(fault.Limit, "the team is at its limit of %d notes: the person can delete some with huddle forget", MaxNotes)
	}
	if overShare(a.Member, MaxNotes, len(t.notes.all), slices.Values(t.notes.all), func(n *note) Name { return n.author }) {
		return "", errOverShare(a.Member, MaxNotes, "notes")
	}
	id := "n" + strconv.Itoa(t.notes.last+1)
	t.emit(Event{Kind: Shared, Agent: a.Name, ID: id, Text: n.Text, Targets: n.About})
	shared := t.notes.byID[id]
	if !a.Name.IsPerson() {
		t.escalate(a, shared)
	}
	for _, b := range t.concerned(shared.topic, t.strictness(Context)) {
		t.hand(b, shared, b.topic, b.tags)
	}
	return id, nil
}

// noteLine attributes and quotes a note, cut to about limit bytes.
func (t *Team) noteLine(n *note, limit int) string {
	about := ""
	if len(n.About) > 0 {
		about = " on " + showAll(n.About, len(n.About), 3)
	}
	line := fmt.Sprintf("%s noted%s (%s, %s ago): %s", n.author, about, n.id, Ago(t.now, n.at), quote(n.Text, limit))
	if len(n.Text) > limit {
		line += fmt.Sprintf(" (query %s for the rest)", n.id)
	}
	return line
}
