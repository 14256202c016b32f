package intermediary

import (
	"context"
	"errors"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/team"
)

// A budget shares out each hour's tokens. The teams' events are the record of what
// has been spent; this only adds it up.
type budget struct {
	team, hub int // the most that one team, and all together, may spend

	mu    sync.Mutex
	hour  time.Time
	spent map[string]int // by team, with what its call in progress may yet spend
	total int
}

// record sets what a team has spent this hour.
func (b *budget) record(teamName string, spent int, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recordLocked(teamName, spent, now)
}

func (b *budget) recordLocked(teamName string, spent int, now time.Time) {
	switch hour := now.Truncate(time.Hour); {
	case hour.After(b.hour):
		b.hour = hour
		b.spent = make(map[string]int)
		b.total = 0
	case hour.Before(b.hour): // the call began in an hour that is over
		return
	}
	b.total += spent - b.spent[teamName]
	b.spent[teamName] = spent
}

// reserve sets aside the tokens for a call, until the team's next record. Spent is what the
// team has used this hour. It returns how many tokens the reply may have, up to output.
func (b *budget) reserve(teamName string, spent, input, output int, now time.Time) (int, error) {
	const usefulOutput = 512
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recordLocked(teamName, spent, now)
	switch needed := input + min(output, usefulOutput); {
	case spent+needed > b.team:
		return 0, fault.New(fault.Limit,
			"the team's budget of %d tokens for this hour is spent: raise tokens_per_hour for more", b.team)
	case b.total+needed > b.hub:
		return 0, fault.New(fault.Limit,
			"the hub's budget of %d tokens for this hour is spent: raise hub_tokens_per_hour for more", b.hub)
	}
	output = min(output, b.team-spent-input, b.hub-b.total-input)
	b.recordLocked(teamName, spent+input+output, now)
	return output, nil
}

// chargeForFailure returns what to count for a call that failed, given the most it
// could have used. A provider may finish one that timed out, and charge for it all.
func chargeForFailure(ctx context.Context, most team.Spend) team.Spend {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return most
	}
	return team.Spend{}
}

// priced adds the cost of one call, if the settings give its price.
func priced(s team.Spend, prices config.Model) team.Spend {
	const million = 1e6
	switch {
	case s.Embedded > 0 && prices.EmbeddingPrice != nil:
		s.Cost = new(float64(s.Embedded) * *prices.EmbeddingPrice / million)
	case s.Embedded == 0 && prices.InputPrice != nil && prices.OutputPrice != nil:
		s.Cost = new((float64(s.Input)**prices.InputPrice + float64(s.Output)**prices.OutputPrice) / million)
	}
	return s
}
