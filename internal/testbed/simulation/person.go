package simulation

import (
	"context"
	"fmt"
	"strings"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// visit has the person do what they are told is theirs, and then use the products that are live. They never
// help a product that is stuck, so the scheduler has to recover by itself.
func (s *story) visit(ctx context.Context) error {
	needs, err := s.host.needs(ctx)
	if err != nil {
		return err
	}
	for _, n := range needs {
		s.logf("the person is told: %s", n.Text)
		if err := s.meet(ctx, n); err != nil {
			return fmt.Errorf("the person, on %q: %w", n.Text, err)
		}
	}
	for _, name := range s.Products {
		if s.reached[name] == 0 {
			continue
		}
		if err := s.useProduct(ctx, s.products[name]); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) meet(ctx context.Context, n playbook.Need) (err error) {
	ws := s.host.person()
	switch {
	case n.Kind == playbook.NeedApproval:
		p, err := s.board().Product(n.Product)
		if err != nil {
			return err
		}
		return s.review(ctx, ws, rules.Person, s.products[p.Name], p.Phase)
	case n.Kind != playbook.NeedAnswer:
	case strings.Contains(n.Command, "escalation answer"):
		_, err = ws.Answer(ctx, n.ID, rules.Person, "Yes.")
	case strings.Contains(n.Command, "handoff verify"):
		_, err = ws.MoveHandoff(ctx, n.ID, rules.Verify, rules.Person, "")
	default:
		_, err = ws.MoveHandoff(ctx, n.ID, rules.Finish, rules.Person, "")
	}
	return err
}

// useProduct has the person file the fault that they meet, and ask for what they have come to wish for.
func (s *story) useProduct(ctx context.Context, p *product) error {
	ws := s.host.person()
	if s.notice(&p.faults) {
		if err := s.fileBug(ctx, ws, rules.Person, p); err != nil {
			return err
		}
	}
	if !s.notice(&p.wishes) {
		return nil
	}
	wish := rules.NewHandoff{
		From:    rules.Person,
		To:      "builder",
		Product: p.name,
		Action:  p.name + " at " + s.now().String(),
	}
	_, err := ws.AddHandoff(ctx, wish)
	return err
}
