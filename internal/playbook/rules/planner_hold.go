package rules

import (
	"fmt"
	"slices"
	"time"

	"huddle/internal/team/quote"
)

const (
	// day is how long work waits after a run that changed nothing, if nothing else changes.
	day = 24 * time.Hour
	// maxRepeats is how many runs an agent gets for one piece of work. After that it gets one a day.
	maxRepeats = 5
	// maxDailyRuns limits an agent's runs on one product in one phase. It ends loops in which each run
	// makes new work, as when a builder and its reviewer never agree.
	maxDailyRuns = 10

	// firstRetry is the delay after one failure. Each further failure in a row makes it retryFactor times
	// as long, up to a day or, for failures that cost no tokens, up to maxFreeRetry.
	firstRetry   = time.Minute
	retryFactor  = 4
	maxFreeRetry = time.Hour
	// stuckFailures is how many failures in a row make a product stuck.
	stuckFailures = 4

	maxNamedFiles = 3 // in a wait's text
)

// trigger returns a task's trigger, which for new work depends on the agent's earlier runs.
func (pp *productPlanner) trigger(t Task) Trigger {
	switch {
	case t.Trigger != ByWork:
		return t.Trigger
	case pp.isRetry(t):
		return ByRetry
	case len(pp.earlierRuns(t)) > 0:
		return ByRepeat
	}
	return ByWork
}

// hold returns why an agent's task must wait.
func (pp *productPlanner) hold(a Agent, t Task) (_ Wait, waits bool) {
	if h, halted := pp.Halted(a, pp.product.Name); halted {
		return Wait{Kind: WaitHalt, Text: h.String()}, true
	}
	if why := pp.whyNotStarted(a); why != "" {
		return Wait{Kind: WaitNoAgent, Text: why, Stuck: pp.unaccepted == ""}, true
	}
	if w, waits := pp.holdForCheckout(a); waits {
		return w, true
	}
	if w, waits := pp.holdAfterFailure(t); waits {
		return w, true
	}
	if t.Trigger == ByClock {
		return Wait{}, false
	}
	if w, waits := pp.holdRepeat(a, t); waits {
		return w, true
	}
	return pp.holdAtDailyLimit(t)
}

// whyNotStarted says why the scheduler never starts an agent, or returns "" if it does.
func (b *Board) whyNotStarted(a Agent) string {
	table, err := b.Timetable(a)
	switch {
	case a.File == "":
		return fmt.Sprintf("%s is needed, but there is no %s/%s.md.", a.Name, AgentsDir, a.Name)
	case err != nil:
		return err.Error() + "."
	case table.Manual:
		return fmt.Sprintf(`%s is needed, but its schedule is "never", so it is yours to start.`, a.Name)
	}
	return ""
}

// holdForCheckout keeps an agent from running while its kept work cannot land, for a reason that only the person
// can remove.
func (pp *productPlanner) holdForCheckout(a Agent) (_ Wait, waits bool) {
	last, _ := lastRun(pp.history, func(r Run) bool { return r.Agent == a.Name })
	if !last.failed() || pp.ev.InTheWay == nil {
		return Wait{}, false
	}
	files := pp.ev.InTheWay(last)
	if len(files) == 0 {
		return Wait{}, false
	}
	text := fmt.Sprintf("The work of %s cannot land until you commit or undo your changes to %s.",
		a.Name, quote.Names(files, len(files), maxNamedFiles))
	return Wait{Kind: WaitCheckout, Text: text, Stuck: true, command: "git status"}, true
}

// holdAfterFailure makes an agent back off after runs that failed.
func (pp *productPlanner) holdAfterFailure(t Task) (_ Wait, waits bool) {
	isRetry := pp.isRetry(t)
	// A failure that cost nothing, such as a rate limit, is the peer's and would recur on any product. The peer is
	// still tried for new work that is urgent, or that replaces the work that failed, as after a change of peer.
	free := trailing(unstoppedRuns(t.Agent, pp.runs), Run.wasFree)
	failedHere := len(free) > 0 && free[len(free)-1].Product == t.Product
	mayTryPeer := !isRetry && (t.urgent || failedHere)
	if w, waits := pp.backOff(free, maxFreeRetry); waits && !mayTryPeer {
		return w, true
	}
	if !isRetry {
		return Wait{}, false
	}
	return pp.backOff(slices.DeleteFunc(pp.failures(t.Agent), Run.wasFree), day)
}

// isRetry reports whether a task is the work at which its agent last failed.
func (pp *productPlanner) isRetry(t Task) bool {
	failures := pp.failures(t.Agent)
	return t.Reason == ReasonUnfinished || len(failures) > 0 && failures[len(failures)-1].Work == t.work
}

// failures returns the agent's failed runs on the product since its last success there, in a new slice.
func (pp *productPlanner) failures(agent string) []Run {
	return trailing(unstoppedRuns(agent, pp.history), Run.failed)
}

// unstoppedRuns returns an agent's runs, without those that were stopped, which neither failed nor succeeded.
func unstoppedRuns(agent string, runs []Run) []Run {
	return runsWhere(runs, func(r Run) bool { return r.Agent == agent && r.Outcome != Stopped })
}

// backOff returns the wait that follows failures in a row, if it has not passed.
func (b *Board) backOff(failures []Run, longest time.Duration) (_ Wait, waits bool) {
	if len(failures) == 0 {
		return Wait{}, false
	}
	delay := firstRetry
	for range failures[1:] {
		delay = min(delay*retryFactor, longest)
	}
	last := failures[len(failures)-1]
	until := last.ended().Add(delay)
	times := "once"
	if len(failures) > 1 {
		times = fmt.Sprintf("%d times in a row", len(failures))
	}
	text := fmt.Sprintf("%s has failed %s, and is tried again at %s: %q", last.Agent, times, b.clock(until), last.why())
	w := Wait{Kind: WaitRetry, Text: text, Until: until, Stuck: len(failures) >= stuckFailures, Run: &last}
	return w, b.now.Before(until)
}

// earlierRuns returns the runs in this phase in which the agent had the task's work, and ended well without doing it.
func (pp *productPlanner) earlierRuns(t Task) []Run {
	return runsWhere(pp.inPhase, func(r Run) bool {
		// Every brief shows the agent's inbox, so any run has had its handoffs.
		sameReason := r.Reason == t.Reason || t.Reason == ReasonHandoff
		return r.Agent == t.Agent && r.Outcome == Succeeded && r.Work == t.work && sameReason
	})
}

// holdRepeat keeps an agent from running again on work that it has had, unless that could end differently.
func (pp *productPlanner) holdRepeat(a Agent, t Task) (_ Wait, waits bool) {
	earlier := pp.earlierRuns(t)
	if len(earlier) == 0 || t.Reason == ReasonUnfinished {
		return Wait{}, false
	}
	if text, asked := pp.askedPerson(a, t.Product, true); asked {
		return Wait{Kind: WaitAnswer, Text: text}, true
	}
	last := earlier[len(earlier)-1]
	w := Wait{Until: last.Started.Add(day), Stuck: true, Run: &last}
	switch {
	case !pp.now.Before(w.Until):
		return Wait{}, false
	case len(earlier) >= maxRepeats:
		w.Kind = WaitLimit
		w.Text = fmt.Sprintf("%s has had %d runs without finishing its work, so it now gets one a day, next at %s.",
			a.Name, len(earlier), pp.clock(w.Until))
	case last.Files == pp.filesHash():
		w.Kind = WaitChange
		w.Text = fmt.Sprintf("%s left %s and changed nothing. It runs when something changes, or at %s.",
			a.Name, undone(t.Reason), pp.clock(w.Until))
	default:
		return Wait{}, false
	}
	if last.Note != "" {
		w.Text += fmt.Sprintf(" It said: %q", last.Note)
	}
	return w, true
}

// undone names what is left when a run has not done what it was started for.
func undone(reason Reason) string {
	switch reason {
	case ReasonPriority:
		return "a bug open"
	case ReasonHandoff:
		return "a handoff or a question open"
	default:
		return "its work undone"
	}
}

// holdAtDailyLimit applies [maxDailyRuns]. New work that is urgent is exempt.
func (pp *productPlanner) holdAtDailyLimit(t Task) (_ Wait, waits bool) {
	recent := runsWhere(pp.history, func(r Run) bool {
		counts := r.Trigger != ByClock && !r.wasFree()
		return counts && r.Agent == t.Agent && r.Phase == pp.product.Phase && pp.now.Sub(r.Started) < day
	})
	if len(recent) < maxDailyRuns || t.urgent && t.Trigger == ByWork {
		return Wait{}, false
	}
	until := recent[len(recent)-maxDailyRuns].Started.Add(day)
	return Wait{
		Kind: WaitLimit,
		Text: fmt.Sprintf("%s has run %d times in a day and its work keeps coming back, so it waits until %s.",
			t.Agent, len(recent), pp.clock(until)),
		Until: until,
		Stuck: true,
		Run:   &recent[len(recent)-1],
	}, true
}
