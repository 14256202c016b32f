package store_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/testbed/hubtest"
)

func marker(i int) string { return fmt.Sprintf("secret%04d;", i) }

// SQLite moves rows between pages as a table grows, and can leave old copies in
// their free space. So the notes are many, of all sizes, among other teams' rows.
func TestForgottenNotesLeaveTheFiles(t *testing.T) {
	t.Parallel()
	const notes = 600
	path, random := newPath(t), rand.New(rand.NewPCG(1, 2))
	s := storetest.Open(t, path)
	teams := []*storetest.Writer{
		storetest.NewWriter(t, s, "a"), storetest.NewWriter(t, s, "b"),
		storetest.NewWriter(t, s, "c"),
	}
	ids := make([]string, notes)
	for i := range notes {
		w := teams[i%len(teams)]
		ids[i] = w.Do("alice", hubtest.Note(strings.Repeat(marker(i), 1+random.IntN(1<<random.IntN(10))))).ID
		if random.IntN(10) == 0 {
			w.Commit()
		}
	}
	for _, w := range teams {
		w.Save()
	}
	const kept = 100
	order := random.Perm(notes)
	for n, i := range order[kept:] {
		w := teams[i%len(teams)]
		if w.Do(team.Person, team.Call{Forget: ids[i]}); n%50 == 0 {
			w.Commit()
		}
	}
	for _, w := range teams {
		w.Commit()
		w.WantLoadsWhole()
	}

	files := onDisk(t, path) // with the store still open
	for n, i := range order {
		if got, want := bytes.Contains(files, []byte(marker(i))), n < kept; got != want {
			t.Errorf("note %d is in the files: %t, want %t", i, got, want)
		}
	}
}

func TestSnapshotHoldsNoNote(t *testing.T) {
	t.Parallel()
	w := storetest.NewWriter(t, storetest.Open(t, newPath(t)), "shop")
	w.Do("bob", hubtest.Edit("src/cart.go"))
	id := w.Do("alice", hubtest.Note(marker(1)+"opens src/cart.go")).ID // an alert of it waits for bob
	snapshot, err := w.Snapshot()
	check(t, err)
	zr, err := gzip.NewReader(bytes.NewReader(snapshot))
	check(t, err)
	text, err := io.ReadAll(zr)
	if err != nil || !bytes.Contains(text, []byte(`"`+id+`"`)) || bytes.Contains(text, []byte(marker(1))) {
		t.Errorf("snapshot = %s, %v; want the note's id, and not its text, which forgetting could not reach", text, err)
	}

	w.Save()
	w.Do(team.Person, team.Call{Forget: id})
	w.Commit()
	loaded, _, err := w.Store.Load(t.Context(), "shop", rules.Options{})
	check(t, err)
	reply, _, err := loaded.Do(team.Call{Who: team.Who{Name: "bob"}, Note: &team.Note{Text: "another"}}, w.Now)
	if err != nil || len(reply.Alerts) > 0 || reply.ID == id {
		t.Errorf("after forgetting %s: %+v, %v; want no alert of it, and a new id", id, reply, err)
	}
}

func TestErasedTeamLeavesTheFiles(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	s := storetest.Open(t, path)
	gone, stays := storetest.NewWriter(t, s, "skunkworks"), storetest.NewWriter(t, s, "shop")
	for range 20 {
		gone.Work("moonshot.go")
		gone.Save()
		stays.Work("cart.go")
		stays.Commit()
	}
	check(t, s.Commit(t.Context(), &store.Change{Team: "skunkworks", Erase: true}))

	files := onDisk(t, path)
	for text, want := range map[string]bool{"moonshot": false, "skunkworks": false, "cart.go": true} {
		if got := bytes.Contains(files, []byte(text)); got != want {
			t.Errorf("%q is in the files: %t, want %t", text, got, want)
		}
	}
	stays.WantLoadsWhole()
	again := storetest.NewWriter(t, s, "skunkworks")
	again.Work("new.go")
	again.Commit()
	again.WantLoadsWhole()
}
