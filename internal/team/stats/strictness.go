package stats

import (
	"math"
	"time"

	"huddle/internal/team"
)

// A team is penalised for ignoring alerts of a kind. The penalty is a length of time, so that it runs out
// by itself, even when a strict threshold lets through nothing to act on.
const (
	ignoredPenalty = 12 * time.Hour
	actedCredit    = 2 * ignoredPenalty  // so it grows only if more than two in three are ignored
	freePenalty    = 5 * ignoredPenalty  // up to here, nothing changes
	maxPenalty     = 15 * ignoredPenalty // it goes no higher
)

// Penalize applies a verdict to the penalty for its kind of alert.
func (book *Book) Penalize(j *team.Judgement, at time.Time) {
	change := penalty(j.Verdict) - penalty(j.Was)
	if change == 0 {
		return
	}
	if book.Penalties == nil {
		book.Penalties = make(map[team.AlertKind]team.Stamp)
	}
	penalty := max(book.Penalties[j.Kind].Time().Sub(at), 0)
	book.Penalties[j.Kind] = team.StampOf(at.Add(min(penalty+change, maxPenalty)))
}

func penalty(v team.Verdict) time.Duration {
	switch v {
	case team.Ignored:
		return ignoredPenalty
	case team.ActedOn:
		return -actedCredit
	default:
		return 0
	}
}

// Strictness says how far to raise the threshold for a kind of alert: from 0, as tuned, to 1, the
// strictest allowed.
func (book *Book) Strictness(kind team.AlertKind, now time.Time) float64 {
	until, ok := book.Penalties[kind]
	if !ok {
		return 0
	}
	over := float64(until.Time().Sub(now)-freePenalty) / float64(maxPenalty-freePenalty)
	return math.Round(100*min(max(over, 0), 1)) / 100
}
