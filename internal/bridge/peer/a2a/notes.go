package a2a

import (
	"context"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
)

// note takes in what another Huddle puts in the metadata of a task or its status.
func (t *turn) note(metadata map[string]any) {
	var n a2awire.Notes
	_ = a2awire.ReadMetadata(metadata, &n) // what does not fit is not Huddle's
	t.gate.Think(n.Thought)
	if n.Tool != nil {
		n.Tool.Paths = nil // of another machine
		t.gate.Tool(*n.Tool)
	}
	if t.asked = n.Permission; t.asked != nil {
		t.asked.Tool.Paths = nil
	}
	if n.Usage != (a2awire.Usage{}) {
		t.usage = bridge.Usage(n.Usage)
	}
}

// answer puts the task's request for permission to the listener.
func (t *turn) answer(ctx context.Context) *sdk.Message {
	word := "deny "
	if t.gate.Permit(ctx, *t.asked) {
		word = "allow "
	}
	m := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(word+t.asked.Tool.ID))
	t.mu.Lock()
	defer t.mu.Unlock()
	m.ContextID, m.TaskID = t.place.Context, t.id
	return m
}

// used returns this turn's share of the task's usage.
func (t *turn) used() bridge.Usage {
	return bridge.Usage{
		InputTokens:  since(t.before.InputTokens, t.usage.InputTokens),
		OutputTokens: since(t.before.OutputTokens, t.usage.OutputTokens),
		CostUSD:      since(t.before.CostUSD, t.usage.CostUSD),
	}
}

func since[T int64 | float64](before, now *T) *T {
	if before == nil || now == nil {
		return now
	}
	return new(*now - *before)
}
