package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

func (a *app) statsCommand() *cobra.Command {
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "stats",
		Short: "Count alerts, and what agents did about them",
		Long:  "Count the alerts that were delivered, by kind, with their verdicts and an estimate of their tokens.",
		Args:  cobra.NoArgs,
	}))
	since := c.Flags().String("since", "", "count from this long ago (2h, 7d), or this date or `time` (default 30d)")
	by := c.Flags().String("by", "", "count each `period` too: hour or day")
	c.RunE = a.withTeam(func(ctx context.Context, s session, _ []string) error {
		now := time.Now()
		from, err := parseSince(*since, now)
		if err != nil {
			return err
		}
		_, offset := now.Zone()
		query := team.StatsQuery{Since: from, By: strings.ToLower(*by), Offset: offset}
		stats, err := rpc.Stats.DoFor(ctx, s.hub, s.team, query)
		if err != nil {
			return err
		}
		return report(a, struct {
			Team string `json:"team"`
			team.Stats
		}{s.team, stats}, a.statsText(s.team, stats))
	})
	return c
}

// parseSince reads a length of time before now, or a moment in now's time zone. It
// returns the zero time for "".
func parseSince(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, nil
	}
	layouts := []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly}
	for _, layout := range layouts {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(strings.TrimSpace(number), 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	var d config.Duration
	if d.UnmarshalText([]byte(text)) != nil {
		return time.Time{}, fault.New(fault.Invalid,
			"--since takes a length of time such as 2h or 7d, or a date such as %s, not %q",
			now.Format(time.DateOnly), text)
	}
	return now.Add(-d.Duration), nil
}

func (a *app) statsText(teamName string, s team.Stats) string {
	const minute = "2006-01-02 15:04"
	scope := fmt.Sprintf("in team %s since %s", team.Show(teamName), s.Since.Local().Format(minute))
	parts := []string{"No alert has been delivered " + scope + "."}
	if s.Total.Sent > 0 {
		kinds := countsTable("KIND")
		for _, k := range s.Kinds {
			kinds = append(kinds, countsRow(string(k.Kind), k.Counts))
		}
		parts = []string{"Alerts delivered " + scope + ":", append(kinds, countsRow("all", s.Total)).text(a.width())}
		if periods := countsTable("FROM"); len(s.Periods) > 0 {
			for _, p := range s.Periods {
				periods = append(periods, countsRow(p.Start.Local().Format(minute), p.Total))
			}
			parts = append(parts, periods.text(a.width()))
		}
		parts = append(parts,
			"Open alerts await their verdicts. Tokens are an estimate, at four bytes of delivered text each.")
	}
	for _, kind := range slices.Sorted(maps.Keys(s.Strictness)) {
		if level := s.Strictness[kind]; level > 0 {
			parts = append(parts, fmt.Sprintf(
				"The team has been ignoring %s alerts, so their threshold is raised (strictness %.2f of 1).\n"+
					"It eases with time, and as they are acted on.", kind, level))
		}
	}
	return strings.Join(parts, "\n\n")
}

func countsTable(first string) table {
	return table{{first, "SENT", "ACTED ON", "IGNORED", "UNCLEAR", "OPEN", "TOKENS"}}
}

func countsRow(first string, c team.Counts) []string {
	row := []string{first}
	for _, n := range []int{c.Sent, c.ActedOn, c.Ignored, c.Unclear, c.Open(), c.Tokens} {
		row = append(row, strconv.Itoa(n))
	}
	return row
}
