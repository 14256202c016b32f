package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Reason says why an agent should act, or not.
type Reason string

// The reasons, in order of rank.
const (
	ReasonHalted   Reason = "halted"
	ReasonPriority Reason = "priority"
	ReasonTurn     Reason = "turn"
	ReasonHandoff  Reason = "handoff"
	ReasonPhase    Reason = "phase"
	ReasonNone     Reason = "none"
)

// The reasons that only the scheduler has.
const (
	ReasonUnfinished Reason = "unfinished" // the agent's last run was cut short before its work had landed
	ReasonGates      Reason = "gates"      // the product's gates are to be checked
	ReasonRejected   Reason = "rejected"   // the product is to be sent back
)

// A Brief is what one agent should do now, and why.
type Brief struct {
	Agent   string `json:"agent"`
	Act     bool   `json:"act"`
	Reason  Reason `json:"reason"`
	Product string `json:"product,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Why     string `json:"why"`
	// Steps says how, with the commands to run. Text from the files is quoted.
	Steps []string `json:"steps,omitempty"`
	// Inbox is the first of the handoffs and escalations that wait for the agent,
	// whatever the reason; More counts the rest.
	Inbox []Item `json:"inbox,omitempty"`
	More  int    `json:"more,omitempty"`
}

const (
	maxInboxItems  = 10 // in a brief's inbox
	maxIdleReasons = 3  // reasons given for having nothing to do
)

func (r Brief) String() string {
	lines := append([]string{r.Why}, r.Steps...)
	for _, item := range r.Inbox {
		lines = append(lines, "- "+item.Text, "  "+item.Command)
	}
	if r.More > 0 {
		lines = append(lines, fmt.Sprintf("%d more wait: huddle playbook handoff list --for %s",
			r.More, Quote(r.Agent)))
	}
	return strings.Join(lines, "\n")
}

// Brief applies the rules in order of rank. With a product, only that product's
// turn, rows and phase count, but a bug in any product still comes first. A halt
// is reported whatever is wrong with the other files.
func (b *Board) Brief(agent, product string) (Brief, error) {
	a, err := b.Agent(agent)
	r := Brief{Agent: cmp.Or(a.Name, agent), Product: b.productName(product)}
	if h, halted := b.Halted(a, r.Product); halted {
		r.Reason = ReasonHalted
		r.Why = fmt.Sprintf("Stop: %s", h)
		return r, nil
	}
	products := b.Products
	var only *Product
	err = cmp.Or(b.Err(), err)
	if err == nil && product != "" {
		only, err = b.Product(product)
		products = []*Product{only}
	}
	if err != nil {
		return Brief{}, err
	}
	if run, running := b.runningFor(a, only); running {
		return b.briefFor(a, b.productOrNone(run.Product), run.Reason), nil
	}
	unreadable := b.fillInbox(&r, a)
	work := b.findWork(a, products)
	buggy, _ := b.urgentBug(a, only)
	switch {
	case buggy != nil:
		b.describe(&r, a, buggy, ReasonPriority, false)
	case work.turn != nil:
		b.describe(&r, a, work.turn, ReasonTurn, false)
	case r.Inbox != nil:
		b.describe(&r, a, b.productOrNone(r.Inbox[0].Product), ReasonHandoff, false)
	case unreadable != nil:
		return Brief{}, unreadable
	case work.phase != nil:
		b.describe(&r, a, work.phase, ReasonPhase, false)
	case work.halt != nil && work.unhalted == 0:
		r.Reason = ReasonHalted
		r.Why = fmt.Sprintf("Stop: %s", work.halt)
	default:
		whys := work.whyNoTurn[:min(len(work.whyNoTurn), maxIdleReasons)]
		r.Reason = ReasonNone
		r.Why = strings.TrimSuffix("Nothing to do: "+strings.Join(whys, "; "), ": ") + "."
	}
	return r, nil
}

// runningFor returns the run that the scheduler has under way for the agent. An agent that asks for its
// brief during a run must not be sent to another product.
func (b *Board) runningFor(a Agent, only *Product) (Run, bool) {
	run, running := lastRun(b.Runs(), func(r Run) bool { return r.Agent == a.Name && r.isRunning() })
	_, halted := b.Halted(a, run.Product)
	return run, running && !halted && (only == nil || only.Name == run.Product)
}

// briefFor returns the brief for one of the scheduler's runs.
func (b *Board) briefFor(a Agent, p *Product, reason Reason) Brief {
	r := Brief{Agent: a.Name, Product: p.Name}
	_ = b.fillInbox(&r, a) // a row whose status cannot be read is left to the check
	done := reason == ReasonPriority && len(p.Bugs) == 0 ||
		reason == ReasonHandoff && r.Inbox == nil ||
		reason == ReasonTurn && !b.isNamed(a, b.Holder(p))
	if done {
		r.Reason = ReasonNone
		r.Why = "Nothing to do: the work that this run was started for is done."
		return r
	}
	b.describe(&r, a, p, reason, true)
	return r
}

// describe makes the brief one that tells the agent to act. The product has no name if the work is on
// none. scheduled says whether the scheduler runs the agent, and so will move the product on.
func (b *Board) describe(r *Brief, a Agent, p *Product, reason Reason, scheduled bool) {
	r.Act = true
	r.Reason = reason
	r.Product = cmp.Or(p.Name, r.Product)
	r.Phase = p.Phase
	switch reason {
	case ReasonPriority:
		bug := worstBug(p)
		why := fmt.Sprintf("Fix the %s bug in %s (%s) before all else: %q", bug.Priority, p.Name, bug.Place, bug.Text)
		r.Why = strings.TrimSuffix(why, `: ""`)
		r.Steps = append(b.turnSteps(a, p), "Once it is fixed, run: huddle playbook bug clear "+idAndActor(bug.ID, a))
		r.Steps = append(r.Steps, b.rejections(p)...)
	case ReasonTurn:
		r.Why = fmt.Sprintf("It is your turn on %s, in %s (last actor: %s).", p.Name, p.Phase, p.LastActor)
		r.Steps = append(b.turnSteps(a, p), b.phaseSteps(a, p, scheduled)...)
	case ReasonPhase:
		r.Why = fmt.Sprintf("%s is in %s, where you work.", p.Name, p.Phase)
		r.Steps = b.phaseSteps(a, p, scheduled)
	case ReasonUnfinished:
		r.Why = "Your last run was cut short, so its work has not landed. Finish it."
	default:
		r.Why = "Work is waiting for you."
	}
	r.Steps = append(r.Steps, b.lastRunSteps(a, p)...)
}

// worstBug returns the product's most urgent bug. Among equals, it prefers one that has a description.
func worstBug(p *Product) Bug {
	return slices.MinFunc(p.Bugs, func(x, y Bug) int {
		return cmp.Or(cmp.Compare(x.Priority, y.Priority), min(len(y.Text), 1)-min(len(x.Text), 1))
	})
}

// lastRunSteps says how the agent's last run on the product ended, and what a gate has found since.
func (b *Board) lastRunSteps(a Agent, p *Product) (steps []string) {
	last, ran := lastRun(b.Runs(), func(r Run) bool {
		return r.Agent == a.Name && r.Product == p.Name && !r.isRunning()
	})
	lead := "Your last run, at " + b.clock(last.Started) + ", "
	switch {
	case !ran:
	case last.Outcome == Succeeded:
		steps = append(steps, strings.TrimSuffix(fmt.Sprintf("%sended well: %q", lead, last.Note), `: ""`))
	case last.Outcome == Stopped:
		steps = append(steps, fmt.Sprintf("%swas stopped: %q", lead, last.why()))
	default:
		steps = append(steps, fmt.Sprintf("%sfailed: %q", lead, last.why()))
	}
	if gates, _ := lastRun(b.runsInPhase(p), Run.isGateCheck); gates.foundFault() {
		steps = append(steps, fmt.Sprintf("Mend what the gates found at %s: %q", b.clock(gates.Started), gates.Note))
	}
	return steps
}

// productWork is what the products' turns and phases offer one agent.
type productWork struct {
	turn      *Product // whose turn the agent holds or may take
	phase     *Product // in a phase where the agent works without turns
	halt      *Halt    // the last halt that keeps the agent from a product
	unhalted  int      // how many of the products are not halted for the agent
	whyNoTurn []string // why each of the other products has nothing for the agent
}

func (b *Board) findWork(a Agent, products []*Product) (work productWork) {
	for _, p := range products {
		if h, halted := b.Halted(a, p.Name); halted {
			work.halt = &h
			work.whyNoTurn = append(work.whyNoTurn, h.String())
			continue
		}
		work.unhalted++
		why := b.whyNoTurn(a, p)
		takesTurns := b.among(p.phase.Turns, a)
		switch {
		case b.Holder(p) != "" && b.isNamed(a, b.Holder(p)):
			work.turn = p
		case takesTurns && why == "":
			work.turn = cmp.Or(work.turn, p)
		case !takesTurns && (b.among(p.phase.Agents, a) || b.approves(a, p.phase)):
			work.phase = b.earlier(work.phase, p)
		default:
			work.whyNoTurn = append(work.whyNoTurn, why)
		}
	}
	return work
}

// earlier returns the product that is in the earlier phase; p may be nil. Preferring it keeps products
// in the last phase, which never ends, from starving the others.
func (b *Board) earlier(p, q *Product) *Product {
	if p == nil || b.Plan.phaseIndex(q.Phase) < b.Plan.phaseIndex(p.Phase) {
		return q
	}
	return p
}

func (b *Board) turnSteps(a Agent, p *Product) []string {
	args := Quote(a.Name) + " --product " + Quote(p.Name)
	holder := b.Holder(p)
	switch {
	case holder == "":
		return []string{"Start with: huddle playbook turn take " + args, "End with: huddle playbook turn done " + args}
	case b.isNamed(a, holder):
		return []string{"You hold the turn. End with: huddle playbook turn done " + args}
	}
	return []string{"Take care: " + b.describeHold(p) + "."}
}

func (b *Board) phaseSteps(a Agent, p *Product, scheduled bool) (steps []string) {
	if p.Idea != "" {
		steps = append(steps, fmt.Sprintf("The idea: %q", p.Idea))
	}
	if p.Remaining != "" {
		steps = append(steps, fmt.Sprintf("Remaining: %q", p.Remaining))
	}
	steps = append(steps, b.rejections(p)...)
	var gates []string
	for _, g := range p.Gates() {
		gates = append(gates, strings.ReplaceAll(g.String(), "{product}", p.Name))
		if approver, err := b.actor(g.Approval); err == nil && approver.Name == a.Name {
			args := Quote(p.Name) + " --as " + Quote(a.Name)
			steps = append(steps, fmt.Sprintf(
				"Give your decision with: huddle playbook approve %[1]s, or: huddle playbook reject %[1]s REASON",
				args,
			))
		}
	}
	switch {
	case gates == nil:
	case scheduled:
		steps = append(steps, "It moves on by itself when "+strings.Join(gates, ", and ")+".")
	default:
		steps = append(steps, fmt.Sprintf("It moves on when %s. Then run: huddle playbook advance %s --as %s",
			strings.Join(gates, ", and "), Quote(p.Name), Quote(a.Name)))
	}
	return steps
}
