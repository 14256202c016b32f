package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/segmentio/encoding/json"
)

const (
	// WaitTimeout is how long a request waits for the database, or for a team's next leader.
	WaitTimeout = 15 * time.Second

	// A replica is evicted when it has made no heartbeat while another has made maxMissedHeartbeats. No
	// clocks are compared, so a database that stalls every replica gets none of them evicted.
	heartbeatInterval   = time.Second
	maxMissedHeartbeats = 5

	// responseTimeout is how long the server may take to answer before a connection counts as lost.
	responseTimeout = 5 * time.Second

	// The server itself ends a session that has been idle for this long, which frees its
	// lock even if no replica may end it. A live replica pings its session at each heartbeat.
	// It is less than [WaitTimeout], so that a lost commit can still be looked up.
	idleLimit = 8 * time.Second
)

// A Replica represents this process among those that share a database. It keeps a
// session open, begins another when that is lost, and evicts replicas that hang.
// It is safe for concurrent use.
type Replica struct {
	id             int64
	config         *pgx.ConnConfig
	pool, unpooled *sql.DB
	sockets        sockets                 // the pool's
	current        atomic.Pointer[session] // the latest, which may have ended
	commits        atomic.Int64
	info           atomic.Pointer[ReplicaInfo]

	reading sync.Mutex // so that an older list never replaces a newer
	entries atomic.Pointer[[]ReplicaEntry]

	changes      broadcast
	tokenChanges *broadcast

	life       context.Context
	stop       context.CancelFunc
	keepAlives sync.WaitGroup
}

// A ReplicaInfo is what a replica tells the others about itself.
type ReplicaInfo struct {
	Home        string `json:"home"` // the same for each run from one state folder
	Addr        string `json:"addr"`
	Certificate []byte `json:"certificate"`

	// The hashes of its own tokens.
	Owner  []byte `json:"owner"`
	Bridge []byte `json:"bridge"`
	MCP    []byte `json:"mcp"`
}

// A ReplicaEntry is a replica as the database lists it.
type ReplicaEntry struct {
	ID    int64
	Epoch Epoch
	Gone  bool // it has stopped, or been evicted
	Teams int  // how many it leads
	ReplicaInfo

	beat int64
}

func (r *Replica) start(ctx context.Context, tokenChanges *broadcast) error {
	r.life, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.tokenChanges = tokenChanges
	r.entries.Store(new([]ReplicaEntry))
	s, err := r.begin(ctx, nil)
	if err != nil {
		r.stop()
		return err
	}
	r.current.Store(s)
	r.keepAlives.Go(func() { r.keepAlive(s) })
	return nil
}

func (r *Replica) close() error {
	if r.life.Err() != nil {
		return nil
	}
	connected := r.Err() == nil
	r.stop()
	r.keepAlives.Wait()
	if connected {
		ctx, cancel := context.WithTimeout(context.Background(), responseTimeout)
		defer cancel()
		_ = r.retire(ctx, r.pool, r.id) // the others would notice in a few beats
	}
	return errors.Join(r.pool.Close(), r.unpooled.Close())
}

// ID returns the replica's number, as in its [ReplicaEntry].
func (r *Replica) ID() int64 { return r.id }

// Session returns the latest epoch, and a context that ends with it.
func (r *Replica) Session() (Epoch, context.Context) {
	s := r.current.Load()
	return s.epoch, s.life
}

// Err says why the replica is out of touch with the database, or is nil.
func (r *Replica) Err() error {
	s := r.current.Load()
	if err := s.reconnectErr.Load(); err != nil {
		return *err
	}
	return context.Cause(s.life)
}

// Await returns once the replica is in touch with the database, or fails after [WaitTimeout].
func (r *Replica) Await(ctx context.Context) error {
	if r.Err() == nil {
		return nil
	}
	return r.retrying(ctx, func(*session) error { return nil })
}

// Changed returns a channel that is closed when a session next begins or ends, or
// the entries are next read, which is at each heartbeat.
func (r *Replica) Changed() <-chan struct{} { return r.changes.next() }

// Entries returns the replicas, with those that have gone in the last day, as last
// read. The caller must not change it.
func (r *Replica) Entries() []ReplicaEntry { return *r.entries.Load() }

// Refresh reads the entries now.
func (r *Replica) Refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, responseTimeout/2) // a heartbeat may have to wait for this
	defer cancel()
	conn, err := r.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return r.read(ctx, conn)
}

func (r *Replica) read(ctx context.Context, conn *sql.Conn) error {
	r.reading.Lock()
	defer r.reading.Unlock()
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	var entries []ReplicaEntry
	err := each(ctx, conn, func(rows *sql.Rows) error {
		var (
			e    ReplicaEntry
			info []byte
		)
		if err := rows.Scan(&e.ID, &e.Epoch, &e.Gone, &e.beat, &info, &e.Teams); err != nil {
			return err
		}
		err := json.Unmarshal(info, &e.ReplicaInfo)
		entries = append(entries, e)
		return err
	}, `SELECT id, term, gone, beat, card, coalesce(teams, 0) FROM replicas
		LEFT JOIN (SELECT term, count(*) AS teams FROM leads GROUP BY term) AS led USING (term)
		WHERE seen > now() - interval '1 day' ORDER BY id`)
	if err != nil {
		return fmt.Errorf("list the replicas: %w", err)
	}
	r.entries.Store(&entries)
	r.changes.notify()
	return nil
}

// LocalAddr returns the address from which this machine reaches the database: loopback,
// if it does so through a Unix socket.
func (r *Replica) LocalAddr(ctx context.Context) (addr netip.Addr, err error) {
	conn, err := r.pool.Conn(ctx)
	if err != nil {
		return addr, err
	}
	defer conn.Close()
	err = native(conn, func(c *pgx.Conn) error {
		local, err := netip.ParseAddrPort(c.PgConn().Conn().LocalAddr().String())
		addr = local.Addr()
		if err != nil {
			addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		return nil
	})
	return addr, err
}

func native(conn *sql.Conn, f func(*pgx.Conn) error) error {
	return conn.Raw(func(c any) error { return f(c.(*stdlib.Conn).Conn()) })
}

// Announce publishes the replica's info. It deletes the entries of earlier runs from the
// same state folder and of replicas long gone, and frees the teams that nobody leads.
func (r *Replica) Announce(ctx context.Context, info ReplicaInfo) error {
	r.info.Store(&info)
	// A run that still holds its lock is from a copy of the folder.
	_, err := r.pool.ExecContext(ctx, `WITH ended AS (DELETE FROM replicas WHERE id <> $1
			AND (home = $2 OR seen < now() - interval '1 day') AND pg_try_advisory_xact_lock_shared(term))
		DELETE FROM leads WHERE team IN (SELECT team FROM leads WHERE pg_try_advisory_xact_lock_shared(term)
		FOR UPDATE SKIP LOCKED)`, r.id, info.Home)
	if err == nil {
		err = r.publish(ctx, r.pool)
	}
	if err != nil {
		return fmt.Errorf("join the other replicas: %w", err)
	}
	return r.Refresh(ctx)
}

func (r *Replica) publish(ctx context.Context, q querier) error {
	info := r.info.Load()
	if info == nil {
		return nil
	}
	data, _ := json.Marshal(info) // it has only strings and bytes
	_, err := q.ExecContext(ctx, `UPDATE replicas SET home = $2, card = $3 WHERE id = $1
		RETURNING pg_notify('huddle', 'replicas')`, r.id, info.Home, string(data))
	return err
}

func (r *Replica) retire(ctx context.Context, q querier, id int64) error {
	_, err := q.ExecContext(ctx,
		`UPDATE replicas SET gone = true WHERE id = $1 RETURNING pg_notify('huddle', 'replicas')`, id)
	return err
}
