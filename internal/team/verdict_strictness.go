package team

import (
	"math"
	"time"
)

// A team runs up a debt by ignoring alerts of a kind. The debt is a length of time,
// so that it runs off by itself, also when a strict threshold lets through nothing
// to act on.
const (
	ignoredCosts = 12 * time.Hour
	actedRepays  = 2 * ignoredCosts  // so it grows only if more than two in three are ignored
	freeDebt     = 5 * ignoredCosts  // up to here, nothing changes
	fullDebt     = 15 * ignoredCosts // it goes no higher
)

// tunable reports whether alerts of a kind are guesses, which a team can have fewer of.
func (k AlertKind) tunable() bool { return k == Duplicate || k == Context }

// strictness says how far to raise the threshold for a kind of alert: from 0, as
// tuned, to 1, the strictest allowed. It is 0 for all but duplicate and context.
func (t *Team) strictness(kind AlertKind) float64 {
	until, ok := t.verdicts.Debts[kind]
	if !ok {
		return 0
	}
	over := float64(until.time().Sub(t.now)-freeDebt) / float64(fullDebt-freeDebt)
	return math.Round(100*min(max(over, 0), 1)) / 100
}

// charge applies a verdict to the team's debt.
func (book *verdictbook) charge(j *Judgement, at time.Time) {
	change := j.Verdict.cost() - j.Was.cost()
	if !j.Kind.tunable() || change == 0 {
		return
	}
	if book.Debts == nil {
		book.Debts = make(map[AlertKind]stamp)
	}
	debt := max(book.Debts[j.Kind].time().Sub(at), 0)
	book.Debts[j.Kind] = stampOf(at.Add(min(debt+change, fullDebt)))
}

func (v Verdict) cost() time.Duration {
	switch v {
	case Ignored:
		return ignoredCosts
	case ActedOn:
		return -actedRepays
	default:
		return 0
	}
}
