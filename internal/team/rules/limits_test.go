package rules_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

func TestFieldLimitsAreExactAndNamed(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for _, tt := range []struct {
		field string
		limit int
		call  func(n int) team.Call
	}{
		{"intent", team.MaxIntent, func(n int) team.Call { return intent(x(n)) }},
		{"content", team.MaxNote, func(n int) team.Call { return note(x(n)) }},
		{"text", team.MaxMessage, func(n int) team.Call { return message("person", x(n)) }},
		{"text", team.MaxMessage, func(n int) team.Call { return opening("", x(n)) }},
		{"to", team.MaxName, func(n int) team.Call { return opening(team.Name(x(n)), "x") }},
		{"question", team.MaxQuestion, func(n int) team.Call { return team.Call{Question: x(n)} }},
		{"action", team.MaxAction, func(n int) team.Call { return touch(x(n), "a") }},
		{"target", team.MaxTarget, func(n int) team.Call { return touch("edit", target.Target(x(n))) }},
		{
			"domain",
			team.MaxTargets,
			func(n int) team.Call { return intent("x", slices.Repeat([]target.Target{"a"}, n)...) },
		},
	} {
		alice := newWorld(t).agent("alice")
		alice.refused(tt.call(tt.limit+1), fault.Limit, tt.field+"…"+strconv.Itoa(tt.limit))
		equal(t, "events of a refused call", len(alice.events), 0)
		alice.do(tt.call(tt.limit))
	}
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	w.agent("").refused(team.Call{}, fault.Invalid, "X-Huddle-Agent…agent_id")
	w.agent("alice").refused(note(" \n"), fault.Invalid, "content is required")
	w.agent("alice").refused(touch("", "a.go"), fault.Invalid, "action is required")
	w.agent("alice").refused(touch("edit", `""`), fault.Invalid, "file, folder, glob or resource")
	longBranch := team.Profile{Checkout: "/r", Branch: strings.Repeat("x", 1<<16)}
	w.as(team.Who{Name: "a", Profile: longBranch}).refused(team.Call{}, fault.Limit)
}

func TestAgentLimit(t *testing.T) {
	w := newWorld(t)
	for i := range team.MaxAgents {
		w.join(team.Name(fmt.Sprint("agent", i)), "")
	}
	w.agent("late").refused(team.Call{}, fault.Limit, strconv.Itoa(team.MaxAgents))
	w.agent("agent0").become(team.Gone)
	w.agent("late").poll().silent()
}

func TestOpenTicketLimit(t *testing.T) {
	alice := newWorld(t).agent("alice")
	for range team.MaxOpenTickets {
		alice.open("person", "Help")
	}
	alice.refused(opening("person", "Help"), fault.Limit, strconv.Itoa(team.MaxOpenTickets))
	alice.do(ticket(team.CloseTicket, "t1", ""))
	alice.open("person", "Help")
}

func TestQueueLimit(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.join("bob", "")
	w.join("carol", "")
	for range team.MaxQueue {
		alice.send("bob", "hello")
	}
	alice.refused(message("bob", "hello"), fault.Limit, "bob…"+strconv.Itoa(team.MaxQueue))
	alice.refused(opening("bob", "Help"), fault.Limit, "bob…"+strconv.Itoa(team.MaxQueue))
	equal(t, "recipients", fmt.Sprint(alice.send("all", "hello").To), "[carol]")
	equal(t, "waiting", bob.poll().Waiting, team.MaxQueue-team.MaxAlerts)
	alice.send("bob", "hello")
}

func TestRulesCannotCrowdOutAMessage(t *testing.T) {
	w := newWorld(t)
	w.agent("bob").edit("a.go")
	for range team.MaxQueue {
		w.agent("alice").note("Generated.", "a.go")
	}
	w.agent("alice").send("bob", "hello")
	contains(t, w.agent("bob").poll().Alerts[0], "hello")
}

func TestOldestTouchesMakeRoom(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	file := func(i int) target.Target { return target.Target(fmt.Sprint("src/", i)) }
	for i := range team.MaxTouches + 1 {
		w.wait(time.Millisecond)
		alice.edit(file(i))
	}
	if n := alice.status().Changes; n > team.MaxTouches {
		t.Errorf("%d touches are held", n)
	}
	bob.edit(file(0)).silent()
	bob.edit(file(team.MaxTouches / 2)).says("alice")
}

func TestRunawayMemberLeavesRoomForTheRest(t *testing.T) {
	w := newWorld(t)
	runaway, bob, cy := w.member("ann", "loop"), w.member("bob", "dev"), w.member("cy", "dev")
	bob.edit("a.go")
	for range team.MemberShare(team.MaxQueue) {
		runaway.send("bob/dev", "hello")
	}
	w.member("ann", "other").refused(message("bob/dev", "hello"), fault.Limit, "ann…waiting for bob/dev")
	cy.send("bob/dev", "from cy")
	cy.edit("a.go")
	contains(t, bob.poll().Alerts[0], "[overlap] cy/dev")

	for range team.MemberShare(team.MaxOpenTickets) {
		runaway.open("person", "Help")
	}
	runaway.refused(opening("person", "Help"), fault.Limit, "ann…open tickets")
	cy.open("person", "Help")

	for i := range team.MemberShare(team.MaxAgents) - 2 {
		w.member("ann", team.Name(fmt.Sprint("agent", i))).poll()
	}
	w.as(of("ann", team.Who{Name: "late"})).refused(team.Call{}, fault.Limit, "ann…agents")
	w.member("anna", "late").poll()
}
