//go:build e2e && unix

package postgres

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A wire carries connections to the server, and loses them on request.
type wire struct {
	addr string

	down  atomic.Bool                 // nothing gets through, and neither end is told
	fault atomic.Pointer[commitFault] // happens at the next COMMIT
}

// A commitFault ends the client's connection at a COMMIT.
type commitFault struct {
	delivered bool // the server gets the COMMIT first
	thenDown  bool
}

func newWire(t *testing.T) *wire {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	w := &wire{addr: l.Addr().String()}
	var (
		carriers sync.WaitGroup
		conns    []net.Conn
		stopped  = make(chan struct{})
	)
	go func() {
		defer close(stopped)
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			db, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Addr)
			if err != nil || w.down.Load() {
				if client.Close(); err == nil {
					db.Close()
				}
				continue
			}
			conns = append(conns, client, db)
			answers := make(chan struct{})
			carriers.Go(func() { w.carry(client, db, answers) })
			carriers.Go(func() { w.carry(db, client, nil); close(answers) })
		}
	}()
	t.Cleanup(func() {
		l.Close()
		<-stopped
		for _, conn := range conns {
			conn.Close()
		}
		carriers.Wait()
	})
	return w
}

// to returns a database's URL by way of the wire.
func (w *wire) to(db string) string { return strings.Replace(db, server.Addr, w.addr, 1) }

// befall leaves the server's end of the connection open, as a lost network would.
func (w *wire) befall(m *commitFault, client, db net.Conn, commit []byte, lost <-chan struct{}) {
	_ = client.SetWriteDeadline(time.Unix(1, 0))
	if m.delivered {
		_, _ = db.Write(commit)
		<-lost
	}
	w.down.Store(m.thenDown)
	client.Close()
}

// carry copies one way. For requests, other is closed when the answers have stopped.
func (w *wire) carry(from, to net.Conn, other <-chan struct{}) {
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		if w.down.Load() {
			return
		}
		if other != nil && bytes.Contains(buf[:n], []byte("commit\x00")) {
			if m := w.fault.Swap(nil); m != nil {
				w.befall(m, from, to, buf[:n], other)
				return
			}
		}
		if _, failed := to.Write(buf[:n]); err != nil || failed != nil {
			to.Close()
			return
		}
	}
}
