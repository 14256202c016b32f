package cli

import (
	"context"
	"io"
	"testing"

	"huddle/internal/bridge"
)

func TestALateYesDoesNotAnswerTheNextRequest(t *testing.T) {
	input, keyboard := io.Pipe()
	prompt := (&app{in: input, err: io.Discard}).newPermissionPrompt()
	task := bridge.Task{Permission: &bridge.Permission{}}
	withdrawn, withdraw := context.WithCancelCause(t.Context())
	withdraw(bridge.ErrWithdrawn)
	if prompt.decide(withdrawn, task) {
		t.Error("a withdrawn request was allowed")
	}
	for _, typed := range []string{"y\n", "y\n", ""} { // the last write returns once the others have been handled
		if _, err := io.WriteString(keyboard, typed); err != nil {
			t.Fatal(err)
		}
	}
	keyboard.Close()
	if prompt.decide(t.Context(), task) {
		t.Error("what was typed for a withdrawn request allowed the next one")
	}
}
