package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A productPlanner gathers the tasks and waits of one product. One whose product has no name is for the
// handoffs and questions that name none.
type productPlanner struct {
	*planner
	product *Product
	history []Run // all runs on the product
	inPhase []Run // those since it entered its phase, or was last rejected
	active  []Run // those that are running

	offered []Task // what could start, if the agent, a place and tokens are free
	next    []Task // what does start
	waits   []Wait
	files   string // see [productPlanner.filesHash]
}

func (pl *planner) forProduct(p *Product) *productPlanner {
	pp := &productPlanner{planner: pl, product: p}
	pp.history = runsWhere(pl.runs, func(r Run) bool { return r.Product == p.Name })
	pp.inPhase = pl.runsInPhase(p)
	pp.active = runsWhere(pp.history, Run.isRunning)
	return pp
}

// plannerOf returns a product's planner, for the questions about it that need no evidence.
func (b *Board) plannerOf(p *Product) *productPlanner {
	return (&planner{Board: b, runs: b.Runs(), requests: b.requests()}).forProduct(p)
}

// findWork offers the product's tasks, and notes why the rest of its work waits.
func (pp *productPlanner) findWork() {
	p := pp.product
	halt, halted := pp.Halted(Agent{}, p.Name)
	skip := slices.IndexFunc(pp.skips, func(s Skip) bool { return s.Product == p })
	switch {
	case p.Name == "" && (halted || pp.Err() != nil): // each product's outlook says why
	case halted:
		pp.wait(Wait{Kind: WaitHalt, Text: halt.String()})
	case pp.Err() != nil:
		pp.wait(Wait{Kind: WaitRepair, Text: "Nothing runs until the files are mended: huddle playbook check"})
	case skip >= 0:
		pp.wait(Wait{Kind: WaitApproval, Text: pp.skips[skip].String() + "."})
	case p.Name == "" || p.Parked:
		pp.offerRequests()
		pp.offerUnfinished()
	case len(p.Bugs) > 0:
		pp.offerBug()
		pp.offerRequests()
	default:
		pp.offerPhaseAndRequests()
	}
}

// offerBug gives the product's urgent bugs to one agent: the first that can fix them and need not wait.
func (pp *productPlanner) offerBug() {
	if slices.ContainsFunc(pp.active, func(r Run) bool { return r.Reason == ReasonPriority }) || pp.heldByHand() {
		return
	}
	// Those who take turns build the products, so they are asked first.
	names := slices.Clone(pp.Plan.Fixers)
	for _, ph := range pp.Plan.Phases {
		names = append(names, ph.Turns...)
	}
	fixers := slices.DeleteFunc(pp.expand(append(names, "*")), func(a Agent) bool { return !pp.fixes(a) })
	if len(fixers) == 0 {
		text := fmt.Sprintf("No agent can fix its %s bug; name one under fixers in %s.",
			pp.product.Bugs[0].Priority, PlanFile)
		pp.wait(Wait{Kind: WaitNoAgent, Text: text, Stuck: true})
	}
	pp.offerFirst(fixers, ReasonPriority)
}

// offerRequests gives each handoff, question and answer to one agent, unless one that can see it is
// running on the product already, or about to.
func (pp *productPlanner) offerRequests() {
	for _, r := range pp.requests {
		if r.product == pp.product.Name && !slices.ContainsFunc(pp.engaged(), r.isFor) {
			pp.offerFirst(r.agents, ReasonHandoff)
		}
	}
}

// offerUnfinished runs again each agent whose last run was cut short. It may have closed its handoff or
// passed on its turn, but its work has not landed. It returns those agents.
func (pp *productPlanner) offerUnfinished() (agents []string) {
	for _, a := range pp.Agents {
		last, ran := lastRun(pp.history, func(r Run) bool { return r.Agent == a.Name && !r.wasFree() })
		cutShort := last.failed() || last.Outcome == Stopped
		// A phase's work stays due by itself, and a review leaves nothing to land.
		staysDue := last.Reason == ReasonPhase || last.Reason == ReasonTurn && pp.approves(a, pp.product.phase)
		if !ran || !cutShort || last.Work == "" || last.Phase != pp.product.Phase || staysDue {
			continue
		}
		agents = append(agents, a.Name)
		if !pp.heldByHand() { // a lost run's turn is held a little longer
			pp.offer(a, ReasonUnfinished)
		}
	}
	return agents
}

// engaged returns the agents that are running on the product, or have been offered a task on it.
func (pp *productPlanner) engaged() (agents []string) {
	for _, r := range pp.active {
		agents = append(agents, r.Agent)
	}
	for _, t := range pp.offered {
		agents = append(agents, t.Agent)
	}
	return agents
}

// heldByHand reports whether an agent that the scheduler is not running holds the turn, and notes the wait.
func (pp *productPlanner) heldByHand() bool {
	holder := pp.Holder(pp.product)
	if holder == "" || slices.ContainsFunc(pp.active, func(r Run) bool { return r.Agent == holder }) {
		return false
	}
	text := pp.describeHold(pp.product) + "."
	pp.wait(Wait{Kind: WaitTurn, Agent: holder, Text: text, Until: pp.product.Turn.Expires})
	return true
}

// offer offers an agent a task, or notes why it waits. It reports whether the agent is now engaged.
func (pp *productPlanner) offer(a Agent, reason Reason) bool {
	return pp.offerTask(a, pp.task(a, reason))
}

// offerTask is [productPlanner.offer] for a task that the caller has made.
func (pp *productPlanner) offerTask(a Agent, t Task) bool {
	if slices.Contains(pp.engaged(), a.Name) {
		return true
	}
	t.Trigger = pp.trigger(t)
	if w, waits := pp.hold(a, t); waits {
		w.Agent = a.Name
		pp.wait(w)
		return false
	}
	pp.offered = append(pp.offered, t)
	return true
}

// offerFirst offers a task to the first of the agents that need not wait.
func (pp *productPlanner) offerFirst(agents []Agent, reason Reason) {
	before := len(pp.waits)
	for _, a := range agents {
		if pp.offer(a, reason) {
			pp.waits = pp.waits[:before]
			return
		}
		// A single failure is retried within minutes, which is better than to ask an agent less suited.
		w := pp.waitOf(a.Name)
		retriesSoon := w.Kind == WaitRetry && !w.Stuck
		if retriesSoon || w.Kind == WaitAnswer || w.Kind == WaitCheckout {
			return
		}
	}
}

// wait notes why work waits. One reason for each agent is enough.
func (pp *productPlanner) wait(w Wait) {
	if w.Agent == "" || pp.waitOf(w.Agent).Kind == "" {
		pp.waits = append(pp.waits, w)
	}
}

// waitOf returns the agent's wait, which is empty if it has none.
func (pp *productPlanner) waitOf(agent string) Wait {
	if i := slices.IndexFunc(pp.waits, func(w Wait) bool { return w.Agent == agent }); i >= 0 {
		return pp.waits[i]
	}
	return Wait{}
}

// task returns the task that would run an agent on the product.
func (pp *productPlanner) task(a Agent, reason Reason) Task {
	t := Task{Agent: a.Name, Product: pp.product.Name, Reason: reason, Trigger: ByWork, work: pp.workHash(a)}
	t.urgent = reason == ReasonPriority || slices.ContainsFunc(pp.requests, func(r request) bool {
		return r.urgent && r.product == pp.product.Name && r.isFor(a.Name)
	})
	return t
}

// workHash identifies all that the agent is asked to do on the product, and how it is set up to do it.
// When it changes, the agent has new work, whatever became of its earlier runs.
func (pp *productPlanner) workHash(a Agent) string {
	p := pp.product
	table, _ := pp.Timetable(a) // a schedule that cannot be read starts nothing
	gateFailed := slices.ContainsFunc(pp.inPhase, Run.foundFault)
	parts := []string{fmt.Sprint(p.Phase, pp.round(p), gateFailed, a.Body, a.Tools, table.Peer, table.Model)}
	for _, bug := range p.Bugs {
		parts = append(parts, bug.Priority+bug.Text)
	}
	for _, r := range pp.requests {
		if r.product == p.Name && r.isFor(a.Name) {
			parts = append(parts, r.state)
		}
	}
	return shortHash(parts...)
}

// filesHash identifies the files that work on the product can depend on. Of the coordination files, that
// is only the product's own, without the lines that every turn changes.
func (pp *productPlanner) filesHash() string {
	if pp.files != "" {
		return pp.files
	}
	digest, err := pp.ev.Digest(Gate{}.Covers(pp.product.Name))
	pp.keep(err)
	parts := []string{digest}
	for line := range strings.Lines(pp.original[pp.product.File]) {
		has := func(key string) bool { return strings.Contains(strings.ToLower(line), key) }
		if !has("last_actor") && !has("last_updated") && !has(turnKey) {
			parts = append(parts, strings.TrimSpace(line))
		}
	}
	pp.files = shortHash(parts...)
	return pp.files
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}

// lastServed returns the line of the product's latest run, which is higher the later that was, or 0. For
// a task that the clock starts, only its agent's runs count, so that a schedule serves each product in turn.
func (pp *productPlanner) lastServed(t Task) int {
	last, _ := lastRun(pp.history, func(r Run) bool {
		if t.Trigger == ByClock {
			return r.Agent == t.Agent && r.didPhaseWork()
		}
		return !r.isGateCheck()
	})
	return last.at.Line
}

func (pp *productPlanner) outlook() Outlook {
	o := Outlook{Product: pp.product.Name, Next: pp.next}
	for _, r := range pp.active {
		o.Running = append(o.Running, r.Agent)
	}
	o.Waits = slices.DeleteFunc(pp.waits, func(w Wait) bool {
		starts := slices.ContainsFunc(pp.next, func(t Task) bool { return t.Agent == w.Agent })
		return w.Agent != "" && (starts || slices.Contains(o.Running, w.Agent))
	})
	if o.Product != "" && len(o.Running)+len(o.Next)+len(o.Waits) == 0 {
		o.Waits = []Wait{pp.idleWait()}
	}
	sortWaits(o.Waits)
	return o
}

// idleWait returns the wait of a product that has no work at all.
func (pp *productPlanner) idleWait() Wait {
	p := pp.product
	text := fmt.Sprintf("There is nothing to do in %s until a bug, a handoff or a question comes.", p.Phase)
	if i := pp.Plan.phaseIndex(p.Phase); i >= 0 && i < len(pp.Plan.Phases)-1 && !p.assumed {
		text += " That phase has no gate, so moving on is up to you: huddle playbook advance " + Quote(p.Name)
	}
	return Wait{Kind: WaitWork, Text: text}
}
