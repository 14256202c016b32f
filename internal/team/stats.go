package team

import "time"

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

// Add adds other counts to these.
func (c *Counts) Add(d Counts) {
	*c = Counts{
		Sent:    c.Sent + d.Sent,
		ActedOn: c.ActedOn + d.ActedOn,
		Ignored: c.Ignored + d.Ignored,
		Unclear: c.Unclear + d.Unclear,
		Tokens:  c.Tokens + d.Tokens,
	}
}

// AddVerdict adds n, which may be negative, to the count of a verdict.
func (c *Counts) AddVerdict(v Verdict, n int) {
	switch v {
	case ActedOn:
		c.ActedOn += n
	case Ignored:
		c.Ignored += n
	case Unclear:
		c.Unclear += n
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

// Usage is what a team has had of the hub, by the hour.
type Usage struct {
	Alerts []Period
	Model  []Hour // these may go back further
}
