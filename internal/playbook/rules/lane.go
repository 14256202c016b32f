package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A lane gathers the tasks and waits of one product. The lane whose product has no name is for the
// handoffs and questions that name none.
type lane struct {
	*planner
	product *Product
	history []Run // all runs on the product
	visit   []Run // those since it entered its phase, or was last rejected
	active  []Run // those that are running

	offered []Task // what could start, if there is room
	next    []Task // what does start
	waits   []Wait
	files   string // see [lane.filesHash]
}

func (pl *planner) newLane(p *Product) *lane {
	l := &lane{planner: pl, product: p}
	l.history = runsWhere(pl.runs, func(r Run) bool { return r.Product == p.Name })
	l.visit = pl.visitOf(p)
	l.active = runsWhere(l.history, Run.isRunning)
	return l
}

// laneOf returns a product's lane, for the questions about it that need no evidence.
func (b *Board) laneOf(p *Product) *lane {
	return (&planner{Board: b, runs: b.Runs(), requests: b.requests()}).newLane(p)
}

// findWork offers the product's tasks, and notes why the rest of its work waits.
func (l *lane) findWork() {
	p := l.product
	halt, halted := l.Halted(Agent{}, p.Name)
	skip := slices.IndexFunc(l.skips, func(s Skip) bool { return s.Product == p })
	switch {
	case p.Name == "" && (halted || l.Err() != nil):
	case halted:
		l.wait(Wait{Kind: WaitHalt, Text: halt.String()})
	case l.Err() != nil:
		l.wait(Wait{Kind: WaitRepair, Text: "Nothing runs until the files are mended: huddle playbook check"})
	case skip >= 0:
		l.wait(Wait{Kind: WaitApproval, Text: l.skips[skip].String() + "."})
	case p.Name == "" || p.Parked:
		l.offerRequests()
		l.offerUnfinished()
	case len(p.Bugs) > 0:
		l.offerBug()
		l.offerRequests()
	default:
		l.offerPhaseAndRequests()
	}
}

// offerBug gives the product's urgent bugs to one agent: the first that can fix them and need not wait.
func (l *lane) offerBug() {
	if slices.ContainsFunc(l.active, func(r Run) bool { return r.Reason == ReasonPriority }) || l.heldByHand() {
		return
	}
	// Those who take turns build the products, so they are asked first.
	names := slices.Clone(l.Plan.Fixers)
	for _, ph := range l.Plan.Phases {
		names = append(names, ph.Turns...)
	}
	fixers := slices.DeleteFunc(l.expand(append(names, "*")), func(a Agent) bool { return !l.fixes(a, l.product) })
	if len(fixers) == 0 {
		text := fmt.Sprintf("No agent can fix its %s bug; name one under fixers in %s.",
			l.product.Bugs[0].Priority, PlanFile)
		l.wait(Wait{Kind: WaitNoAgent, Text: text, Stuck: true})
	}
	l.offerFirst(fixers, ReasonPriority)
}

// offerRequests gives each handoff, question and answer to one agent, unless one that can see it is
// running on the product already, or about to.
func (l *lane) offerRequests() {
	for _, r := range l.requests {
		if r.product == l.product.Name && !slices.ContainsFunc(l.engaged(), r.isFor) {
			l.offerFirst(r.agents, ReasonHandoff)
		}
	}
}

// offerUnfinished runs again each agent whose last run was cut short. It may have closed its handoff or
// passed on its turn, but its work has not landed. It returns those agents.
func (l *lane) offerUnfinished() (agents []string) {
	for _, a := range l.Agents {
		last, ran := lastRun(l.history, func(r Run) bool { return r.Agent == a.Name && !r.wasFree() })
		cutShort := last.failed() || last.Outcome == Stopped
		// A phase's work stays due by itself, and a review leaves nothing to land.
		staysDue := last.Reason == ReasonPhase || last.Reason == ReasonTurn && l.approves(a, l.product.phase)
		if !ran || !cutShort || last.Work == "" || last.Phase != l.product.Phase || staysDue {
			continue
		}
		agents = append(agents, a.Name)
		if !l.heldByHand() { // a lost run's turn is held a little longer
			l.offer(a, ReasonUnfinished)
		}
	}
	return agents
}

// engaged returns the agents that are running on the product, or have been offered a task on it.
func (l *lane) engaged() (agents []string) {
	for _, r := range l.active {
		agents = append(agents, r.Agent)
	}
	for _, t := range l.offered {
		agents = append(agents, t.Agent)
	}
	return agents
}

// heldByHand reports whether an agent that the scheduler is not running holds the turn, and notes the wait.
func (l *lane) heldByHand() bool {
	holder := l.Holder(l.product)
	if holder == "" || slices.ContainsFunc(l.active, func(r Run) bool { return r.Agent == holder }) {
		return false
	}
	l.wait(Wait{Kind: WaitTurn, Agent: holder, Text: l.describeHold(l.product) + ".", Until: l.product.Turn.Expires})
	return true
}

// offer offers an agent a task, or notes why it waits. It reports whether the agent is now engaged.
func (l *lane) offer(a Agent, reason Reason) bool { return l.offerTask(a, l.task(a, reason)) }

func (l *lane) offerTask(a Agent, t Task) bool {
	if slices.Contains(l.engaged(), a.Name) {
		return true
	}
	if w, waits := l.hold(a, &t); waits {
		w.Agent = a.Name
		l.wait(w)
		return false
	}
	l.offered = append(l.offered, t)
	return true
}

// offerFirst offers a task to the first of the agents that need not wait.
func (l *lane) offerFirst(agents []Agent, reason Reason) {
	before := len(l.waits)
	for _, a := range agents {
		if l.offer(a, reason) {
			l.waits = l.waits[:before]
			return
		}
		// A single failure is retried within minutes, which is better than to ask an agent less suited.
		if w := l.waitOf(a); w.Kind == WaitRetry && !w.Stuck || w.Kind == WaitAnswer {
			return
		}
	}
}

// wait notes why work waits. One reason for each agent is enough.
func (l *lane) wait(w Wait) {
	if w.Agent == "" || l.waitOf(Agent{Name: w.Agent}).Kind == "" {
		l.waits = append(l.waits, w)
	}
}

// waitOf returns the agent's wait, which is empty if it has none.
func (l *lane) waitOf(a Agent) Wait {
	if i := slices.IndexFunc(l.waits, func(w Wait) bool { return w.Agent == a.Name }); i >= 0 {
		return l.waits[i]
	}
	return Wait{}
}

// task returns the task that would run an agent on the product.
func (l *lane) task(a Agent, reason Reason) Task {
	t := Task{Agent: a.Name, Product: l.product.Name, Reason: reason, Trigger: ByWork, work: l.workHash(a)}
	t.urgent = reason == ReasonPriority || slices.ContainsFunc(l.requests, func(r request) bool {
		return r.urgent && r.product == l.product.Name && r.isFor(a.Name)
	})
	return t
}

// workHash identifies all that the agent is asked to do on the product, and how it is set up to do it.
// When it changes, the agent has new work, whatever became of its earlier runs.
func (l *lane) workHash(a Agent) string {
	p := l.product
	table, _ := l.Timetable(a) // a schedule that cannot be read starts nothing
	gateFailed := slices.ContainsFunc(l.visit, Run.foundFault)
	parts := []string{fmt.Sprint(p.Phase, l.round(p), gateFailed, a.Body, a.Tools, table.Peer, table.Model)}
	for _, bug := range p.Bugs {
		parts = append(parts, bug.Priority+bug.Text)
	}
	for _, r := range l.requests {
		if r.product == p.Name && r.isFor(a.Name) {
			parts = append(parts, r.state)
		}
	}
	return shortHash(parts...)
}

// filesHash identifies the files that work on the product can depend on. Of the coordination files, that
// is only the product's own, without the lines that every turn changes.
func (l *lane) filesHash() string {
	if l.files != "" {
		return l.files
	}
	digest, err := l.ev.Digest(Gate{}.Covers(l.product.Name))
	l.keep(err)
	parts := []string{digest}
	for line := range strings.Lines(l.original[l.product.File]) {
		has := func(key string) bool { return strings.Contains(strings.ToLower(line), key) }
		if !has("last_actor") && !has("last_updated") && !has(turnKey) {
			parts = append(parts, strings.TrimSpace(line))
		}
	}
	l.files = shortHash(parts...)
	return l.files
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}

// lastServed returns the line of the product's latest run, which is higher the later that was, or 0. For
// a task that the clock starts, only its agent's runs count, so that a schedule serves each product in turn.
func (l *lane) lastServed(t Task) int {
	last, _ := lastRun(l.history, func(r Run) bool {
		if t.Trigger == ByClock {
			return r.Agent == t.Agent && r.didPhaseWork()
		}
		return !r.isGateCheck()
	})
	return last.at.Line
}

func (l *lane) outlook() Outlook {
	o := Outlook{Product: l.product.Name, Next: l.next}
	for _, r := range l.active {
		o.Running = append(o.Running, r.Agent)
	}
	o.Waits = slices.DeleteFunc(l.waits, func(w Wait) bool {
		starts := slices.ContainsFunc(l.next, func(t Task) bool { return t.Agent == w.Agent })
		return w.Agent != "" && (starts || slices.Contains(o.Running, w.Agent))
	})
	if o.Product != "" && len(o.Running)+len(o.Next)+len(o.Waits) == 0 {
		text := fmt.Sprintf("There is nothing to do in %s until a bug, a handoff or a question comes.", l.product.Phase)
		if i := l.Plan.phaseIndex(l.product.Phase); i >= 0 && i < len(l.Plan.Phases)-1 && !l.product.assumed {
			text += " That phase has no gate, so moving on is up to you: huddle playbook advance " + Quote(o.Product)
		}
		o.Waits = []Wait{{Kind: WaitWork, Text: text}}
	}
	sortWaits(o.Waits)
	return o
}
