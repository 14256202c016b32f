package a2a

import (
	"cmp"
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"huddle/internal/bridge"
)

// The sizes of a page of tasks, as the protocol sets them.
const (
	defaultPage = 50
	maxPage     = 100
)

// A handler implements the protocol's methods, for every version and transport.
type handler struct {
	gateway bridge.Service
	push    *pusher
}

var _ a2asrv.RequestHandler = (*handler)(nil)

// A cursor is a task as of one of its events.
type cursor struct {
	bridge.Task
	seq int
}

// A submission says where in its task's events a message was accepted.
type submission struct {
	cursor     // the caller is answered at the task's first halt after this
	after  int // the task's last event from before the message
}

// find returns one of the called peer's tasks.
func (h *handler) find(ctx context.Context, id a2a.TaskID) (cursor, error) {
	c := callIn(ctx)
	if c.refusal != nil {
		return cursor{}, c.refusal
	}
	if id == "" {
		return cursor{}, refuse(a2a.ErrInvalidParams, "give the task's id")
	}
	t, seq, err := h.gateway.Task(ctx, c.by, string(id))
	if err == nil && t.Peer != c.peer {
		err = refuse(a2a.ErrTaskNotFound, "task %s belongs to peer %s: ask at /a2a/%[2]s", id, t.Peer)
	}
	return cursor{t, seq}, protocolError(err, a2a.ErrUnsupportedOperation)
}

func (h *handler) SendMessage(ctx context.Context, req *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	s, err := h.submit(ctx, req)
	if err != nil {
		return nil, err
	}
	config := cmp.Or(req.Config, &a2a.SendMessageConfig{})
	return h.gather(ctx, s.cursor, !config.ReturnImmediately, config.HistoryLength)
}

func (h *handler) SendStreamingMessage(ctx context.Context, req *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		s, err := h.submit(ctx, req)
		if err != nil {
			yield(nil, err)
			return
		}
		h.stream(ctx, s.cursor, s.after, yield)
	}
}

// SubscribeToTask streams the reply from its start: the protocol gives a caller no
// way to say how much it has, and one event could not hold a long reply.
func (h *handler) SubscribeToTask(ctx context.Context, req *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		switch at, err := h.find(ctx, req.ID); {
		case err != nil:
			yield(nil, err)
		case at.State.Final():
			yield(nil, refuse(a2a.ErrUnsupportedOperation,
				"task %s is %s, and has no more to stream: get the task to read its reply", at.ID, at.State))
		default:
			h.stream(ctx, at, 0, yield)
		}
	}
}

func (h *handler) GetTask(ctx context.Context, req *a2a.GetTaskRequest) (*a2a.Task, error) {
	at, err := h.find(ctx, req.ID)
	if err = cmp.Or(err, checkHistory(req.HistoryLength)); err != nil {
		return nil, err
	}
	return h.gather(ctx, at, false, req.HistoryLength)
}

func (h *handler) CancelTask(ctx context.Context, req *a2a.CancelTaskRequest) (*a2a.Task, error) {
	at, err := h.find(ctx, req.ID)
	if err != nil {
		return nil, err
	}
	if _, err := h.gateway.Cancel(ctx, callIn(ctx).by, at.ID); err != nil {
		return nil, protocolError(err, a2a.ErrTaskNotCancelable)
	}
	return h.GetTask(ctx, &a2a.GetTaskRequest{ID: req.ID})
}

func (h *handler) ListTasks(ctx context.Context, req *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	c := callIn(ctx)
	if err := cmp.Or(c.refusal, checkHistory(req.HistoryLength)); err != nil {
		return nil, err
	}
	if req.PageSize < 0 || req.PageSize > maxPage {
		return nil, refuse(a2a.ErrInvalidParams, "a page holds from 1 to %d tasks, not %d", maxPage, req.PageSize)
	}
	list := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: cmp.Or(req.PageSize, defaultPage)}
	q := bridge.Query{
		Peer:    c.peer,
		Context: req.ContextID,
		State:   stateFrom(req.Status),
		Limit:   list.PageSize,
		Cursor:  req.PageToken,
	}
	if q.State == "" && req.Status != a2a.TaskStateUnspecified {
		return list, nil // no task here is ever in that state
	}
	if req.StatusTimestampAfter != nil {
		q.After = *req.StatusTimestampAfter
	}
	page, err := h.gateway.Tasks(ctx, c.by, q)
	if err != nil {
		return nil, protocolError(err, a2a.ErrInvalidParams)
	}
	list.TotalSize = page.Total
	list.NextPageToken = page.Next
	history := cmp.Or(req.HistoryLength, new(0))
	for _, t := range page.Tasks {
		task := taskOf(t)
		if req.IncludeArtifacts || *history > 0 {
			if task, err = h.GetTask(ctx, &a2a.GetTaskRequest{ID: task.ID, HistoryLength: history}); err != nil {
				return nil, err
			}
		}
		if !req.IncludeArtifacts {
			task.Artifacts = nil
		}
		list.Tasks = append(list.Tasks, task)
	}
	return list, nil
}

func (*handler) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, refuse(a2a.ErrUnsupportedOperation, "there is no extended card: the public one says all")
}

func checkHistory(length *int) error {
	if length != nil && *length < 0 {
		return refuse(a2a.ErrInvalidParams, "historyLength cannot be negative")
	}
	return nil
}
