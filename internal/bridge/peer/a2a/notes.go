package a2a

import (
	"context"
	"sync"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/sleep"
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

// answer asks the listener for the permission that the task waits for, sends the decision, and follows the
// task as [turn.send] does. If someone at the other hub answers first, the question is withdrawn.
func (t *turn) answer(ctx context.Context) error {
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	var (
		watching sync.WaitGroup
		movedOn  bool
	)
	watching.Go(func() {
		movedOn = t.awaitChange(asking)
		withdraw()
	})
	word := "deny "
	if t.relay.Permit(asking, *t.asked) {
		word = "allow "
	}
	withdraw()
	watching.Wait()
	if movedOn {
		t.status = sdk.TaskStatus{}
		t.asked = nil
		return t.poll(ctx)
	}
	m := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(word+t.asked.Tool.ID))
	t.mu.Lock()
	m.ContextID = t.position.Context
	t.mu.Unlock()
	m.TaskID = t.id
	return t.send(ctx, m)
}

// awaitChange polls the task until it no longer waits for the permission that it asked for. It reports false
// if ctx ends first.
func (t *turn) awaitChange(ctx context.Context) bool {
	for sleep.For(ctx, pollInterval) {
		task, err := t.client.GetTask(ctx, &sdk.GetTaskRequest{ID: t.id, HistoryLength: new(0)})
		if err != nil {
			continue // sending the answer will report a lasting failure
		}
		var n a2awire.Notes
		_ = a2awire.ReadMetadata(task.Metadata, &n) // as in readNotes
		if n.Permission == nil || n.Permission.Tool.ID != t.asked.Tool.ID {
			return true
		}
	}
	return false
}
