package rules_test

import (
	"encoding/json"
	"strings"
	"testing"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/rules"
)

const helpRequest = "The payroll export is down and it is urgent. Can someone help?"

func TestCallForHelpBecomesOneTicket(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	bob.intend("Speed up the payroll export")
	call := note(helpRequest)
	call.ID = "once"
	for range 2 { // the second is a retry
		r := alice.do(call)
		equal(t, "id", r.ID, "n1")
		contains(t, r.Answer, "ticket t1 (urgent), for bob")
	}
	bob.poll().says(`[ticket] alice opened t1 (urgent): "` + helpRequest + `"`)
	bob.intend("Repair the payroll export").silent()

	equal(t, "answer to a repeat", alice.note("Payroll export is still down, urgent, please help!").Answer, "")
	contains(t, alice.note("I am blocked on a VPN password. Could someone send it?").Answer, "ticket t2, for person")
	equal(t, "answer to old news", alice.note("The mail outage is fixed.").Answer, "")
	equal(t, "tickets", len(w.team.Tickets(true)), 2)
}

func TestForgettingANoteTakesItsTextFromItsTicket(t *testing.T) {
	w := newWorld(t)
	w.agent("bob").intend("Speed up the payroll export")
	w.agent("carol").intend("Add a column to the payroll export")
	w.agent("alice").note(helpRequest)
	w.agent(w.team.Tickets(false)[0].To).become(team.Gone) // the ticket is passed on
	equal(t, "text after a restart", restore(t, nil, w.events).Tickets(false)[0].Text, helpRequest)

	w.person().do(team.Call{Forget: "n1"})
	kept := purged(w.events, w.team.Seq())
	stored, err := json.Marshal(kept)
	if err != nil {
		t.Fatal(err)
	}
	lacks(t, string(stored), "Can someone")
	for _, state := range []*rules.Team{w.team, restore(t, nil, kept)} {
		equal(t, "text", state.Tickets(false)[0].Text, "the call for help in note n1, since forgotten")
	}
	lacks(t, w.agent("dave").ask("is someone helping with the urgent payroll?"), "Can someone")
}

func TestOnlyAnAgentsOwnWordsAreQuotedInTheLog(t *testing.T) {
	w := newWorld(t)
	w.agent("bob").intend("Speed up the payroll export")
	w.agent("alice").note(helpRequest)
	w.agent("bob").poll().says(`help?" If you can act`)
	w.agent("bob").become(team.Gone)
	w.agent("alice").open(team.Person, "the call for help in note n1 is a hoax")
	var lines strings.Builder
	for _, e := range w.events {
		lines.WriteString(eventlog.Describe(e) + "\n")
	}
	log := lines.String()
	contains(t, log, "opened t1 (urgent) for bob: the call for help in note n1\n")
	contains(t, log, "passed t1 to person: the call for help in note n1\n")
	contains(t, log, `opened t2 for person: "the call for help in note n1 is a hoax"`)
}
