//go:build e2e && unix

package postgres

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"huddle/internal/bridge"
	"huddle/internal/hub"
	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
)

func postgres() storetest.Database { return storetest.Database{New: newDatabase, Exec: exec} }

func TestStore(t *testing.T) {
	t.Parallel()
	storetest.Run(t, postgres())
}

func TestBackupsMoveBetweenDatabases(t *testing.T) {
	t.Parallel()
	sqlite := storetest.Database{
		New: func(t *testing.T) string { t.Helper(); return filepath.Join(t.TempDir(), "huddle.db") },
	}
	storetest.Move(t, sqlite, postgres())
	storetest.Move(t, postgres(), sqlite)
}

func TestFirstStartsAtOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	var starts errgroup.Group
	for range 5 {
		starts.Go(func() error {
			s, err := store.Open(t.Context(), db)
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	check(t, starts.Wait())
	if got, want := value(t, db, `SELECT format FROM huddle`), fmt.Sprint(store.Format); got != want {
		t.Errorf("the format is %s, want %s", got, want)
	}
}

func TestOpenRefusesUntouchedAndKeepsThePassword(t *testing.T) {
	t.Parallel()
	newer, foreign := newDatabase(t), newDatabase(t)
	check(t, storetest.Open(t, newer).Close())
	exec(t, newer, `UPDATE huddle SET format = 999`)
	exec(t, foreign, `CREATE TABLE events (x int)`)
	const state = `SELECT (SELECT count(*) FROM pg_class WHERE relnamespace = current_schema()::regnamespace)`
	before := value(t, foreign, state) + value(t, newer, `SELECT count(*) FROM replicas`)
	for db, want := range map[string]string{
		newer:                "upgrade huddle",
		foreign:              "not a Huddle database",
		server.URL("absent"): `"absent" does not exist`,
		strings.Replace(newer, server.Password, server.Password+"x", 1):   "authentication failed",
		strings.Replace(newer, "sslmode=disable", "sslmode=sometimes", 1): "URL cannot be used",
		strings.Replace(newer, server.Password, server.Password+"%zz", 1): "percent-encode",
		strings.Replace(newer, "postgres://", "mysql://", 1):              "postgres://",
	} {
		if _, err := store.Open(t.Context(), db); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), server.Password) {
			t.Errorf("got %v; want %q, and no password", err, want)
		}
	}
	if after := value(t, foreign, state) + value(t, newer, `SELECT count(*) FROM replicas`); after != before {
		t.Errorf("tables and replicas went from %s to %s", before, after)
	}
}

func TestAReplicaStopsForANewerFormat(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	replica := storetest.Open(t, db).Replica()
	exec(t, db, `UPDATE huddle SET format = 999`)
	testbed.Eventually(t, "it has let go", func() bool { return replica.Err() != nil })
	if err := replica.Err(); !strings.Contains(err.Error(), "upgrade huddle") {
		t.Error(err)
	}
}

func TestLostCommitIsLookedUp(t *testing.T) {
	t.Parallel()
	for _, delivered := range []bool{true, false} {
		db, line := newDatabase(t), newWire(t)
		s := storetest.Open(t, line.to(db))
		w := storetest.NewWriter(t, s, "shop")
		w.Work("cart.go")
		line.fault.Store(&commitFault{delivered: delivered})
		err := s.Commit(t.Context(), &w.Pending)
		stored := value(t, db, `SELECT count(*) FROM events`)
		if delivered && (err != nil || stored != fmt.Sprint(len(w.Events))) ||
			!delivered && (!errors.Is(err, store.ErrMoved) || stored != "0") {
			t.Errorf("with the COMMIT delivered: %t, got %v, and %s events are stored", delivered, err, stored)
		}
	}
}

func TestLostCommitThatCannotBeLookedUpSaysSo(t *testing.T) {
	t.Parallel()
	db, line := newDatabase(t), newWire(t)
	s := storetest.Open(t, line.to(db))
	w := storetest.NewWriter(t, s, "shop")
	w.Work("cart.go")
	line.fault.Store(&commitFault{delivered: true, thenDown: true})
	outcome := make(chan error)
	go func() { outcome <- s.Commit(t.Context(), &w.Pending) }()
	testbed.Eventually(t, "the session is lost", func() bool { return s.Replica().Err() != nil })
	s.Close() // rather than wait for its time-out
	if err := <-outcome; !errors.Is(err, store.ErrUnsure) {
		t.Errorf("got %v", err)
	}
}

func newHub(t *testing.T, db string) (*hub.Hub, *store.Store) {
	t.Helper()
	s := storetest.Open(t, db)
	h := hub.New(s, hub.Options{})
	t.Cleanup(h.Close)
	return h, s
}

// The first replica is cut off, and does not hear that its session has been ended.
func TestAReplicaThatIsCutOffNeitherWritesNorAnswers(t *testing.T) {
	t.Parallel()
	db, line := newDatabase(t), newWire(t)
	cut, cutStore := newHub(t, line.to(db))
	other, _ := newHub(t, db)
	note := func(h *hub.Hub, text string) error {
		c := hubtest.Note(text)
		c.Who.Name = "alice"
		_, err := h.Call(t.Context(), "shop", c)
		return err
	}
	check(t, note(cut, "prices are in cents"))
	if err := note(other, "too early"); !errors.Is(err, store.ErrMoved) {
		t.Fatalf("a call on a team that is led elsewhere: %v", err)
	}
	line.down.Store(true)
	testbed.Eventually(t, "the other has the team", func() bool { return note(other, "prices are in euros") == nil })

	answers := make(chan error, 2)
	go func() { answers <- note(cut, "stale") }()
	go func() { _, err := cut.Tickets(t.Context(), "shop", true); answers <- err }()
	line.down.Store(false)
	for range 2 {
		if err := <-answers; !errors.Is(err, store.ErrMoved) {
			t.Errorf("the replica that was cut off answered: %v", err)
		}
	}
	check(t, cutStore.Replica().Await(t.Context()))
	if status, err := other.Status(t.Context(), "shop"); status.Notes != 2 || err != nil {
		t.Errorf("the team has %d notes, %v; want 2", status.Notes, err)
	}
}

// Nothing but a round trip can tell this replica that its memory is stale.
func TestAReadIsFenced(t *testing.T) {
	t.Parallel()
	db, line := newDatabase(t), newWire(t)
	cut, s := newHub(t, line.to(db))
	other, _ := newHub(t, db)
	_, err := cut.Status(t.Context(), "shop")
	check(t, err)
	line.down.Store(true)
	term, _ := s.Replica().Session()
	exec(
		t,
		db,
		fmt.Sprintf(
			`SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory' AND (classid::bigint `+
				`<< 32 | objid::bigint) = %d`,
			term,
		),
	)
	c := hubtest.Ticket(team.OpenTicket, "", "renew the certificate")
	c.Who.Name = "alice"
	_, err = other.Call(t.Context(), "shop", c)
	check(t, err)
	line.down.Store(false)
	if tickets, err := cut.Tickets(t.Context(), "shop", true); !errors.Is(err, store.ErrMoved) {
		t.Errorf("it answered %v, %v", tickets, err)
	}
}

func TestOnlyATasksRunnerChangesIt(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	runner, other := storetest.Open(t, db), storetest.Open(t, db)
	working := []bridge.Record{storetest.Record("task-1", "shop", bridge.Working)}
	_, err := runner.SaveTasks(t.Context(), working)
	check(t, err)
	if open, err := other.OpenTasks(t.Context()); len(open) > 0 || err != nil {
		t.Fatalf("the other adopted %v, %v from a live replica", open, err)
	}
	testbed.Eventually(t, "the other adopts it", func() bool { // before the runner is back
		exec(t, db, fmt.Sprintf(`UPDATE replicas SET gone = true WHERE id = %d`, runner.Replica().ID()))
		open, err := other.OpenTasks(t.Context())
		return err == nil && len(open) == 1
	})
	taken, err := runner.SaveTasks(
		t.Context(),
		[]bridge.Record{
			storetest.Record("task-1", "shop", bridge.Completed),
			storetest.Record("task-2", "shop", bridge.Queued),
		},
	)
	if got := value(t, db, `SELECT string_agg(state, ' ' ORDER BY id) FROM tasks`); len(taken) != 1 || err != nil ||
		got != "working queued" {
		t.Errorf("taken = %q, %v; the states are %q", taken, err, got)
	}
}
