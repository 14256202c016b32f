package rules

import (
	"fmt"
	"slices"
)

// offerPhaseAndRequests offers the work of a product that has no urgent bug. In a phase, the agents that
// it lists work first, side by side. Then come the turns, the agents' approvals, the commands and the
// person, each only when nothing else is under way on the product.
func (l *lane) offerPhaseAndRequests() {
	if _, pending := l.unheededRejection(l.product); pending {
		l.offered = []Task{{Product: l.product.Name, Reason: ReasonRejected, Trigger: ByWork}}
		return
	}
	workersDone := l.offerWorkers()
	l.offerRequests()
	cutShort := l.offerUnfinished()
	if workersDone && len(l.active) == 0 {
		l.offerNextStepAfter(append(l.engaged(), cutShort...))
	}
	if l.isOpenEnded() {
		l.offerScheduled()
	}
}

// offerNextStepAfter offers the phase's next step, unless some agents have other work to do first. If that
// is only the step's own agent, one run serves for both, since every brief shows the inbox.
func (l *lane) offerNextStepAfter(first []string) {
	step := *l
	step.offered = nil
	step.waits = nil
	step.offerNextStep()
	isOther := func(agent string) bool { return len(step.offered) != 1 || step.offered[0].Agent != agent }
	if slices.ContainsFunc(first, isOther) {
		return
	}
	l.offered = step.offered
	for _, w := range step.waits {
		l.wait(w)
	}
}

// isOpenEnded reports whether the product stays in its phase until someone moves it: it is in the last
// phase, or in one that has no gate and no workers whose runs would end it.
func (l *lane) isOpenEnded() bool {
	p := l.product
	isLast := l.Plan.phaseIndex(p.Phase) == len(l.Plan.Phases)-1
	started := func(a Agent) bool { return l.whyNotStarted(a) == "" }
	endsWithWorkers := func() bool {
		return len(p.phase.Turns) == 0 && slices.ContainsFunc(l.expand(p.phase.Agents), started)
	}
	return isLast || p.assumed || len(p.Gates()) == 0 && !endsWithWorkers()
}

// workers returns the agents that the phase lists, apart from those that take turns in it or approve it,
// and from the reviewer who sent the product back to it.
func (l *lane) workers() []Agent {
	ph := l.product.phase
	rejection, _ := l.lastSentBack(l.product)
	return slices.DeleteFunc(l.expand(ph.Agents), func(a Agent) bool {
		table, _ := l.Timetable(a) // one that cannot be read is reported when the agent is offered work
		sentItBack := rejection.SentTo == ph.Name && l.isNamed(a, rejection.By) && len(l.expand(ph.Agents)) > 1
		return table.Manual || sentItBack || l.among(ph.Turns, a) || l.approves(a, ph) && !l.isOpenEnded()
	})
}

// hasWorked reports whether the agent has finished a run for the product's phase.
func (l *lane) hasWorked(a Agent) bool {
	return slices.ContainsFunc(l.visit, func(r Run) bool { return r.Agent == a.Name && r.didPhaseWork() })
}

// offerWorkers offers a run to each worker that has not had one, and reports whether all have.
func (l *lane) offerWorkers() (done bool) {
	done = true
	for _, a := range l.workers() {
		if l.startsOnEntry(a) && !l.hasWorked(a) {
			l.offer(a, ReasonPhase)
			done = false
		}
	}
	return done
}

// startsOnEntry reports whether a worker runs when the product enters the phase. In a phase that never
// ends, an agent that only "*" covers is left to its schedule.
func (l *lane) startsOnEntry(a Agent) bool {
	table, _ := l.Timetable(a) // one that cannot be read asks for nothing
	names := func(name string) bool { return name != "*" && l.addresses(name, a) }
	return !l.isOpenEnded() || table.AfterPhase || slices.ContainsFunc(l.product.phase.Agents, names)
}

// offerNextStep offers what follows the workers' runs.
func (l *lane) offerNextStep() {
	p := l.product
	if l.heldByHand() {
		return
	}
	if l.isOpenEnded() {
		l.offerOpenTurn()
		return
	}
	if l.waitsForAnswer() {
		return
	}
	missing, lapsed := l.agentApprovals()
	gates, tried := l.lastGateCheck()
	switch {
	case l.lacksFile() || l.needsTurn(missing, lapsed):
		l.offerMaker()
	case l.waitsForRework():
	case len(missing) > 0:
		for _, a := range missing {
			l.offer(a, ReasonPhase)
		}
	case l.lacksPerson() && (gates.Outcome == Succeeded || !slices.ContainsFunc(p.Gates(), Gate.isCommand)):
		l.wait(Wait{Kind: WaitApproval, Text: fmt.Sprintf("%s needs your go to leave %s.", p.Name, p.Phase)})
	case len(lapsed) > 0 && !l.lacksPerson():
		t := l.task(lapsed[0], ReasonPhase)
		t.Trigger = ByLapse
		l.offerTask(lapsed[0], t)
	case tried && gates.Files == l.filesHash() && gates.Outcome != Succeeded:
		l.offerAfterFailedGates(gates)
	default:
		l.offerGates(ByWork)
	}
}

func (g Gate) isCommand() bool { return g.Command != "" }

// waitsForAnswer reports whether an agent of the phase has asked the person something about the product.
func (l *lane) waitsForAnswer() bool {
	ph := l.product.phase
	for _, a := range l.Agents {
		if !l.among(ph.Agents, a) && !l.among(ph.Turns, a) && !l.approves(a, ph) {
			continue
		}
		if text, asked := l.askedPerson(a, l.product.Name, false); asked {
			l.wait(Wait{Kind: WaitAnswer, Agent: a.Name, Text: text})
			return true
		}
	}
	return false
}

// lacksFile reports whether a gate asks for a file that is not there.
func (l *lane) lacksFile() bool {
	return slices.ContainsFunc(l.product.Gates(), func(g Gate) bool {
		return len(g.Exists) > 0 && !l.ev.Exists(Globs(g.Exists, l.product.Name))
	})
}

// lacksPerson reports whether a gate asks for the person's approval, and does not have it.
func (l *lane) lacksPerson() bool {
	return slices.ContainsFunc(l.product.Gates(), func(g Gate) bool { return g.ForPerson() && l.lacks(g) })
}

func (l *lane) lacks(g Gate) bool {
	why, err := l.LacksApproval(l.product, g, l.ev)
	l.keep(err)
	return why != ""
}

// agentApprovals returns the agents whose approval is needed and that have not given it, and those whose
// approval has lapsed because the files changed.
func (l *lane) agentApprovals() (missing, lapsed []Agent) {
	for _, g := range l.product.Gates() {
		if g.Approval == "" || g.ForPerson() || !l.lacks(g) {
			continue
		}
		a, _ := l.Agent(g.Approval) // the plan names it, so it is found
		if decisions := l.decisions(l.product, a); len(decisions) > 0 && decisions[0].Approved {
			lapsed = append(lapsed, a)
		} else {
			missing = append(missing, a)
		}
	}
	return missing, lapsed
}

// turnTakers returns the agents that take turns in the phase, in their order.
func (l *lane) turnTakers() (agents []Agent) {
	for _, name := range l.product.phase.Turns {
		agents = append(agents, l.takersOf(name)...)
	}
	return agents
}

// takersOf returns the agents that may take the turn of this name, which may be a department's.
func (l *lane) takersOf(name string) []Agent {
	if a, err := l.Agent(name); err == nil && !l.isDepartment(name) {
		return []Agent{a}
	}
	return l.expand([]string{name})
}

// needsTurn reports whether the turns must go on. They end when the reviewers among their agents have
// approved or, if there are none, when each has had a turn.
func (l *lane) needsTurn(missing, lapsed []Agent) bool {
	ph := l.product.phase
	takesTurns := func(a Agent) bool { return l.among(ph.Turns, a) }
	if slices.ContainsFunc(l.turnTakers(), func(a Agent) bool { return l.approves(a, ph) }) {
		othersWentSince := func(a Agent) bool { return takesTurns(a) && !l.isNamed(a, l.product.LastActor) }
		return slices.ContainsFunc(missing, takesTurns) || slices.ContainsFunc(lapsed, othersWentSince)
	}
	return slices.ContainsFunc(ph.Turns, func(name string) bool {
		return !slices.ContainsFunc(l.takersOf(name), l.hasWorked)
	})
}

// offerMaker offers a run to one agent that can make what the gates lack.
func (l *lane) offerMaker() {
	p := l.product
	if len(p.phase.Turns) > 0 {
		l.offerTurn()
		return
	}
	workers := l.workers()
	if len(workers) == 0 {
		text := fmt.Sprintf("Its gates do not hold, and the scheduler has no agent to start in %s. "+
			"See what is missing with: huddle playbook advance %s", p.Phase, Quote(p.Name))
		l.wait(Wait{Kind: WaitNoAgent, Text: text, Stuck: l.unaccepted == ""})
	}
	l.offerFirst(workers, ReasonPhase)
}

// nextTakers returns who may take the next turn, in the order in which the scheduler asks them.
func (l *lane) nextTakers() (agents []Agent) {
	p := l.product
	order := p.phase.Turns
	last := slices.IndexFunc(order, func(name string) bool { return l.among([]string{name}, l.lastActor()) })
	if l.round(p) > 0 && !slices.ContainsFunc(l.visit, Run.didPhaseWork) && l.isAsRejected(p) {
		last = -1 // the reviewer may not have lived to pass on its turn
	}
	for i := range order {
		if i == 0 || p.Autonomous {
			agents = append(agents, l.takersOf(order[(last+1+i)%len(order)])...)
		}
	}
	return agents
}

func (l *lane) lastActor() Agent {
	a, _ := l.Agent(l.product.LastActor) // "none" and the person are in no turn
	return a
}

func (l *lane) offerTurn() {
	takers := l.nextTakers()
	reviews := func(a Agent) bool { return l.approves(a, l.product.phase) }
	if len(takers) == 0 || !reviews(takers[0]) || !l.waitsForRework() {
		l.offerFirst(takers, ReasonTurn)
	}
}

// offerOpenTurn offers the next turn in a phase that never ends. Once an agent that has a schedule has
// had a turn, its schedule says when it gets another.
func (l *lane) offerOpenTurn() {
	takers := slices.DeleteFunc(l.nextTakers(), func(a Agent) bool {
		table, _ := l.Timetable(a)
		return table.Cron != "" && l.hasWorked(a)
	})
	l.offerFirst(takers, ReasonTurn)
}

// waitsForRework keeps a rejected product from going back to its reviewer with the very files that were
// rejected. After a day the reviewer looks again, since the fault may not have been in the files.
func (l *lane) waitsForRework() bool {
	p := l.product
	rejection, rejected := l.lastSentBack(p)
	if !rejected || !l.isAsRejected(p) {
		return false
	}
	if decisions := l.decisions(p, Agent{Name: rejection.By}); len(decisions) > 0 && decisions[0].Approved {
		return false
	}
	w := Wait{
		Kind: WaitChange,
		Text: fmt.Sprintf("Its files have not changed since %s rejected them: %q",
			rejection.who(), rejection.Note),
		Stuck: l.unaccepted == "",
	}
	if i := slices.IndexFunc(l.visit, Run.didPhaseWork); i >= 0 {
		w.Until = l.visit[i].Started.Add(day)
		w.Run = &l.visit[i]
		if !l.now.Before(w.Until) {
			return false
		}
		if text, asked := l.askedPerson(Agent{Name: w.Run.Agent}, p.Name, true); asked {
			w = Wait{Kind: WaitAnswer, Text: text}
		}
	}
	l.wait(w)
	return true
}

// isAsRejected reports whether the product was last sent back to its present phase, and still has the
// files that were rejected.
func (l *lane) isAsRejected(p *Product) bool {
	rejection, rejected := l.lastSentBack(p)
	i := l.Plan.phaseIndex(rejection.Phase)
	by, err := l.actor(rejection.By)
	if !rejected || rejection.SentTo != p.Phase || i < 0 || err != nil || !l.approves(by, l.Plan.Phases[i]) {
		return false
	}
	ph := l.Plan.Phases[i]
	seal, err := l.seal(&Product{Name: p.Name, Phase: ph.Name, phase: ph}, by, l.ev)
	l.keep(err)
	return seal == rejection.Seal
}

// gatesHash is the [Run.Work] of a check of the gates. The person's approval makes a new check due.
func (l *lane) gatesHash() string {
	return shortHash(fmt.Sprint(l.product.Gates(), l.lacksPerson()))
}

// lastGateCheck returns the latest check of the gates, unless an agent has worked since. That may
// mend what a command tests, but a verdict stands until the files change.
func (l *lane) lastGateCheck() (Run, bool) {
	last, found := lastRun(l.visit, Run.isGateCheck)
	worked, _ := lastRun(l.visit, func(r Run) bool { return !r.isGateCheck() && r.Outcome == Succeeded })
	outdated := worked.at.Line > last.at.Line && last.Outcome != VerdictFailed
	if !found || outdated || last.Work != l.gatesHash() {
		return Run{}, false
	}
	return last, true
}

func (l *lane) offerGates(trigger Trigger) {
	l.offered = append(l.offered, Task{Product: l.product.Name, Reason: ReasonGates, Trigger: trigger})
}

// offerAfterFailedGates has an agent mend what a command or a verdict found. If none will, a command
// is tried again with back-off, since a health check may pass with no change to the files. A verdict is
// not: a judge that is asked often enough will say yes.
func (l *lane) offerAfterFailedGates(last Run) {
	if last.foundFault() {
		l.offerMaker()
	}
	if len(l.offered) > 0 {
		return
	}
	if last.Outcome == VerdictFailed {
		l.wait(Wait{Kind: WaitChange, Text: fmt.Sprintf("Its files must change: %q", last.Note), Run: &last})
		return
	}
	failures := trailing(runsWhere(l.visit, Run.isGateCheck), func(r Run) bool { return r.Outcome != Succeeded })
	longest := maxFreeRetry
	if last.Outcome == CommandFailed {
		longest = day
	}
	w, waits := l.backOff(failures, longest)
	if !waits {
		l.offerGates(ByRetry)
		return
	}
	w.Text = fmt.Sprintf("Its gates do not hold, and are tried again at %s: %q", l.clock(w.Until), last.Note)
	l.waits = slices.Insert(l.waits, 0, w)
}
