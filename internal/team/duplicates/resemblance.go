// Package duplicates finds the work that is like an agent's own. Words can prove only the plainest
// duplicates, but they rank well, so it also finds the nearest work for the agent's model to judge.
package duplicates

import (
	"cmp"
	"fmt"
	"math"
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

// A Resemblance is how far another's work, under way or finished, is like an agent's own.
type Resemblance struct {
	With team.Name
	match.Similarity

	Agent    *state.Agent // nil if the work is finished
	Job      *history.Job // nil if it is not
	Intent   team.Seq
	Text     string
	Prompted bool

	Odds float64 // the log-odds that it is the same work, by which it is ranked
	Same bool    // it is near certain to be
}

// Find compares an agent's work with the nearest live and finished work, and returns the likeliest first.
func Find(st *state.State, a *state.Agent, work *match.Work) []Resemblance {
	const mostLive, mostFinished = 8, 4
	query := work.Spellings()
	atWork := func(b *state.Agent) bool { return isOtherAtWork(st, a, b) }
	redoable := func(j *history.Job) bool { return Redoable(st, j, a) }
	agents := st.Intents.SearchFunc(query, mostLive, atWork)
	jobs := st.History.ByWords.SearchFunc(query, mostFinished, redoable)

	finished := make([]match.Work, len(jobs))
	for i, j := range jobs {
		finished[i] = st.Words.Work(j.Intent)
	}
	holders := func(term match.Term) int {
		n := st.Intents.Holders(term, a)
		for i := range finished {
			if finished[i].Terms.Has(term) {
				n++
			}
		}
		return n
	}
	found := make([]Resemblance, 0, len(agents)+len(jobs))
	for _, b := range agents {
		found = append(found, Resemblance{
			With: b.Name, Agent: b, Intent: b.Intent.ID, Text: b.Intent.Text, Prompted: b.Intent.Prompted,
			Similarity: match.Compare(work, &b.Work, holders),
		})
	}
	for i, j := range jobs {
		found = append(found, Resemblance{
			With: j.Agent, Job: j, Intent: j.ID, Text: j.Intent, Prompted: j.Prompted,
			Similarity: match.Compare(work, &finished[i], holders),
		})
	}
	for i := range found {
		r := &found[i]
		r.Odds = st.Sameness.Odds(r.Similarity)
		r.Same = r.Agreement >= Threshold(st) && (r.Agent == nil || !declaredApart(a, r.Agent))
	}
	slices.SortStableFunc(found, func(r, s Resemblance) int { return cmp.Compare(s.Odds, r.Odds) })
	return found
}

// Of is [Find] for the intent of the agent with a name.
func Of(st *state.State, name team.Name) []Resemblance {
	if a := st.Agent(name); a != nil {
		return Find(st, a, &a.Work)
	}
	return nil
}

func isOtherAtWork(st *state.State, a, b *state.Agent) bool {
	return !state.SameFamily(a, b) && st.Live(b)
}

// Threshold returns the [match.Similarity.Agreement] from which work is now reported as a duplicate.
func Threshold(st *state.State) float64 {
	return match.NearCertain + (1-match.NearCertain)*st.Strictness(team.Duplicate)
}

// declaredApart reports whether two agents have each said which files they will change, and have none
// in common. The converse proves nothing: different features of the same code share their files.
func declaredApart(a, b *state.Agent) bool {
	ours := DeclaredFiles(a)
	theirs := DeclaredFiles(b)
	meets := func(name target.Target) bool { return slices.ContainsFunc(theirs, name.Overlaps) }
	return len(ours) > 0 && len(theirs) > 0 && !slices.ContainsFunc(ours, meets)
}

// DeclaredFiles returns the first files and folders of an agent's domain, less those that any work may
// change, such as a lock file.
func DeclaredFiles(a *state.Agent) (files []target.Target) {
	for _, name := range bounded.First(a.Intent.Domain, history.MaxTargets) {
		if name.IsPath() && !generated.Name(string(name)) {
			files = append(files, name)
		}
	}
	return files
}

// Chance turns log-odds into a score from 0 to 1.
func Chance(odds float64) float64 { return rounded(1 / (1 + math.Exp(-odds))) }

func rounded(score float64) float64 { return math.Round(1000*score) / 1000 }

// Reason explains a duplicate. Prompted is set if the agent's own work is known from a prompt.
func Reason(st *state.State, r Resemblance, prompted bool) *team.Reason {
	why := &team.Reason{
		Rule: "same-work", Score: rounded(r.Agreement), Threshold: rounded(Threshold(st)),
		Facts: []string{sharedWords(r, prompted), "one says nothing that the other does not"},
	}
	if r.Job != nil {
		why.Rule = "finished-work"
	}
	return why
}

// sharedWords names the words in common only if no prompt gave them.
func sharedWords(r Resemblance, prompted bool) string {
	const shown = 8
	if prompted || r.Prompted {
		return fmt.Sprintf("words in common: %d", len(r.Shared))
	}
	return "words in common: " + quote.Text(quote.List(r.Shared, len(r.Shared), shown), quote.Short)
}
