package storetest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

// Record returns a task with two events.
func Record(id, teamName string, state bridge.State) bridge.Record {
	task := bridge.Task{
		ID: id, Context: "talk", Peer: "echo", Caller: bridge.Caller{Team: teamName}, Title: "hello",
		State: state, Created: Epoch(), Updated: Epoch(),
	}
	return bridge.Record{
		Task: task, Last: 2,
		Events: []bridge.Event{{Seq: 1, Prompt: []bridge.Part{{Text: "hello <" + id + ">"}}}, {Seq: 2, Status: &task}},
	}
}

func save(t *testing.T, s *store.Store, records ...bridge.Record) {
	t.Helper()
	if taken, err := s.SaveTasks(t.Context(), records); err != nil || len(taken) > 0 {
		t.Fatalf("SaveTasks: %q taken, %v", taken, err)
	}
}

func (d Database) tasks(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	// They were updated at the same moment, so only the order of bytes orders them.
	records := []bridge.Record{
		Record("task-B", "shop", bridge.Completed), Record("task-a", "shop", bridge.Working),
		Record("task-_", "shop", bridge.Failed), Record("task-c", "blog", bridge.Completed),
	}
	records[0].Task.Usage = bridge.Usage{
		InputTokens: new(int64(3_000_000_000)), OutputTokens: new(int64(2)),
		CostUSD: new(0.25),
	}
	records[1].Task.Usage = bridge.Usage{InputTokens: new(int64(1)), OutputTokens: new(int64(3))}
	records[2].Task.Title = "a NUL, \x00, and its escape, \\u0000"
	save(t, s, records...)

	var ids []string
	for q := (bridge.Query{Team: "shop", Limit: 2, Totals: true, After: Epoch().Add(-time.Hour)}); ; {
		page, err := s.Tasks(t.Context(), "", q)
		check(t, err)
		want := &bridge.Totals{Usage: bridge.Usage{
			InputTokens: new(int64(3_000_000_001)), OutputTokens: new(int64(5)),
			CostUSD: new(0.25),
		}, UnknownTokens: 1, UnknownCost: 2}
		if diff := cmp.Diff(want, page.Totals); diff != "" || page.Total != 3 {
			t.Errorf("%d tasks, want 3; totals (-want +got):\n%s", page.Total, diff)
		}
		for _, task := range page.Tasks {
			ids = append(ids, task.ID)
		}
		q.Cursor = page.Next
		if q.Cursor == "" {
			break
		}
	}
	if diff := cmp.Diff([]string{"task-a", "task-_", "task-B"}, ids); diff != "" {
		t.Errorf("pages (-want +got):\n%s", diff)
	}
	if open, err := s.OpenTasks(t.Context()); err != nil || len(open) != 1 || open[0].Task.ID != "task-a" {
		t.Errorf("open tasks = %+v, %v; want task-a", open, err)
	}
	if n, err := s.ForgetTasks(t.Context(), "", "shop"); n != 2 || err != nil {
		t.Errorf("forgot %d tasks, %v; want the two that are final", n, err)
	}
	for i, kept := range []bool{false, true, false, true} {
		_, found, err := s.Task(t.Context(), records[i].Task.ID)
		check(t, err)
		events, err := s.TaskEvents(t.Context(), records[i].Task.ID, 0)
		check(t, err)
		if found != kept || (len(events) == 2) != kept {
			t.Errorf("%s: found %t with %d events; want it kept: %t", records[i].Task.ID, found, len(events), kept)
		}
	}
}

// anyBytes checks that no string of a caller's can fail a commit, which others share.
func (d Database) anyBytes(t *testing.T) {
	t.Parallel()
	const odd = "a\x00b\xff\\u0000'$1"
	s := Open(t, d.New(t))
	rec := Record("task-1", odd, bridge.Completed)
	rec.Task.Dir = "/home/" + odd
	rec.Token = odd
	rec.Task.Context = odd
	save(t, s, rec)
	if dir, token, err := s.Context(t.Context(), bridge.ContextKey{Peer: "echo", ID: odd}); dir != rec.Task.Dir ||
		token != odd || err != nil {
		t.Errorf("context = %q, %q, %v; want them byte for byte", dir, token, err)
	}
	if page, err := s.Tasks(t.Context(), "", bridge.Query{
		Team: odd, Limit: 1, Totals: true,
		Cursor: "9000000000000000000." + odd,
	}); len(page.Tasks) != 1 || err != nil {
		t.Errorf("tasks = %+v, %v; want the one", page, err)
	}
	if _, found, err := s.Task(t.Context(), odd); found || err != nil {
		t.Errorf("a task with an odd id: %t, %v; want none", found, err)
	}
	if n, err := s.RevokeTokens(t.Context(), odd, odd); n != 0 || err != nil {
		t.Errorf("revoking an odd name: %d, %v; want none", n, err)
	}
	w := NewWriter(t, s, "shop")
	w.Do("alice", hubtest.Note(odd))
	// As no call could make it.
	w.Pending.Events = append(w.Pending.Events, team.Event{Seq: w.Seq() + 1, Kind: team.Dropped, Text: odd})
	w.Commit()
	if events, err := s.Latest(t.Context(), "shop", 1); err != nil || events[0].Text != "a\x00b\ufffd\\u0000'$1" {
		t.Errorf("the last event = %+v, %v", events, err)
	}
}

// A commit of unknown outcome is made again, with what has gathered since.
func (d Database) repeatedTaskCommit(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	rec := Record("task-1", "shop", bridge.Working)
	save(t, s, rec)
	save(t, s, rec)
	rec.Last = 3
	rec.Events = append(rec.Events, bridge.Event{Seq: 3, Status: &rec.Task})
	save(t, s, rec)
	events, err := s.TaskEvents(t.Context(), "task-1", 0)
	check(t, err)
	if diff := cmp.Diff(rec.Events, events); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}
