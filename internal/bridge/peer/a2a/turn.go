package a2a

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/fault"
	"huddle/internal/sleep"
)

// pollInterval is how often a task that has no stream is polled.
const pollInterval = 500 * time.Millisecond

// A turn follows one message to the end of its task, or to a question.
type turn struct {
	*conversation
	id           sdk.TaskID
	idKnown      chan struct{} // holds a value once an event has given the id
	status       sdk.TaskStatus
	artifacts    map[sdk.ArtifactID]artifactProgress
	reply        peerkit.Digest // all the text of this turn's artifacts
	replied      bool
	lastStatusID string       // the id of the last status message passed on
	usage        bridge.Usage // of the whole task
	before       bridge.Usage // by its earlier turns
	asked        *bridge.Permission
}

// An artifactProgress records how much of an artifact has been passed on.
type artifactProgress struct {
	Text   peerkit.Digest `json:"text"`
	Others int            `json:"others,omitempty"` // how many parts that are not text
}

// dropEndedQuestion has the next message start a task, if the one that asked a
// question has since been canceled or has otherwise ended.
func (c *conversation) dropEndedQuestion(ctx context.Context) {
	if c.position.Task == "" { // only a turn changes it
		return
	}
	task, err := c.client.GetTask(ctx, &sdk.GetTaskRequest{ID: c.position.Task, HistoryLength: new(0)})
	if err == nil && task.Status.State.Terminal() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.position = position{Context: c.position.Context}
	}
}

// begin addresses a message, and returns its turn.
func (c *conversation) begin(m *sdk.Message) *turn {
	c.mu.Lock()
	defer c.mu.Unlock()
	m.ContextID, m.TaskID = c.position.Context, c.position.Task
	t := &turn{
		conversation: c,
		id:           c.position.Task,
		idKnown:      make(chan struct{}, 1),
		before:       c.position.Usage,
		artifacts:    map[sdk.ArtifactID]artifactProgress{},
	}
	maps.Copy(t.artifacts, c.position.Artifacts)
	return t
}

func (c *conversation) end(t *turn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.position = position{Context: c.position.Context}
	if err == nil && t.status.State == sdk.TaskStateInputRequired {
		c.position.Task = t.id
		c.position.Artifacts = t.artifacts
		c.position.Usage = t.usage
	}
}

// runUntilStopped is [turn.run] until ctx ends. A task can be canceled only by its id, so if the agent
// has not yet given that, its stream is read a little longer.
func (t *turn) runUntilStopped(ctx context.Context, m *sdk.Message) error {
	if t.id != "" || ctx.Err() != nil {
		return t.run(ctx, m)
	}
	reading, stopReading := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReading()
	defer context.AfterFunc(ctx, func() {
		defer stopReading()
		select {
		case <-t.idKnown:
		case <-reading.Done():
		case <-time.After(peerkit.StopWait):
		}
	})()
	return cmp.Or(t.run(reading, m), ctx.Err())
}

func (t *turn) run(ctx context.Context, m *sdk.Message) error {
	err := t.send(ctx, m)
	for err == nil && t.asked != nil && t.status.State == sdk.TaskStateInputRequired {
		err = t.answer(ctx)
	}
	if err != nil {
		return err
	}
	return t.conclude()
}

// send sends a message, and follows its task until that ends or waits for the caller.
func (t *turn) send(ctx context.Context, m *sdk.Message) error {
	t.status = sdk.TaskStatus{}
	t.asked = nil

	// A stream that continues a task may open with the task as it was, still asking.
	stale := m.TaskID != "" && t.card.Capabilities.Streaming
	for event, err := range t.client.SendStreamingMessage(ctx, &sdk.SendMessageRequest{Message: m}) {
		if err != nil {
			return err
		}
		t.handle(event)
		_, snapshot := event.(*sdk.Task)
		stale = stale && (snapshot || t.status.State == "")
		if t.stopped() && (!stale || t.status.State.Terminal()) {
			break
		}
	}
	return t.poll(ctx)
}

// poll follows the task without a stream, until it ends or waits for the caller.
func (t *turn) poll(ctx context.Context) error {
	for polled := false; !t.stopped(); polled = true {
		if t.id == "" {
			return cmp.Or(ctx.Err(), fault.New(fault.Unavailable, "%s at %s hung up without an answer", name, t.url))
		}
		if polled {
			sleep.For(ctx, pollInterval)
		}
		task, err := t.client.GetTask(ctx, &sdk.GetTaskRequest{ID: t.id, HistoryLength: new(0)})
		if err != nil {
			return err
		}
		t.handle(task)
	}
	return nil
}

func (t *turn) stopped() bool {
	state := t.status.State
	return state.Terminal() || state == sdk.TaskStateInputRequired || state == sdk.TaskStateAuthRequired
}

func (t *turn) handle(event sdk.Event) {
	info := event.TaskInfo()
	t.id = cmp.Or(info.TaskID, t.id)
	if t.id != "" {
		sleep.Wake(t.idKnown)
	}
	t.mu.Lock()
	t.position.Context = cmp.Or(info.ContextID, t.position.Context)
	t.mu.Unlock()

	switch e := event.(type) {
	case *sdk.Message: // a reply without a task
		t.status = sdk.TaskStatus{State: sdk.TaskStateCompleted, Message: e}
	case *sdk.Task:
		for _, artifact := range e.Artifacts {
			t.artifact(artifact, false)
		}
		t.progress(e.Status)
		t.readNotes(e.Metadata)
	case *sdk.TaskArtifactUpdateEvent:
		t.artifact(e.Artifact, e.Append)
	case *sdk.TaskStatusUpdateEvent:
		t.progress(e.Status)
		t.readNotes(e.Metadata)
	}
}

// progress passes on what an agent says while it works, as thoughts.
func (t *turn) progress(status sdk.TaskStatus) {
	t.status = status
	m := status.Message
	if m == nil || t.stopped() || m.Role == sdk.MessageRoleUser {
		return
	}
	if m.ID == "" || m.ID != t.lastStatusID {
		t.lastStatusID = m.ID
		t.relay.Think(text(m.Parts))
	}
}

// artifact passes on what is new in an artifact. With more, a continues the earlier parts; otherwise
// it is the whole artifact so far.
func (t *turn) artifact(a *sdk.Artifact, more bool) {
	if a == nil {
		return
	}
	t.relay.SetMessage(string(a.ID))
	h := t.artifacts[a.ID]
	var oldText, oldOthers int
	if whole := text(a.Parts); more {
		h.Text.More(whole)
	} else {
		oldText = len(whole) - len(h.Text.Whole(whole))
		oldOthers = h.Others
	}
	for _, p := range a.Parts {
		if words, ok := p.Content.(sdk.Text); ok {
			old := min(oldText, len(words))
			oldText -= old
			t.replied = t.replied || old < len(words)
			t.relay.Say(t.reply.More(string(words[old:])))
			continue
		}
		oldOthers--
		if oldOthers < 0 {
			h.Others++
			t.replied = true
			t.relay.Reply(a2awire.ReadPart(p))
		}
	}
	t.artifacts[a.ID] = h
}

// conclude passes on the last status message or, if the task has not succeeded, returns that message
// as the error.
func (t *turn) conclude() error {
	var parts sdk.ContentParts
	if t.status.Message != nil {
		parts = t.status.Message.Parts
	}
	state := t.status.State
	words := text(parts)
	if state != sdk.TaskStateCompleted && state != sdk.TaskStateInputRequired {
		how := strings.ToLower(strings.TrimPrefix(string(state), "TASK_STATE_"))
		return fault.New(fault.Unavailable,
			"%s ended its task as %s: %s", name, how, cmp.Or(words, "it gave no reason"))
	}
	t.relay.EndMessage()
	var last peerkit.Digest
	last.More(words)
	for _, p := range parts {
		switch _, isText := p.Content.(sdk.Text); {
		case isText && last == t.reply: // many agents repeat their reply here
		case isText && t.replied && state == sdk.TaskStateCompleted:
			t.relay.Think(p.Text())
		default:
			t.relay.Reply(a2awire.ReadPart(p))
		}
	}
	return nil
}
