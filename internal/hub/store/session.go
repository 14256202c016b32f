package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"huddle/internal/fault"
)

// An Epoch identifies one unbroken connection of a replica to the database. The tables
// call it "term". A team
// that is read in one epoch cannot be written in another. A lone hub's is 0.
type Epoch int64

// Errors of a database that replicas share.
var (
	// ErrMoved says that nothing was done, because this replica does not lead the
	// team, or has not led it without a break.
	ErrMoved error = &fault.Error{
		Kind: fault.Unavailable,
		Err:  errors.New("the team is moving between replicas, so nothing was stored: try again"),
	}

	// ErrUnsure says that a commit was sent, and that the database has been out of
	// reach ever since.
	ErrUnsure = errors.New("the database was lost during the commit, so this may or may not have been stored: " +
		"look before you repeat it")
)

// A session is the connection that holds an epoch's advisory lock. All that needs the
// lead of a team goes through it, so nothing can be written once the lock is lost,
// and whoever finds the lock free knows that no commit is still on its way.
type session struct {
	replica *Replica
	epoch   Epoch
	conn    *sql.Conn
	inUse   chan struct{} // full while conn is in use
	teams   sync.Map      // the names of those that it leads

	life context.Context
	end  context.CancelCauseFunc

	reconnectErr atomic.Pointer[error] // why the next session could not begin, at the last try

	// Once the next session has begun, settled is closed and stored is the number of
	// the last commit that took effect, or -1 if that is no longer on record.
	settled chan struct{}
	stored  int64
}

// statementLimit is how long a session may leave a request unanswered, unless the
// caller sets a deadline, before it is taken for lost.
const statementLimit = 30 * time.Second

func (s *session) leads(team string) bool {
	_, ok := s.teams.Load(team)
	return ok
}

// use gives f the connection. Cancelling ctx ends only the wait for it, since to
// interrupt a statement is to lose the connection. If it has been lost, the session
// ends and the error is [ErrMoved].
func (s *session) use(ctx context.Context, f func(context.Context) error) error {
	select {
	case s.inUse <- struct{}{}:
		defer func() { <-s.inUse }()
	case <-s.life.Done():
		return ErrMoved
	case <-ctx.Done():
		return ctx.Err()
	}
	deadline := time.Now().Add(statementLimit)
	if later, ok := ctx.Deadline(); ok && later.After(deadline) {
		deadline = later
	}
	ctx, cancel := context.WithDeadline(s.life, deadline)
	defer cancel()
	err := f(ctx)
	if err != nil && (ctx.Err() != nil || s.conn.PingContext(ctx) != nil) {
		s.end(err)
		return ErrMoved
	}
	return err
}

// ping keeps the server from ending the session as idle. One that is in use needs no ping.
func (s *session) ping(ctx context.Context) error {
	select {
	case s.inUse <- struct{}{}:
		defer func() { <-s.inUse }()
		return s.conn.PingContext(ctx)
	default:
		return nil
	}
}

// commit runs f in a transaction. If the connection is lost when the outcome is no
// longer known, it waits for the next session to find out.
func (s *session) commit(ctx context.Context, f func(context.Context, *sql.Tx) error) error {
	var sent int64 // the commit's number, once it may have been sent
	err := s.use(ctx, func(ctx context.Context) error {
		return transact(ctx, s.conn, nil, func(ctx context.Context, tx *sql.Tx) error {
			if err := f(ctx, tx); err != nil {
				return err
			}
			n := s.replica.commits.Add(1)
			_, err := tx.ExecContext(ctx, `UPDATE commits SET last = $2 WHERE replica = $1`, s.replica.id, n)
			if err != nil {
				return err
			}
			sent = n
			return nil
		})
	})
	if sent == 0 || !errors.Is(err, ErrMoved) {
		return err
	}
	select {
	case <-s.settled:
		if s.stored >= sent {
			return nil
		}
		if s.stored >= 0 {
			return ErrMoved
		}
	case <-time.After(WaitTimeout):
	case <-s.replica.life.Done():
	}
	return ErrUnsure
}

// begin opens a session in a new epoch, after making sure that the one before, which
// may be nil, is over.
func (r *Replica) begin(ctx context.Context, before *session) (_ *session, err error) {
	if before != nil { // a pooler may have been restarted in another mode
		if err := checkSessions(ctx, r.config); err != nil {
			return nil, err
		}
	}
	s := &session{replica: r, epoch: Epoch(newKey()), inUse: make(chan struct{}, 1), settled: make(chan struct{})}
	if s.conn, err = r.unpooled.Conn(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.conn.Close()
		}
	}()
	if _, err := postgresFormat(ctx, s.conn); err != nil {
		return nil, err
	}
	if before != nil { // the server may not have noticed its end
		if err := terminate(ctx, s.conn, before.epoch); err != nil {
			return nil, err
		}
	}
	if err := limitIdleTime(ctx, s.conn); err != nil {
		return nil, err
	}
	var stored int64
	err = s.conn.QueryRowContext(ctx, `WITH joined AS (
			INSERT INTO replicas (id, term) SELECT $1, $2 FROM pg_advisory_lock($2)
			ON CONFLICT (id) DO UPDATE SET term = excluded.term, beat = replicas.beat + 1, gone = false, seen = now()
			RETURNING id)
		INSERT INTO commits (replica, last) SELECT id, $3 FROM joined
		ON CONFLICT (replica) DO UPDATE SET last = commits.last RETURNING last`,
		r.id, int64(s.epoch), -min(r.commits.Load(), 1)).Scan(&stored)
	if err != nil {
		return nil, err
	}
	if before != nil {
		before.stored = stored
		close(before.settled)
	}
	s.life, s.end = context.WithCancelCause(r.life)
	return s, nil
}

// close ends the session, and waits for whoever is using it.
func (s *session) close(cause error) {
	s.end(cause)
	s.inUse <- struct{}{}
	s.conn.Close()
}

// limitIdleTime has the server end a session after [idleLimit], in a transaction or not.
func limitIdleTime(ctx context.Context, conn *sql.Conn) error {
	limit := strconv.FormatInt(idleLimit.Milliseconds(), 10)
	if _, err := conn.ExecContext(ctx, setIdleTimeout, limit); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, `SELECT set_config('idle_in_transaction_session_timeout', $1, false)`, limit)
	return err
}

// insufficientPrivilege is the SQLSTATE for a role that may not call a function, or
// may not end another role's session.
const insufficientPrivilege = "42501"

// terminate has the server end an epoch's session, and waits until it has. If this role may
// not end it, terminate does not wait, and fails until the session has ended by itself.
func terminate(ctx context.Context, q querier, epoch Epoch) error {
	_, err := q.ExecContext(ctx,
		`SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
		AND mode = 'ExclusiveLock' AND (classid::bigint << 32 | objid::bigint) = $1`, int64(epoch))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		var free bool
		err = q.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock_shared($1)`, int64(epoch)).Scan(&free)
		if err == nil && !free {
			err = fmt.Errorf("waiting for the server to time it out: %w", refusal)
		}
	} else if err == nil {
		_, err = q.ExecContext(ctx, `SELECT pg_advisory_xact_lock_shared($1)`, int64(epoch))
	}
	if err != nil {
		return fmt.Errorf("end a replica's session: %w", err)
	}
	return nil
}
