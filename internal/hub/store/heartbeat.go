package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"huddle/internal/retry"
)

// keepAlive keeps a session alive, and replaces it whenever it is lost, until the replica is closed.
func (r *Replica) keepAlive(s *session) {
	for {
		s.close(r.monitor(s))
		if r.life.Err() == nil {
			r.sockets.closeAll()
		}
		r.changes.notify()
		s = r.reconnect(s)
		if s == nil {
			return
		}
		r.pool.SetMaxIdleConns(0) // drops those that were cut while idle
		r.pool.SetMaxIdleConns(poolSize)
		r.current.Store(s)
		r.changes.notify()
	}
}

// reconnect returns the session after one that has ended, or nil if the replica is closed.
func (r *Replica) reconnect(before *session) *session {
	backoff := retry.Backoff{First: 20 * time.Millisecond, Max: heartbeatInterval}
	for failures := 0; r.life.Err() == nil; failures++ {
		ctx, cancel := context.WithTimeout(r.life, responseTimeout)
		s, err := r.begin(ctx, before)
		cancel()
		if err == nil {
			return s
		}
		if r.life.Err() == nil {
			before.reconnectErr.Store(&err)
			r.changes.notify()
		}
		backoff.Wait(r.life, failures)
	}
	return nil
}

// monitor sends heartbeats and listens for notifications until the session or its own connection is lost, and
// says why. It has a connection to itself so that a slow commit is not taken for a
// replica that hangs.
func (r *Replica) monitor(s *session) error {
	ctx, cancel := context.WithTimeout(s.life, responseTimeout)
	defer cancel()
	conn, err := r.unpooled.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `SET synchronous_commit = off; LISTEN huddle`); err != nil {
		return err
	}
	if err := r.publish(ctx, conn); err != nil {
		return err
	}
	r.tokenChanges.notify() // nobody was listening until now
	for counts := make(map[int64]liveness); ; {
		if counts, err = r.beat(s, conn, counts); err != nil {
			return err
		}
		if err := r.listen(s, conn); err != nil {
			return err
		}
	}
}

// A liveness holds another replica's latest heartbeat, and how many this replica has made since.
type liveness struct {
	beat   int64
	missed int
}

// beat shows that this replica is alive, checks that its session is, and evicts the
// replicas that have missed too many heartbeats. It returns the new counts, by replica.
func (r *Replica) beat(s *session, conn *sql.Conn, before map[int64]liveness) (map[int64]liveness, error) {
	ctx, cancel := context.WithTimeout(s.life, responseTimeout)
	defer cancel()
	var (
		lost   bool
		format int
	)
	const query = `UPDATE replicas SET beat = beat + 1, seen = now() WHERE id = $1
		RETURNING gone OR pg_try_advisory_xact_lock_shared(term), (SELECT format FROM huddle)`
	err := conn.QueryRowContext(ctx, query, r.id).Scan(&lost, &format)
	switch {
	case err != nil:
		return nil, err
	case lost:
		return nil, errors.New("its session was ended")
	case format != Format:
		return nil, checkFormat(max(format, Format+1))
	}
	if err := s.ping(ctx); err != nil {
		return nil, err
	}
	if err := r.read(ctx, conn); err != nil {
		return nil, err
	}
	counts := make(map[int64]liveness)
	for _, e := range r.Entries() {
		count := liveness{beat: e.beat}
		if was, ok := before[e.ID]; ok && was.beat == e.beat && !e.Gone {
			count.missed = was.missed + 1
		}
		counts[e.ID] = count
		// An eviction fails if this replica has a problem, which the next heartbeat finds, or if the
		// role may not end the other's session. Neither is a reason to end this session.
		if count.missed >= maxMissedHeartbeats && terminate(ctx, conn, e.Epoch) == nil {
			_ = r.retire(ctx, conn, e.ID)
		}
	}
	return counts, nil
}

// listen passes on what is announced until the next heartbeat is due.
func (r *Replica) listen(s *session, conn *sql.Conn) error {
	until, cancel := context.WithTimeout(s.life, heartbeatInterval)
	defer cancel()
	for {
		var topic string
		err := native(conn, func(c *pgx.Conn) error {
			n, err := c.WaitForNotification(until)
			if n != nil {
				topic = n.Payload
			}
			return err
		})
		switch {
		case topic == "tokens":
			r.tokenChanges.notify()
		case topic != "":
			if err := r.read(s.life, conn); err != nil {
				return err
			}
		case until.Err() != nil:
			return context.Cause(s.life)
		case err != nil:
			return err
		}
	}
}
