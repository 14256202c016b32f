package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"huddle/internal/sleep"
)

// keep attends to a session, and to each that follows it, until the replica is closed.
func (r *Replica) keep(s *session) {
	for {
		s.close(r.attend(s))
		if r.life.Err() == nil {
			r.sockets.cut()
		}
		r.news.tell()
		if s = r.reconnect(s); s == nil {
			return
		}
		r.pool.SetMaxIdleConns(0) // drops those that were cut while idle
		r.pool.SetMaxIdleConns(poolSize)
		r.current.Store(s)
		r.news.tell()
	}
}

// reconnect returns the session after one that has ended, or nil if the replica is closed.
func (r *Replica) reconnect(before *session) *session {
	for pause := 20 * time.Millisecond; r.life.Err() == nil; pause = min(pause*3/2, beatEvery) {
		ctx, cancel := context.WithTimeout(r.life, silence)
		s, err := r.begin(ctx, before)
		cancel()
		if err == nil {
			return s
		}
		if r.life.Err() == nil {
			before.obstacle.Store(&err)
			r.news.tell()
		}
		sleep.For(r.life, pause)
	}
	return nil
}

// attend beats and listens until the session or its own connection is lost, and
// says why. It has a connection to itself so that a slow commit is not taken for a
// replica that hangs.
func (r *Replica) attend(s *session) error {
	ctx, cancel := context.WithTimeout(s.life, silence)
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
	r.tokenNews.tell() // nobody was listening until now
	for quiet := make(map[int64]quietSpell); ; {
		if quiet, err = r.beat(s, conn, quiet); err != nil {
			return err
		}
		if err := r.listen(s, conn); err != nil {
			return err
		}
	}
}

// A quietSpell counts this replica's heartbeats since another's last.
type quietSpell struct {
	beat   int64
	missed int
}

// beat shows that this replica is alive, checks that its session is, and puts out the
// replicas that have been quiet for too long. It returns the spells, by replica.
func (r *Replica) beat(s *session, conn *sql.Conn, before map[int64]quietSpell) (map[int64]quietSpell, error) {
	ctx, cancel := context.WithTimeout(s.life, silence)
	defer cancel()
	var (
		lost   bool
		format int
	)
	err := conn.QueryRowContext(ctx, `UPDATE replicas SET beat = beat + 1, seen = now() WHERE id = $1
		RETURNING gone OR pg_try_advisory_xact_lock_shared(term), (SELECT format FROM huddle)`, r.id).Scan(&lost, &format)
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
	quiet := make(map[int64]quietSpell)
	for _, e := range r.Entries() {
		spell := quietSpell{beat: e.beat}
		if was, ok := before[e.ID]; ok && was.beat == e.beat && !e.Gone {
			spell.missed = was.missed + 1
		}
		// A failure is this replica's own, which the next beat meets; or the server has
		// yet to end a session that this role may not. Neither must end this session.
		if quiet[e.ID] = spell; spell.missed >= missedBeats && terminate(ctx, conn, e.Epoch) == nil {
			_ = r.retire(ctx, conn, e.ID)
		}
	}
	return quiet, nil
}

// listen passes on what is announced until the next heartbeat is due.
func (r *Replica) listen(s *session, conn *sql.Conn) error {
	until, cancel := context.WithTimeout(s.life, beatEvery)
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
			r.tokenNews.tell()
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
