package a2a

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/server/chunk"
)

// halts reports whether a task in this state waits for its caller, or has ended.
// A stream, and a blocking call, go no further.
func halts(s bridge.State) bool { return s.Final() || s == bridge.InputRequired }

// read passes on a task's events until they end, or use returns [io.EOF].
func (h *handler) read(ctx context.Context, id string, after int, follow bool, use func(bridge.Event) error) error {
	if err := h.gateway.Events(ctx, callIn(ctx).by, id, after, follow, use); !errors.Is(err, io.EOF) {
		return protocolError(err, a2a.ErrUnsupportedOperation)
	}
	return nil
}

// newArtifact starts the artifact for what a peer says between two changes of state. It is named after
// its first event, so that it is the same however the task is read, and no stream appends to an
// artifact that it has not begun.
func newArtifact(first bridge.Event) a2a.Artifact {
	return a2a.Artifact{ID: a2a.ArtifactID(fmt.Sprint("reply-", first.Seq)), Name: "reply"}
}

// stream yields the task, and then its events until it next halts: reply text that follows the event
// numbered after, and other events that follow the cursor.
func (h *handler) stream(ctx context.Context, at cursor, after int, yield func(a2a.Event, error) bool) {
	s := streamer{at: at, yield: yield}
	if !yield(taskOf(at.Task), nil) {
		return
	}
	if err := h.read(ctx, at.ID, after, true, s.use); err != nil {
		yield(nil, err)
	}
}

// A streamer turns the gateway's events into the protocol's.
type streamer struct {
	at       cursor
	artifact a2a.Artifact // the one in progress, without parts
	yield    func(a2a.Event, error) bool
}

func (s *streamer) use(e bridge.Event) error {
	more := true
	isNew := e.Seq > s.at.seq
	switch u := e.Update; {
	case e.Status != nil:
		s.artifact.ID = ""
		worthSending := e.Status.State != s.at.State || halts(e.Status.State)
		if isNew && worthSending {
			s.at.Task = *e.Status
			more = s.status(metadataOf(s.at.Task)) && !halts(s.at.State)
		}
	case u == nil:
	case u.Reply != nil:
		more = s.reply(e)
	case isNew:
		for thought := range chunk.Text(u.Thought) {
			more = more && s.status(a2awire.Metadata(a2awire.Notes{Thought: thought, Tool: u.Tool}))
		}
	}
	if !more {
		return io.EOF
	}
	return nil
}

// status yields the task's status. Thoughts and tool calls go in its metadata,
// since clients take a status's message for part of the reply.
func (s *streamer) status(metadata map[string]any) bool {
	return s.yield(&a2a.TaskStatusUpdateEvent{
		TaskID: a2a.TaskID(s.at.ID), ContextID: s.at.Context, Status: statusOf(s.at.Task), Metadata: metadata,
	}, nil)
}

func (s *streamer) reply(e bridge.Event) bool {
	part := *e.Update.Reply
	for text := range chunk.Text(part.Text) {
		begun := s.artifact.ID != ""
		if !begun {
			s.artifact = newArtifact(e)
		}
		part.Text = text
		artifact := s.artifact
		artifact.Parts = a2a.ContentParts{a2awire.Part(part)}
		update := &a2a.TaskArtifactUpdateEvent{
			TaskID: a2a.TaskID(s.at.ID), ContextID: s.at.Context, Artifact: &artifact, Append: begun,
		}
		if !s.yield(update, nil) {
			return false
		}
	}
	return true
}

// gather returns a whole task: as it stands or, with wait, when it first halts after the cursor. If
// history is not nil, it limits how many of the latest prompts are included.
func (h *handler) gather(ctx context.Context, at cursor, wait bool, history *int) (*a2a.Task, error) {
	g := gatherer{task: at.Task}
	err := h.read(ctx, at.ID, 0, wait, func(e bridge.Event) error {
		g.use(e)
		if wait && e.Seq > at.seq && e.Status != nil && halts(e.Status.State) {
			return io.EOF
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	task := taskOf(g.task)
	task.Artifacts = g.artifacts
	task.History = g.prompts
	if history != nil {
		task.History = g.prompts[max(0, len(g.prompts)-*history):]
	}
	return task, nil
}

// A gatherer builds a whole task from its events.
type gatherer struct {
	task      bridge.Task
	prompts   []*a2a.Message
	artifacts []*a2a.Artifact

	artifact *a2a.Artifact // the one in progress
	part     *a2a.Part     // its last, if more text would continue that
	text     strings.Builder
}

func (g *gatherer) use(e bridge.Event) {
	switch {
	case e.Status != nil:
		g.task = *e.Status
		g.artifact = nil
		g.part = nil
	case e.Update == nil:
		g.prompts = append(g.prompts, promptOf(g.task, e))
	case e.Update.Reply != nil:
		if g.artifact == nil {
			g.artifact = new(newArtifact(e))
			g.artifacts = append(g.artifacts, g.artifact)
		}
		g.add(a2awire.Part(*e.Update.Reply))
	}
}

func (g *gatherer) add(part *a2a.Part) {
	_, isText := part.Content.(a2a.Text)
	continues := isText && g.part != nil && g.part.Filename == part.Filename && g.part.MediaType == part.MediaType
	if !continues {
		g.artifact.Parts = append(g.artifact.Parts, part)
		g.part = nil
		g.text.Reset()
	}
	if isText {
		g.part = g.artifact.Parts[len(g.artifact.Parts)-1]
		g.text.WriteString(part.Text())
		g.part.Content = a2a.Text(g.text.String())
	}
}
