package stats

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
)

// bucketSpan divides the hours and days of every time zone.
const bucketSpan = 15 * time.Minute

// A Bucket counts the alerts of one kind that were delivered in one span of time, so
// that no count needs the log.
type Bucket struct {
	Start team.Stamp     `json:"start"`
	Kind  team.AlertKind `json:"kind"`
	team.Counts
}

// Search returns where the bucket for a time and kind is or would be, and whether it is there.
func (book *Book) Search(delivered time.Time, kind team.AlertKind) (int, bool) {
	return slices.BinarySearchFunc(
		book.Buckets,
		team.StampOf(delivered.Truncate(bucketSpan)),
		func(b *Bucket, start team.Stamp) int {
			return cmp.Or(cmp.Compare(b.Start, start), cmp.Compare(b.Kind, kind))
		},
	)
}

// bucketFor returns the one for a delivery. In starting one, it drops those past [team.Retention].
func (book *Book) bucketFor(delivered time.Time, kind team.AlertKind) *Bucket {
	i, found := book.Search(delivered, kind)
	if found {
		return book.Buckets[i]
	}
	b := &Bucket{Start: team.StampOf(delivered.Truncate(bucketSpan)), Kind: kind}
	old, _ := book.Search(delivered.Add(-team.Retention), "")
	book.Buckets = slices.Insert(book.Buckets, i, b)[old:]
	return b
}

// count applies a verdict to the bucket of its alert's delivery.
func (book *Book) count(j *team.Judgement) {
	if i, found := book.Search(j.Delivered, j.Kind); found {
		book.Buckets[i].AddVerdict(j.Verdict, 1)
		book.Buckets[i].AddVerdict(j.Was, -1)
	}
}

// Since returns a bucket's counts, less the recent alerts that came before a time.
func (book *Book) Since(b *Bucket, from time.Time) team.Counts {
	c := b.Counts
	if b.Start >= team.StampOf(from) {
		return c
	}
	for _, s := range book.Recent {
		if s.Kind == b.Kind && s.Delivered != nil && s.Delivered.Before(from) && team.StampOf(*s.Delivered) >= b.Start {
			c.Add(team.Counts{Sent: -1, Tokens: -s.Tokens})
			c.AddVerdict(s.Verdict, -1)
		}
	}
	return c
}

// WithCounts adds counts to those of one kind, in a list that is sorted by kind.
func WithCounts(kinds []team.KindCounts, kind team.AlertKind, c team.Counts) []team.KindCounts {
	i, found := slices.BinarySearchFunc(
		kinds,
		kind,
		func(k team.KindCounts, kind team.AlertKind) int { return cmp.Compare(k.Kind, kind) },
	)
	if !found {
		kinds = slices.Insert(kinds, i, team.KindCounts{Kind: kind})
	}
	kinds[i].Add(c)
	return kinds
}
