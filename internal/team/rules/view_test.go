package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/notes"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
	"huddle/internal/team/view"
)

func TestAConflictNeedsThePersonOnlyIfNobodyIsOnIt(t *testing.T) {
	w, _, bob := rivals(t)
	c := clash("f.go", "a", "b")
	c.Sides[1].Changed = w.now
	w.find(c)
	neglect := func() string { return view.Dashboard(w.team.At(w.now)).Conflicts[0].Neglect }
	equal(t, "while bob works", neglect(), "")
	w.wait(view.NeglectTimeout + time.Second)
	contains(t, neglect(), "b should yield…changed the file lately")
	bob.become(team.Idle)
	contains(t, neglect(), "b should yield…idle")
	bob.become(team.Gone)
	contains(t, neglect(), "b should yield…no agent")
}

func TestAConflictsLinesAreMasked(t *testing.T) {
	w, _, _ := rivals(t)
	w.find(clash(".env", "a", "b"), clash("f.go", "a", "b"))
	var shown []string
	for _, c := range view.Dashboard(w.team.At(w.now)).Conflicts {
		lines, _ := view.ConflictLines(w.team.At(w.now), c.ID)
		shown = append(shown, fmt.Sprint(lines))
	}
	lacks(t, shown[0], "x = ")
	contains(t, shown[1], "x = a…x = 0…x = b")
	if _, stands := view.ConflictLines(w.team.At(w.now), "none"); stands {
		t.Error("a conflict that there never was stands")
	}
}

func TestAnInboxMessageWaitsUntilItIsAnsweredOrDismissed(t *testing.T) {
	w := newWorld(t)
	waiting := func(of *rules.Team) (texts string) {
		for _, l := range view.Dashboard(of.At(w.now)).Inbox {
			texts += l.Text
		}
		return texts
	}
	w.agent("alice").send(team.Person, "a")
	w.agent("bob").send(team.Person, "b")
	w.agent("carol").send(team.Person, "c")
	w.agent("bob").send("alice", "not for the person")
	w.person().send(team.Everyone, "not an answer")
	equal(t, "at first", waiting(w.team), "abc")
	w.person().do(team.Call{Message: &team.Message{To: "carol", Text: "nor this", Answers: team.AnswersNone}})
	equal(t, "after a message about something else", waiting(w.team), "abc")
	w.person().send("Alice", "an answer")
	bobs := view.Dashboard(w.team.At(w.now)).Inbox[0].Seq
	equal(t, "events of another's dismissal", len(w.team.Dismiss(team.PersonOf("ann"), bobs, w.now)), 0)
	w.events = append(w.events, w.team.Dismiss(team.Person, bobs, w.now)...)

	snapshot, _ := w.team.Snapshot()
	restored, err := rules.Restore(snapshot, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	replayed := rules.New(rules.Options{})
	for _, e := range w.events {
		replayed.Apply(e)
	}
	equal(t, "as it is, restored and replayed", waiting(w.team)+waiting(restored)+waiting(replayed), "ccc")
}

func TestTouchesCrowdNoAlertOffTheTimeline(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").edit("a.go")
	w.agent("bob").edit("a.go")
	for i := range 2_000 {
		w.agent("carol").edit(target.Target(fmt.Sprint(i, ".go")))
	}
	var l eventlog.Timeline
	l.Add(w.events)
	l.Add(w.events[1:]) // which it has had
	moments := l.Moments()
	i := slices.IndexFunc(moments, func(m eventlog.Moment) bool { return m.Mark().Alert == team.Overlap })
	if i < 0 || len(moments) > 250 {
		t.Fatalf("the alert is at %d of %d moments", i, len(moments))
	}
	l.Add(
		[]team.Event{
			{
				Seq:       l.Last() + 1,
				Kind:      team.Judged,
				Judgement: &team.Judgement{Alert: moments[i].Seq(), Verdict: team.ActedOn},
			},
		},
	)
	if mark := l.Moments()[i].Mark(); !mark.Acted || len(mark.With) != 1 ||
		mark.Text != "was warned of an overlap with "+string(mark.With[0])+" in a.go" {
		t.Errorf("the alert's mark is %+v", mark)
	}
}

func TestTheTimelineSaysWhetherAnAlertWasHeard(t *testing.T) {
	raised := team.Event{Seq: 1, Kind: team.Raised, Agent: "bob", Alert: &team.Alert{Kind: team.Overlap}}
	for _, tt := range []struct {
		then  team.EventKind
		stage team.Stage
		text  string
	}{
		{team.Lost, team.StageWaiting, "is yet to be warned of an overlap"},
		{team.Delivered, "", "was warned of an overlap"},
		{team.Dropped, team.StageDropped, "was never warned of an overlap"},
		{team.Removed, team.StageDropped, "was never warned of an overlap"},
	} {
		var l eventlog.Timeline
		l.Add([]team.Event{raised, {Seq: 2, Kind: tt.then, Agent: "bob", Seqs: []team.Seq{1}}})
		if mark := l.Moments()[0].Mark(); mark.Stage != tt.stage || mark.Text != tt.text {
			t.Errorf("after the event %q, the mark is %+v", tt.then, mark)
		}
	}
}

func TestNoteListSearch(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").note("Prices are in CENTS", "cart/total.go")
	w.agent("bob").note("Émile owns the prices page")
	w.agent("bob").note("Deploys are on\nTuesdays, unlike n2 and n11 say")
	for search, want := range map[string]string{
		"":              "n3 n2 of 3",
		" PRIC ":        "n2 n1 of 2",
		"cent total.go": "n1 of 1",
		"émile bob":     "n2 of 1",
		"n3":            "n3 of 1",
		"n1":            "n1 of 1",
		"n2":            "n3 n2 of 2",
		"prices .*":     "of 0",
		`"prices are"`:  "n1 of 1",
		`"are prices"`:  "of 0",
		`bob “on  tues`: "n3 of 1",
		`""`:            "n3 n2 of 3",
	} {
		newest, found := w.team.At(w.now).Notes.List().Search(notes.SearchTerms(search), 2)
		var got []string
		for _, n := range newest {
			got = append(got, n.ID)
		}
		equal(t, search, strings.Join(append(got, "of", fmt.Sprint(found)), " "), want)
	}
}
