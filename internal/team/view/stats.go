package view

import (
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/stats"
)

// Stats counts the team's alerts. Beyond its [team.RecentAlerts], the count may begin up
// to a quarter of an hour early.
func Stats(st *state.State, q team.StatsQuery) (team.Stats, error) {
	step, ok := map[string]time.Duration{"": 0, "hour": time.Hour, "day": 24 * time.Hour}[q.By]
	if !ok {
		return team.Stats{}, fault.New(
			fault.Invalid,
			"alerts are counted by hour or by day, not by %s",
			quote.Text(q.By, team.MaxName),
		)
	}
	s := team.Stats{
		Since: q.Since, Kinds: []team.KindCounts{},
		Strictness: make(map[team.AlertKind]float64),
	}
	for _, kind := range alerts.Names(alerts.IsTunable) {
		s.Strictness[kind] = st.Strictness(kind)
	}
	if earliest := st.Now.Add(-team.Retention); s.Since.Before(earliest) {
		s.Since = earliest
	}
	offset := time.Duration(q.Offset) * time.Second
	first, _ := st.Stats.Search(s.Since, "")
	for _, b := range st.Stats.Buckets[first:] {
		c := st.Stats.Since(b, s.Since)
		if c.Sent == 0 {
			continue
		}
		s.Total.Add(c)
		s.Kinds = stats.WithCounts(s.Kinds, b.Kind, c)
		if step == 0 {
			continue
		}
		start := b.Start.Time().Add(offset).Truncate(step).Add(-offset).UTC()
		if len(s.Periods) == 0 || !s.Periods[len(s.Periods)-1].Start.Equal(start) {
			s.Periods = append(s.Periods, team.Period{Start: start})
		}
		p := &s.Periods[len(s.Periods)-1]
		p.Total.Add(c)
		p.Kinds = stats.WithCounts(p.Kinds, b.Kind, c)
	}
	return s, nil
}
