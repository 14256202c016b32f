package playbook

import (
	"context"
	"fmt"

	"huddle/internal/playbook/rules"
)

// AddBug files a bug. One that is open already, in the same words, is returned instead.
func (pb *Playbook) AddBug(ctx context.Context, by string, n rules.NewBug) (rules.Bug, error) {
	return change(ctx, pb, by, func(b *rules.Board) (rules.Bug, string, error) {
		bug, err := b.AddBug(by, n)
		return bug, fmt.Sprintf("files %s, a %s bug in %s: %s", bug.ID, bug.Priority, bug.Product, bug.Text), err
	})
}

// ClearBug records that a bug is fixed, or needs no fix.
func (pb *Playbook) ClearBug(ctx context.Context, id, by, note string) (rules.Bug, error) {
	return change(ctx, pb, by, func(b *rules.Board) (rules.Bug, string, error) {
		bug, err := b.ClearBug(id, by, note)
		return bug, fmt.Sprintf("clears %s in %s: %s", bug.ID, bug.Product, bug.Text), err
	})
}
