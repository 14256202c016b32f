package peerkit

import "context"

// A Connection is a link to a peer, which one goroutine reads.
type Connection interface {
	// Done is closed once all that the peer sent has been handled.
	Done() <-chan struct{}
	// Err then says why the connection ended.
	Err() error
}

// Await returns the next value that a connection's reader sends on a buffered channel, or an error if
// ctx or the connection ends first.
func Await[T any](ctx context.Context, c Connection, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	case <-c.Done():
		if len(from) > 0 {
			return <-from, nil
		}
		return value, c.Err()
	}
}
