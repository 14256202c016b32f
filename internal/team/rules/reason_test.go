package rules_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/view"
)

func TestExplanationHasTheVeryWordsThatWereSaid(t *testing.T) {
	alice, bob := pairOf(t, func(alice, _ actor) { alice.intend("raise the limit"); alice.edit("a.go") })
	said := make(map[team.AlertKind]string)
	hear := func(kind team.AlertKind, c team.Call) { bob.wait(time.Minute); said[kind] = bob.do(c).Alerts[0] }
	hear(team.Overlap, touch("edit", "a.go"))
	alice.note("keep it under ten", "a.go")
	hear(team.Context, team.Call{})
	alice.send("bob", "hello")
	hear(team.MessageAlert, team.Call{})
	alice.open("bob", "the build is red")
	hear(team.TicketAlert, team.Call{})
	bob.do(ticket(team.TakeTicket, "t1", ""))
	alice.become(team.Gone)
	bob.timeUp()
	for kind, text := range said {
		x := bob.last(kind)
		if x.Text != text || x.Stage != team.StageJudged || x.Tokens != (len(text)+3)/4 {
			t.Errorf("%q is explained as %+v", text, x)
		}
	}
	contains(t, strings.Join(bob.last(team.Overlap).Reason.Facts, "; "), "its own work is on a.go…alice")
}

func TestExplanationOfWhatWasNotSaid(t *testing.T) {
	alice, bob := pairOf(t, func(alice, bob actor) { alice.edit("a.go"); bob.edit("a.go") })
	x := alice.last(team.Overlap)
	contains(t, fmt.Sprint(x.Stage, x.Text), "waiting…bob is editing a.go")
	bob.intend("")
	alice.poll().silent()
	x = alice.last(team.Overlap)
	contains(t, fmt.Sprint(x.Stage, x.Unsaid), "dropped…had left the target")
}

func TestNeitherANoteNorAConflictsLinesAreCopied(t *testing.T) {
	w, alice, bob := warned(t)
	contains(
		t,
		bob.last(team.ConflictAlert).Text,
		`alice (on a; "raise the limit")…Theirs: line 3 now "…You should yield`,
	)
	alice.note("the passphrase is swordfish", "f.go")
	bob.poll().says("[context] …swordfish")
	w.person().do(team.Call{Forget: "n1"})
	contains(t, bob.last(team.Context).Unsaid, "n1, which has been forgotten")
	log, err := json.Marshal(purged(w.events, w.team.Seq()))
	if err != nil {
		t.Fatal(err)
	}
	lacks(t, string(log), "swordfish", "x = a")
}

func TestWithoutQuotes(t *testing.T) {
	for text, want := range map[string]string{
		`plain`:                        `plain`,
		`a ("say \"hi\" \\") b "\x3c"`: `a ("…") b "…"`,
		`cut "short`:                   `cut "…"`,
	} {
		equal(t, text, quote.Strip(text), want)
	}
}

func TestStatsByPeriodAndSince(t *testing.T) {
	alice, bob := pairOf(t, func(_, _ actor) {})
	start := bob.now // 09:00 UTC
	for _, pause := range []time.Duration{0, 5 * time.Minute, 35 * time.Minute, 9 * time.Hour} {
		bob.wait(pause)
		bob.poll()
		alice.send("bob", "news")
		bob.poll()
	}
	count := func(q team.StatsQuery) string {
		stats, err := view.Stats(bob.team.At(bob.now), q)
		parts := []string{fmt.Sprintf("%d %s", stats.Total.Sent, fault.KindOf(err))}
		for _, p := range stats.Periods {
			parts = append(parts, fmt.Sprintf("%s: %d", p.Start.Format("2 15:04"), p.Kinds[0].Sent))
		}
		return strings.Join(parts, ", ")
	}
	const india = 5*3600 + 1800
	equal(t, "since", count(team.StatsQuery{Since: start.Add(time.Minute)}), "3 ")
	equal(t, "by hour", count(team.StatsQuery{By: "hour"}), "4 , 5 09:00: 3, 5 18:00: 1")
	equal(t, "by day in India", count(team.StatsQuery{By: "day", Offset: india}), "4 , 4 18:30: 3, 5 18:30: 1")
	equal(t, "by week", count(team.StatsQuery{By: "week"}), "0 invalid")
	bob.wait(team.Retention - time.Hour)
	equal(t, "a month on", count(team.StatsQuery{}), "1 ")
}
