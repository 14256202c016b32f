package link

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

func TestAnOutboxIsBounded(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	o, err := openOutbox(dir, log)
	if err != nil {
		t.Fatal(err)
	}
	add := func(c team.Call) error {
		c.Who.Name = "coder"
		_, err := o.add(c, time.Now(), false)
		return err
	}
	if err := add(team.Call{ID: "first", Note: &team.Note{Text: "kept"}}); err != nil {
		t.Fatal(err)
	}
	for n := range maxDroppable + 2 {
		if add(team.Call{Touches: []team.Touch{{Target: target.Target(fmt.Sprint(n))}}}) != nil ||
			add(team.Call{}) != nil {
			t.Fatal("activity was refused")
		}
	}
	o.durableBytes = maxDurableBytes
	if err := add(team.Call{ID: "second", Note: &team.Note{}}); fault.KindOf(err) != fault.Limit {
		t.Errorf("past the limit, a note gave %v", err)
	}

	if err := os.WriteFile(filepath.Join(dir, "9"+entrySuffix), []byte(`{"post":{"str`), 0o600); err != nil {
		t.Fatal(err)
	}
	if o, err = openOutbox(dir, log); err != nil || len(o.queued) != 1+maxDroppable {
		t.Fatalf("%d are queued (error %v), want the note and %d", len(o.queued), err, maxDroppable)
	}
	if o.queued[0].Call.Note == nil || o.queued[1].Call.Touches[0].Target != "2" {
		t.Errorf("the outbox starts with %+v and %+v", o.queued[0], o.queued[1])
	}
}

func TestACallThatHasWaitedSaysSo(t *testing.T) {
	t.Parallel()
	now := time.Now()
	c := new(Link).postLocked(&entry{At: now.Add(-time.Hour)}, now)
	if c.Waited != time.Hour || c.Carry != team.CarryNone || c.Post == nil {
		t.Errorf("it is sent as %+v", c)
	}
}
