// Package stats keeps what has come of a team's alerts: a list of the recent ones, counts by time and kind,
// and how strict the team's ignoring of a kind has made that kind's threshold.
package stats

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
)

// A Book holds what has come of a team's alerts. It is part of a snapshot. The zero value is empty.
type Book struct {
	Recent    []*team.Summary               `json:"recent,omitempty"`  // by id
	Penalties map[team.AlertKind]team.Stamp `json:"debts,omitempty"`   // when each will have run out
	Buckets   []*Bucket                     `json:"buckets,omitempty"` // by time, then kind
}

// Apply updates the recent alerts and the counts of verdicts.
func (book *Book) Apply(e *team.Event) {
	if e.IsAlert() {
		if !e.Alert.Known {
			book.Recent = append(book.Recent, team.NewSummary(*e))
			book.Recent = book.Recent[max(len(book.Recent)-team.RecentAlerts, 0):]
		}
		return
	}
	for _, id := range e.Alerts() {
		if s := book.Find(id); s != nil {
			s.Update(*e)
		}
	}
	if e.Kind == team.Judged {
		book.count(e.Judgement)
	}
}

// CountDelivery counts an alert that has been delivered.
func (book *Book) CountDelivery(kind team.AlertKind, at time.Time, tokens int) {
	book.bucketFor(at, kind).Add(team.Counts{Sent: 1, Tokens: tokens})
}

// Find returns a recent alert, or nil.
func (book *Book) Find(id team.Seq) *team.Summary {
	i, ok := slices.BinarySearchFunc(
		book.Recent,
		id,
		func(s *team.Summary, id team.Seq) int { return cmp.Compare(s.ID, id) },
	)
	if !ok {
		return nil
	}
	return book.Recent[i]
}
