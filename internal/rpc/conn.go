package rpc

import (
	"context"
	"maps"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
)

// A Conn carries any operation one step nearer to its handler. It is safe for concurrent use.
type Conn interface {
	// Invoke carries out a request. The response is left in it, or sent through it.
	Invoke(ctx context.Context, r Request) error
}

// ConnFunc makes a [Conn] of a function.
type ConnFunc func(ctx context.Context, r Request) error

// Invoke calls f.
func (f ConnFunc) Invoke(ctx context.Context, r Request) error { return f(ctx, r) }

// A Request is one call of an operation, for code that carries operations of every type.
type Request interface {
	Spec() *Spec

	// Team names the team that the request concerns, or is "".
	Team() string

	// Input returns a pointer to the request's value.
	Input() any

	// Stamp replaces whoever the request claims to be from by an identity. It fails if the
	// operation does not say how, unless that is the owner, who is taken at its word.
	Stamp(member.Identity) error

	// Prepare readies the request to be sent over a network.
	Prepare() error

	// Task says which of the bridge's tasks an operation of the bridge concerns.
	Task() TaskRef

	// InvokeRedacted invokes the request on next, and has redact rewrite the response, or
	// each item of a stream, before its caller sees it. redact is given a pointer.
	InvokeRedacted(ctx context.Context, next Conn, redact func(pointer any) error) error

	// handle runs a handler that was registered for the request's operation.
	handle(ctx context.Context, handler any) error
}

// An Operation is an [Op] or a [Stream] of any types.
type Operation interface {
	Specification() *Spec

	// NewRequest returns an empty request, into whose Input a server decodes.
	NewRequest(teamName string) Request
}

// A Mux is a [Conn] that has a handler for each of some operations. Handlers are added
// with [Op.Handle] and [Stream.Handle], before it is used.
type Mux struct {
	// Next is given the other operations. If it is nil, they are refused.
	Next Conn

	handlers map[*Spec]registration
}

type registration struct {
	op      Operation
	handler any // a function of the operation's own types
}

func (m *Mux) register(op Operation, handler any) {
	if m.handlers == nil {
		m.handlers = make(map[*Spec]registration)
	}
	m.handlers[op.Specification()] = registration{op: op, handler: handler}
}

// Invoke implements [Conn].
func (m *Mux) Invoke(ctx context.Context, r Request) error {
	if found, ok := m.handlers[r.Spec()]; ok {
		return r.handle(ctx, found.handler)
	}
	if m.Next == nil {
		return fault.New(fault.Internal, "the operation %s has no handler here", r.Spec().Path)
	}
	return m.Next.Invoke(ctx, r)
}

// Operations returns those that have a handler, in the order of their paths.
func (m *Mux) Operations() []Operation {
	var ops []Operation
	for found := range maps.Values(m.handlers) {
		ops = append(ops, found.op)
	}
	slices.SortFunc(ops, func(a, b Operation) int {
		return strings.Compare(a.Specification().Path, b.Specification().Path)
	})
	return ops
}

// stamp implements [Request.Stamp].
func stamp[In any](spec *Spec, how func(member.Identity, *In), id member.Identity, in *In) error {
	switch {
	case id.Access == member.Owner:
		return nil
	case how == nil:
		return fault.New(fault.Refused, "only the hub's owner can use %s", spec.Path)
	}
	how(id, in)
	return nil
}
