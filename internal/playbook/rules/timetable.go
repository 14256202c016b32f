package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"huddle/internal/fault"
)

// A Timetable is when, where and for how long an agent runs.
type Timetable struct {
	Cron       string // "" if the clock never starts it
	AfterPhase bool
	Manual     bool // the scheduler never starts it, not even for work
	Peer       string
	Model      string // "" means the peer's own choice
	TimeLimit  time.Duration

	times cron.Schedule
}

func (b *Board) schedule(a Agent) Schedule {
	for _, name := range slices.Sorted(maps.Keys(b.Plan.Schedules)) {
		if b.isNamed(a, name) {
			return b.Plan.Schedules[name]
		}
	}
	return Schedule{}
}

// Timetable returns an agent's timetable, from the plan and its own file.
func (b *Board) Timetable(a Agent) (t Timetable, err error) {
	s := b.schedule(a)
	t = Timetable{
		Cron:       cronOf(cmp.Or(s.Cron, a.Frequency)),
		AfterPhase: s.AfterPhase,
		Manual:     !s.AfterPhase && strings.EqualFold(strings.TrimSpace(cmp.Or(s.Cron, a.Frequency)), "never"),
		Peer:       cmp.Or(s.Peer, b.Plan.Peer),
		Model:      cmp.Or(s.Model, a.Model),
		TimeLimit:  cmp.Or(s.TimeLimit.Duration, b.Plan.TimeLimit.Duration),
	}
	if a.Problem != "" {
		return t, fault.New(fault.Invalid, "%s cannot start until its file is mended: %s", a.Name, a.Problem)
	}
	if strings.Contains(t.Cron, "TZ=") {
		return t, fault.New(fault.Invalid, "%s's schedule names a time zone; set timezone in %s instead",
			a.Name, PlanFile)
	}
	if t.Cron != "" {
		if t.times, err = cron.ParseStandard(t.Cron); err != nil {
			return t, fault.New(fault.Invalid,
				"%s's schedule %q is not hourly, 3h, daily, weekly, biweekly, on-demand or a cron line: %w",
				a.Name, t.Cron, err)
		}
	}
	return t, nil
}

// cronOf turns PA·co's frequencies into cron lines.
func cronOf(frequency string) string {
	switch word := strings.ToLower(strings.TrimSpace(frequency)); word {
	case "", "never", "on-demand", "on_demand", "on demand":
		return ""
	case "hourly", "@hourly", "1h":
		return "0 * * * *"
	case "daily", "24h":
		return "0 9 * * *"
	case "weekly":
		return "0 9 * * 1"
	case "biweekly":
		return "0 9 1,15 * *"
	default:
		if hours, err := strconv.Atoi(strings.TrimSuffix(word, "h")); err == nil && strings.HasSuffix(word, "h") {
			return fmt.Sprintf("0 */%d * * *", hours)
		}
	}
	return frequency
}

// Next returns the first scheduled time after since, or zero if there is none. A time that is not after
// now is due; however many have passed, they make one run. Each time is read on the clock of its own zone.
//
// A schedule with set hours follows the wall clock, so an hour that comes twice,
// in autumn or after a flight, fires once, and one that is skipped fires late. A
// schedule for every hour follows elapsed time, so that it never pauses.
func (t Timetable) Next(since, now time.Time) time.Time {
	if t.times == nil {
		return time.Time{}
	}
	from, to := wallClock(since), wallClock(now)
	fields := strings.Fields(t.Cron)
	everyHour := len(fields) > 1 && (fields[1] == "*" || fields[0] == "@every")
	if everyHour {
		from = to.Add(-now.Sub(since))
	}
	next := t.times.Next(from)
	if next.IsZero() {
		return next
	}
	return now.Add(next.Sub(to))
}

// wallClock returns the time that a clock in at's zone shows, as if it were UTC.
func wallClock(at time.Time) time.Time {
	_, offset := at.Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// atMostDaily reports whether the two scheduled times that follow since are at least a day apart.
func (t Timetable) atMostDaily(since time.Time) bool {
	first := t.times.Next(wallClock(since))
	return t.times.Next(first).Sub(first) >= day
}
