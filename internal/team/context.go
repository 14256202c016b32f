package team

import (
	"cmp"
	"fmt"
	"slices"

	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// noteCandidates is how many notes that share words with some work are weighed against it.
const noteCandidates = 24

// handOver gives an agent the earlier notes that bear on some work: the latest
// about its targets, and the best of those that match its words. Notes that it
// has already had keep their places, so older ones do not trickle in later.
func (t *Team) handOver(a *agent, work match.Terms, tags []match.Terms, targets []target.Target) {
	const (
		byTarget = 8
		byWords  = 3
	)
	for _, n := range t.notes.on(targets, byTarget) {
		t.hand(a, n, nil, nil)
	}
	if len(work) == 0 {
		return
	}
	unrelated := func(n *note) bool { return !t.bearing(n.topic, work, tags, t.strictness(Context)).Relevant() }
	for _, n := range firstN(slices.DeleteFunc(t.notes.byWords.Search(work, noteCandidates), unrelated), byWords) {
		t.hand(a, n, work, tags)
	}
}

// hand tells an agent of a note that bears on the given work or, if its words do
// not, on a target.
func (t *Team) hand(a *agent, n *note, work match.Terms, tags []match.Terms) {
	if a.knows(n) {
		return
	}
	why := &Reason{Rule: "note-on-target", Facts: []string{"note " + n.id + " is about a target that the agent touches or names"}}
	if b := t.bearing(n.topic, work, tags, t.strictness(Context)); b.Relevant() {
		why = &Reason{
			Rule: "note-on-work", Score: b.Covered, Threshold: b.Needed,
			Facts: []string{fmt.Sprintf("note %s covers %.0f%% of the agent's words, weighed by rarity", n.id, 100*b.Covered)},
		}
	}
	t.raise(a, Alert{Kind: Context, With: []Name{n.author}, ID: n.id, Why: why})
}

// knows reports whether the agent wrote a note, or has been handed it.
func (a *agent) knows(n *note) bool { return n.author == a.Name && n.seq > a.Began || a.Heard[n.id] }

// bearing says how much a topic bears on work with the given terms and domain tags.
func (t *Team) bearing(p topic, work match.Terms, tags []match.Terms, strictness float64) match.Relevance {
	const (
		byTag     = 0.4
		strictest = 0.5 // is added to what is needed, as a part of it
	)
	b := t.notes.byWords.Relevance(p.terms, work)
	switch {
	case slices.ContainsFunc(p.tags, work.HasAll):
		b.Covered = 1
	case slices.ContainsFunc(tags, func(tag match.Terms) bool { return p.terms.HasAll(tag) && t.notes.byWords.Rare(tag) }):
		b.Covered, b.Needed = max(b.Covered, byTag), min(b.Needed, byTag)
	}
	b.Needed *= 1 + strictest*strictness
	return b
}

// concerned returns the live agents that a topic bears on, the most concerned
// first: those that change its targets, then by their intents.
func (t *Team) concerned(p topic, strictness float64) []*agent {
	const (
		candidates = 100
		changing   = 2.0
		reading    = 0.3
	)
	scores := make(map[*agent]float64)
	for _, a := range t.intents.Search(p.terms, candidates) {
		if b := t.bearing(p, a.topic, a.tags, strictness); b.Relevant() {
			scores[a] = b.Covered
		}
	}
	horizon := t.horizon()
	for _, name := range p.targets {
		for c := range t.claims.Overlapping(name) {
			if c.active(horizon) {
				scores[c.agent] = max(scores[c.agent], changing)
			} else if c.Read > horizon {
				scores[c.agent] = max(scores[c.agent], reading)
			}
		}
	}
	var found []*agent
	for a := range scores {
		if t.live(a) {
			found = append(found, a)
		}
	}
	slices.SortFunc(found, func(a, b *agent) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), byRecency(a, b)) })
	return found
}

// contextText words a note for an alert, or returns "" if it has been forgotten.
func (t *Team) contextText(q *queued) string {
	n := t.notes.byID[q.ID]
	if n == nil {
		return ""
	}
	return t.noteLine(n, MaxMessage)
}
