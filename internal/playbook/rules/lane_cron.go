package rules

import (
	"fmt"
	"slices"
)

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
	if err != nil || table.Cron == "" || !ran {
		return
	}
	if text, asked := l.askedPerson(a, l.product.Name, false); asked {
		l.wait(Wait{Kind: WaitAnswer, Agent: a.Name, Text: text})
		return
	}
	byClock, _ := lastRun(l.runs, func(r Run) bool {
		return r.Agent == a.Name && r.Trigger == ByClock && r.Outcome == Succeeded
	})
	since := slices.MaxFunc([]Run{last, byClock}, func(r, s Run) int { return r.Started.Compare(s.Started) }).Started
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

// changedNothing reports whether the agent's work and the files are as they were when the run began.
func (l *lane) changedNothing(r Run) bool {
	a, _ := l.Agent(r.Agent) // it has just been found
	return r.Work == l.workHash(a) && r.Files == l.filesHash()
}
