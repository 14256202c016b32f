package hub_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
)

func TestWhyExplainsAnAlertLongAfter(t *testing.T) {
	h := hubtest.New(t, hub.Options{})
	h.Do("alice", hubtest.Edit("a.go"))
	said := h.Do("bob", hubtest.Edit("a.go")).Alerts[0]
	alerts, err := h.Alerts(t.Context(), team.Default, "A.go", 10)
	if err != nil || len(alerts) != 2 {
		t.Fatalf("listed %+v, %v", alerts, err)
	}
	h.Do("bob", hubtest.Message("alice", "you first"))
	check := func() {
		t.Helper()
		x, err := h.Why(t.Context(), team.Default, alerts[0].ID)
		if err != nil || x.Text != said || x.Verdict != team.ActedOn {
			t.Errorf("bob's alert: %+v, %v", x, err)
		}
		x, err = h.Why(t.Context(), team.Default, alerts[1].ID)
		if err != nil || x.Stage != team.StageWaiting || !strings.Contains(x.Text, "bob is editing") {
			t.Errorf("alice's alert: %+v, %v", x, err)
		}
	}
	check()
	const crowd = 40
	for i := range crowd {
		h.Do(team.Name(fmt.Sprint("agent-", i)), team.Call{})
	}
	for range team.RecentAlerts / crowd {
		h.Do(team.Person, hubtest.Message(team.Everyone, "news"))
	}
	h.Restart()
	if recent, err := h.Alerts(t.Context(), team.Default, "a.go", 10); err != nil || len(recent) > 0 {
		t.Fatalf("still recent: %+v, %v", recent, err)
	}
	check()
	for _, id := range []team.Seq{-1, 0, 1, 1 << 40} {
		if _, err := h.Why(t.Context(), team.Default, id); fault.KindOf(err) != fault.NotFound {
			t.Errorf("alert %d: %v", id, err)
		}
	}
}

func TestSweepGivesTheVerdictThatARestartLeftOpen(t *testing.T) {
	h := hubtest.New(t, hub.Options{Rules: rules.Options{IntentTTL: 300 * time.Millisecond}})
	h.Do("bob", team.Call{})
	h.Do(team.Person, hubtest.Message("bob", "news"))
	h.Do("bob", team.Call{})
	h.Restart()
	h.Do("alice", team.Call{})
	testbed.Eventually(t, "a verdict is stored", func() bool {
		events, err := h.Store.After(t.Context(), team.Default, 0, 100)
		return err == nil && strings.Contains(fmt.Sprint(events), string(team.Judged))
	})
}

func TestVerdictThatWasOpenAtASnapshotComesUnasked(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{})
		h.Do("alice", hubtest.Edit("a.go"))
		h.Do("bob", hubtest.Edit("a.go"))
		time.Sleep(2 * time.Minute) // upkeep takes a snapshot
		h.Restart()
		time.Sleep(team.VerdictWindow + time.Minute)
		if verdicts := storedTexts(t, h, team.Default, team.Judged); len(verdicts) != 1 {
			t.Errorf("%d verdicts are stored, want 1", len(verdicts))
		}
	})
}
