// Package hangup tells whether an HTTP client has closed its connection.
//
// A request's context learns of that from another goroutine, a little later, and
// a write to such a connection succeeds. Either would let an alert be counted as
// delivered to nobody.
package hangup

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"syscall"
)

type connKey struct{}

// ConnContext is for [http.Server.ConnContext].
func ConnContext(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Happened reports whether the request's client has gone.
func Happened(r *http.Request) bool {
	if r.Context().Err() != nil {
		return true
	}
	// TLS says goodbye in a record of its own, before the end. Over HTTP/1 nothing else
	// comes while a request waits; over HTTP/2 other requests do, and a client that
	// leaves this one says so in a frame that ends its context.
	under, saysGoodbye := r.Context().Value(connKey{}), false
	if secure, ok := under.(*tls.Conn); ok {
		under, saysGoodbye = secure.NetConn(), r.ProtoMajor == 1
	}
	conn, ok := under.(syscall.Conn)
	if !ok {
		return false
	}
	closed := true
	if raw, err := conn.SyscallConn(); err == nil {
		// It fails only if conn is closed.
		_ = raw.Control(func(fd uintptr) {
			more, end := peek(fd)
			closed = end || more && saysGoodbye
		})
	}
	return closed
}
