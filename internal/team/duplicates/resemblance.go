// Package duplicates scores how likely it is that an agent's work repeats another's, from the words of their
// intents and the files that they change.
package duplicates

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"huddle/internal/conflict/generated"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/match"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// What other evidence adds to the log-odds that words give. The data that the
// words are tuned on names no files, so these are judged rather than fitted.
const (
	sameFileOdds      = 2.5
	changesApartOdds  = -2.5 // either may yet come to the other's files
	declaredApartOdds = -5.0
	strictestOdds     = 1.0 // added to the threshold

	// similarTerms must be shared for a common file to count: one is often only its name.
	SimilarTerms = 2
)

// A Resemblance is how far another's work, under way or finished, is like an agent's own.
type Resemblance struct {
	With team.Name
	match.Similarity

	Agent     *state.Agent // nil if the work is finished
	Job       *history.Job // nil if it is not
	Intent    team.Seq
	Text      string
	Prompted  bool
	files     fileEvidence
	TotalOdds float64 // of all the evidence
}

// weigh adds the evidence of files to that of words.
func weigh(st *state.State, a *state.Agent, r *Resemblance) {
	r.TotalOdds = st.Sameness.Odds(r.Similarity)
	if r.Distinct != "" { // at most a near miss
		r.TotalOdds = min(r.TotalOdds, st.Sameness.Threshold) - 1
		return
	}
	if r.TotalOdds+sameFileOdds < st.Sameness.Threshold {
		return
	}
	theirs := footprint{}
	if r.Job != nil {
		theirs.changed = r.Job.Changed
	} else {
		theirs = footprintOf(st, r.Agent)
	}
	if files := compareFiles(footprintOf(st, a), theirs); files.odds < 0 || len(r.Shared) >= SimilarTerms {
		r.files = files
		r.TotalOdds = r.TotalOdds + files.odds
	}
}

// Chance turns log-odds into a score from 0 to 1.
func Chance(odds float64) float64 { return math.Round(1000/(1+math.Exp(-odds))) / 1000 }

// A footprint is the targets of a piece of work.
type footprint struct {
	declared, changed []target.Target
	claims            map[string]*state.Claim // nil if the work is over
	since             team.Stamp
}

func footprintOf(st *state.State, a *state.Agent) footprint {
	f := footprint{
		declared: bounded.First(a.Intent.Domain, history.MaxTargets),
		claims:   a.Claims,
		since:    max(team.StampOf(a.Intent.Since), st.Cutoff()+1),
	}
	for _, c := range a.Latest {
		if c.Changed >= f.since {
			f.changed = append(f.changed, c.Target)
		}
	}
	return f
}

// has also knows the changes that are too old to be listed.
func (f footprint) has(name target.Target) bool {
	if c := f.claims[name.Key()]; c != nil {
		return c.Declared || c.Changed >= f.since
	}
	return slices.ContainsFunc(f.changed, func(own target.Target) bool { return own.Key() == name.Key() })
}

type fileEvidence struct {
	odds float64
	fact string
}

// compareFiles leaves out tags and generated files, which any work may have in
// common. A folder in common is evidence neither way.
func compareFiles(f, g footprint) fileEvidence {
	telling := func(targets ...[]target.Target) []target.Target {
		common := func(name target.Target) bool { return name.IsTag() || generated.Name(string(name)) }
		return slices.DeleteFunc(slices.Concat(targets...), common)
	}
	ours := telling(f.declared, f.changed)
	theirs := telling(g.declared, g.changed)
	for _, name := range slices.Concat(ours, theirs) {
		changed := slices.Contains(f.changed, name) || slices.Contains(g.changed, name)
		folder := name.IsPath() && path.Ext(string(name)) == "" && !changed
		if !folder && f.has(name) && g.has(name) {
			return fileEvidence{sameFileOdds, "both change " + quote.Name(name)}
		}
	}
	meets := func(name target.Target) bool { return slices.ContainsFunc(theirs, name.Overlaps) }
	paths := func(targets []target.Target) bool { return slices.ContainsFunc(targets, target.Target.IsPath) }
	switch {
	case !paths(ours) || !paths(theirs) || slices.ContainsFunc(ours, meets):
		return fileEvidence{}
	case paths(f.declared) && paths(g.declared):
		return fileEvidence{declaredApartOdds, "their domains have no file in common"}
	}
	return fileEvidence{changesApartOdds, "they have no file in common so far"}
}

// Find compares an agent's work with the nearest live and finished work, and returns the likeliest first.
func Find(st *state.State, a *state.Agent, work *match.Work) []Resemblance {
	const mostLive, mostFinished = 8, 4
	var (
		found  []Resemblance
		others []*match.Work
		query  = work.Spellings()
	)
	atWork := func(b *state.Agent) bool { return !state.SameFamily(a, b) && st.Live(b) }
	for _, b := range st.Intents.SearchFunc(query, mostLive, atWork) {
		found = append(
			found,
			Resemblance{With: b.Name, Agent: b, Intent: b.Intent.ID, Text: b.Intent.Text, Prompted: b.Intent.Prompted},
		)
		others = append(others, &b.Work)
	}
	live := len(others)
	redoable := func(j *history.Job) bool { return Redoable(st, j, a) }
	for _, j := range st.History.ByWords.SearchFunc(query, mostFinished, redoable) {
		found = append(found, Resemblance{With: j.Agent, Job: j, Intent: j.ID, Text: j.Intent, Prompted: j.Prompted})
		others = append(others, new(st.Words.Work(j.Intent)))
	}
	holders := func(term match.Term) int {
		n := st.Intents.Holders(term, a)
		for _, finished := range others[live:] {
			if finished.Terms.Has(term) {
				n++
			}
		}
		return n
	}
	for i, l := range match.Compare(work, others, holders) {
		r := &found[i]
		r.Similarity = l
		weigh(st, a, r)
	}
	slices.SortStableFunc(found, func(r, s Resemblance) int { return cmp.Compare(s.TotalOdds, r.TotalOdds) })
	return found
}

// Threshold returns the log-odds from which two pieces of work are now reported as duplicates.
func Threshold(st *state.State) float64 {
	return st.Sameness.Threshold + strictestOdds*st.Strictness(team.Duplicate)
}

// Reason names the shared words only if no prompt gave them.
func Reason(st *state.State, r Resemblance, prompted bool) *team.Reason {
	const shown = 8
	why := &team.Reason{Rule: "same-work", Score: Chance(r.TotalOdds), Threshold: Chance(Threshold(st))}
	shared := fmt.Sprintf("words in common: %d", len(r.Shared))
	if !prompted && !r.Prompted && len(r.Shared) > 0 {
		shared = "words in common: " + quote.Text(quote.List(r.Shared, len(r.Shared), shown), quote.Short)
	}
	why.Facts = []string{
		shared,
		fmt.Sprintf("spelled %.0f%% alike, and the nearest other work %.0f%%", 100*r.Spelling, 100*r.RunnerUp),
	}
	if r.files.fact != "" {
		why.Facts = append(why.Facts, r.files.fact)
	}
	if r.Job != nil {
		why.Rule = "finished-work"
	}
	return why
}

// Of returns what the rule for duplicates weighs for an agent's intent, the likeliest first.
func Of(st *state.State, name team.Name) []Resemblance {
	if a := st.Agent(name); a != nil {
		return Find(st, a, &a.Work)
	}
	return nil
}
