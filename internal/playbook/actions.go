package playbook

import (
	"context"
	"fmt"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
)

// AddProduct starts a product in the first phase. The idea may be empty.
func (pb *Playbook) AddProduct(ctx context.Context, by, name, idea string) (*rules.Product, error) {
	return change(ctx, pb, by, func(b *rules.Board) (*rules.Product, string, error) {
		p, err := b.AddProduct(by, name, idea)
		return p, "adds product " + name, err
	})
}

// TakeTurn gives an agent a product's turn for ttl, or the plan's time if that is 0.
func (pb *Playbook) TakeTurn(ctx context.Context, agent, product string, ttl time.Duration) (rules.Turn, error) {
	return change(ctx, pb, agent, func(b *rules.Board) (rules.Turn, string, error) {
		turn, err := b.TakeTurn(agent, product, ttl)
		return turn, "takes the turn on " + turn.Product, err
	})
}

// FinishTurn ends an agent's turn, and passes it on.
func (pb *Playbook) FinishTurn(ctx context.Context, agent, product string) (rules.Turn, error) {
	return change(ctx, pb, agent, func(b *rules.Board) (rules.Turn, string, error) {
		turn, err := b.FinishTurn(agent, product)
		return turn, "finishes the turn on " + turn.Product, err
	})
}

// ReleaseTurn gives a turn back unused.
func (pb *Playbook) ReleaseTurn(ctx context.Context, agent, product string) (rules.Turn, error) {
	return change(ctx, pb, agent, func(b *rules.Board) (rules.Turn, string, error) {
		turn, err := b.ReleaseTurn(agent, product)
		return turn, "releases the turn on " + turn.Product, err
	})
}

// Handoffs returns the open handoffs, or all. With an agent, it returns only
// those that the agent sent or may take.
func (pb *Playbook) Handoffs(ctx context.Context, agent string, all bool) ([]rules.Handoff, error) {
	b, err := pb.Board(ctx)
	if err != nil {
		return nil, err
	}
	return b.ListHandoffs(agent, all)
}

// Handoff returns one handoff, by its id.
func (pb *Playbook) Handoff(ctx context.Context, id string) (rules.Handoff, error) {
	b, err := pb.Board(ctx)
	if err != nil {
		return rules.Handoff{}, err
	}
	return b.Handoff(id)
}

// AddHandoff asks for work.
func (pb *Playbook) AddHandoff(ctx context.Context, n rules.NewHandoff) (rules.Handoff, error) {
	return pb.changeHandoff(ctx, n.From, func(b *rules.Board) (rules.Handoff, string, error) {
		h, err := b.AddHandoff(n)
		return h, fmt.Sprintf("hands %s to %s: %s", h.ID, h.To, h.Action), err
	})
}

// MoveHandoff takes a step on a handoff.
func (pb *Playbook) MoveHandoff(
	ctx context.Context,
	id string,
	step rules.Step,
	by, note string,
) (rules.Handoff, error) {
	return pb.changeHandoff(ctx, by, func(b *rules.Board) (rules.Handoff, string, error) {
		h, err := b.MoveHandoff(id, step, by, note)
		return h, fmt.Sprintf("marks %s %s: %s", h.ID, h.Status, h.Action), err
	})
}

// changeHandoff commits a change to a handoff, and alerts its receivers if it is now pending.
func (pb *Playbook) changeHandoff(ctx context.Context, by string, edit editFunc[rules.Handoff]) (rules.Handoff, error) {
	h, err := change(ctx, pb, by, edit)
	if err == nil && h.Status == rules.Pending && pb.opts.Alert != nil {
		pb.opts.Alert(ctx, Notice{Dir: pb.dir, handoff: h, board: pb.read()})
	}
	return h, err
}

// Escalations returns the escalations that are open or whose answer is unread, or all.
func (pb *Playbook) Escalations(ctx context.Context, all bool) ([]rules.Escalation, error) {
	b, err := pb.Board(ctx)
	if err != nil {
		return nil, err
	}
	return b.ListEscalations(all), nil
}

// Escalate asks a question.
func (pb *Playbook) Escalate(ctx context.Context, n rules.NewEscalation) (rules.Escalation, error) {
	return pb.changeEscalation(ctx, n.From, "asks", func(b *rules.Board) (rules.Escalation, error) {
		return b.Escalate(n)
	})
}

// Raise moves an escalation one tier up.
func (pb *Playbook) Raise(ctx context.Context, id, by, note string) (rules.Escalation, error) {
	return pb.changeEscalation(ctx, by, "raises", func(b *rules.Board) (rules.Escalation, error) {
		return b.Raise(id, by, note)
	})
}

// Answer answers an escalation.
func (pb *Playbook) Answer(ctx context.Context, id, by, answer string) (rules.Escalation, error) {
	return pb.changeEscalation(ctx, by, "answers", func(b *rules.Board) (rules.Escalation, error) {
		return b.Answer(id, by, answer)
	})
}

// CloseEscalation records that the asker has the answer, or needs it no more.
func (pb *Playbook) CloseEscalation(ctx context.Context, id, by string) (rules.Escalation, error) {
	return pb.changeEscalation(ctx, by, "closes", func(b *rules.Board) (rules.Escalation, error) {
		return b.CloseEscalation(id, by)
	})
}

// changeEscalation commits a change to an escalation. action is the verb for the commit's subject.
func (pb *Playbook) changeEscalation(
	ctx context.Context,
	by, action string,
	edit func(*rules.Board) (rules.Escalation, error),
) (rules.Escalation, error) {
	return change(ctx, pb, by, func(b *rules.Board) (rules.Escalation, string, error) {
		e, err := edit(b)
		return e, fmt.Sprintf("%s %s (%s): %s", action, e.ID, e.Tier, e.Question), err
	})
}

// Halt stops a scope: [rules.All], a product, a department or an agent. Anyone may. If the halt cannot be pushed
// or committed, it holds on this machine all the same, and the error says so.
func (pb *Playbook) Halt(ctx context.Context, scope, by, reason string) (rules.Halt, error) {
	edit := func(b *rules.Board) (rules.Halt, string, error) {
		h, err := b.Halt(scope, by, reason)
		return h, "halts " + h.Scope + ": " + reason, err
	}
	h, commitErr := change(ctx, pb, by, edit)
	if fault.KindOf(commitErr) != fault.Unavailable {
		return h, commitErr
	}
	if pb.opts.Sync {
		local := *pb
		local.opts.Sync = false
		if h, err := change(ctx, &local, by, edit); err == nil {
			return h, fault.New(fault.Unavailable, "%s, in this clone only, because: %w", h, commitErr)
		}
	}
	b := pb.read()
	h, _, err := edit(b)
	if err != nil || b.Unwritable() != nil {
		return h, commitErr
	}
	dir := pb.dir
	if l, err := pb.ledger(); err == nil {
		dir, _ = l.CheckedOut(ctx)
	}
	for _, f := range editedFiles(b) {
		if err := ledger.Write(dir, f); err != nil {
			return h, fmt.Errorf("nothing is halted: %w", err)
		}
	}
	return h, fault.New(fault.Unavailable, "%s, in this checkout only; commit it yourself, because: %w", h, commitErr)
}

// Resume lifts a scope's halts, or with [rules.All] every halt. Only the person may.
func (pb *Playbook) Resume(ctx context.Context, scope string) ([]rules.Halt, error) {
	return change(ctx, pb, rules.Person, func(b *rules.Board) ([]rules.Halt, string, error) {
		lifted, err := b.Resume(scope)
		return lifted, "resumes " + scope, err
	})
}
