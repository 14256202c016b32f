package a2a

import (
	"context"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
)

// readNotes reads what another Huddle puts in the metadata of a task or its status.
func (t *turn) readNotes(metadata map[string]any) {
	var n a2awire.Notes
	_ = a2awire.ReadMetadata(metadata, &n) // what does not fit is not Huddle's
	t.relay.Think(n.Thought)
	if n.Tool != nil {
		n.Tool.Paths = nil // of another machine
		t.relay.Tool(*n.Tool)
	}
	t.asked = n.Permission
	if t.asked != nil {
		t.asked.Tool.Paths = nil
	}
	if n.Usage != (a2awire.Usage{}) {
		t.usage = bridge.Usage(n.Usage)
	}
}

// answer asks the listener for the permission that the task waits for, and returns the message that
// carries the decision.
func (t *turn) answer(ctx context.Context) *sdk.Message {
	word := "deny "
	if t.relay.Permit(ctx, *t.asked) {
		word = "allow "
	}
	m := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(word+t.asked.Tool.ID))
	t.mu.Lock()
	defer t.mu.Unlock()
	m.ContextID = t.position.Context
	m.TaskID = t.id
	return m
}
