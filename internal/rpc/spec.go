// Package rpc declares the operations that Huddle's parts ask of each other, each once and
// with its types: see team.go and task.go.
//
// An [Op] or a [Stream] is called on a [Conn]. Every step on the way to its handler is a
// Conn that carries any operation and goes by its [Spec]: the daemon's router, the cluster,
// a station's link, and the HTTP client of package api. The last step is a [Mux]. Within a
// process, requests and responses stay Go values, with no encoding or reflection.
package rpc

import (
	"time"

	"huddle/internal/hub/member"
)

// A Spec is the part of an operation's declaration that does not depend on its types.
type Spec struct {
	// Path is where the operation is POSTed. It is part of the wire format.
	Path string

	// Access is the least that may call it.
	Access member.Access

	// Scope says where it is answered.
	Scope Scope

	// Repeatable means that doing it twice does no harm. It is then sent again if the
	// connection is lost, or the replica that was to answer it.
	Repeatable bool

	// Redaction says how a team's operation keeps the owner's private names from members.
	Redaction Redaction

	// Blocks means that it may wait for any length of time. It ends when the hub stops.
	Blocks bool

	// Reports means that it tells of something that has already happened. It is carried
	// out even if its caller has given up.
	Reports bool

	// Relayed means that the replica which receives the request calls the team's leader
	// itself, and does not proxy it. That replica can then repeat it on a new leader, and
	// knows whether its own caller got the response.
	Relayed bool

	// MaxRequest bounds the encoded request, in bytes. Zero means [DefaultMaxRequest].
	MaxRequest int64

	// ReadTimeout and WriteTimeout, if set, bound how long a stream's reader waits for
	// more data, and how long its writer waits for the reader.
	ReadTimeout, WriteTimeout time.Duration
}

// DefaultMaxRequest is the usual bound on an encoded request, in bytes.
const DefaultMaxRequest = 16 << 20

// A Scope says where a request is answered.
type Scope int

// The scopes.
const (
	OfProcess Scope = iota // in the process that receives it
	OfTeam                 // wherever its team is
	OfCaller               // a member's, wherever its team is; the owner's, in this process
	OfMachine              // in this process, and never for a caller on another machine
)

// A Redaction says how the response of a team's operation is made fit for a member.
type Redaction int

// The kinds of redaction. The zero value is the safe one.
const (
	// RedactResponse passes the whole response through the team's filter.
	RedactResponse Redaction = iota

	// HandlerRedacts leaves it to the hub's method, which has other callers too, or needs
	// more than the response to do it.
	HandlerRedacts

	// NothingToRedact is for a response with no text in it.
	NothingToRedact
)

// None is a request or a response with nothing in it.
type None struct{}

// NoCaller is the Stamp of an operation whose request does not say who makes it.
func NoCaller[In any](member.Identity, *In) {}
