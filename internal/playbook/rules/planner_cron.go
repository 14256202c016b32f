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
func (pp *productPlanner) offerScheduled() {
	for _, a := range pp.workers() {
		pp.offerAtItsTime(a, ReasonPhase)
	}
	if pp.Holder(pp.product) != "" {
		return
	}
	for _, a := range pp.nextTakers() {
		if slices.ContainsFunc(pp.offered, func(t Task) bool { return t.Reason == ReasonTurn }) {
			return
		}
		pp.offerAtItsTime(a, ReasonTurn)
	}
}

// offerAtItsTime offers a run if the agent's scheduled time has come. Each such time makes one run, so
// the products share them in turn.
func (pp *productPlanner) offerAtItsTime(a Agent, reason Reason) {
	table, err := pp.Timetable(a)
	last, ran := lastRun(pp.inPhase, func(r Run) bool { return r.Agent == a.Name && r.didPhaseWork() })
	firstRunIsDue := !ran && (reason == ReasonTurn || pp.startsOnEntry(a))
	if err != nil || table.Cron == "" || firstRunIsDue {
		return
	}
	if text, asked := pp.askedPerson(a, pp.product.Name, false); asked {
		pp.wait(Wait{Kind: WaitAnswer, Agent: a.Name, Text: text})
		return
	}
	since := pp.scheduleStart(a, last)
	due := table.Next(since, pp.now)
	when := "runs at"
	if tomorrow := last.Started.Add(day); due.Before(tomorrow) && !table.atMostDaily(since) && pp.changedNothing(last) {
		due = tomorrow
		when = "changed nothing last time. It runs when something changes, or at"
	}
	switch {
	case due.IsZero():
	case due.After(pp.now):
		text := fmt.Sprintf("%s %s %s.", a.Name, when, pp.clock(due))
		pp.wait(Wait{Kind: WaitSchedule, Agent: a.Name, Text: text, Until: due})
	default:
		t := pp.task(a, reason)
		t.Trigger = ByClock
		pp.offerTask(a, t)
	}
}

// scheduleStart returns the time after which the agent's scheduled times are unused. last is its last run
// in the product's phase, if it has had one.
func (pp *productPlanner) scheduleStart(a Agent, last Run) time.Time {
	since := last.Started
	switch earlier := len(pp.history) - len(pp.inPhase); {
	case !since.IsZero():
	case len(pp.history) > 0: // the nearest that the record has to when the product entered its phase
		since = pp.history[max(earlier-1, 0)].Started
	default:
		since = pp.now.Add(-firstLookback)
	}
	byClock, _ := lastRun(pp.runs, func(r Run) bool {
		return r.Agent == a.Name && r.Trigger == ByClock && r.Outcome == Succeeded
	})
	if byClock.Started.After(since) {
		return byClock.Started
	}
	return since
}

// changedNothing reports whether the agent's work and the files are as they were when the run began.
func (pp *productPlanner) changedNothing(r Run) bool {
	a, _ := pp.Agent(r.Agent) // it has just been found
	return r.Work == pp.workHash(a) && r.Files == pp.filesHash()
}
