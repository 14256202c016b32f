package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// An Agenda says what the scheduler should start now, and why all other work waits. The scheduler, the
// status, the check and the person's notices all read it.
type Agenda struct {
	Tasks    []Task    // in the order in which to start them
	Products []Outlook // in the order of [Board.Products]
	General  Outlook   // for the handoffs and questions that name no product
	Wake     time.Time // when time alone next changes the agenda; zero if it never does
}

// Outlooks returns the outlook of each product, and then the general one.
func (a Agenda) Outlooks() []Outlook { return append(slices.Clone(a.Products), a.General) }

// An Outlook says who is at work on one product, who is next, and what waits. For a product, at least
// one of the three lists has something in it.
type Outlook struct {
	Product string   `json:"product,omitempty"`
	Running []string `json:"running,omitempty"`
	Next    []Task   `json:"next,omitempty"`  // what the scheduler starts as soon as it looks
	Waits   []Wait   `json:"waits,omitempty"` // the most pressing first
}

// WaitsFor reports whether one of the outlook's waits is of this kind.
func (o Outlook) WaitsFor(kind WaitKind) bool {
	return slices.ContainsFunc(o.Waits, func(w Wait) bool { return w.Kind == kind })
}

// A Task is something for the scheduler to do: to run an agent or, if it names none, to move a product.
type Task struct {
	Agent   string  `json:"agent,omitempty"`
	Product string  `json:"product,omitempty"`
	Reason  Reason  `json:"reason"`
	Trigger Trigger `json:"trigger"`

	work   string // see [Run.Work]
	urgent bool   // it is a bug, or a request from the person or an outside caller
}

func (t Task) String() string {
	switch t.Reason {
	case ReasonGates:
		return "its gates are checked, and it moves on if they hold"
	case ReasonRejected:
		return "it is sent back, because it was rejected"
	default:
		return fmt.Sprintf("%s runs (%s)", t.Agent, t.Reason)
	}
}

// A Trigger says why a task starts now.
type Trigger string

// The triggers.
const (
	ByWork   Trigger = "work"   // the work is new
	ByRepeat Trigger = "repeat" // an earlier run left the work undone
	ByRetry  Trigger = "retry"  // an earlier run failed
	ByLapse  Trigger = "lapse"  // the files changed after the agent approved them
	ByClock  Trigger = "cron"
	ByHand   Trigger = "hand" // someone asked for the run
)

// Agenda decides what runs next. Its answer depends only on the playbook's files, the record of runs,
// the board's time and the evidence, so every clone and every command gets the same one.
func (b *Board) Agenda(ev Evidence) (Agenda, error) {
	pl := b.newPlanner(ev)
	var planners []*productPlanner
	general := &Product{} // stands for the work that names no product
	for _, p := range append(slices.Clone(b.Products), general) {
		pp := pl.forProduct(p)
		pp.findWork()
		planners = append(planners, pp)
	}
	agenda := Agenda{Tasks: pl.admit(planners)}
	wakeAt := func(t time.Time) {
		if t.After(b.now) && (agenda.Wake.IsZero() || t.Before(agenda.Wake)) {
			agenda.Wake = t
		}
	}
	for _, r := range pl.running {
		wakeAt(r.lostAt())
	}
	for _, pp := range planners {
		outlook := pp.outlook()
		for _, w := range outlook.Waits {
			wakeAt(w.Until)
		}
		if pp.product == general {
			agenda.General = outlook
		} else {
			agenda.Products = append(agenda.Products, outlook)
		}
	}
	return agenda, pl.err
}

// A planner holds what one call of [Board.Agenda] knows about all products.
type planner struct {
	*Board
	ev         Evidence
	runs       []Run
	running    []Run
	skips      []Skip
	requests   []request
	unaccepted string // a permission that the person has not accepted, or ""
	err        error  // the first failure to read the evidence
}

func (b *Board) newPlanner(ev Evidence) *planner {
	pl := &planner{Board: b, ev: ev, runs: b.Runs(), requests: b.requests()}
	pl.running = runsWhere(pl.runs, Run.isRunning)
	pl.skips = b.Skips(pl.runs, ev)
	for _, permission := range b.Permissions() {
		if pl.unaccepted == "" && !ev.Accepted(permission) {
			pl.unaccepted = permission
		}
	}
	return pl
}

// keep remembers the first error.
func (pl *planner) keep(err error) { pl.err = cmp.Or(pl.err, err) }

// An offer is a task that could start, with its place in the queue.
type offer struct {
	Task
	from       *productPlanner
	index      int // among its product's tasks
	lastServed int // see [productPlanner.lastServed]
}

// rank orders the kinds of task, the most pressing first.
func (t Task) rank() int {
	switch {
	case t.Reason == ReasonPriority:
		return 0
	case t.Agent == "":
		return 1
	case t.Trigger == ByLapse:
		return 2
	case t.Trigger != ByClock:
		return 3
	}
	return 4
}

// admit returns the offered tasks that can start now, and gives each of the others a wait. Among tasks
// of one rank, every product gets one before any gets two, and the product that ran longest ago is first.
func (pl *planner) admit(planners []*productPlanner) (tasks []Task) {
	var queue []offer
	for _, pp := range planners {
		for i, t := range pp.offered {
			queue = append(queue, offer{t, pp, i, pp.lastServed(t)})
		}
	}
	slices.SortStableFunc(queue, func(a, b offer) int {
		if a.Trigger == ByClock && b.Trigger == ByClock { // a scheduled time makes one run, for the product that is due
			return a.lastServed - b.lastServed
		}
		return cmp.Or(a.rank()-b.rank(), a.index-b.index, a.lastServed-b.lastServed)
	})
	free := pl.newCapacity()
	for _, o := range queue {
		if w, waits := free.take(o.Task); waits {
			o.from.wait(w)
			continue
		}
		o.from.next = append(o.from.next, o.Task)
		tasks = append(tasks, o.Task)
	}
	return tasks
}

// A capacity tracks the agents, places and tokens that are in use while tasks are admitted.
type capacity struct {
	*planner
	busy  map[string]bool // the agents that are running
	spent int64
	// alone is an agent that is renewing an approval, or waiting to. Only a bug starts beside it, because
	// work that lands on any product could make the approval lapse again.
	alone string
}

func (pl *planner) newCapacity() *capacity {
	c := &capacity{planner: pl, busy: map[string]bool{}, spent: pl.Spent(pl.runs)}
	for _, r := range pl.running {
		c.busy[r.Agent] = true
		if r.Trigger == ByLapse {
			c.alone = r.Agent
		}
	}
	return c
}

// take reserves what a task needs, or returns why it has to wait.
func (c *capacity) take(t Task) (_ Wait, waits bool) {
	queued := func(format string, args ...any) (Wait, bool) {
		return Wait{Kind: WaitQueue, Agent: t.Agent, Text: t.Agent + " is next, " + fmt.Sprintf(format, args...)}, true
	}
	switch {
	case c.unaccepted != "":
		text := "Nothing runs until you accept the playbook's terms: huddle playbook accept"
		return Wait{Kind: WaitAcceptance, Agent: t.Agent, Text: text}, true
	case t.Agent == "":
		return Wait{}, false
	case c.busy[t.Agent]:
		return queued("once it has ended its other run.")
	case c.spent >= c.Plan.DailyTokens && len(c.busy) == 0:
		return c.budgetWait(t), true
	case c.spent >= c.Plan.DailyTokens:
		return queued("if the runs under way leave any of today's tokens.")
	case c.alone != "" && t.Reason != ReasonPriority:
		return queued("once %s has renewed an approval.", c.alone)
	case len(c.busy) >= c.Plan.AtOnce:
		return queued("but no more than %d may run at once.", c.Plan.AtOnce)
	case t.Trigger == ByLapse:
		c.alone = t.Agent
		if len(c.busy) > 0 {
			return queued("to renew its approval once the runs under way have ended.")
		}
	}
	c.busy[t.Agent] = true
	c.spent += UnknownTokens
	return Wait{}, false
}

func (c *capacity) budgetWait(t Task) Wait {
	year, month, day := c.now.Date()
	return Wait{
		Kind:  WaitBudget,
		Agent: t.Agent,
		Text: fmt.Sprintf("Today's runs have used %d of %d tokens, so %s runs tomorrow.",
			c.spent, c.Plan.DailyTokens, t.Agent),
		Until: time.Date(year, month, day+1, 0, 0, 0, 0, c.now.Location()),
		Stuck: t.Reason == ReasonPriority, // the person may prefer to raise the budget
	}
}

// TaskFor returns the task that runs an agent now, on the work in its brief. It sets aside schedules
// and waits after earlier runs, but not halts or the budget. The product may be empty.
func (b *Board) TaskFor(agent, product string, ev Evidence) (Task, error) {
	pl := b.newPlanner(ev)
	b.HoldBack(pl.skips)
	brief, err := b.Brief(agent, product)
	if err != nil {
		return Task{}, err
	}
	if !brief.Act {
		return Task{}, refuse("%s", brief.Why)
	}
	a, _ := b.Agent(agent) // the brief has found it
	if a.File == "" {
		return Task{}, refuse("%s has no file in %s", a.Name, AgentsDir)
	}
	pp := pl.forProduct(b.productOrNone(brief.Product))
	t := pp.task(a, brief.Reason)
	t.Trigger = ByHand
	if w, waits := pl.newCapacity().take(t); waits {
		return Task{}, refuse("%s", w.Text)
	}
	return t, pl.err
}

// productOrNone returns the product with this name, or else an empty one.
func (b *Board) productOrNone(name string) *Product {
	return cmp.Or(b.products[productKey(name)], &Product{})
}
