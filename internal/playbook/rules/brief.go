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
	briefItems = 10
	briefWhys  = 3
)

func (r Brief) String() string {
	lines := append([]string{r.Why}, r.Steps...)
	for _, item := range r.Inbox {
		lines = append(lines, "- "+item.Text, "  "+item.Command)
	}
	if r.More > 0 {
		lines = append(lines, fmt.Sprintf("%d more wait: huddle playbook handoff list --for %s", r.More, Quote(r.Agent)))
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
		r.Reason, r.Why = ReasonHalted, fmt.Sprintf("Stop: %s", h)
		return r, nil
	}
	products := b.Products
	var only *Product
	if err = cmp.Or(b.Err(), err); err == nil && product != "" {
		only, err = b.Product(product)
		products = []*Product{only}
	}
	if err != nil {
		return Brief{}, err
	}
	unreadable := b.fillInbox(&r, a)
	var (
		whys        []string
		turn, phase *Product
		halt        *Halt
		live        int
	)
	for _, p := range products {
		if h, halted := b.Halted(a, p.Name); halted {
			halt, whys = &h, append(whys, h.String())
			continue
		}
		live++
		switch why := b.whyNot(a, p); {
		case b.Holder(p) != "" && b.is(a, b.Holder(p)):
			turn = p
		case why == "" && b.among(p.phase.Turns, a):
			turn = cmp.Or(turn, p)
		case b.among(p.phase.Agents, a) && !b.among(p.phase.Turns, a):
			phase = b.earlier(phase, p)
		default:
			whys = append(whys, why)
		}
	}
	switch broken, bug := b.urgent(a, only); {
	case broken != nil:
		r.act(ReasonPriority, broken, strings.TrimSuffix(fmt.Sprintf("Fix the %s bug in %s (%s) before all else: %q", bug.Priority, broken.Name, bug.Place, bug.Text), `: ""`))
		r.Steps = slices.Concat(b.turnSteps(a, broken), []string{"Once it is fixed, take it out of " + broken.File + "."}, b.rejections(broken))
	case turn != nil:
		r.act(ReasonTurn, turn, fmt.Sprintf("It is your turn on %s, in %s (last actor: %s).", turn.Name, turn.Phase, turn.LastActor))
		r.Steps = append(b.turnSteps(a, turn), b.phaseSteps(a, turn)...)
	case r.Inbox != nil:
		r.act(ReasonHandoff, b.products[productKey(r.Inbox[0].Product)], "Work is waiting for you.")
	case unreadable != nil:
		return Brief{}, unreadable
	case phase != nil:
		r.act(ReasonPhase, phase, fmt.Sprintf("%s is in %s, where you work.", phase.Name, phase.Phase))
		r.Steps = b.phaseSteps(a, phase)
	case halt != nil && live == 0:
		r.Reason, r.Why = ReasonHalted, fmt.Sprintf("Stop: %s", halt)
	default:
		r.Reason = ReasonNone
		r.Why = strings.TrimSuffix("Nothing to do: "+strings.Join(whys[:min(len(whys), briefWhys)], "; "), ": ") + "."
	}
	return r, nil
}

// earlier prefers the product that has further to go, so that those in the last
// phase, which never ends, starve no other.
func (b *Board) earlier(p, q *Product) *Product {
	if p == nil || b.Plan.phase(q.Phase) < b.Plan.phase(p.Phase) {
		return q
	}
	return p
}

func (r *Brief) act(reason Reason, p *Product, why string) {
	r.Act, r.Reason, r.Why = true, reason, why
	if p != nil {
		r.Product, r.Phase = p.Name, p.Phase
	}
}

func (b *Board) turnSteps(a Agent, p *Product) []string {
	args := Quote(a.Name) + " --product " + Quote(p.Name)
	switch holder := b.Holder(p); {
	case holder == "":
		return []string{"Start with: huddle playbook turn take " + args, "End with: huddle playbook turn done " + args}
	case b.is(a, holder):
		return []string{"You hold the turn. End with: huddle playbook turn done " + args}
	}
	return []string{"Take care: " + b.held(p) + "."}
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
			steps = append(steps, "Give your decision with: huddle playbook approve "+args+", or: huddle playbook reject "+args+" REASON")
		}
	}
	if gates != nil {
		steps = append(steps, fmt.Sprintf("It moves on when %s. Then run: huddle playbook advance %s --as %s",
			strings.Join(gates, ", and "), Quote(p.Name), Quote(a.Name)))
	}
	return steps
}

// rejections quotes each of the phase's approvers whose latest word is no.
func (b *Board) rejections(p *Product) (lines []string) {
	for _, g := range p.Gates() {
		approver, err := b.actor(g.Approval)
		if said := b.decisions(p, approver); err == nil && len(said) > 0 && !said[0].Approved {
			lines = append(lines, fmt.Sprintf("%s rejected it (%s): %q", approver.Name, said[0].Place, said[0].Note))
		}
	}
	return lines
}
