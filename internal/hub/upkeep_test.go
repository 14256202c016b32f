package hub_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed/hubtest"
)

func TestOldActivityIsPrunedAndNotesStay(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{})
		h.Do("alice", hubtest.Edit("src/cart.go"))
		h.Do("alice", hubtest.Note("prices in src/cart.go are in cents"))
		h.Do("bob", hubtest.Message("alice", "lunch?"))
		time.Sleep(team.Retention - 24*time.Hour)
		if touches := storedTexts(t, h, team.Default, team.Touched); len(touches) != 1 {
			t.Errorf("%d touches are stored within retention, want 1", len(touches))
		}
		time.Sleep(48 * time.Hour)
		touches := storedTexts(t, h, team.Default, team.Touched)
		messages := storedTexts(t, h, team.Default, team.Sent)
		if len(touches) > 0 || len(messages) != 1 {
			t.Errorf(
				"%d touches and %d messages are stored past retention, want only the message",
				len(touches),
				len(messages),
			)
		}
		if alerts := h.Do(
			"carol",
			hubtest.Edit("src/cart.go"),
		).Alerts; len(alerts) != 1 ||
			!strings.HasPrefix(alerts[0], "[context] alice") {
			t.Errorf("a newcomer is told %q, want only the note", alerts)
		}
		if alerts := h.Do("alice", team.Call{}).Alerts; len(alerts) != 1 || !strings.Contains(alerts[0], "lunch?") {
			t.Errorf("alice is told %q on her return, want the message", alerts)
		}
	})
}

func TestABusyTeamIsSavedAsItGoes(t *testing.T) {
	t.Parallel()
	const agents = 55
	h := hubtest.New(t, hub.Options{})
	for i := range agents {
		var c team.Call
		for n := range team.MaxTargets {
			c.Touches = append(
				c.Touches,
				team.Touch{Action: "edit", Target: target.Target(fmt.Sprintf("gen/%d/%d.go", i, n))},
			)
		}
		h.Do(nth(i), c)
	}
	h.Restart()
	teams, err := h.Store.Teams(t.Context())
	check(t, err)
	if len(teams) != 1 || teams[0].Unsaved > agents*team.MaxTargets/2 {
		t.Errorf("teams = %+v, want most events covered by a snapshot", teams)
	}
	if alerts := h.Do(
		"late",
		hubtest.Edit("gen/0/0.go"),
	).Alerts; len(alerts) != 1 ||
		!strings.HasPrefix(alerts[0], "[overlap] agent-0 ") {
		t.Errorf("after a restart, alerts = %q", alerts)
	}
}

func TestReapFreesWhatACrashedAgentHeld(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	for _, name := range []string{"crashed", "running"} {
		c := hubtest.Edit(target.Target(name + ".go"))
		c.Who = team.Who{Name: team.Name(name), Profile: team.Profile{Process: name}}
		_, err := h.Call(t.Context(), team.Default, c)
		check(t, err)
	}
	h.Reap(func(p team.Profile) bool { return p.Process == "crashed" })
	free := h.Do("alice", hubtest.Edit("crashed.go"))
	held := h.Do("alice", hubtest.Edit("running.go"))
	if len(free.Alerts) > 0 || len(held.Alerts) != 1 {
		t.Errorf("alerts = %q and %q, want one about the running agent", free.Alerts, held.Alerts)
	}
}
