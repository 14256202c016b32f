package state

import (
	"cmp"
	"slices"

	"huddle/internal/team/match"
	"huddle/internal/team/notes"
)

// Relevance says how much a topic bears on work with the given terms and domain tags.
func (st *State) Relevance(p notes.Topic, work match.Terms, tags []match.Terms, strictness float64) match.Relevance {
	const (
		byTag     = 0.4
		strictest = 0.5 // is added to what is needed, as a part of it
	)
	b := st.Notes.ByWords.Relevance(p.Terms, work)
	hasRareTag := func(tag match.Terms) bool { return p.Terms.HasAll(tag) && st.Notes.ByWords.Rare(tag) }
	switch {
	case slices.ContainsFunc(p.Tags, work.HasAll):
		b.Covered = 1
	case slices.ContainsFunc(tags, hasRareTag):
		b.Covered = max(b.Covered, byTag)
		b.Needed = min(b.Needed, byTag)
	}
	b.Needed *= 1 + strictest*strictness
	return b
}

// Concerned returns the live agents that a topic bears on, the most concerned
// first: those that change its targets, then by their intents.
func (st *State) Concerned(p notes.Topic, strictness float64) []*Agent {
	const (
		candidates = 100
		changing   = 2.0
		reading    = 0.3
	)
	scores := make(map[*Agent]float64)
	for _, a := range st.Intents.Search(p.Terms, candidates) {
		if b := st.Relevance(p, a.Topic, a.Tags, strictness); b.Relevant() {
			scores[a] = b.Covered
		}
	}
	cutoff := st.Cutoff()
	for _, name := range p.Targets {
		for c := range st.Claims.Overlapping(name) {
			if c.Active(cutoff) {
				scores[c.Agent] = max(scores[c.Agent], changing)
			} else if c.Read > cutoff {
				scores[c.Agent] = max(scores[c.Agent], reading)
			}
		}
	}
	var found []*Agent
	for a := range scores {
		if st.Live(a) {
			found = append(found, a)
		}
	}
	slices.SortFunc(found, func(a, b *Agent) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), ByRecency(a, b)) })
	return found
}

// NoteCandidates is how many notes that share words with some work are weighed against it.
const NoteCandidates = 24
