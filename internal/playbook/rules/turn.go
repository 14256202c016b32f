package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// turnKey is the line of a STATE.md that is there while a turn is held.
const turnKey = "turn_held_by"

// A Turn is one agent's hold on a product.
type Turn struct {
	Product string    `json:"product"`
	Agent   string    `json:"agent"`
	Expires time.Time `json:"expires,omitzero"`
	Next    []string  `json:"next,omitempty"` // once it has ended: who may go
}

// Holder returns who holds the product's turn, or "".
func (b *Board) Holder(p *Product) string {
	if p.Turn == nil || !b.now.Before(p.Turn.Expires) {
		return ""
	}
	return p.Turn.Agent
}

// Next returns who may take the product's next turn: nobody, in a phase without turns.
func (b *Board) Next(p *Product) []string {
	order := p.phase.Turns
	last := slices.IndexFunc(order, func(name string) bool { return b.isNamed(Agent{Name: p.LastActor}, name) })
	anyoneMayStart := last < 0 && p.LastActor != Person
	if p.Autonomous || len(order) == 0 || anyoneMayStart {
		return order
	}
	return []string{order[(last+1)%len(order)]}
}

// whyNoTurn says why the agent may not take the product's turn, or "" if it may.
// It leaves halts and bugs to its callers.
func (b *Board) whyNoTurn(a Agent, p *Product) string {
	next := b.Next(p)
	switch {
	case b.Holder(p) != "":
		return b.describeHold(p)
	case b.among(next, a):
		return ""
	case b.among(p.phase.Turns, a):
		return fmt.Sprintf("it is %s's turn on %s", next[0], p.Name)
	case !b.among(p.phase.Agents, a):
		return fmt.Sprintf("%s is in %s, where %s does not work", p.Name, p.Phase, a.Name)
	}
	return ""
}

// describeHold says who holds the product's turn, and until when.
func (b *Board) describeHold(p *Product) string {
	return fmt.Sprintf("%s holds the turn on %s until %s", p.Turn.Agent, p.Name, b.clock(p.Turn.Expires))
}

// TakeTurn gives the agent a product's turn for ttl, or for the plan's time if
// that is 0. A held turn is refused even to its holder, since two conversations
// may go by one name. An urgent bug overrides alternation, but not a hold.
func (b *Board) TakeTurn(agent, product string, ttl time.Duration) (Turn, error) {
	a, err := b.authorize(agent, product)
	if err != nil {
		return Turn{}, err
	}
	p, err := b.Product(product)
	if err != nil {
		return Turn{}, err
	}
	if h, halted := b.Halted(a, p.Name); halted {
		return Turn{}, refuse("%s", h)
	}
	buggy, bug := b.urgentBug(a, p)
	switch {
	case b.Holder(p) != "":
		return Turn{}, refuse("%s", b.describeHold(p))
	case buggy == p:
	case buggy != nil:
		return Turn{}, refuse("a %s bug in %s comes first (%s)", bug.Priority, buggy.Name, bug.Place)
	case b.whyNoTurn(a, p) != "":
		return Turn{}, refuse("%s", b.whyNoTurn(a, p))
	}
	return b.holdTurn(a, p, cmp.Or(ttl, b.Plan.TurnTTL.Duration)), nil
}

// holdTurn writes that the agent holds the product's turn.
func (b *Board) holdTurn(a Agent, p *Product, ttl time.Duration) Turn {
	// The file has whole seconds, so round up: a turn is never shorter than asked.
	expires := b.now.Add(ttl + time.Second - 1).Truncate(time.Second).UTC()
	b.putState(p, turnKey, a.Name+" until "+expires.Format(time.RFC3339))
	return Turn{Product: p.Name, Agent: a.Name, Expires: expires}
}

// FinishTurn ends the agent's turn and makes it the last actor. A turn that has
// expired can still be finished, until someone else takes it.
func (b *Board) FinishTurn(agent, product string) (Turn, error) {
	a, p, err := b.requireTurn(agent, product)
	if h, halted := b.Halted(a, p.Name); halted {
		return Turn{}, refuse("%s", h)
	}
	if err != nil {
		return Turn{}, err
	}
	b.dropTurn(p)
	b.recordActor(p, a.Name)
	after := *p
	after.LastActor = a.Name
	return Turn{Product: p.Name, Agent: a.Name, Next: b.Next(&after)}, nil
}

// ReleaseTurn gives a turn back unused. A halt does not forbid that.
func (b *Board) ReleaseTurn(agent, product string) (Turn, error) {
	a, p, err := b.requireTurn(agent, product)
	if err != nil {
		return Turn{}, err
	}
	b.dropTurn(p)
	return Turn{Product: p.Name, Agent: a.Name, Next: b.Next(p)}, nil
}

// requireTurn returns an error unless the agent holds the turn. The product that it returns is never
// nil, even with an error.
func (b *Board) requireTurn(agent, product string) (Agent, *Product, error) {
	a, agentErr := b.actor(agent)
	p, err := b.Product(product)
	if p == nil {
		p = &Product{}
	}
	err = cmp.Or(b.Err(), agentErr, err)
	switch {
	case err != nil || p.Turn != nil && b.isNamed(a, p.Turn.Agent):
	case b.Holder(p) != "":
		err = refuse("%s", b.describeHold(p))
	default:
		err = refuse("%s does not hold the turn on %s; take it first", a.Name, p.Name)
	}
	return a, p, err
}

func (b *Board) dropTurn(p *Product) {
	d := b.doc(p.File)
	for _, f := range slices.Backward(stateFields(d, turnKey)) {
		d.DeleteLine(f.Line)
	}
}

func (b *Board) recordActor(p *Product, agent string) {
	b.putState(p, "last_actor", agent)
	b.setState(p, "last_updated", b.today())
}
