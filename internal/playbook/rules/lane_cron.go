package rules

import (
	"fmt"
	"slices"
	"time"
)

// firstLookback is how far back a scheduled time counts for a product that has had no run, because cron
// and CI start the scheduler some minutes late.
const firstLookback = time.Hour

// offerScheduled offers the runs that agents' schedules call for in a phase that never ends.
func (l *lane) offerScheduled() {
	for _, a := range l.workers() {
		l.offerAtItsTime(a, ReasonPhase)
	}
	if l.Holder(l.product) != "" {
		return
	}
	for _, a := range l.nextTakers() {
		if slices.ContainsFunc(l.offered, func(t Task) bool { return t.Reason == ReasonTurn }) {
			return
		}
		l.offerAtItsTime(a, ReasonTurn)
	}
}

// offerAtItsTime offers a run if the agent's scheduled time has come. Each such time makes one run, so
// the products share them in turn.
func (l *lane) offerAtItsTime(a Agent, reason Reason) {
	table, err := l.Timetable(a)
	last, ran := lastRun(l.visit, func(r Run) bool { return r.Agent == a.Name && r.didPhaseWork() })
	firstRunIsDue := !ran && (reason == ReasonTurn || l.startsOnEntry(a))
	if err != nil || table.Cron == "" || firstRunIsDue {
		return
	}
	if text, asked := l.askedPerson(a, l.product.Name, false); asked {
		l.wait(Wait{Kind: WaitAnswer, Agent: a.Name, Text: text})
		return
	}
	since := l.scheduleStart(a, last)
	due := table.Next(since, l.now)
	when := "runs at"
	if tomorrow := last.Started.Add(day); due.Before(tomorrow) && !table.atMostDaily(since) && l.changedNothing(last) {
		due = tomorrow
		when = "changed nothing last time. It runs when something changes, or at"
	}
	switch {
	case due.IsZero():
	case due.After(l.now):
		text := fmt.Sprintf("%s %s %s.", a.Name, when, l.clock(due))
		l.wait(Wait{Kind: WaitSchedule, Agent: a.Name, Text: text, Until: due})
	default:
		t := l.task(a, reason)
		t.Trigger = ByClock
		l.offerTask(a, t)
	}
}

// scheduleStart returns the time after which the agent's scheduled times are unused. last is its last run
// in the product's phase, if it has had one.
func (l *lane) scheduleStart(a Agent, last Run) time.Time {
	since := last.Started
	switch earlier := len(l.history) - len(l.visit); {
	case !since.IsZero():
	case len(l.history) > 0: // the nearest that the record has to when the product entered its phase
		since = l.history[max(earlier-1, 0)].Started
	default:
		since = l.now.Add(-firstLookback)
	}
	byClock, _ := lastRun(l.runs, func(r Run) bool {
		return r.Agent == a.Name && r.Trigger == ByClock && r.Outcome == Succeeded
	})
	if byClock.Started.After(since) {
		return byClock.Started
	}
	return since
}

// changedNothing reports whether the agent's work and the files are as they were when the run began.
func (l *lane) changedNothing(r Run) bool {
	a, _ := l.Agent(r.Agent) // it has just been found
	return r.Work == l.workHash(a) && r.Files == l.filesHash()
}
