package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/team"
)

func TestReplyCarriesTheFiveMostUrgent(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	bob.intend("Export invoices as CSV", "a.go")
	alice.note("Generated.", "a.go")
	alice.intend("Export invoices as CSV")
	alice.send("bob", "first")
	alice.send("bob", "second")
	alice.open("bob", "Some day")
	alice.edit("a.go")
	alice.do(urgent("bob", "Site is down"))

	r := bob.poll()
	r.says("[ticket]…(urgent)", "[overlap]", "[ticket]…Some day", "first", "second")
	equal(t, "waiting", r.Waiting, 2)
	r = bob.poll()
	r.says("[duplicate]", "[context]")
	equal(t, "waiting", r.Waiting, 0)
}

func TestWaitingLeavesOutWhatIsOutOfDate(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	bob.edit("a.go")
	w.person().do(team.Call{Forget: alice.note("Generated.", "a.go").ID})
	for i := range team.MaxAlerts + 1 {
		alice.send("bob", fmt.Sprint(i))
	}
	equal(t, "waiting", bob.poll().Waiting, 1)
}

func TestEveryKindOfCallCarriesAlerts(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.join("alice", ""), w.join("bob", "")
	for _, c := range []team.Call{
		intent("Tidy up"), note("Tidied."), touch("read", "a.go"),
		{Question: "who is here?"},
		message("alice", "hi"), ticket(team.ListTickets, "", ""), intent(""),
	} {
		alice.send("bob", "hello")
		bob.do(c).says("hello")
	}
}

func TestAlertComesBackUnlessItWasCarried(t *testing.T) {
	w := newWorld(t)
	bob := w.join("bob", "")
	w.agent("alice").send("bob", "hello")

	bob.lease(team.Call{}).says("hello")
	bob.poll().silent()
	w.wait(team.LeaseTime)
	r := bob.lease(team.Call{})
	r.says("hello")
	w.settle(r.Receipt, false)
	r = bob.lease(team.Call{})
	r.says("hello")
	w.wait(2 * team.LeaseTime)
	w.settle(r.Receipt, true) // late, but true
	bob.poll().silent()
}

func TestLongAlertsArriveWholeAndInOrder(t *testing.T) {
	w := newWorld(t)
	bob := w.join("bob", "")
	texts := []string{
		strings.Repeat("a", team.MaxMessage),
		strings.Repeat("b", 5000),
		strings.Repeat("c", 5000),
		"short",
	}
	for _, text := range texts {
		w.agent("alice").send("bob", text)
	}
	bob.poll().says(texts[0])
	bob.poll().says(texts[1])
	bob.poll().says(texts[2:]...)
}

func TestLookingDeliversNothing(t *testing.T) {
	w := newWorld(t)
	bob := w.join("bob", "")
	w.agent("alice").send("bob", "hello")
	seq := w.team.Seq()
	equal(t, "waiting", bob.status().Waiting, 1)
	contains(t, w.team.Peek(team.Call{Who: bob.who, Question: "who is here?"}, w.now).Answer, "alice")
	bob.do(team.Call{Carry: team.CarryNone}).silent()
	equal(t, "last event", w.team.Seq(), seq)
	bob.poll().says("hello")
}

func TestWhatProlongsOrStartsATurn(t *testing.T) {
	for name, tt := range map[string]struct {
		call             team.Call
		prolongs, starts bool
	}{
		"overlap":       {touch("edit", "a.go"), false, false},
		"note":          {note("Generated.", "a.go"), false, false},
		"broadcast":     {message("all", "hello"), true, false},
		"ticket":        {opening("bob", "Help"), true, false},
		"message":       {message("bob", "hello"), true, true},
		"urgent ticket": {urgent("bob", "Help"), true, true},
	} {
		w := newWorld(t)
		bob := w.agent("bob")
		bob.edit("a.go")
		bob.become(team.Idle)
		w.agent("alice").do(tt.call)
		_, due := w.team.Wakeable(bob.who, w.now)
		equal(t, name+" starts a turn", due, tt.starts)
		r := bob.do(team.Call{Then: team.Idle, Carry: team.CarryAddressed})
		equal(t, name+" prolongs a turn", len(r.Alerts) == 1, tt.prolongs)
		equal(t, name+" leaves it busy", bob.status().State == team.Busy, tt.prolongs)
	}
}

func TestWakesAreCappedForEachPair(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.join("bob", "")
	wake := func() reply {
		w.wait(time.Second)
		return bob.do(team.Call{Then: team.Idle, Carry: team.CarryWaking})
	}
	for range team.MaxWakes {
		alice.send("bob", "thanks")
		alice.send("bob", "really")
		wake().says("thanks", "really")
	}
	alice.send("bob", "thanks again")
	wake().silent()
	w.agent("carol").send("bob", "hello")
	wake().says("carol")
	for range team.MaxWakes + 1 {
		w.person().send("bob", "stop")
		wake().says("The person")
	}
	w.wait(team.WakeWindow)
	wake().says("thanks again")
}
