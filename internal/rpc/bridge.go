package rpc

import (
	"context"
	"time"

	"huddle/internal/bridge"
)

// Bridge is a [bridge.Service] that calls its operations on a [Conn], for the protocol
// adapters that are written against that interface.
type Bridge struct{ Conn Conn }

var _ bridge.Service = Bridge{}

// Peers implements [bridge.Service].
func (b Bridge) Peers(ctx context.Context, by bridge.Caller) ([]bridge.PeerInfo, error) {
	return Peers.Do(ctx, b.Conn, by)
}

// Submit implements [bridge.Service].
func (b Bridge) Submit(ctx context.Context, by bridge.Caller, r bridge.Request) (bridge.Task, error) {
	return Submit.Do(ctx, b.Conn, SubmitRequest{By: by, Request: r})
}

// Task implements [bridge.Service].
func (b Bridge) Task(ctx context.Context, by bridge.Caller, id string) (bridge.Task, int, error) {
	reply, err := GetTask.Do(ctx, b.Conn, TaskRequest{By: by, ID: id})
	return reply.Task, reply.Events, err
}

// Tasks implements [bridge.Service].
func (b Bridge) Tasks(ctx context.Context, by bridge.Caller, q bridge.Query) (bridge.Page, error) {
	return ListTasks.Do(ctx, b.Conn, ListTasksRequest{By: by, Query: q})
}

// Events implements [bridge.Service].
func (b Bridge) Events(
	ctx context.Context, by bridge.Caller, id string, after int, follow bool, use func(bridge.Event) error,
) error {
	return TaskEvents.Do(ctx, b.Conn, TaskRequest{By: by, ID: id, After: after, Follow: follow}, use)
}

// Permit implements [bridge.Service].
func (b Bridge) Permit(ctx context.Context, by bridge.Caller, id string, allow bool) error {
	return b.PermitAsked(ctx, by, id, time.Time{}, allow)
}

// PermitAsked implements [bridge.Service].
func (b Bridge) PermitAsked(ctx context.Context, by bridge.Caller, id string, asked time.Time, allow bool) error {
	_, err := Permit.Do(ctx, b.Conn, TaskRequest{By: by, ID: id, Asked: asked, Allow: allow})
	return err
}

// Cancel implements [bridge.Service].
func (b Bridge) Cancel(ctx context.Context, by bridge.Caller, id string) (bridge.Task, error) {
	return CancelTask.Do(ctx, b.Conn, TaskRequest{By: by, ID: id})
}
