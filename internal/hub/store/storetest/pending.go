package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/testbed/hubtest"
)

// drainNotices returns the texts of a team's notices, and deletes them.
func drainNotices(t *testing.T, s *store.Store, name string) (texts []string) {
	t.Helper()
	for {
		e, found, err := s.NextNotice(t.Context(), name)
		check(t, err)
		if !found {
			return texts
		}
		texts = append(texts, e.Text)
		check(t, s.DeleteNotices(t.Context(), name, e))
	}
}

func (d Database) notices(t *testing.T) {
	t.Parallel()
	db := d.New(t)
	s := Open(t, db)
	w := NewWriter(t, s, "shop")
	tell := func(texts ...string) {
		for _, text := range texts {
			w.Do("alice", hubtest.Message(team.Person, text))
		}
		w.Do("alice", hubtest.Note("not for the person"))
		w.Commit()
	}
	tell("before there was a command")
	s.QueueNotices()
	tell("one", "forgotten", "two")
	d.Exec(t, db, `DELETE FROM events WHERE body LIKE '%forgotten%'`)

	copied := Open(t, d.New(t))
	check(t, restore(t, copied, backUp(t, s, ""), "", false))
	if diff := cmp.Diff([]string{"one", "two"}, drainNotices(t, copied, "shop")); diff != "" {
		t.Errorf("notices of a restored team (-want +got):\n%s", diff)
	}

	sending, _, err := s.NextNotice(t.Context(), "shop")
	check(t, err)
	w.Pending.Erase = true
	w.Team = rules.New(rules.Options{})
	w.Commit()
	if teams, err := s.TeamsWithNotices(t.Context()); len(teams) > 0 || err != nil {
		t.Errorf("after the team is forgotten, %q have notices; %v", teams, err)
	}
	tell("anew")
	check(t, s.DeleteNotices(t.Context(), "shop", sending))
	if diff := cmp.Diff([]string{"anew"}, drainNotices(t, s, "shop")); diff != "" {
		t.Errorf("notices of a team that began anew (-want +got):\n%s", diff)
	}
}

func (d Database) messages(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	accepting := func(id string) bridge.Record {
		rec := Record(id, "", bridge.Completed)
		rec.Messages = []bridge.Message{{MessageKey: bridge.MessageKey{Digest: "d"}, Task: id, Seq: 1}}
		return rec
	}
	// The first is saved again, as after a commit of unknown outcome.
	for _, second := range []string{"task-2", "task-3"} {
		left, err := s.SaveTasks(t.Context(), []bridge.Record{accepting("task-1"), accepting(second)})
		check(t, err)
		if _, found, _ := s.Task(t.Context(), second); found || !cmp.Equal(left, []string{second}) {
			t.Errorf("%s is stored: %t, and %q are left out; want only it left out", second, found, left)
		}
	}
	copied := Open(t, d.New(t))
	check(t, restore(t, copied, backUp(t, s, ""), "", false))
	for sentTo, want := range map[string]string{"": "task-1", "task-1": "task-1", "talk": "task-1", "other": ""} {
		key := bridge.MessageKey{Digest: "d", SentTo: sentTo}
		if m, _, err := copied.Message(t.Context(), key); m.Task != want || err != nil {
			t.Errorf("sent to %q, the message is %+v, %v; want it of %q", sentTo, m, err, want)
		}
	}
	_, err := s.ForgetTasks(t.Context(), "task-1", "")
	check(t, err)
	save(t, s, accepting("task-4"))
}

func (d Database) webhooks(t *testing.T) {
	t.Parallel()
	db := d.New(t)
	s := Open(t, db)
	ctx := t.Context()
	save(t, s, Record("task-1", "shop", bridge.Completed), Record("task-2", "blog", bridge.Completed))
	check(t, s.AddToken(ctx, store.Token{Name: "ann", Team: "shop", Hash: []byte{1}}))
	hook := func(task, member, id string) bridge.Webhook {
		return bridge.Webhook{
			WebhookKey: bridge.WebhookKey{Task: task, Member: member, ID: id},
			Config:     []byte(`"hunter2"`),
		}
	}
	kept := hook("task-1", "", "kept")
	done := hook("task-1", "", "done")
	for _, w := range []bridge.Webhook{
		kept, done, hook("task-1", "ann@shop", "revoked"),
		hook("task-2", "", "forgotten"),
	} {
		if changed, err := s.SaveWebhook(ctx, w); !changed || err != nil {
			t.Fatalf("SaveWebhook(%s) = %t, %v", w.ID, changed, err)
		}
	}
	kept.Notified = 7
	check(t, s.MarkNotified(ctx, kept, time.Time{}))
	check(t, s.MarkNotified(ctx, done, Epoch()))
	if changed, err := s.SaveWebhook(ctx, hook("task-1", "", "kept")); changed || err != nil {
		t.Errorf("saving the same webhook again = %t, %v", changed, err)
	}
	_, err := s.RevokeTokens(ctx, "ann", "")
	check(t, err)
	_, err = s.ForgetTasks(ctx, "", "blog")
	check(t, err)
	if strings.Contains(fmt.Sprint(rowsOf(t, s, "")), "hunter2") {
		t.Error("a backup holds a webhook's credentials")
	}
	check(t, s.Close())

	next := Open(t, db)
	pending, err := next.PendingWebhooks(ctx)
	check(t, err)
	if diff := cmp.Diff([]bridge.Webhook{kept}, pending); diff != "" {
		t.Errorf("the next hub's webhooks (-want +got):\n%s", diff)
	}
	for _, step := range []struct {
		now  time.Time
		want int
	}{{Epoch().Add(-time.Second), 2}, {Epoch(), 1}} {
		check(t, next.ExpireWebhooks(ctx, step.now))
		if got, err := next.Webhooks(ctx, "task-1", ""); len(got) != step.want || err != nil {
			t.Errorf("at %s there are %d webhooks, %v; want %d", step.now, len(got), err, step.want)
		}
	}
}

func (d Database) checks(t *testing.T) {
	t.Parallel()
	s := Open(t, d.New(t))
	check(t, s.CheckIntegrity(t.Context()))
	check(t, s.CheckWrite(t.Context()))
	check(t, s.Close())
	if s.CheckWrite(t.Context()) == nil {
		t.Error("a closed database passes the write check")
	}
}
