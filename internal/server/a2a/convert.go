package a2a

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
)

func partsFrom(parts a2a.ContentParts) ([]bridge.Part, error) {
	prompt := make([]bridge.Part, len(parts))
	for i, p := range parts {
		if p == nil || p.Content == nil {
			return nil, refuse(a2a.ErrInvalidParams, "part %d holds no text, file or data", i+1)
		}
		prompt[i] = a2awire.ReadPart(p)
	}
	return prompt, nil
}

func promptOf(t bridge.Task, e bridge.Event) *a2a.Message {
	m := &a2a.Message{
		ID:        cmp.Or(e.Message, fmt.Sprint(t.ID, "-", e.Seq)),
		Role:      a2a.MessageRoleUser,
		TaskID:    a2a.TaskID(t.ID),
		ContextID: t.Context,
	}
	for _, p := range e.Prompt {
		m.Parts = append(m.Parts, a2awire.Part(p))
	}
	return m
}

// taskOf returns a task without its prompts and reply.
func taskOf(t bridge.Task) *a2a.Task {
	return &a2a.Task{ID: a2a.TaskID(t.ID), ContextID: t.Context, Status: statusOf(t), Metadata: metadataOf(t)}
}

func metadataOf(t bridge.Task) map[string]any {
	return a2awire.Metadata(a2awire.Notes{Permission: t.Permission, Usage: a2awire.Usage(t.Usage)})
}

// statusOf has a message only where the caller must act. It never repeats the reply.
func statusOf(t bridge.Task) a2a.TaskStatus {
	status := a2a.TaskStatus{State: stateOf(t.State), Timestamp: &t.Updated}
	text := t.Cause
	if t.Permission != nil {
		text = permissionText(t)
	}
	if text != "" {
		status.Message = &a2a.Message{
			ID: fmt.Sprint(
				t.ID,
				"-",
				t.Updated.UnixMicro(),
			),
			Role:      a2a.MessageRoleAgent,
			TaskID:    a2a.TaskID(t.ID),
			ContextID: t.Context,
			Parts:     a2a.ContentParts{a2a.NewTextPart(text)},
		}
	}
	return status
}

func permissionText(t bridge.Task) string {
	p := t.Permission
	var text strings.Builder
	fmt.Fprintf(&text, "Peer %s asks permission for %q", t.Peer, cmp.Or(p.Tool.Title, p.Tool.ID))
	if len(p.Tool.Input) > 0 {
		fmt.Fprintf(&text, " with the input %s", p.Tool.Input)
	}
	if p.Reason != "" {
		fmt.Fprintf(&text, ", because %q", p.Reason)
	}
	allow := strings.TrimSpace("allow " + p.Tool.ID)
	fmt.Fprintf(&text, ". Answer with a message to this task that says only %q or \"deny\".", allow)
	return text.String()
}

func stateOf(s bridge.State) a2a.TaskState {
	switch s {
	case bridge.Queued:
		return a2a.TaskStateSubmitted
	case bridge.Working:
		return a2a.TaskStateWorking
	case bridge.InputRequired:
		return a2a.TaskStateInputRequired
	case bridge.Completed:
		return a2a.TaskStateCompleted
	case bridge.Failed:
		return a2a.TaskStateFailed
	case bridge.Canceled:
		return a2a.TaskStateCanceled
	}
	return a2a.TaskStateUnspecified
}

// stateFrom returns "" for a state that the gateway does not have.
func stateFrom(s a2a.TaskState) bridge.State {
	for _, state := range bridge.States() {
		if stateOf(state) == s {
			return state
		}
	}
	return ""
}
