package storetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
	"huddle/internal/testbed/hubtest"
)

func (d Database) roundTrip(t *testing.T) {
	t.Parallel()
	db := d.New(t)
	s := Open(t, db)
	shop := NewWriter(t, s, "shop")
	blog := NewWriter(t, s, "blog")
	shop.Work("src/cart.go")
	blog.Work("post.md")
	blog.Work("index.md")
	check(t, s.Commit(t.Context(), &shop.Pending, &blog.Pending))
	check(t, s.Close())

	s = Open(t, db)
	for _, w := range []*Writer{shop, blog} {
		w.Use(s)
		w.WantLoadsWhole()
	}
	page, err := s.After(t.Context(), "shop", 2, 4)
	check(t, err)
	latest, err := s.Latest(t.Context(), "shop", 3)
	check(t, err)
	if diff := cmp.Diff(slices.Concat(shop.Events[2:6], shop.Events[len(shop.Events)-3:]),
		slices.Concat(page, latest)); diff != "" {
		t.Errorf("After and Latest (-want +got):\n%s", diff)
	}
	teams, err := s.Teams(t.Context())
	check(t, err)
	want := []store.Listing{
		{Name: "blog", Last: blog.Now, Unsaved: len(blog.Events)},
		{Name: "shop", Last: shop.Now, Unsaved: len(shop.Events)},
	}
	if diff := cmp.Diff(want, teams); diff != "" {
		t.Errorf("Teams (-want +got):\n%s", diff)
	}
}

func (d Database) loadReadsNoOtherHistory(t *testing.T) {
	t.Parallel()
	db := d.New(t)
	w := NewWriter(t, Open(t, db), "shop")
	w.Work("src/cart.go")
	w.Save()
	want := w.Seq()
	d.Exec(t, db, `UPDATE events SET body = 'unreadable' WHERE kept < 2`)
	w.Work("src/tax.go")
	w.Commit()

	w.WantLoadsWhole()
	if _, saved, err := w.Store.Load(t.Context(), "shop", rules.Options{}); saved != want || err != nil {
		t.Errorf("the snapshot ends at %d, %v; want %d", saved, err, want)
	}
}

func (d Database) commitIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	good := NewWriter(t, s, "good")
	bad := NewWriter(t, s, "bad")
	good.Work("a.go")
	bad.Work("a.go")
	bad.Pending.Events = append(bad.Pending.Events, bad.Events[1])
	if err := s.Commit(t.Context(), &good.Pending, &bad.Pending); err == nil {
		t.Fatal("an event was stored twice")
	}
	if teams, err := s.Teams(t.Context()); len(teams) > 0 || err != nil {
		t.Errorf("after a failed commit, teams = %v, %v", teams, err)
	}
	good.Commit()
	good.WantLoadsWhole()
}

func (d Database) prune(t *testing.T) {
	t.Parallel()
	const touches = 4_500 // more than two steps
	s := Open(t, d.New(t))
	w := NewWriter(t, s, "shop")
	other := NewWriter(t, s, "blog")
	other.Work("post.md")
	other.Save()
	w.Work("src/cart.go")
	for i := range touches {
		w.Do("carol", hubtest.Edit(target.Target(fmt.Sprintf("gen/%d.go", i))))
	}
	middle := w.Now
	w.Work("src/tax.go")
	w.Save()
	saved := w.Seq()
	w.Work("src/vat.go")
	w.Commit()

	for _, before := range []time.Time{Epoch(), middle, w.Now.Add(time.Hour)} {
		check(t, s.Prune(t.Context(), "shop", before))
		want := slices.DeleteFunc(slices.Clone(w.Events), func(e team.Event) bool {
			return e.At.Before(before) && e.Seq <= saved && !e.Kind.Kept()
		})
		got, err := s.After(t.Context(), "shop", 0, len(w.Events))
		check(t, err)
		if !slices.EqualFunc(want, got, func(e, f team.Event) bool { return e.Seq == f.Seq }) {
			t.Errorf("pruning before %v left %d events, want %d", before, len(got), len(want))
		}
	}
	w.WantLoadsWhole()
	if got, err := s.After(t.Context(), "blog", 0, touches); len(got) != len(other.Events) || err != nil {
		t.Errorf("another team has %d events, %v; want %d", len(got), err, len(other.Events))
	}
}

func (d Database) forget(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	shop := NewWriter(t, s, "shop")
	blog := NewWriter(t, s, "blog")
	blog.Work("moonshot.md")
	blog.Save()
	stored := shop.Do("alice", hubtest.Note("first secret")).ID
	_, advised, err := shop.Advise(team.Advice{Ticket: &team.AdvisedTicket{
		Source: stored,
		Text:   "a secret, in the model's words",
	}}, shop.Now)
	check(t, err)
	shop.Pending.Events = append(shop.Pending.Events, advised...)
	shop.Save()
	shop.Do(team.Person, team.Call{Forget: stored})
	shop.Do(team.Person, team.Call{Forget: shop.Do("alice", hubtest.Note("second secret")).ID}) // in one commit
	shop.Work("cart.go")
	check(t, s.Commit(t.Context(), &shop.Pending, &store.Change{Team: "blog", Epoch: blog.Pending.Epoch, Erase: true}))
	shop.WantLoadsWhole()
	if rows := strings.Join(rowsOf(t, s, ""), "\n"); strings.Contains(rows, "secret") ||
		strings.Contains(rows, "blog") {
		t.Errorf("the store still holds what was forgotten:\n%s", rows)
	}
}
