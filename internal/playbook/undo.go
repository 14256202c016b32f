package playbook

import (
	"context"
	"fmt"
	"slices"

	"huddle/internal/playbook/rules"
)

// A Decision is something that the person has settled, and can take back. One of Rejection and Answered is set.
type Decision struct {
	Rejection *rules.Approval   `json:"rejection,omitempty"`
	Answered  *rules.Escalation `json:"answered,omitempty"`
	Version   Version           `json:"version"`
}

// decisions returns what the person can take back.
func decisions(b *rules.Board) []Decision {
	all := []Decision{}
	for _, p := range b.Products {
		if r, stands := b.StandingRejection(p); stands {
			all = append(all, Decision{Rejection: &r, Version: Version{State: hashJSON(r)}})
		}
	}
	for _, e := range slices.Backward(b.LatestAnswers()) {
		// The version leaves out the status, which changes when the asker reads the answer.
		all = append(all, Decision{Answered: &e, Version: Version{State: hashJSON([]string{e.ID, e.Note})}})
	}
	return all
}

// WithdrawRejection is [rules.Board.WithdrawRejection]. Only the person may call it.
func (pb *Playbook) WithdrawRejection(ctx context.Context, product string) (rules.Approval, error) {
	return change(ctx, pb, rules.Person, func(b *rules.Board) (rules.Approval, string, error) {
		r, err := b.WithdrawRejection(product, pb.evidence(ctx, b))
		return r, fmt.Sprintf("takes back the rejection of %s in %s", r.Product, r.Phase), err
	})
}

// WithdrawAnswer is [rules.Board.WithdrawAnswer]. Only the person may call it.
func (pb *Playbook) WithdrawAnswer(ctx context.Context, id string) (rules.Escalation, error) {
	withdraw := func(b *rules.Board) (rules.Escalation, error) { return b.WithdrawAnswer(id) }
	return pb.changeEscalation(ctx, rules.Person, "takes back the answer to", withdraw)
}
