package modelinput

import (
	"cmp"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/match"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

const (
	maxNearMisses = 3   // of each kind
	nearOdds      = 0.5 // under the threshold for related work
	nearBearing   = 0.5 // of what a note needs to be handed over
)

// NearMisses returns the other intents and the notes that scored a little under
// the threshold against an agent's intent, the closest first. It leaves out what
// the agent has been told. It is worked out when asked, and changes nothing.
func NearMisses(st *state.State, name team.Name) []team.NearMiss {
	a := st.Agent(name)
	if a == nil || !st.Live(a) || a.Intent.Text == "" {
		return nil
	}
	var notes []team.NearMiss
	for _, n := range st.Notes.ByWords.Search(a.Topic, state.NoteCandidates) {
		if m, ok := nearNote(st, a, n); ok {
			notes = append(notes, m)
		}
	}
	return append(closest(nearDuplicates(st, a)), closest(notes)...)
}

// NoteNearMisses returns, for a note, whether it nearly read as a call for help,
// and the agents whose intents it nearly bore on. It too changes nothing.
func NoteNearMisses(st *state.State, id string) []team.NearMiss {
	n := st.Notes.ByID[id]
	if n == nil {
		return nil
	}
	var misses []team.NearMiss
	for _, a := range st.Intents.SearchFunc(n.Terms, state.NoteCandidates, st.Live) {
		if m, ok := nearNote(st, a, n); ok {
			misses = append(misses, m)
		}
	}
	misses = closest(misses)
	if match.ReadHelpRequest(n.Text).Partial() {
		// It has one of the two things that a call for help needs.
		request := team.NearMiss{
			Kind:      team.TicketAlert,
			Agent:     n.Author,
			With:      n.Author,
			Note:      n.ID,
			Text:      quote.Clip(n.Text, quote.Long),
			Score:     1,
			Threshold: 2,
		}
		misses = slices.Insert(misses, 0, request)
	}
	return misses
}

func nearNote(st *state.State, a *state.Agent, n *notes.Note) (team.NearMiss, bool) {
	b := st.Relevance(n.Topic, a.Topic, a.Tags, st.Strictness(team.Context))
	return team.NearMiss{
		Kind: team.Context, Agent: a.Name, With: n.Author, Note: n.ID,
		Text: quote.Clip(n.Text, quote.Long), Prompted: a.Intent.Prompted, Score: b.Covered, Threshold: b.Needed,
	}, !a.KnowsNote(n) && b.Covered < b.Needed && b.Covered >= nearBearing*b.Needed
}

// nearDuplicates returns the live work that words could not prove to be the same. Its threshold is
// certainty, which no score reaches.
func nearDuplicates(st *state.State, a *state.Agent) (misses []team.NearMiss) {
	for _, r := range duplicates.Find(st, a, &a.Work) {
		near := !r.Same && r.Odds >= st.Sameness.Threshold-nearOdds
		if r.Job != nil || !near || slices.Contains(a.Told[state.DuplicateTopic], r.Intent) {
			continue
		}
		misses = append(misses, team.NearMiss{
			Kind: team.Duplicate, Agent: a.Name, With: r.With, Text: quote.Clip(r.Text, quote.Long),
			Prompted: a.Intent.Prompted || r.Prompted, Score: duplicates.Chance(r.Odds), Threshold: 1,
		})
	}
	return misses
}

func closest(misses []team.NearMiss) []team.NearMiss {
	slices.SortStableFunc(
		misses,
		func(m, n team.NearMiss) int { return cmp.Compare(n.Score/n.Threshold, m.Score/m.Threshold) },
	)
	return bounded.First(misses, maxNearMisses)
}
