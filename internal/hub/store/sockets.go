package store

import (
	"context"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// Sockets are the open connections of a pool. When the session is lost they probably
// are too, and a query on one would wait for minutes until the system noticed.
type sockets struct{ open sync.Map }

type socket struct {
	net.Conn
	of *sockets
}

// track returns a dialler that adds its connections to the set.
func (s *sockets) track(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		s.open.Store(conn, true)
		return socket{conn, s}, nil
	}
}

func (s socket) Close() error {
	s.of.open.Delete(s.Conn)
	return s.Conn.Close()
}

// closeAll fails every query in progress.
func (s *sockets) closeAll() {
	s.open.Range(func(conn, _ any) bool {
		socket{conn.(net.Conn), s}.Close()
		return true
	})
}
