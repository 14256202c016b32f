package rules

import (
	"fmt"
	"slices"
	"strconv"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/match"
	"huddle/internal/team/notes"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

func (t *Team) share(a *state.Agent, n team.Note) (string, error) {
	if len(t.state.Notes.All) >= team.MaxNotes {
		return "", fault.New(
			fault.Limit,
			"the team is at its limit of %d notes: the person can delete some with huddle forget",
			team.MaxNotes,
		)
	}
	if overShare(
		a.Member,
		team.MaxNotes,
		len(t.state.Notes.All),
		slices.Values(t.state.Notes.All),
		func(n *notes.Note) team.Name { return n.Author },
	) {
		return "", errOverShare(a.Member, team.MaxNotes, "notes")
	}
	id := "n" + strconv.Itoa(t.state.Notes.Last+1)
	t.emit(team.Event{Kind: team.Shared, Agent: a.Name, ID: id, Text: n.Text, Targets: n.About})
	shared := t.state.Notes.ByID[id]
	if !a.Name.IsPerson() {
		t.escalate(a, shared)
	}
	for _, b := range t.state.Concerned(shared.Topic, t.state.Strictness(team.Context)) {
		t.handNote(b, shared, b.Topic, b.Tags)
	}
	return id, nil
}

// handOver gives an agent the earlier notes that bear on some work: the latest
// about its targets, and the best of those that match its words. Notes that it
// has already had keep their places, so older ones do not trickle in later.
func (t *Team) handOver(a *state.Agent, work match.Terms, tags []match.Terms, targets []target.Target) {
	const (
		byTarget = 8
		byWords  = 3
	)
	for _, n := range t.state.Notes.About(targets, byTarget) {
		t.handNote(a, n, nil, nil)
	}
	if len(work) == 0 {
		return
	}
	unrelated := func(n *notes.Note) bool {
		return !t.state.Relevance(n.Topic, work, tags, t.state.Strictness(team.Context)).Relevant()
	}
	candidates := t.state.Notes.ByWords.Search(work, state.NoteCandidates)
	for _, n := range bounded.First(slices.DeleteFunc(candidates, unrelated), byWords) {
		t.handNote(a, n, work, tags)
	}
}

// handNote tells an agent of a note that bears on the given work or, if its words do
// not, on a target.
func (t *Team) handNote(a *state.Agent, n *notes.Note, work match.Terms, tags []match.Terms) {
	if a.KnowsNote(n) {
		return
	}
	why := &team.Reason{
		Rule:  "note-on-target",
		Facts: []string{"note " + n.ID + " is about a target that the agent touches or names"},
	}
	if b := t.state.Relevance(n.Topic, work, tags, t.state.Strictness(team.Context)); b.Relevant() {
		why = &team.Reason{
			Rule:      "note-on-work",
			Score:     b.Covered,
			Threshold: b.Needed,
			Facts: []string{
				fmt.Sprintf("note %s covers %.0f%% of the agent's words, weighed by rarity", n.ID, 100*b.Covered),
			},
		}
	}
	t.raise(a, team.Alert{Kind: team.Context, With: []team.Name{n.Author}, ID: n.ID, Why: why})
}
