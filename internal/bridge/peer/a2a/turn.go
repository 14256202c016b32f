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

// pollEvery paces the questions about a task that has no stream.
const pollEvery = 500 * time.Millisecond

// A turn follows one message to the end of its task, or to a question.
type turn struct {
	*conversation
	id        sdk.TaskID
	named     chan struct{} // holds a value once an event has given the id
	status    sdk.TaskStatus
	artifacts map[sdk.ArtifactID]heard
	reply     peerkit.Digest // all the text of this turn's artifacts
	replied   bool
	remark    string       // the id of the last status message passed on
	usage     bridge.Usage // of the whole task
	before    bridge.Usage // by its earlier turns
	asked     *bridge.Permission
}

// heard stands for as much of an artifact as has been passed on.
type heard struct {
	Text   peerkit.Digest `json:"text"`
	Others int            `json:"others,omitempty"` // how many parts that are not text
}

// dropEndedQuestion has the next message start a task, if the one that asked a
// question has since been canceled or has otherwise ended.
func (c *conversation) dropEndedQuestion(ctx context.Context) {
	if c.place.Task == "" { // only a turn changes it
		return
	}
	task, err := c.client.GetTask(ctx, &sdk.GetTaskRequest{ID: c.place.Task, HistoryLength: new(0)})
	if err == nil && task.Status.State.Terminal() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.place = place{Context: c.place.Context}
	}
}

// begin addresses a message, and returns its turn.
func (c *conversation) begin(m *sdk.Message) *turn {
	c.mu.Lock()
	defer c.mu.Unlock()
	m.ContextID, m.TaskID = c.place.Context, c.place.Task
	t := &turn{conversation: c, id: c.place.Task, named: make(chan struct{}, 1), before: c.place.Usage, artifacts: map[sdk.ArtifactID]heard{}}
	maps.Copy(t.artifacts, c.place.Artifacts)
	return t
}

func (c *conversation) end(t *turn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.place = place{Context: c.place.Context}
	if err == nil && t.status.State == sdk.TaskStateInputRequired {
		c.place.Task, c.place.Artifacts, c.place.Usage = t.id, t.artifacts, t.usage
	}
}

// runUntilStopped is [turn.run] until ctx ends. A task can be canceled only by its id,
// so an agent that has yet to give that is heard for a little longer.
func (t *turn) runUntilStopped(ctx context.Context, m *sdk.Message) error {
	if t.id != "" || ctx.Err() != nil {
		return t.run(ctx, m)
	}
	hearing, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() {
		defer hangUp()
		select {
		case <-t.named:
		case <-hearing.Done():
		case <-time.After(peerkit.StopWait):
		}
	})()
	return cmp.Or(t.run(hearing, m), ctx.Err())
}

func (t *turn) run(ctx context.Context, m *sdk.Message) error {
	for {
		if err := t.send(ctx, m); err != nil {
			return err
		}
		if t.asked == nil || t.status.State != sdk.TaskStateInputRequired {
			return t.conclude()
		}
		m = t.answer(ctx)
	}
}

// send follows a message until its task has settled.
func (t *turn) send(ctx context.Context, m *sdk.Message) error {
	t.status, t.asked = sdk.TaskStatus{}, nil

	// A stream that continues a task may open with the task as it was, still asking.
	stale := m.TaskID != "" && t.card.Capabilities.Streaming
	for event, err := range t.client.SendStreamingMessage(ctx, &sdk.SendMessageRequest{Message: m}) {
		if err != nil {
			return err
		}
		t.take(event)
		_, snapshot := event.(*sdk.Task)
		if stale = stale && (snapshot || t.status.State == ""); t.settled() && (!stale || t.status.State.Terminal()) {
			break
		}
	}
	for polled := false; !t.settled(); polled = true {
		if t.id == "" {
			return cmp.Or(ctx.Err(), fault.New(fault.Unavailable, "%s at %s hung up without an answer", name, t.url))
		}
		if polled {
			sleep.For(ctx, pollEvery)
		}
		task, err := t.client.GetTask(ctx, &sdk.GetTaskRequest{ID: t.id, HistoryLength: new(0)})
		if err != nil {
			return err
		}
		t.take(task)
	}
	return nil
}

func (t *turn) settled() bool {
	state := t.status.State
	return state.Terminal() || state == sdk.TaskStateInputRequired || state == sdk.TaskStateAuthRequired
}

func (t *turn) take(event sdk.Event) {
	info := event.TaskInfo()
	if t.id = cmp.Or(info.TaskID, t.id); t.id != "" {
		sleep.Wake(t.named)
	}
	t.mu.Lock()
	t.place.Context = cmp.Or(info.ContextID, t.place.Context)
	t.mu.Unlock()

	switch e := event.(type) {
	case *sdk.Message: // a reply without a task
		t.status = sdk.TaskStatus{State: sdk.TaskStateCompleted, Message: e}
	case *sdk.Task:
		for _, artifact := range e.Artifacts {
			t.artifact(artifact, false)
		}
		t.progress(e.Status)
		t.note(e.Metadata)
	case *sdk.TaskArtifactUpdateEvent:
		t.artifact(e.Artifact, e.Append)
	case *sdk.TaskStatusUpdateEvent:
		t.progress(e.Status)
		t.note(e.Metadata)
	}
}

// progress passes on what an agent says while it works, as thoughts.
func (t *turn) progress(status sdk.TaskStatus) {
	t.status = status
	if m := status.Message; m != nil && !t.settled() && m.Role != sdk.MessageRoleUser && (m.ID == "" || m.ID != t.remark) {
		t.remark = m.ID
		t.gate.Think(text(m.Parts))
	}
}

// artifact passes on what is new in more of an artifact, or in the whole so far.
func (t *turn) artifact(a *sdk.Artifact, more bool) {
	if a == nil {
		return
	}
	h := t.artifacts[a.ID]
	var oldText, oldOthers int
	if whole := text(a.Parts); more {
		h.Text.More(whole)
	} else {
		oldText, oldOthers = len(whole)-len(h.Text.Whole(whole)), h.Others
	}
	for _, p := range a.Parts {
		if words, ok := p.Content.(sdk.Text); ok {
			old := min(oldText, len(words))
			oldText -= old
			t.replied = t.replied || old < len(words)
			t.gate.Say(t.reply.More(string(words[old:])))
		} else if oldOthers--; oldOthers < 0 {
			h.Others++
			t.replied = true
			t.gate.Reply(a2awire.ReadPart(p))
		}
	}
	t.artifacts[a.ID] = h
}

// conclude passes on the last status message, or returns it as the cause.
func (t *turn) conclude() error {
	var parts sdk.ContentParts
	if t.status.Message != nil {
		parts = t.status.Message.Parts
	}
	state, words := t.status.State, text(parts)
	if state != sdk.TaskStateCompleted && state != sdk.TaskStateInputRequired {
		how := strings.ToLower(strings.TrimPrefix(string(state), "TASK_STATE_"))
		return fault.New(fault.Unavailable, "%s ended its task as %s: %s", name, how, cmp.Or(words, "it gave no reason"))
	}
	var last peerkit.Digest
	last.More(words)
	for _, p := range parts {
		switch _, isText := p.Content.(sdk.Text); {
		case isText && last == t.reply: // many agents repeat their reply here
		case isText && t.replied && state == sdk.TaskStateCompleted:
			t.gate.Think(p.Text())
		default:
			t.gate.Reply(a2awire.ReadPart(p))
		}
	}
	return nil
}
