package rpc

import (
	"context"
	"encoding/json"

	"huddle/internal/hub/member"
)

// A Stream declares an operation that takes a request and sends any number of items.
// Over HTTP each item is a line of JSON, and the last line is an [End].
type Stream[In, Item any] struct {
	Spec

	// Stamp and Task are as for an [Op].
	Stamp func(member.Identity, *In)
	Task  func(*In) TaskRef

	// Resume, if set, changes a request so that it asks for what follows an item. Without
	// it, a stream is not repeated once it has sent anything.
	Resume func(*In, Item)

	// Encoder and Decode, if set, give the stream lines of its own, in place of {"item": …}.
	// Encoder is called once for each response, so it may keep state. Its function also
	// reports whether the line must go at once, rather than wait in a buffer for the next.
	Encoder func(In) func(Item) (line any, flush bool)
	Decode  func(line []byte) (Item, End, error)
}

// An End says whether a line is a stream's last, and how the stream has ended.
type End struct {
	Failure *Failure `json:"failure,omitempty"`
	Done    bool     `json:"done,omitempty"`
}

// itemLine is a line of a stream that has no Encoder.
type itemLine[Item any] struct {
	Item Item `json:"item"`
	End
}

// Do calls a stream that concerns no team.
func (s *Stream[In, Item]) Do(ctx context.Context, conn Conn, in In, send func(Item) error) error {
	return s.DoFor(ctx, conn, "", in, send)
}

// DoFor calls the stream for a team, and passes each item to send until that fails.
func (s *Stream[In, Item]) DoFor(ctx context.Context, conn Conn, teamName string, in In, send func(Item) error) error {
	return conn.Invoke(ctx, &streamRequest[In, Item]{stream: s, team: teamName, in: in, send: send})
}

// Handle makes a function the stream's handler in a [Mux].
func (s *Stream[In, Item]) Handle(
	m *Mux, handler func(ctx context.Context, teamName string, in In, send func(Item) error) error,
) {
	m.register(s, handler)
}

// Specification implements [Operation].
func (s *Stream[In, Item]) Specification() *Spec { return &s.Spec }

// NewRequest implements [Operation].
func (s *Stream[In, Item]) NewRequest(teamName string) Request {
	return &streamRequest[In, Item]{stream: s, team: teamName}
}

// A StreamRequest is the [Request] of a [Stream].
type StreamRequest interface {
	Request

	// SendLines has each item go to write, as a value to encode. A server calls it once
	// it has decoded the request.
	SendLines(write func(line any, flush bool) error)

	// Receive passes the item in a line to the caller. After the last line it reports
	// done, with the error that the stream has ended in.
	Receive(line []byte) (done bool, err error)

	// Restartable reports whether invoking the request again would go on where it stopped.
	Restartable() bool
}

type streamRequest[In, Item any] struct {
	stream *Stream[In, Item]
	team   string
	in     In
	send   func(Item) error

	begun   bool // an item has been sent
	stopped bool // send has failed
}

func (r *streamRequest[In, Item]) Spec() *Spec    { return &r.stream.Spec }
func (r *streamRequest[In, Item]) Team() string   { return r.team }
func (r *streamRequest[In, Item]) Input() any     { return &r.in }
func (r *streamRequest[In, Item]) Prepare() error { return nil }

func (r *streamRequest[In, Item]) Stamp(id member.Identity) error {
	return stamp(r.Spec(), r.stream.Stamp, id, &r.in)
}

func (r *streamRequest[In, Item]) Task() TaskRef {
	if r.stream.Task == nil {
		return TaskRef{}
	}
	return r.stream.Task(&r.in)
}

func (r *streamRequest[In, Item]) Restartable() bool {
	return !r.stopped && (!r.begun || r.stream.Resume != nil)
}

// deliver sends an item to the caller, and records how far the stream has got.
func (r *streamRequest[In, Item]) deliver(item Item) error {
	r.begun = true
	if r.stream.Resume != nil {
		r.stream.Resume(&r.in, item)
	}
	err := r.send(item)
	r.stopped = err != nil
	return err
}

func (r *streamRequest[In, Item]) InvokeRedacted(ctx context.Context, next Conn, redact func(any) error) error {
	return r.stream.DoFor(ctx, next, r.team, r.in, func(item Item) error {
		if err := redact(&item); err != nil {
			return err
		}
		return r.deliver(item)
	})
}

func (r *streamRequest[In, Item]) SendLines(write func(line any, flush bool) error) {
	encode := func(item Item) (any, bool) { return itemLine[Item]{Item: item}, true }
	if r.stream.Encoder != nil {
		encode = r.stream.Encoder(r.in)
	}
	r.send = func(item Item) error { return write(encode(item)) }
}

func (r *streamRequest[In, Item]) Receive(line []byte) (done bool, err error) {
	decode := r.stream.Decode
	if decode == nil {
		decode = decodeItemLine[Item]
	}
	item, end, err := decode(line)
	switch {
	case err != nil:
		return false, &GarbledError{Err: err}
	case end.Failure != nil:
		return true, end.Failure.Err()
	case end.Done:
		return true, nil
	}
	return false, r.deliver(item)
}

func decodeItemLine[Item any](data []byte) (Item, End, error) {
	var line itemLine[Item]
	err := json.Unmarshal(data, &line)
	return line.Item, line.End, err
}

func (r *streamRequest[In, Item]) handle(ctx context.Context, handler any) error {
	return handler.(func(context.Context, string, In, func(Item) error) error)(ctx, r.team, r.in, r.deliver)
}

// A GarbledError is the failure to decode a line of a stream.
type GarbledError struct{ Err error }

func (e *GarbledError) Error() string { return e.Err.Error() }

func (e *GarbledError) Unwrap() error { return e.Err }
