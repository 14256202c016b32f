package team

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team/match"
)

// A NearMiss is an alert that a rule nearly raised, and so worth a second opinion.
type NearMiss struct {
	Kind  AlertKind `json:"kind"`  // [Duplicate], [Context], or [TicketAlert] for a note that may call for help
	Agent Name      `json:"agent"` // who would have been told; for a ticket, who would have opened it
	With  Name      `json:"with"`  // whose intent or note it is
	Note  string    `json:"note,omitempty"`

	Text     string `json:"text"`               // of that intent or note, cut short
	Prompted bool   `json:"prompted,omitempty"` // Text or the agent's own intent is from a prompt: see [Event.Prompted]

	Score     float64 `json:"score"`
	Threshold float64 `json:"threshold"`
}

const (
	maxNearMisses = 3   // of each kind
	nearOdds      = 2.5 // under the threshold for a duplicate
	nearBearing   = 0.5 // of what a note needs to be handed over
)

// NearMisses returns the other intents and the notes that scored a little under
// the threshold against an agent's intent, the closest first. It leaves out what
// the agent has been told. It is worked out when asked, and changes nothing.
func (t *Team) NearMisses(name Name, now time.Time) []NearMiss {
	t.now = now
	a := t.agent(name)
	if a == nil || !t.live(a) || a.Intent.Text == "" {
		return nil
	}
	var notes []NearMiss
	for _, n := range t.notes.byWords.Search(a.topic, noteCandidates) {
		if m, ok := t.nearNote(a, n); ok {
			notes = append(notes, m)
		}
	}
	return append(closest(t.nearDuplicates(a)), closest(notes)...)
}

// NoteNearMisses returns, for a note, whether it nearly read as a call for help,
// and the agents whose intents it nearly bore on. It too changes nothing.
func (t *Team) NoteNearMisses(id string, now time.Time) []NearMiss {
	t.now = now
	n := t.notes.byID[id]
	if n == nil {
		return nil
	}
	var misses []NearMiss
	for _, a := range t.intents.SearchFunc(n.terms, noteCandidates, t.live) {
		if m, ok := t.nearNote(a, n); ok {
			misses = append(misses, m)
		}
	}
	misses = closest(misses)
	if match.ReadHelpRequest(n.Text).Partial() {
		// It has one of the two things that a call for help needs.
		plea := NearMiss{Kind: TicketAlert, Agent: n.author, With: n.author, Note: n.id, Text: clip(n.Text, longQuote), Score: 1, Threshold: 2}
		misses = slices.Insert(misses, 0, plea)
	}
	return misses
}

func (t *Team) nearNote(a *agent, n *note) (NearMiss, bool) {
	b := t.bearing(n.topic, a.topic, a.tags, t.strictness(Context))
	return NearMiss{
		Kind: Context, Agent: a.Name, With: n.author, Note: n.id,
		Text: clip(n.Text, longQuote), Prompted: a.Intent.Prompted, Score: b.Covered, Threshold: b.Needed,
	}, !a.knows(n) && b.Covered < b.Needed && b.Covered >= nearBearing*b.Needed
}

func (t *Team) nearDuplicates(a *agent) (misses []NearMiss) {
	threshold := t.duplicateThreshold()
	for _, r := range t.resemblances(a, &a.work) {
		if r.job == nil && r.odds >= threshold-nearOdds && r.odds < threshold && !slices.Contains(a.Told[duplicateTopic], r.intent) {
			misses = append(misses, NearMiss{
				Kind: Duplicate, Agent: a.Name, With: r.With, Text: clip(r.text, longQuote),
				Prompted: a.Intent.Prompted || r.prompted, Score: chance(r.odds), Threshold: chance(threshold),
			})
		}
	}
	return misses
}

func closest(misses []NearMiss) []NearMiss {
	slices.SortStableFunc(misses, func(m, n NearMiss) int { return cmp.Compare(n.Score/n.Threshold, m.Score/m.Threshold) })
	return firstN(misses, maxNearMisses)
}
