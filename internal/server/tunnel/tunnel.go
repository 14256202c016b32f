// Package tunnel reverses a connection: the side that opened it serves HTTP on it, and the other side
// makes the requests. So a hub can call a machine that has no inbound port. The protocol is HTTP/2,
// for its streams, flow control and pings.
package tunnel

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// Base is the URL of the other side, for requests through a [Transport].
const Base = "http://tunnel"

// maxResponse bounds what the other side can make this one hold, in bytes.
const maxResponse = 256 << 20

const (
	pingInterval  = 10 * time.Second // of silence before a ping, and of waiting for its answer
	headerTimeout = 20 * time.Second
	maxStreams    = 1_000
)

// protocol returns what both sides speak. Pings keep proxies from closing a quiet
// connection, and find a dead one within 20 seconds.
func protocol() (*http.Protocols, *http.HTTP2Config) {
	var p http.Protocols
	p.SetUnencryptedHTTP2(true)
	return &p, &http.HTTP2Config{
		SendPingTimeout: pingInterval, PingTimeout: pingInterval, MaxConcurrentStreams: maxStreams,
	}
}

// A Transport makes requests on one connection.
type Transport struct{ conn *http.ClientConn }

// NewTransport returns the transport for a connection on which the other side runs [Serve].
func NewTransport(ctx context.Context, conn net.Conn) (Transport, error) {
	t := &http.Transport{
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableCompression: true,
	}
	t.Protocols, t.HTTP2 = protocol()
	client, err := t.NewClientConn(ctx, "http", "tunnel:80")
	return Transport{client}, err
}

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.conn.RoundTrip(r)
	if err == nil {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(resp.Body, maxResponse), resp.Body}
	}
	return resp, err
}

// Close ends the connection, and the requests on it.
func (t Transport) Close() error { return t.conn.Close() }

// Serve answers the requests on a connection until it or ctx ends, and closes it.
func Serve(ctx context.Context, conn net.Conn, h http.Handler) {
	l := &listener{waiting: make(chan net.Conn, 1), closed: make(chan struct{}), addr: conn.LocalAddr()}
	l.waiting <- conn
	srv := &http.Server{
		Handler: h, ReadHeaderTimeout: headerTimeout, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				l.Close()
			}
		},
	}
	srv.Protocols, srv.HTTP2 = protocol()
	defer context.AfterFunc(ctx, func() { l.Close() })()
	_ = srv.Serve(l) // it can only say that the listener has closed
	srv.Close()
	conn.Close()
}

// A listener accepts one existing connection, and then blocks until it is closed.
type listener struct {
	waiting chan net.Conn
	addr    net.Addr
	closing sync.Once
	closed  chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.waiting:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return l.addr }
