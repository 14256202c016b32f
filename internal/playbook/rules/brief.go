package rules

import (
	"cmp"
	"fmt"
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
	unreadable := b.fillInbox(&r, a)
	work := b.findWork(a, products)
	buggy, bug := b.urgentBug(a, only)
	switch {
	case buggy != nil:
		why := fmt.Sprintf("Fix the %s bug in %s (%s) before all else: %q",
			bug.Priority, buggy.Name, bug.Place, bug.Text)
		r.act(ReasonPriority, buggy, strings.TrimSuffix(why, `: ""`))
		r.Steps = append(b.turnSteps(a, buggy), "Once it is fixed, take it out of "+buggy.File+".")
		r.Steps = append(r.Steps, b.rejections(buggy)...)
	case work.turn != nil:
		p := work.turn
		r.act(ReasonTurn, p, fmt.Sprintf("It is your turn on %s, in %s (last actor: %s).",
			p.Name, p.Phase, p.LastActor))
		r.Steps = append(b.turnSteps(a, p), b.phaseSteps(a, p)...)
	case r.Inbox != nil:
		r.act(ReasonHandoff, b.products[productKey(r.Inbox[0].Product)], "Work is waiting for you.")
	case unreadable != nil:
		return Brief{}, unreadable
	case work.phase != nil:
		p := work.phase
		r.act(ReasonPhase, p, fmt.Sprintf("%s is in %s, where you work.", p.Name, p.Phase))
		r.Steps = b.phaseSteps(a, p)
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
		case !takesTurns && b.among(p.phase.Agents, a):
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

// act makes the brief one that tells the agent to act. p may be nil.
func (r *Brief) act(reason Reason, p *Product, why string) {
	r.Act = true
	r.Reason = reason
	r.Why = why
	if p != nil {
		r.Product = p.Name
		r.Phase = p.Phase
	}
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

func (b *Board) phaseSteps(a Agent, p *Product) (steps []string) {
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
	if gates != nil {
		steps = append(steps, fmt.Sprintf("It moves on when %s. Then run: huddle playbook advance %s --as %s",
			strings.Join(gates, ", and "), Quote(p.Name), Quote(a.Name)))
	}
	return steps
}

// rejections returns a line for each of the phase's approvers whose latest decision is a rejection.
func (b *Board) rejections(p *Product) (lines []string) {
	for _, g := range p.Gates() {
		approver, err := b.actor(g.Approval)
		decisions := b.decisions(p, approver)
		if err == nil && len(decisions) > 0 && !decisions[0].Approved {
			lines = append(lines, fmt.Sprintf("%s rejected it (%s): %q",
				approver.Name, decisions[0].Place, decisions[0].Note))
		}
	}
	return lines
}
