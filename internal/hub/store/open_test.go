package store_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/view"
	"huddle/internal/testbed/hubtest"
)

func TestOpenRefusesUntouched(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		ours       bool // it starts as Huddle's
		sql, bytes string
		want       string
	}{
		"newer": {ours: true, sql: `PRAGMA user_version = 999`, want: "upgrade huddle"},
		"newer, no journal": {
			ours: true, sql: `PRAGMA journal_mode = delete; PRAGMA user_version = 999`,
			want: "upgrade huddle",
		},
		"negative format": {ours: true, sql: `PRAGMA user_version = -1`, want: "not a Huddle database"},
		"foreign": {
			sql:  `CREATE TABLE events (x); INSERT INTO events VALUES (1)`,
			want: "not a Huddle database",
		},
		"foreign and empty": {sql: `PRAGMA application_id = 7`, want: "not a Huddle database"},
		"foreign version":   {sql: `PRAGMA user_version = 1`, want: "not a Huddle database"},
		"text":              {bytes: strings.Repeat("my thesis\n", 100), want: "not a database"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := newPath(t)
			if tc.ours {
				check(t, storetest.Open(t, path).Close())
			}
			if tc.sql != "" {
				hubtest.Exec(t, path, tc.sql)
			} else {
				check(t, os.WriteFile(path, []byte(tc.bytes), 0o600))
			}
			before, err := os.ReadFile(path)
			check(t, err)
			if _, err := store.Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), tc.want) ||
				!strings.Contains(err.Error(), path) {
				t.Errorf("Open: %v; want the path and %q", err, tc.want)
			}
			if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
				t.Errorf("the file was changed (%v)", err)
			}
		})
	}
}

func TestOneHubToADatabase(t *testing.T) {
	t.Parallel()
	path, link := newPath(t), newPath(t)
	first := storetest.Open(t, path)
	check(t, os.Symlink(path, link))
	for _, name := range []string{path, link} {
		if _, err := store.Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), "another hub") {
			t.Errorf("second Open of %s: %v", name, err)
		}
	}
	check(t, first.Close())
	storetest.Open(t, link)
}

func TestOpenTakesAnyPathAndKeepsItPrivate(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "100% née", "a b?mode=ro#c.db")
	w := storetest.NewWriter(t, storetest.Open(t, path), "shop")
	w.Work("cart.go")
	w.Commit()
	w.WantLoadsWhole()
	for _, file := range []string{path, path + "-wal"} {
		info, err := os.Stat(file)
		check(t, err)
		if info.Size() == 0 || info.Mode().Perm() != 0o600 {
			t.Errorf("%s has %d bytes and mode %v", file, info.Size(), info.Mode())
		}
	}
}

// The fixture stands for users' databases. It is never written again: a new
// format gets a fixture of its own.
func TestFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/format1.sql")
	check(t, err)
	path := newPath(t)
	hubtest.Exec(t, path, string(script))
	loaded, saved, err := storetest.Open(t, path).Load(t.Context(), "shop", rules.Options{})
	check(t, err)
	if saved == 0 || saved >= loaded.Seq() {
		t.Fatalf("the snapshot ends at %d of %d events; want both it and a tail", saved, loaded.Seq())
	}

	now := storetest.Epoch().Add(time.Minute)
	status := view.Status(loaded.At(now))
	var got []string
	for _, a := range status.Agents {
		got = append(got, fmt.Sprintf("%s %q %s %s", a.Name, a.Intent, a.Domain, a.Changed))
	}
	for _, k := range loaded.Tickets(true) {
		got = append(got, fmt.Sprintf("%s %s %q %s %q", k.ID, k.Status, k.Text, k.Taker, k.Outcome))
	}
	want := []string{
		`alice "rework src/cart.go" [src/cart.go] []`,
		`bob "" [] [src/tax.go src/cart.go]`,
		`t1 closed "review src/cart.go" bob "reviewed"`,
		`t2 open "renew the certificate"  ""`,
	}
	if diff := cmp.Diff(want, got); diff != "" || status.Notes != 2 {
		t.Errorf("%d notes, want 2; agents and tickets (-want +got):\n%s", status.Notes, diff)
	}
	reply, _, err := loaded.Do(team.Call{Who: team.Who{Name: "alice"}, Question: "cents, VAT"}, now)
	check(t, err)
	said := reply.Answer + strings.Join(reply.Alerts, "\n")
	for _, part := range []string{
		"<€, 円>", "VAT is rounded per line", "[overlap] bob", "leave src/cart.go to me",
		"bob closed t1", "after the snapshot",
	} {
		if !strings.Contains(said, part) {
			t.Errorf("alice is not told %q:\n%s", part, said)
		}
	}
}

func TestFormat2OpensWhole(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/format2.sql")
	check(t, err)
	path := newPath(t)
	hubtest.Exec(t, path, string(script))
	s := storetest.Open(t, path)
	loaded, saved, err := s.Load(t.Context(), "shop", rules.Options{})
	check(t, err)
	if notes, tickets := view.Status(loaded.At(storetest.Epoch().Add(time.Minute))).Notes,
		len(loaded.Tickets(true)); saved == 0 || saved >= loaded.Seq() || notes != 2 || tickets != 2 {
		t.Errorf("the snapshot ends at %d of %d events, with %d notes and %d tickets; want it, a tail, and two of each",
			saved, loaded.Seq(), notes, tickets)
	}
	page, err := s.Tasks(t.Context(), "", bridge.Query{Team: "shop", Limit: 10})
	if err != nil || len(page.Tasks) != 1 || page.Tasks[0].State != bridge.Completed {
		t.Fatalf("tasks = %+v, %v; want one that is completed", page, err)
	}
	events, err := s.TaskEvents(t.Context(), page.Tasks[0].ID, 0)
	if err != nil || len(events) != 5 || events[0].Prompt[0].Text != "hello, 円" {
		t.Errorf("its events = %+v, %v; want five, from its prompt on", events, err)
	}
	check(t, s.AddToken(t.Context(), store.Token{Name: "alice", Team: "shop", Hash: []byte{1}}))
}

func TestFormat4AndItsBackupOpenWhole(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	hubtest.Exec(t, path, string(read(t, "testdata/format4.sql")))
	migrated, restored := storetest.Open(t, path), storetest.Open(t, newPath(t))
	r, err := restored.PrepareRestore(t.Context(), bytes.NewReader(read(t, "testdata/format4.backup")), "", false)
	check(t, err)
	check(t, restored.Restore(t.Context(), r))
	for name, s := range map[string]*store.Store{"migrated": migrated, "restored": restored} {
		loaded, _, err := s.Load(t.Context(), "shop", rules.Options{})
		check(t, err)
		page, err := s.Tasks(t.Context(), "", bridge.Query{Team: "shop", State: bridge.Completed, Limit: 10})
		check(t, err)
		tokens, err := s.Tokens(t.Context())
		check(t, err)
		got := []int{view.Status(loaded.At(time.Now())).Notes, len(loaded.Tickets(false)), page.Total, len(tokens)}
		if diff := cmp.Diff([]int{1, 1, 1, 1}, got); diff != "" {
			t.Errorf("%s: notes, tickets, tasks and tokens (-want +got):\n%s", name, diff)
		}
		if teams, err := s.TeamsWithNotices(t.Context()); len(teams) > 0 || err != nil {
			t.Errorf("%s: the old ticket would be notified again: %q, %v", name, teams, err)
		}
	}
}

func TestOpenTakesNoMistypedURLForAPath(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, db := range []string{
		"postgres:/huddle:secret@db/huddle", "postgresql:huddle", "host=db dbname=huddle",
		"password=secret",
	} {
		_, err := store.Open(t.Context(), filepath.Join(dir, db)) // as the settings make it absolute
		if fault.KindOf(err) != fault.Invalid || strings.Contains(err.Error(), "secret") {
			t.Errorf("Open(%q): %v", db, err)
		}
	}
}
