package rpc

import (
	"context"
	"encoding/json"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/hub/member"
)

// BridgeHandlers returns a bridge's handlers for the operations on tasks, which this file declares.
func BridgeHandlers(b bridge.Service) *Mux {
	m := new(Mux)
	Peers.Handle(m, func(ctx context.Context, _ string, by bridge.Caller) ([]bridge.PeerInfo, error) {
		return b.Peers(ctx, by)
	})
	Submit.Handle(m, func(ctx context.Context, _ string, r SubmitRequest) (bridge.Task, error) {
		return b.Submit(ctx, r.By, r.Request)
	})
	GetTask.Handle(m, func(ctx context.Context, _ string, r TaskRequest) (TaskReply, error) {
		task, events, err := b.Task(ctx, r.By, r.ID)
		return TaskReply{Task: task, Events: events}, err
	})
	ListTasks.Handle(m, func(ctx context.Context, _ string, r ListTasksRequest) (bridge.Page, error) {
		return b.Tasks(ctx, r.By, r.Query)
	})
	TaskEvents.Handle(m, func(ctx context.Context, _ string, r TaskRequest, send func(bridge.Event) error) error {
		return b.Events(ctx, r.By, r.ID, r.After, r.Follow, send)
	})
	Permit.Handle(m, func(ctx context.Context, _ string, r TaskRequest) (None, error) {
		return None{}, b.PermitAsked(ctx, r.By, r.ID, r.Asked, r.Allow)
	})
	CancelTask.Handle(m, func(ctx context.Context, _ string, r TaskRequest) (bridge.Task, error) {
		return b.Cancel(ctx, r.By, r.ID)
	})
	return m
}

// A TaskRef says who makes a request of the bridge, and so which replica must answer it.
type TaskRef struct {
	By bridge.Caller

	// ID names a task, whose replica answers. With none, that is the replica on which the
	// caller's tasks start, unless Stored is set.
	ID string

	// Stored means that the database alone has the answer, so any replica will do.
	Stored bool
}

// A TaskRequest is the request of an operation on one task.
type TaskRequest struct {
	By bridge.Caller `json:"by"`
	ID string        `json:"id"`

	After  int  `json:"after,omitempty"` // for [TaskEvents]
	Follow bool `json:"follow,omitempty"`

	Asked time.Time `json:"asked,omitzero"` // for [Permit]
	Allow bool      `json:"allow,omitempty"`
}

// StampTask is the Stamp of an operation that takes a [TaskRequest].
func StampTask(id member.Identity, r *TaskRequest) { stampCaller(id, &r.By) }

func taskOf(r *TaskRequest) TaskRef { return TaskRef{By: r.By, ID: r.ID} }

// stampCaller keeps only the chain of what a caller says of itself.
func stampCaller(id member.Identity, by *bridge.Caller) {
	*by = bridge.Caller{Member: TaskOwner(id), Team: id.Team, Chain: by.Chain}
}

// TaskOwner returns an identity's [bridge.Caller.Member], which decides whose tasks it may see.
func TaskOwner(id member.Identity) string {
	switch id.Access {
	case member.Owner:
		return ""
	case member.Member:
		return bridge.Membership(id.Name, id.Team)
	default:
		return bridgeTokenHolder
	}
}

// bridgeTokenHolder owns the tasks that are asked for with the bridge's token. It is stored with them.
const bridgeTokenHolder = "bridge-token"

// Peers lists the peers that a caller may ask.
var Peers = &Op[bridge.Caller, []bridge.PeerInfo]{
	Spec: Spec{
		Path: "/v1/peers", Access: member.Member, Scope: OfCaller,
		Repeatable: true,
	},
	Stamp: stampCaller,
	Task:  func(by *bridge.Caller) TaskRef { return TaskRef{By: *by} },
}

// Submit starts a task, or gives input to one.
var Submit = &Op[SubmitRequest, bridge.Task]{
	Spec: Spec{
		Path: "/v1/task/submit", Access: member.Member, Scope: OfCaller,
		MaxRequest: 6*bridge.MaxPrompt + DefaultMaxRequest, // one byte of a prompt can take six in JSON
	},
	Stamp: func(id member.Identity, r *SubmitRequest) { stampCaller(id, &r.By) },
	Task:  func(r *SubmitRequest) TaskRef { return TaskRef{By: r.By, ID: r.Request.Task} },
	// JSON would replace what is not UTF-8, so the hub could no longer refuse it.
	Prepare: func(r *SubmitRequest) error { return r.Request.Check(r.By) },
}

// A SubmitRequest is the request of [Submit].
type SubmitRequest struct {
	By      bridge.Caller  `json:"by"`
	Request bridge.Request `json:"request"`
}

// GetTask returns a task.
var GetTask = &Op[TaskRequest, TaskReply]{
	Spec: Spec{
		Path: "/v1/task/get", Access: member.Member, Scope: OfCaller,
		Repeatable: true,
	},
	Stamp: StampTask,
	Task:  taskOf,
}

// A TaskReply is the response of [GetTask].
type TaskReply struct {
	Task   bridge.Task `json:"task"`
	Events int         `json:"events"` // how many it has had so far
}

// ListTasks returns a page of the caller's tasks.
var ListTasks = &Op[ListTasksRequest, bridge.Page]{
	Spec: Spec{
		Path: "/v1/task/list", Access: member.Member, Scope: OfCaller,
		Repeatable: true,
	},
	Stamp: func(id member.Identity, r *ListTasksRequest) { stampCaller(id, &r.By) },
	Task:  func(r *ListTasksRequest) TaskRef { return TaskRef{By: r.By, Stored: true} },
}

// A ListTasksRequest is the request of [ListTasks].
type ListTasksRequest struct {
	By    bridge.Caller `json:"by"`
	Query bridge.Query  `json:"query"`
}

// TaskEvents sends a task's events. It is not marked Blocks, since the gateway itself ends
// its readers when the hub stops, after it has told them why their tasks have ended.
var TaskEvents = &Stream[TaskRequest, bridge.Event]{
	Spec: Spec{
		Path: "/v1/task/events", Access: member.Member, Scope: OfCaller,
		Repeatable: true,
	},
	Stamp:  StampTask,
	Task:   taskOf,
	Resume: func(r *TaskRequest, e bridge.Event) { r.After = e.Seq },
	Encoder: func(r TaskRequest) func(bridge.Event) (any, bool) {
		return func(e bridge.Event) (any, bool) { return eventLine{Event: &e}, r.Follow }
	},
	Decode: func(data []byte) (bridge.Event, End, error) {
		var line eventLine
		if err := json.Unmarshal(data, &line); err != nil || line.Event == nil {
			return bridge.Event{}, End{Failure: line.Failure, Done: true}, err
		}
		return *line.Event, End{}, nil
	},
}

// An eventLine is a line of [TaskEvents]. The last has no event.
type eventLine struct {
	Event   *bridge.Event `json:"event,omitempty"`
	Failure *Failure      `json:"failure,omitempty"`
}

// Permit answers the permission that a task waits for. A repeat could answer its next request.
var Permit = &Op[TaskRequest, None]{
	Spec: Spec{
		Path: "/v1/task/permit", Access: member.Member, Scope: OfCaller,
	},
	Stamp: StampTask,
	Task:  taskOf,
}

// CancelTask ends a task, and returns once it is final.
var CancelTask = &Op[TaskRequest, bridge.Task]{
	Spec: Spec{
		Path: "/v1/task/cancel", Access: member.Member, Scope: OfCaller,
		Repeatable: true,
	},
	Stamp: StampTask,
	Task:  taskOf,
}
