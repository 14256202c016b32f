package web

import (
	"context"
	"time"

	"huddle/internal/bridge"
)

// A trend is the last day, for a chart.
type trend struct {
	Hours []hour `json:"hours"` // oldest first; the last is still going on

	// What the model and the tasks cost, as far as that is known.
	ModelCost *float64 `json:"model_cost"`
	TaskCost  *float64 `json:"task_cost"`
}

type hour struct {
	Start   time.Time `json:"start"`
	Alerts  int       `json:"alerts"`
	ActedOn int       `json:"acted_on"`
	Ignored int       `json:"ignored"`

	AlertTokens int64 `json:"alert_tokens"` // an estimate
	ModelTokens int64 `json:"model_tokens"`
	TaskTokens  int64 `json:"task_tokens"`
}

const trendHours = 24

// at returns the hour that holds a time, or one that counts for nothing.
func (t *trend) at(when time.Time) *hour {
	if i := when.Sub(t.Hours[0].Start) / time.Hour; !when.Before(t.Hours[0].Start) && i < trendHours {
		return &t.Hours[i]
	}
	return new(hour)
}

func (d *Dashboard) trend(ctx context.Context, r request[none]) (*trend, error) {
	return d.trends.get(ctx, r.Team+" "+r.Name, 3*time.Second, func(ctx context.Context) (*trend, error) {
		since := time.Now().Truncate(time.Hour).Add(-(trendHours - 1) * time.Hour)
		t := &trend{Hours: make([]hour, trendHours)}
		for i := range t.Hours {
			t.Hours[i].Start = since.Add(time.Duration(i) * time.Hour)
		}
		usage, err := d.opts.Hub.Usage(ctx, r.Team, since)
		if err != nil {
			return nil, err
		}
		for _, p := range usage.Alerts {
			h := t.at(p.Start)
			h.Alerts = p.Total.Sent
			h.ActedOn = p.Total.ActedOn
			h.Ignored = p.Total.Ignored
			h.AlertTokens = int64(p.Total.Tokens)
		}
		for _, used := range usage.Model {
			if !used.Start.Before(since) {
				t.at(used.Start).ModelTokens = int64(used.Tokens())
				t.ModelCost = plus(t.ModelCost, used.Cost)
			}
		}
		return t, d.addTasks(ctx, t, r.Team)
	})
}

// addTasks adds what the caller's tasks have used, by when each last did anything.
func (d *Dashboard) addTasks(ctx context.Context, t *trend, teamName string) error {
	const mostPages = 10
	q := bridge.Query{Team: teamName, After: t.Hours[0].Start, Limit: bridge.MaxPage}
	for range mostPages {
		page, err := d.opts.Bridge.Tasks(ctx, callerOf(ctx), q)
		for _, task := range page.Tasks {
			t.at(task.Updated).TaskTokens += orZero(task.Usage.InputTokens) + orZero(task.Usage.OutputTokens)
			t.TaskCost = plus(t.TaskCost, task.Usage.CostUSD)
		}
		q.Cursor = page.Next
		if err != nil || q.Cursor == "" {
			return err
		}
	}
	return nil
}

func orZero[N int64 | float64](n *N) N {
	if n == nil {
		return 0
	}
	return *n
}

// plus adds costs, of which nil is not known.
func plus(sum, cost *float64) *float64 {
	if cost == nil {
		return sum
	}
	return new(orZero(sum) + *cost)
}
