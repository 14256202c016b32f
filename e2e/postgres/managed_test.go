//go:build e2e && unix

package postgres

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/testbed"
)

// These tests set the server up as hosting services and administrators do.

// newRestrictedDatabase returns the URL of a database for a role that may not call pg_terminate_backend.
func newRestrictedDatabase(t *testing.T) string {
	t.Helper()
	name := "r" + strings.ToLower(rand.Text()[:10])
	exec(t, server.URL("postgres"), fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'`, name, server.Password))
	exec(t, server.URL("postgres"), fmt.Sprintf(`CREATE DATABASE %s OWNER %[1]s`, name))
	exec(t, server.URL(name), `REVOKE EXECUTE ON FUNCTION pg_terminate_backend FROM PUBLIC`)
	return strings.Replace(server.URL(name), "//huddle:", "//"+name+":", 1)
}

func TestARoleThatCannotEndSessionsReconnects(t *testing.T) {
	t.Parallel()
	db, line := newRestrictedDatabase(t), newWire(t)
	s := storetest.Open(t, line.to(db))
	w := storetest.NewWriter(t, s, "shop")
	w.Work("cart.go")
	line.fault.Store(&commitFault{delivered: true}) // the server's end stays open, and holds the lock
	if err := s.Commit(t.Context(), &w.Pending); err != nil {
		t.Errorf("the commit was stored, but: %v", err)
	}
	check(t, s.Replica().Await(t.Context()))
}

func TestARoleThatCannotEndSessionsTakesOverFromOneThatHangs(t *testing.T) {
	t.Parallel()
	db, line := newRestrictedDatabase(t), newWire(t)
	cut, other := storetest.Open(t, line.to(db)).Replica(), storetest.Open(t, db).Replica()
	_, err := cut.Lead(t.Context(), "shop")
	check(t, err)
	term, life := other.Session()
	line.down.Store(true)
	testbed.Eventually(t, "the one that hangs is listed as gone", func() bool {
		return value(t, db, fmt.Sprintf(`SELECT gone FROM replicas WHERE id = %d`, cut.ID())) == "true"
	})
	if leader, err := other.Lead(t.Context(), "shop"); leader != term || err != nil || life.Err() != nil {
		t.Errorf("the leader is %d, %v; want %d, whose session has: %v", leader, err, term, life.Err())
	}
}

// awaitBeats waits for a replica's next heartbeats, and fails if it loses its session meanwhile.
func awaitBeats(t *testing.T, db string, r *store.Replica, beats int) {
	t.Helper()
	_, life := r.Session()
	query := fmt.Sprintf(`SELECT beat > %d FROM replicas WHERE id = %d`, beats, r.ID())
	testbed.Eventually(t, "the replica beats",
		func() bool { return life.Err() != nil || value(t, db, query) == "true" })
	if life.Err() != nil {
		t.Errorf("the session was lost: %v", r.Err())
	}
}

func TestTheServersIdleTimeoutEndsNoSession(t *testing.T) {
	t.Parallel()
	db := newRestrictedDatabase(t)
	exec(t, db, `ALTER ROLE CURRENT_USER SET idle_session_timeout = '900ms'`) // less than a heartbeat
	awaitBeats(t, db, storetest.Open(t, db).Replica(), 3)
}

func TestASchemaIsUsedThroughASessionPooler(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"", "ignore_startup_parameters = search_path"} {
		db := newDatabase(t)
		pooler := server.Pooler(t, "pool_mode = session", setting)
		s := storetest.Open(t, strings.Replace(db, server.Addr, pooler, 1))
		w := storetest.NewWriter(t, s, "shop")
		w.Work("cart.go")
		check(t, s.Commit(t.Context(), &w.Pending))
		if got := value(t, db, `SELECT count(*) FROM events`); got != fmt.Sprint(len(w.Events)) {
			t.Errorf("with %q, the schema has %s events; want %d", setting, got, len(w.Events))
		}
		awaitBeats(t, db, s.Replica(), 1)
	}
}

// fillPool has a pooler open several connections to the server.
func fillPool(t *testing.T, url string) {
	t.Helper()
	for range 2 {
		conn, err := pgx.Connect(t.Context(), url)
		check(t, err)
		defer conn.Close(t.Context())
		tx, err := conn.Begin(t.Context())
		check(t, err)
		defer func() { check(t, tx.Commit(t.Context())) }()
	}
}

func TestAPoolerThatSharesSessionsIsRefused(t *testing.T) {
	t.Parallel()
	for _, settings := range [][]string{
		{"pool_mode = transaction"},
		{"pool_mode = transaction", "server_round_robin = 1"},
		{"pool_mode = statement"},
	} {
		db, pooler := newDatabase(t), server.Pooler(t, settings...)
		if len(settings) > 1 {
			fillPool(t, strings.Replace(server.URL("postgres"), server.Addr, pooler, 1))
		}
		// With no named statements, nothing fails by accident, as with a PgBouncer that supports them.
		s, err := store.Open(t.Context(), strings.Replace(db, server.Addr, pooler, 1)+"&default_query_exec_mode=exec")
		if err == nil {
			err = errors.Join(errors.New("it opened"), s.Close())
		}
		tables := value(t, db, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()`)
		if !strings.Contains(err.Error(), "pool_mode = session") || tables != "0" {
			t.Errorf("with %q: %v; and %s tables were made", settings, err, tables)
		}
	}
}
