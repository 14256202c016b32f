package rules

import (
	"fmt"
	"slices"
)

// offerPhaseAndRequests offers the work of a product that has no urgent bug. In a phase, the agents that
// it lists work first, side by side. Then come the turns, the agents' approvals, the commands and the
// person, each only when nothing else is under way on the product.
func (pp *productPlanner) offerPhaseAndRequests() {
	if _, pending := pp.unheededRejection(pp.product); pending {
		pp.offered = []Task{{Product: pp.product.Name, Reason: ReasonRejected, Trigger: ByWork}}
		return
	}
	workersDone := pp.offerWorkers()
	pp.offerRequests()
	cutShort := pp.offerUnfinished()
	if workersDone && len(pp.active) == 0 {
		pp.offerNextStepAfter(append(pp.engaged(), cutShort...))
	}
	if pp.isOpenEnded() {
		pp.offerScheduled()
	}
}

// offerNextStepAfter offers the phase's next step, unless some agents have other work to do first. If that
// is only the step's own agent, one run serves for both, since every brief shows the inbox.
func (pp *productPlanner) offerNextStepAfter(first []string) {
	step := *pp // a copy, so that the step can be dropped
	step.offered = nil
	step.waits = nil
	step.offerNextStep()
	isOther := func(agent string) bool { return len(step.offered) != 1 || step.offered[0].Agent != agent }
	if slices.ContainsFunc(first, isOther) {
		return
	}
	pp.offered = step.offered
	for _, w := range step.waits {
		pp.wait(w)
	}
}

// isOpenEnded reports whether the product stays in its phase until someone moves it: it is in the last
// phase, or in one that has no gate and no workers whose runs would end it.
func (pp *productPlanner) isOpenEnded() bool {
	p := pp.product
	isLast := pp.Plan.phaseIndex(p.Phase) == len(pp.Plan.Phases)-1
	started := func(a Agent) bool { return pp.whyNotStarted(a) == "" }
	endsWithWorkers := func() bool {
		return len(p.phase.Turns) == 0 && slices.ContainsFunc(pp.expand(p.phase.Agents), started)
	}
	return isLast || p.assumed || len(p.Gates()) == 0 && !endsWithWorkers()
}

// workers returns the agents that the phase lists, apart from those that take turns in it or approve it,
// and from the reviewer who sent the product back to it.
func (pp *productPlanner) workers() []Agent {
	ph := pp.product.phase
	rejection, _ := pp.lastSentBack(pp.product)
	return slices.DeleteFunc(pp.expand(ph.Agents), func(a Agent) bool {
		table, _ := pp.Timetable(a) // one that cannot be read is reported when the agent is offered work
		sentItBack := rejection.SentTo == ph.Name && pp.isNamed(a, rejection.By) && len(pp.expand(ph.Agents)) > 1
		return table.Manual || sentItBack || pp.among(ph.Turns, a) || pp.approves(a, ph) && !pp.isOpenEnded()
	})
}

// hasWorked reports whether the agent has finished a run for the product's phase.
func (pp *productPlanner) hasWorked(a Agent) bool {
	return slices.ContainsFunc(pp.inPhase, func(r Run) bool { return r.Agent == a.Name && r.didPhaseWork() })
}

// offerWorkers offers a run to each worker that has not had one, and reports whether all have.
func (pp *productPlanner) offerWorkers() (done bool) {
	done = true
	for _, a := range pp.workers() {
		if pp.startsOnEntry(a) && !pp.hasWorked(a) {
			pp.offer(a, ReasonPhase)
			done = false
		}
	}
	return done
}

// startsOnEntry reports whether a worker runs when the product enters the phase. In a phase that never
// ends, an agent that only "*" covers is left to its schedule.
func (pp *productPlanner) startsOnEntry(a Agent) bool {
	table, _ := pp.Timetable(a) // one that cannot be read asks for nothing
	names := func(name string) bool { return name != "*" && pp.addresses(name, a) }
	return !pp.isOpenEnded() || table.AfterPhase || slices.ContainsFunc(pp.product.phase.Agents, names)
}

// offerNextStep offers what follows the workers' runs.
func (pp *productPlanner) offerNextStep() {
	p := pp.product
	if pp.heldByHand() {
		return
	}
	if pp.isOpenEnded() {
		pp.offerOpenTurn()
		return
	}
	if pp.waitsForAnswer() {
		return
	}
	missing, lapsed := pp.agentApprovals()
	gates, tried := pp.lastGateCheck()
	commandsHold := gates.Outcome == Succeeded || !slices.ContainsFunc(p.Gates(), Gate.isCommand)
	switch {
	case pp.lacksFile() || pp.needsTurn(missing, lapsed):
		pp.offerMaker()
	case pp.waitsForRework(): // it has noted the wait
	case len(missing) > 0:
		for _, a := range missing {
			pp.offer(a, ReasonPhase)
		}
	case commandsHold && pp.lacksPerson():
		pp.wait(Wait{Kind: WaitApproval, Text: fmt.Sprintf("%s needs your go to leave %s.", p.Name, p.Phase)})
	case len(lapsed) > 0 && !pp.lacksPerson():
		t := pp.task(lapsed[0], ReasonPhase)
		t.Trigger = ByLapse
		pp.offerTask(lapsed[0], t)
	case tried && gates.Files == pp.filesHash() && gates.Outcome != Succeeded:
		pp.offerAfterFailedGates(gates)
	default:
		pp.offerGates(ByWork)
	}
}

// waitsForAnswer reports whether an agent of the phase has asked the person something about the product.
func (pp *productPlanner) waitsForAnswer() bool {
	ph := pp.product.phase
	for _, a := range pp.Agents {
		if !pp.among(ph.Agents, a) && !pp.among(ph.Turns, a) && !pp.approves(a, ph) {
			continue
		}
		if text, asked := pp.askedPerson(a, pp.product.Name, false); asked {
			pp.wait(Wait{Kind: WaitAnswer, Agent: a.Name, Text: text})
			return true
		}
	}
	return false
}

// lacksFile reports whether a gate asks for a file that is not there.
func (pp *productPlanner) lacksFile() bool {
	return slices.ContainsFunc(pp.product.Gates(), func(g Gate) bool {
		return len(g.Exists) > 0 && !pp.ev.Exists(Globs(g.Exists, pp.product.Name))
	})
}

// lacksPerson reports whether a gate asks for the person's approval, and does not have it.
func (pp *productPlanner) lacksPerson() bool {
	return slices.ContainsFunc(pp.product.Gates(), func(g Gate) bool { return g.ForPerson() && pp.lacks(g) })
}

func (pp *productPlanner) lacks(g Gate) bool {
	why, err := pp.LacksApproval(pp.product, g, pp.ev)
	pp.keep(err)
	return why != ""
}

// agentApprovals returns the agents whose approval is needed and that have not given it, and those whose
// approval has lapsed because the files changed.
func (pp *productPlanner) agentApprovals() (missing, lapsed []Agent) {
	for _, g := range pp.product.Gates() {
		if g.Approval == "" || g.ForPerson() || !pp.lacks(g) {
			continue
		}
		a, _ := pp.Agent(g.Approval) // the plan names it, so it is found
		if decisions := pp.decisions(pp.product, a); len(decisions) > 0 && decisions[0].Approved {
			lapsed = append(lapsed, a)
		} else {
			missing = append(missing, a)
		}
	}
	return missing, lapsed
}

// turnTakers returns the agents that take turns in the phase, in their order.
func (pp *productPlanner) turnTakers() (agents []Agent) {
	for _, name := range pp.product.phase.Turns {
		agents = append(agents, pp.takersOf(name)...)
	}
	return agents
}

// takersOf returns the agents that may take the turn of this name, which may be a department's.
func (pp *productPlanner) takersOf(name string) []Agent {
	if a, err := pp.Agent(name); err == nil && !pp.isDepartment(name) {
		return []Agent{a}
	}
	return pp.expand([]string{name})
}

// needsTurn reports whether the turns must go on. They end when the reviewers among their agents have
// approved or, if there are none, when each has had a turn.
func (pp *productPlanner) needsTurn(missing, lapsed []Agent) bool {
	ph := pp.product.phase
	takesTurns := func(a Agent) bool { return pp.among(ph.Turns, a) }
	if slices.ContainsFunc(pp.turnTakers(), func(a Agent) bool { return pp.approves(a, ph) }) {
		othersWentSince := func(a Agent) bool { return takesTurns(a) && !pp.isNamed(a, pp.product.LastActor) }
		return slices.ContainsFunc(missing, takesTurns) || slices.ContainsFunc(lapsed, othersWentSince)
	}
	return slices.ContainsFunc(ph.Turns, func(name string) bool {
		return !slices.ContainsFunc(pp.takersOf(name), pp.hasWorked)
	})
}

// offerMaker offers a run to one agent that can make what the gates lack.
func (pp *productPlanner) offerMaker() {
	p := pp.product
	if len(p.phase.Turns) > 0 {
		pp.offerTurn()
		return
	}
	workers := pp.workers()
	if len(workers) == 0 {
		text := fmt.Sprintf("Its gates do not hold, and the scheduler has no agent to start in %s. "+
			"See what is missing with: huddle playbook advance %s", p.Phase, Quote(p.Name))
		pp.wait(Wait{Kind: WaitNoAgent, Text: text, Stuck: pp.unaccepted == ""})
	}
	pp.offerFirst(workers, ReasonPhase)
}

// nextTakers returns who may take the next turn, in the order in which the scheduler asks them.
func (pp *productPlanner) nextTakers() (agents []Agent) {
	p := pp.product
	order := p.phase.Turns
	last := slices.IndexFunc(order, func(name string) bool { return pp.among([]string{name}, pp.lastActor()) })
	if pp.round(p) > 0 && !slices.ContainsFunc(pp.inPhase, Run.didPhaseWork) && pp.isAsRejected(p) {
		last = -1 // the reviewer may not have lived to pass on its turn
	}
	for i := range order {
		if i == 0 || p.Autonomous {
			agents = append(agents, pp.takersOf(order[(last+1+i)%len(order)])...)
		}
	}
	return agents
}

func (pp *productPlanner) lastActor() Agent {
	a, _ := pp.Agent(pp.product.LastActor) // "none" and the person are in no turn
	return a
}

func (pp *productPlanner) offerTurn() {
	takers := pp.nextTakers()
	reviews := func(a Agent) bool { return pp.approves(a, pp.product.phase) }
	if len(takers) == 0 || !reviews(takers[0]) || !pp.waitsForRework() {
		pp.offerFirst(takers, ReasonTurn)
	}
}

// offerOpenTurn offers the next turn in a phase that never ends. Once an agent that has a schedule has
// had a turn, its schedule says when it gets another.
func (pp *productPlanner) offerOpenTurn() {
	takers := slices.DeleteFunc(pp.nextTakers(), func(a Agent) bool {
		table, _ := pp.Timetable(a)
		return table.Cron != "" && pp.hasWorked(a)
	})
	pp.offerFirst(takers, ReasonTurn)
}

// waitsForRework keeps a rejected product from going back to its reviewer with the very files that were
// rejected. After a day the reviewer looks again, since the fault may not have been in the files.
func (pp *productPlanner) waitsForRework() bool {
	p := pp.product
	rejection, rejected := pp.lastSentBack(p)
	if !rejected || !pp.isAsRejected(p) {
		return false
	}
	if decisions := pp.decisions(p, Agent{Name: rejection.By}); len(decisions) > 0 && decisions[0].Approved {
		return false
	}
	w := Wait{
		Kind: WaitChange,
		Text: fmt.Sprintf("Its files have not changed since %s rejected them: %q",
			rejection.who(), rejection.Note),
		Stuck: pp.unaccepted == "",
	}
	if i := slices.IndexFunc(pp.inPhase, Run.didPhaseWork); i >= 0 {
		w.Until = pp.inPhase[i].Started.Add(day)
		w.Run = &pp.inPhase[i]
		if !pp.now.Before(w.Until) {
			return false
		}
		w.Text += fmt.Sprintf(" %s said: %q", w.Run.Agent, w.Run.Note)
		w.command = fmt.Sprintf(`huddle playbook handoff add --product %s --to %s "what to change"`,
			Quote(p.Name), Quote(w.Run.Agent))
		if text, asked := pp.askedPerson(Agent{Name: w.Run.Agent}, p.Name, true); asked {
			w = Wait{Kind: WaitAnswer, Text: text}
		}
	}
	pp.wait(w)
	return true
}

// isAsRejected reports whether the product was last sent back to its present phase, and still has the
// files that were rejected.
func (pp *productPlanner) isAsRejected(p *Product) bool {
	rejection, rejected := pp.lastSentBack(p)
	i := pp.Plan.phaseIndex(rejection.Phase)
	by, err := pp.actor(rejection.By)
	if !rejected || rejection.SentTo != p.Phase || i < 0 || err != nil || !pp.approves(by, pp.Plan.Phases[i]) {
		return false
	}
	ph := pp.Plan.Phases[i]
	seal, err := pp.seal(&Product{Name: p.Name, Phase: ph.Name, phase: ph}, by, pp.ev)
	pp.keep(err)
	return seal == rejection.Seal
}

// gatesHash is the [Run.Work] of a check of the gates. The person's approval makes a new check due.
func (pp *productPlanner) gatesHash() string {
	return shortHash(fmt.Sprint(pp.product.Gates(), pp.lacksPerson()))
}

// lastGateCheck returns the latest check of the gates, unless an agent has worked since. That may
// mend what a command tests, but a verdict stands until the files change.
func (pp *productPlanner) lastGateCheck() (Run, bool) {
	last, found := lastRun(pp.inPhase, Run.isGateCheck)
	worked, _ := lastRun(pp.inPhase, func(r Run) bool { return !r.isGateCheck() && r.Outcome == Succeeded })
	outdated := worked.at.Line > last.at.Line && last.Outcome != VerdictFailed
	if !found || outdated || last.Work != pp.gatesHash() {
		return Run{}, false
	}
	return last, true
}

func (pp *productPlanner) offerGates(trigger Trigger) {
	pp.offered = append(pp.offered, Task{Product: pp.product.Name, Reason: ReasonGates, Trigger: trigger})
}

// offerAfterFailedGates has an agent mend what a command or a verdict found. If none will, a command
// is tried again with back-off, since a health check may pass with no change to the files. A verdict is
// not: a judge that is asked often enough will say yes.
func (pp *productPlanner) offerAfterFailedGates(last Run) {
	if last.foundFault() {
		pp.offerMaker()
	}
	if len(pp.offered) > 0 {
		return
	}
	if last.Outcome == VerdictFailed {
		pp.wait(Wait{Kind: WaitChange, Text: fmt.Sprintf("Its files must change: %q", last.Note), Run: &last})
		return
	}
	failures := trailing(runsWhere(pp.inPhase, Run.isGateCheck), func(r Run) bool { return r.Outcome != Succeeded })
	longest := maxFreeRetry
	if last.Outcome == CommandFailed {
		longest = day
	}
	w, waits := pp.backOff(failures, longest)
	if !waits {
		pp.offerGates(ByRetry)
		return
	}
	w.Text = fmt.Sprintf("Its gates do not hold, and are tried again at %s: %q", pp.clock(w.Until), last.Note)
	pp.waits = slices.Insert(pp.waits, 0, w)
}
