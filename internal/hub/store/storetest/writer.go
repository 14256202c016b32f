package storetest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
	"huddle/internal/team/view"
	"huddle/internal/testbed/hubtest"
)

// Epoch is when a [Writer]'s team begins.
func Epoch() time.Time { return time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC) }

// A Writer plays the hub's part for one team.
type Writer struct {
	*rules.Team
	t       *testing.T
	Store   *store.Store
	Now     time.Time
	Pending store.Change
	Events  []team.Event // all so far
}

// NewWriter returns one for a team that has nothing stored.
func NewWriter(t *testing.T, s *store.Store, name string) *Writer {
	t.Helper()
	return &Writer{
		Team: rules.New(rules.Options{}), t: t, Store: s, Now: Epoch(),
		Pending: store.Change{Team: name, Epoch: lead(t, s, name)},
	}
}

func lead(t *testing.T, s *store.Store, name string) store.Epoch {
	t.Helper()
	term, err := s.Replica().Lead(t.Context(), name)
	check(t, err)
	return term
}

// Use has the writer go on in another store that has its team.
func (w *Writer) Use(s *store.Store) {
	w.t.Helper()
	w.Store = s
	w.Pending = store.Change{Team: w.Pending.Team, Epoch: lead(w.t, s, w.Pending.Team)}
}

// Do makes a call, whose events are then pending.
func (w *Writer) Do(agent team.Name, c team.Call) team.Reply {
	w.t.Helper()
	c.Who = team.Who{Name: agent, Person: agent == team.Person}
	c.Carry = team.CarryNone
	w.Now = w.Now.Add(time.Second)
	c, err := c.Clean()
	check(w.t, err)
	reply, events, err := w.Team.Do(c, w.Now)
	check(w.t, err)
	w.Pending.Events = append(w.Pending.Events, events...)
	w.Events = append(w.Events, events...)
	return reply
}

// Commit stores what is pending.
func (w *Writer) Commit() {
	w.t.Helper()
	check(w.t, w.Store.Commit(w.t.Context(), &w.Pending))
	w.Pending = store.Change{Team: w.Pending.Team, Epoch: w.Pending.Epoch}
}

// Save commits, with a snapshot.
func (w *Writer) Save() {
	w.t.Helper()
	snapshot, err := w.Snapshot()
	check(w.t, err)
	w.Pending.Snapshot = snapshot
	w.Pending.SnapshotSeq = w.Seq()
	w.Commit()
}

// Work does a little of everything.
func (w *Writer) Work(file target.Target) {
	w.t.Helper()
	w.Do("alice", team.Call{Intent: &team.Intent{Text: "rework " + string(file), Domain: []target.Target{file}}})
	w.Do("bob", hubtest.Edit(file))
	w.Do("bob", hubtest.Note("prices in "+string(file)+" are in cents: <€, 円> & \"so on\""))
	w.Do("bob", hubtest.Message("alice", "leave "+string(file)+" to me"))
	id := w.Do("alice", hubtest.Ticket(team.OpenTicket, "", "review "+string(file))).ID
	w.Do("bob", hubtest.Ticket(team.TakeTicket, id, ""))
	w.Do("bob", hubtest.Ticket(team.CloseTicket, id, "reviewed"))
}

// WantLoadsWhole checks that the store gives back the writer's team.
func (w *Writer) WantLoadsWhole() {
	w.t.Helper()
	loaded, _, err := w.Store.Load(w.t.Context(), w.Pending.Team, rules.Options{})
	check(w.t, err)
	outline := func(t *rules.Team) []any {
		snapshot, err := t.Snapshot()
		check(w.t, err)
		return []any{
			t.Seq(), view.Status(t.At(w.Now)), t.Tickets(true), t.Peek(team.Call{Question: "prices in cents"}, w.Now),
			snapshot,
		}
	}
	if diff := cmp.Diff(outline(w.Team), outline(loaded), cmp.AllowUnexported(team.Ticket{})); diff != "" {
		w.t.Errorf("team (-written +loaded):\n%s", diff)
	}
}
