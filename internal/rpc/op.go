package rpc

import (
	"context"

	"huddle/internal/hub/member"
)

// An Op declares an operation that takes a request and gives one response.
type Op[In, Out any] struct {
	Spec

	// Stamp writes a caller's identity over whoever a request claims to be from. An
	// operation that has none is refused to all but the owner; see [NoCaller].
	Stamp func(member.Identity, *In)

	// Prepare, if set, checks or completes a request that is about to cross a network.
	Prepare func(*In) error

	// Task is set for the bridge's operations, and says what a request concerns.
	Task func(*In) TaskRef
}

// Do calls an operation that concerns no team.
func (op *Op[In, Out]) Do(ctx context.Context, conn Conn, in In) (Out, error) {
	return op.DoFor(ctx, conn, "", in)
}

// DoFor calls the operation for a team.
func (op *Op[In, Out]) DoFor(ctx context.Context, conn Conn, teamName string, in In) (Out, error) {
	r := &opRequest[In, Out]{op: op, team: teamName, in: in}
	err := conn.Invoke(ctx, r)
	return r.out, err
}

// Handle makes a function the operation's handler in a [Mux].
func (op *Op[In, Out]) Handle(m *Mux, handler func(ctx context.Context, teamName string, in In) (Out, error)) {
	m.register(op, handler)
}

// Specification implements [Operation].
func (op *Op[In, Out]) Specification() *Spec { return &op.Spec }

// NewRequest implements [Operation].
func (op *Op[In, Out]) NewRequest(teamName string) Request {
	return &opRequest[In, Out]{op: op, team: teamName}
}

// An OpRequest is the [Request] of an [Op].
type OpRequest interface {
	Request

	// Output returns a pointer to the response's value.
	Output() any
}

type opRequest[In, Out any] struct {
	op   *Op[In, Out]
	team string
	in   In
	out  Out
}

func (r *opRequest[In, Out]) Spec() *Spec  { return &r.op.Spec }
func (r *opRequest[In, Out]) Team() string { return r.team }
func (r *opRequest[In, Out]) Input() any   { return &r.in }
func (r *opRequest[In, Out]) Output() any  { return &r.out }

func (r *opRequest[In, Out]) Stamp(id member.Identity) error {
	return stamp(r.Spec(), r.op.Stamp, id, &r.in)
}

func (r *opRequest[In, Out]) Prepare() error {
	if r.op.Prepare == nil {
		return nil
	}
	return r.op.Prepare(&r.in)
}

func (r *opRequest[In, Out]) Task() TaskRef {
	if r.op.Task == nil {
		return TaskRef{}
	}
	return r.op.Task(&r.in)
}

func (r *opRequest[In, Out]) InvokeRedacted(ctx context.Context, next Conn, redact func(any) error) error {
	err := next.Invoke(ctx, r)
	if err == nil {
		err = redact(&r.out)
	}
	if err != nil {
		var nothing Out
		r.out = nothing // what has not been redacted must not go back with the error
	}
	return err
}

func (r *opRequest[In, Out]) handle(ctx context.Context, handler any) (err error) {
	r.out, err = handler.(func(context.Context, string, In) (Out, error))(ctx, r.team, r.in)
	return err
}
