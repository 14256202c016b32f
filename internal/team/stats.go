package team

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/fault"
)

// Counts say what came of some alerts that were delivered.
type Counts struct {
	Sent    int `json:"sent"`
	ActedOn int `json:"acted_on"`
	Ignored int `json:"ignored"`
	Unclear int `json:"unclear"`
	Tokens  int `json:"tokens"` // an estimate, as in [Said]
}

// Open returns how many of the alerts await their verdicts.
func (c Counts) Open() int { return c.Sent - c.ActedOn - c.Ignored - c.Unclear }

func (c *Counts) add(d Counts) {
	*c = Counts{c.Sent + d.Sent, c.ActedOn + d.ActedOn, c.Ignored + d.Ignored, c.Unclear + d.Unclear, c.Tokens + d.Tokens}
}

func (c *Counts) addVerdict(v Verdict, n int) {
	switch v {
	case ActedOn:
		c.ActedOn += n
	case Ignored:
		c.Ignored += n
	case Unclear:
		c.Unclear += n
	}
}

// bucketSpan divides the hours and days of every time zone.
const bucketSpan = 15 * time.Minute

// A bucket counts the alerts of one kind that were delivered in one span of time, so
// that no count needs the log.
type bucket struct {
	Start stamp     `json:"start"`
	Kind  AlertKind `json:"kind"`
	Counts
}

func (book *verdictbook) search(delivered time.Time, kind AlertKind) (int, bool) {
	return slices.BinarySearchFunc(book.Buckets, stampOf(delivered.Truncate(bucketSpan)), func(b *bucket, start stamp) int {
		return cmp.Or(cmp.Compare(b.Start, start), cmp.Compare(b.Kind, kind))
	})
}

// bucket returns the one for a delivery. In starting one, it drops those past [Retention].
func (book *verdictbook) bucket(delivered time.Time, kind AlertKind) *bucket {
	i, found := book.search(delivered, kind)
	if found {
		return book.Buckets[i]
	}
	b := &bucket{Start: stampOf(delivered.Truncate(bucketSpan)), Kind: kind}
	old, _ := book.search(delivered.Add(-Retention), "")
	book.Buckets = slices.Insert(book.Buckets, i, b)[old:]
	return b
}

// count applies a verdict to the bucket of its alert's delivery.
func (book *verdictbook) count(j *Judgement) {
	if i, found := book.search(j.Delivered, j.Kind); found {
		book.Buckets[i].addVerdict(j.Verdict, 1)
		book.Buckets[i].addVerdict(j.Was, -1)
	}
}

// A StatsQuery selects the alerts to count, by when they were delivered.
type StatsQuery struct {
	Since  time.Time `json:"since,omitzero"`   // zero, or anything earlier, means [Retention] ago
	By     string    `json:"by,omitempty"`     // "hour" or "day" asks for [Stats.Periods]
	Offset int       `json:"offset,omitempty"` // of the time zone that those are in, in seconds east of UTC
}

// Stats say whether a team's alerts help.
type Stats struct {
	Since   time.Time    `json:"since"`
	Total   Counts       `json:"total"`
	Kinds   []KindCounts `json:"kinds"`             // by name; those that were sent
	Periods []Period     `json:"periods,omitempty"` // oldest first; those in which any was sent

	// Strictness is how far the threshold of each kind that has one stands raised
	// now: from 0, as tuned, to 1.
	Strictness map[AlertKind]float64 `json:"strictness"`
}

// KindCounts are the counts for one kind of alert.
type KindCounts struct {
	Kind AlertKind `json:"kind"`
	Counts
}

// A Period is an hour or a day of [Stats].
type Period struct {
	Start time.Time    `json:"start"`
	Total Counts       `json:"total"`
	Kinds []KindCounts `json:"kinds"`
}

// Stats counts the team's alerts. Beyond its [RecentAlerts], the count may begin up
// to a quarter of an hour early.
func (t *Team) Stats(q StatsQuery, now time.Time) (Stats, error) {
	step, ok := map[string]time.Duration{"": 0, "hour": time.Hour, "day": 24 * time.Hour}[q.By]
	if !ok {
		return Stats{}, fault.New(fault.Invalid, "alerts are counted by hour or by day, not by %s", quote(q.By, MaxName))
	}
	t.now = now
	s := Stats{
		Since: q.Since, Kinds: []KindCounts{},
		Strictness: map[AlertKind]float64{Duplicate: t.strictness(Duplicate), Context: t.strictness(Context)},
	}
	if earliest := now.Add(-Retention); s.Since.Before(earliest) {
		s.Since = earliest
	}
	offset := time.Duration(q.Offset) * time.Second
	first, _ := t.verdicts.search(s.Since, "")
	for _, b := range t.verdicts.Buckets[first:] {
		c := t.verdicts.since(b, s.Since)
		if c.Sent == 0 {
			continue
		}
		s.Total.add(c)
		if s.Kinds = withCounts(s.Kinds, b.Kind, c); step == 0 {
			continue
		}
		start := b.Start.time().Add(offset).Truncate(step).Add(-offset).UTC()
		if len(s.Periods) == 0 || !s.Periods[len(s.Periods)-1].Start.Equal(start) {
			s.Periods = append(s.Periods, Period{Start: start})
		}
		p := &s.Periods[len(s.Periods)-1]
		p.Total.add(c)
		p.Kinds = withCounts(p.Kinds, b.Kind, c)
	}
	return s, nil
}

// since returns a bucket's counts, less the recent alerts that came before a time.
func (book *verdictbook) since(b *bucket, from time.Time) Counts {
	c := b.Counts
	if b.Start >= stampOf(from) {
		return c
	}
	for _, s := range book.Recent {
		if s.Kind == b.Kind && s.Delivered != nil && s.Delivered.Before(from) && stampOf(*s.Delivered) >= b.Start {
			c.add(Counts{Sent: -1, Tokens: -s.Tokens})
			c.addVerdict(s.Verdict, -1)
		}
	}
	return c
}

func withCounts(kinds []KindCounts, kind AlertKind, c Counts) []KindCounts {
	i, found := slices.BinarySearchFunc(kinds, kind, func(k KindCounts, kind AlertKind) int { return cmp.Compare(k.Kind, kind) })
	if !found {
		kinds = slices.Insert(kinds, i, KindCounts{Kind: kind})
	}
	kinds[i].add(c)
	return kinds
}
