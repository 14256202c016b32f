package team

import (
	"cmp"
	"math"
	"path"
	"slices"
	"time"

	"huddle/internal/conflict/generated"
	"huddle/internal/team/match"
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
	similarTerms = 2
)

// A Resemblance is how far another's work, under way or finished, is like an agent's own.
type Resemblance struct {
	With Name
	match.Similarity

	agent    *agent // nil if the work is finished
	job      *job   // nil if it is not
	intent   Seq
	text     string
	prompted bool
	files    fileEvidence
	odds     float64 // of all the evidence
}

// Resemblances returns what the rule for duplicates weighs for an agent's intent,
// the likeliest first. It changes nothing.
func (t *Team) Resemblances(name Name, now time.Time) []Resemblance {
	t.now = now
	if a := t.agent(name); a != nil {
		return t.resemblances(a, &a.work)
	}
	return nil
}

func (t *Team) resemblances(a *agent, work *match.Work) []Resemblance {
	const mostLive, mostFinished = 8, 4
	var (
		found  []Resemblance
		rivals []*match.Work
		query  = work.Spellings()
	)
	for _, b := range t.intents.SearchFunc(query, mostLive, func(b *agent) bool { return !kin(a, b) && t.live(b) }) {
		found = append(found, Resemblance{With: b.Name, agent: b, intent: b.Intent.ID, text: b.Intent.Text, prompted: b.Intent.Prompted})
		rivals = append(rivals, &b.work)
	}
	live := len(rivals)
	for _, j := range t.history.byWords.SearchFunc(query, mostFinished, func(j *job) bool { return t.redoable(j, a) }) {
		found = append(found, Resemblance{With: j.Agent, job: j, intent: j.ID, text: j.Intent, prompted: j.Prompted})
		rivals = append(rivals, new(t.words.Work(j.Intent)))
	}
	holders := func(term match.Term) int {
		n := t.intents.Holders(term, a)
		for _, finished := range rivals[live:] {
			if finished.Terms.Has(term) {
				n++
			}
		}
		return n
	}
	for i, l := range match.Compare(work, rivals, holders) {
		r := &found[i]
		r.Similarity = l
		t.weigh(a, r)
	}
	slices.SortStableFunc(found, func(r, s Resemblance) int { return cmp.Compare(s.odds, r.odds) })
	return found
}

// weigh adds the evidence of files to that of words.
func (t *Team) weigh(a *agent, r *Resemblance) {
	if r.odds = t.sameness.Odds(r.Similarity); r.Distinct != "" { // at most a near miss
		r.odds = min(r.odds, t.sameness.Threshold) - 1
		return
	}
	if r.odds+sameFileOdds < t.sameness.Threshold {
		return
	}
	theirs := footprint{}
	if r.job != nil {
		theirs.changed = r.job.Changed
	} else {
		theirs = t.footprint(r.agent)
	}
	if files := compareFiles(t.footprint(a), theirs); files.odds < 0 || len(r.Shared) >= similarTerms {
		r.files, r.odds = files, r.odds+files.odds
	}
}

func (t *Team) duplicateThreshold() float64 {
	return t.sameness.Threshold + strictestOdds*t.strictness(Duplicate)
}

// chance turns log-odds into a score from 0 to 1.
func chance(odds float64) float64 { return math.Round(1000/(1+math.Exp(-odds))) / 1000 }

// A footprint is the targets of a piece of work.
type footprint struct {
	declared, changed []target.Target
	claims            map[string]*claim // nil if the work is over
	since             stamp
}

func (t *Team) footprint(a *agent) footprint {
	f := footprint{declared: firstN(a.Intent.Domain, maxJobTargets), claims: a.claims, since: max(stampOf(a.Intent.Since), t.horizon()+1)}
	for _, c := range a.latest {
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
		return slices.DeleteFunc(slices.Concat(targets...), func(name target.Target) bool { return name.IsTag() || generated.Name(string(name)) })
	}
	ours, theirs := telling(f.declared, f.changed), telling(g.declared, g.changed)
	for _, name := range slices.Concat(ours, theirs) {
		folder := name.IsPath() && path.Ext(string(name)) == "" && !slices.Contains(f.changed, name) && !slices.Contains(g.changed, name)
		if !folder && f.has(name) && g.has(name) {
			return fileEvidence{sameFileOdds, "both change " + Show(name)}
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
