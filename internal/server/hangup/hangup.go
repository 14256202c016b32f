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
	// TLS sends a close_notify record before the connection ends. Over HTTP/1 nothing else arrives
	// while a request waits, so any waiting bytes mean a close. Over HTTP/2 other requests do arrive,
	// and a client that abandons this one sends a frame that ends its context.
	underlying := r.Context().Value(connKey{})
	var dataMeansClose bool
	if secure, ok := underlying.(*tls.Conn); ok {
		underlying = secure.NetConn()
		dataMeansClose = r.ProtoMajor == 1
	}
	conn, ok := underlying.(syscall.Conn)
	if !ok {
		return false
	}
	closed := true
	if raw, err := conn.SyscallConn(); err == nil {
		// It fails only if conn is closed.
		_ = raw.Control(func(fd uintptr) {
			more, end := peek(fd)
			closed = end || more && dataMeansClose
		})
	}
	return closed
}
