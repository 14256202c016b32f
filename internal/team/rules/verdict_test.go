package rules_test

import (
	"fmt"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/team/view"
)

// explain does with the world's events what a hub does with its log.
func (w *world) explain(id team.Seq) team.Explanation {
	var trail []team.Event
	for i := int(id); i < len(w.events); i++ {
		if w.events[i].Concerns(id) {
			trail = append(trail, w.events[i])
		}
	}
	return view.Explain(w.team.At(w.now), w.events[id-1], trail)
}

// last explains the latest alert of a kind that was raised for the agent.
func (a actor) last(kind team.AlertKind) team.Explanation {
	a.Helper()
	for _, s := range view.Alerts(a.team.At(a.now), string(a.who.Name), team.RecentAlerts) {
		if s.Kind == kind {
			return a.explain(s.ID)
		}
	}
	a.Fatalf("%s has had no %s alert", a.who.Name, kind)
	return team.Explanation{}
}

// judged returns the verdict on that alert with its grounds, or "open".
func (a actor) judged(kind team.AlertKind) string {
	a.Helper()
	x := a.last(kind)
	if len(x.Verdicts) == 0 {
		return "open"
	}
	return fmt.Sprintf("%s: %s", x.Verdict, x.Verdicts[len(x.Verdicts)-1].Grounds)
}

func (a actor) edits(names ...target.Target) {
	a.Helper()
	for _, name := range names {
		a.edit(name)
	}
}

// timeUp lets the time for acting run out.
func (w *world) timeUp() { w.wait(team.VerdictWindow); w.sweep() }

// A reaction is what follows an alert to bob about alice, and the verdict on it.
type reaction struct {
	name string
	then func(alice, bob actor)
	want string
}

func judgeAll(t *testing.T, kind team.AlertKind, setUp func(*testing.T) (alice, bob actor), reactions []reaction) {
	t.Helper()
	for _, r := range reactions {
		t.Run(r.name, func(t *testing.T) {
			alice, bob := setUp(t)
			bob.wait(time.Second)
			bob.team = restore(t, snapshot(t, bob.team), stored(t, bob.events)) // a restart changes no verdict
			r.then(alice, bob)
			contains(t, bob.judged(kind), r.want)
		})
	}
}

func pairOf(t *testing.T, first func(alice, bob actor)) (alice, bob actor) {
	t.Helper()
	w := newWorld(t)
	alice, bob = w.join("alice", "dba"), w.join("bob", "")
	first(alice, bob)
	return alice, bob
}

func TestVerdictOnOverlap(t *testing.T) {
	judgeAll(t, team.Overlap, func(t *testing.T) (actor, actor) {
		t.Helper()
		return pairOf(t, func(alice, bob actor) { bob.intend("speed up search"); alice.edit("a.go"); bob.edit("a.go") })
	}, []reaction{
		{"calls on", func(_, bob actor) { bob.poll(); bob.ask("who is here?"); bob.read("b.go") }, "open"},
		{"only calls", func(_, bob actor) { bob.poll(); bob.read("a.go"); bob.timeUp() }, "unclear"},
		{"writes", func(_, bob actor) { bob.edit("a.go"); bob.send("Alice", "you first") }, "acted_on: wrote to alice"},
		{"writes to the role", func(_, bob actor) { bob.send("dba", "you first") }, "acted_on"},
		{
			"tells the person",
			func(_, bob actor) { bob.send("person", "alice's in `a.go`.") },
			"acted_on: wrote to person about it",
		},
		{"broadcasts something else", func(_, bob actor) { bob.send("all", "malice in data.go") }, "open"},
		{"writes too late", func(_, bob actor) { bob.wait(team.VerdictWindow); bob.send("alice", "sorry") }, "unclear"},
		{"moves off", func(_, bob actor) { bob.edits("b.go", "c.go", "d.go") }, "acted_on: moved off a.go"},
		{"moves off slowly", func(_, bob actor) { bob.edit("b.go"); bob.timeUp() }, "acted_on: moved off"},
		{"changes intent", func(_, bob actor) { bob.intend("translate the manual") }, "acted_on: changed its intent"},
		{
			"declares the file",
			func(_, bob actor) { bob.intend("translate the manual", "a.go"); bob.edits("b.go", "c.go", "d.go") },
			"open",
		},
		{
			"edits on",
			func(_, bob actor) { bob.edits("a.go", "a.go", "a.go") },
			"ignored: went on changing a.go, with no word to alice",
		},
		{"edits, then finishes", func(_, bob actor) { bob.edit("a.go"); bob.intend("") }, "ignored"},
		{"edits, then goes", func(_, bob actor) { bob.edit("a.go"); bob.become(team.Gone) }, "ignored"},
		{"goes", func(_, bob actor) { bob.become(team.Gone) }, "unclear"},
		{
			"is told to go on",
			func(alice, bob actor) { alice.send("bob", "all yours"); bob.edits("a.go", "a.go", "a.go") },
			"unclear: heard from alice",
		},
		{
			"is left to it",
			func(alice, bob actor) { alice.intend(""); bob.edits("a.go", "a.go", "a.go"); bob.timeUp() },
			"unclear",
		},
	})
}

const sameWork = "export the invoices as CSV from the billing page"

func TestVerdictOnDuplicate(t *testing.T) {
	judgeAll(t, team.Duplicate, func(t *testing.T) (actor, actor) {
		t.Helper()
		return pairOf(t, func(alice, bob actor) { alice.intend(sameWork); bob.intend(sameWork) })
	}, []reaction{
		{"writes", func(_, bob actor) { bob.send("alice", "yours") }, "acted_on"},
		{
			"takes other work",
			func(_, bob actor) { bob.intend("rotate the signing keys") },
			"acted_on: changed its intent",
		},
		{"gives up", func(_, bob actor) { bob.intend("") }, "acted_on: gave up"},
		{"rewords", func(_, bob actor) { bob.intend(sameWork + " today") }, "open"},
		{"does it anyway", func(_, bob actor) { bob.edits("a.go", "b.go", "c.go") }, "ignored"},
		{"does it, and finishes", func(_, bob actor) { bob.edit("a.go"); bob.intend("") }, "ignored"},
		{"keeps calling", func(_, bob actor) { bob.read("a.go"); bob.timeUp() }, "ignored"},
		{"stops for its user", func(_, bob actor) { bob.become(team.Idle); bob.timeUp() }, "unclear"},
		{
			"is left to it",
			func(alice, bob actor) { alice.intend(""); bob.edits("a.go", "b.go", "c.go"); bob.timeUp() },
			"unclear",
		},
	})
	judgeAll(t, team.Duplicate, func(t *testing.T) (actor, actor) {
		t.Helper()
		return pairOf(t, func(alice, bob actor) {
			alice.intend(sameWork)
			alice.edit("csv.go")
			alice.intend("")
			bob.intend(sameWork)
		})
	}, []reaction{
		{"reads finished work", func(_, bob actor) { bob.read("csv.go") }, "acted_on"},
		{"may have looked at it", func(_, bob actor) { bob.edits("a.go", "b.go", "c.go") }, "unclear"},
	})
}

func TestVerdictOnContext(t *testing.T) {
	handed := func(text string, domain ...target.Target) func(*testing.T) (actor, actor) {
		return func(t *testing.T) (actor, actor) {
			t.Helper()
			return pairOf(t, func(alice, bob actor) { alice.note(text, "invoices"); bob.intend(sameWork, domain...) })
		}
	}
	work := func(_, bob actor) { bob.edits("a.go", "b.go", "c.go"); bob.timeUp() }
	judgeAll(t, team.Context, handed("use the writer in lib/csv.go"), []reaction{
		{"opens the file", func(_, bob actor) { bob.read("lib/csv.go") }, "acted_on: went to lib/csv.go"},
		{"asks about it", func(_, bob actor) { bob.ask("n1?") }, "acted_on: asked about n1"},
		{"cites it", func(_, bob actor) { bob.note("as n1 says") }, "acted_on: wrote about it in n2"},
		{"revises its intent", func(_, bob actor) { bob.intend(sameWork + " with the shared writer") }, "acted_on"},
		{"never looks", work, "ignored"},
		{"forgotten", func(_, bob actor) { bob.person().do(team.Call{Forget: "n1"}) }, "unclear"},
	})
	judgeAll(t, team.Context, handed("amounts are in cents"), []reaction{{"a decision", work, "unclear"}})
	judgeAll(
		t,
		team.Context,
		handed("use the writer in lib/csv.go", "lib/csv.go"),
		[]reaction{{"on its own files", work, "unclear"}},
	)
}

func TestVerdictOnMessageAndTicket(t *testing.T) {
	after := func(c team.Call) func(*testing.T) (actor, actor) {
		return func(t *testing.T) (actor, actor) {
			t.Helper()
			return pairOf(t, func(alice, bob actor) { alice.do(c); bob.poll() })
		}
	}
	work := func(_, bob actor) { bob.edit("a.go"); bob.timeUp() }
	judgeAll(t, team.MessageAlert, after(message("bob", "Are you done?")), []reaction{
		{"answers", func(_, bob actor) { bob.send("alice", "yes") }, "acted_on"},
		{"does not answer", work, "ignored: worked on without answering alice"},
	})
	judgeAll(t, team.MessageAlert, after(message("bob", "See /x?y=1, done")), []reaction{{"news", work, "unclear"}})
	judgeAll(t, team.MessageAlert, after(message("all", "Anyone free?")), []reaction{{"to all", work, "unclear"}})
	judgeAll(t, team.TicketAlert, after(opening("bob", "the build is red")), []reaction{
		{"takes", func(_, bob actor) { bob.do(ticket(team.TakeTicket, "t1", "")) }, "acted_on: took t1"},
		{"closes", func(_, bob actor) { bob.do(ticket(team.CloseTicket, "t1", "")) }, "acted_on: closed t1"},
		{
			"another takes",
			func(_, bob actor) { bob.agent("carol").do(ticket(team.TakeTicket, "t1", "")) },
			"unclear: left t1 to carol",
		},
		{"leaves it open", work, "ignored"},
	})
}

func TestVerdictOnConflict(t *testing.T) {
	stands := clash("f.go", "a", "b")
	judgeAll(
		t,
		team.ConflictAlert,
		func(t *testing.T) (actor, actor) { t.Helper(); _, alice, bob := warned(t); return alice, bob },
		[]reaction{
			{
				"reworks",
				func(_, bob actor) { bob.write("f.go"); bob.find() },
				"acted_on: changed f.go, and the conflict cleared",
			},
			{"reverts with git", func(_, bob actor) { bob.find() }, "acted_on"},
			{"the other yields", func(alice, bob actor) { alice.write("f.go"); bob.find() }, "unclear"},
			{
				"it moves to the trunk",
				func(_, bob actor) { bob.write("g.go"); bob.find(clash("f.go", "main", "b")) },
				"ignored",
			},
			{"works on", func(_, bob actor) { bob.write("f.go"); bob.find(stands); bob.timeUp() }, "ignored"},
		},
	)
	judgeAll(
		t,
		team.ConflictAlert,
		func(t *testing.T) (actor, actor) { t.Helper(); _, alice, bob := warned(t); return bob, alice },
		[]reaction{
			{"the first carries on", func(_, first actor) { first.write("f.go"); first.timeUp() }, "unclear"},
		},
	)
	judgeAll(t, team.ConflictAlert, func(t *testing.T) (actor, actor) {
		t.Helper()
		_, alice, bob := rivals(t)
		contains(t, bob.write("f.go", stands).Hold, "held the edit")
		return alice, bob
	}, []reaction{
		{
			"repeats a held edit",
			func(_, bob actor) { bob.find(); bob.write("f.go", stands) },
			"ignored: repeated the edit",
		},
		{"makes it by shell", func(_, bob actor) { bob.write("f.go"); bob.find(stands) }, "ignored"},
		{"edits otherwise", func(_, bob actor) { bob.write("f.go"); bob.timeUp() }, "acted_on"},
	})
	w, _, bob := warned(t)
	w.find()
	bob.poll()
	contains(t, bob.judged(team.Cleared), "unclear: was asked for nothing")
}

func TestVerdictOnStale(t *testing.T) {
	judgeAll(t, team.StaleAlert, func(t *testing.T) (actor, actor) {
		t.Helper()
		return pairOf(t, func(_, bob actor) { bob.do(team.Call{Stale: []team.Stale{{Checkout: "/a", Path: "a.go"}}}) })
	}, []reaction{
		{"reads again", func(_, bob actor) { bob.edit("a.go"); bob.read("a.go") }, "acted_on: read a.go again"},
		{"edits blind", func(_, bob actor) { bob.edit("a.go"); bob.timeUp() }, "ignored"},
		{"has no more need of it", func(_, bob actor) { bob.edit("b.go"); bob.timeUp() }, "unclear"},
	})
}

func TestEveryDeliveredAlertGetsOneVerdictAndIsCounted(t *testing.T) {
	for seed := range uint64(10) {
		m := newMonkey(t, 200+seed)
		for range 300 {
			if m.step(); m.rand.IntN(100) == 0 {
				m.team = restore(t, snapshot(t, m.team), stored(t, m.events))
			}
		}
		m.wait(time.Hour) // the monkey's clock may have gone back
		m.timeUp()
		m.Log("seed", seed)
		m.audit()
	}
}

// audit holds the team's explanations and counts to its events.
func (m *monkey) audit() {
	var (
		pending = make(map[team.Seq]bool)
		want    team.Counts
	)
	stats, _ := view.Stats(m.team.At(m.now), team.StatsQuery{})
	for _, e := range m.events {
		switch j := e.Judgement; {
		case e.Kind == team.Delivered:
			for i, id := range e.Seqs {
				if pending[id] = true; !e.At.Before(stats.Since) {
					want.Sent, want.Tokens = want.Sent+1, want.Tokens+e.Said[i].Tokens
				}
			}
		case e.Kind == team.Raised:
			if x := m.explain(e.Seq); x.Reason.Rule == "" || x.Text == "" && x.Unsaid == "" {
				m.Fatalf("unexplained: %+v", x)
			}
		case j != nil && (!pending[j.Alert] || j.Grounds == "" || e.Call != ""):
			m.Fatalf("a verdict that was not due: %+v", j)
		case j != nil:
			delete(pending, j.Alert)
		}
	}
	if got := stats.Total; len(pending) > 0 || got.Open() != 0 || got.Sent != want.Sent || got.Tokens != want.Tokens {
		m.Errorf("%v have no verdict; counted %+v, want %+v", pending, got, want)
	}
}

func TestActingBeforeTheReceiptIsInCounts(t *testing.T) {
	_, bob := pairOf(t, func(alice, _ actor) { alice.open("bob", "the build is red") })
	r := bob.lease(team.Call{})
	bob.do(ticket(team.TakeTicket, "t1", ""))
	bob.settle(r.Receipt, true)
	equal(t, "verdict", bob.judged(team.TicketAlert), "acted_on: took t1")
}

func TestAlertsThatAwaitVerdictsAreBounded(t *testing.T) {
	alice, bob := pairOf(t, func(_, _ actor) {})
	for range 100 {
		alice.send("bob", "news")
		bob.poll()
	}
	stats, _ := view.Stats(bob.team.At(bob.now), team.StatsQuery{})
	if stats.Total.Sent != 100 || stats.Total.Open() > 33 {
		t.Errorf("counted %+v", stats.Total)
	}
}

func TestIgnoringRaisesStrictnessWithinBoundsAndItRecovers(t *testing.T) {
	w := newWorld(t)
	level := func() float64 {
		stats, _ := view.Stats(w.team.At(w.now), team.StatsQuery{})
		equal(t, "strictness of context", stats.Strictness[team.Context], 0)
		return stats.Strictness[team.Duplicate]
	}
	rounds := 0
	round := func(then func(alice, bob actor)) actor {
		rounds++
		alice, bob := w.agent(team.Name(fmt.Sprint("alice", rounds))), w.agent(team.Name(fmt.Sprint("bob", rounds)))
		work := fmt.Sprintf("export the invoices%[1]d as CSV%[1]d from the billing%[1]d page%[1]d", rounds)
		alice.intend(work, "billing/export.go")
		if !bob.intend(work, "billing/export.go").has(team.Duplicate) {
			t.Fatal("the very same work is muted")
		}
		then(alice, bob)
		alice.become(team.Gone)
		bob.become(team.Gone)
		return bob
	}
	ignore := func(_, bob actor) { bob.edits("a.go", "b.go", "c.go") }
	for range 5 {
		round(ignore)
	}
	equal(t, "after five", level(), 0)
	round(ignore)
	equal(t, "after six", level(), 0.1)
	for range 20 {
		round(ignore)
	}
	w.team = replay(t, w.events)
	equal(t, "after many", level(), 1)
	bob := round(func(alice, bob actor) { bob.send(alice.who.Name, "yours") })
	equal(t, "after acting", level(), 0.8)
	equal(t, "strictness in the reason", bob.last(team.Duplicate).Reason.Strictness, 1)
	w.wait(4 * 24 * time.Hour)
	equal(t, "four days on", level(), 0)
}

func TestModelRefinesAVerdictOnce(t *testing.T) {
	alice, bob := pairOf(t, func(alice, bob actor) { alice.edit("a.go"); bob.edits("a.go", "a.go", "a.go", "a.go") })
	refine := func(id team.Seq, v team.Verdict, grounds string) fault.Kind {
		events, err := bob.team.Refine(team.Refinement{Alert: id, Verdict: v, Grounds: grounds, Model: "m"}, bob.now)
		bob.events = append(bob.events, events...)
		return fault.KindOf(err)
	}
	id := bob.last(team.Overlap).ID
	equal(t, "no such verdict", refine(id, "good", "x"), fault.Invalid)
	equal(t, "no grounds", refine(id, team.ActedOn, " "), fault.Invalid)
	equal(t, "no such alert", refine(1, team.ActedOn, "x"), fault.NotFound)
	equal(t, "not delivered", refine(alice.last(team.Overlap).ID, team.ActedOn, "x"), fault.Refused)
	equal(t, "first", refine(id, team.ActedOn, "kept to\nits own function"), "")
	equal(t, "second", refine(id, team.Unclear, "x"), fault.Refused)
	equal(t, "verdict", bob.judged(team.Overlap), `acted_on: "kept to\nits own function"`)
	stats, _ := view.Stats(bob.team.At(bob.now), team.StatsQuery{})
	equal(t, "counts", stats.Total, team.Counts{Sent: 1, ActedOn: 1, Tokens: bob.last(team.Overlap).Tokens})
}

func TestModelRefinesOnlyAVerdictThatWasGivenHoweverLongAgo(t *testing.T) {
	_, bob := pairOf(t, func(alice, bob actor) { alice.edit("a.go"); bob.edit("a.go") })
	r := team.Refinement{Alert: bob.last(team.Overlap).ID, Verdict: team.Ignored, Grounds: "x"}
	_, err := bob.team.Refine(r, bob.now)
	equal(t, "while bob may yet act", fault.KindOf(err), fault.Refused)
	for range 2 { // bob goes, and is removed
		bob.wait(team.Retention + time.Hour)
		bob.sweep()
	}
	events, err := bob.team.Refine(r, bob.now)
	equal(t, "refined", err == nil && len(events) == 1, true)
}
