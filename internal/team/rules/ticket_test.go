package rules_test

import (
	"fmt"
	"slices"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// staffedWorld returns a team of people with different jobs.
func staffedWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.join("support", "")
	w.join("dana", "dba")
	w.join("dirk", "dba")
	w.agent("erin").intend("Refactor checkout payments", "src/checkout")
	w.agent("mark").intend("Write the launch blog post")
	return w
}

func TestTicketGoesToWhoIsBestPlaced(t *testing.T) {
	for _, tt := range []struct {
		to         team.Name
		text, want string
	}{
		{
			"",
			"Customer Acme cannot pay: checkout rejects every payment since this morning and they threaten to leave",
			"[erin]",
		},
		{"", "Enterprise customer says checkout is down", "[erin]"},
		{"", "Nil dereference at src/checkout/tax.go:40", "[erin]"},
		{"", "Need a DBA to look at replication lag", "[dana dirk]"},
		{"", "The office wifi is down", "[person]"},
		{"", "A customer wants a refund sent by post", "[person]"},
		{"Mark", "Checkout payments are down", "[mark]"},
		{"dba", "Disk is full", "[dana dirk]"},
		{"all", "Disk is full", "[dana dirk erin mark]"},
		{"nobody", "Disk is full", "[person]"},
		{"Person", "Checkout payments are down", "[person]"},
	} {
		w := staffedWorld(t)
		r := w.agent("support").open(tt.to, tt.text)
		equal(t, "recipients of "+tt.text, fmt.Sprint(r.To), tt.want)
		equal(
			t,
			"person notified of "+tt.text,
			slices.ContainsFunc(w.events, team.Event.ForPerson),
			r.To[0] == team.Person,
		)
		for _, name := range []team.Name{"support", "dana", "dirk", "erin", "mark"} {
			equal(t, string(name)+" told", w.agent(name).poll().has(team.TicketAlert), slices.Contains(r.To, name))
		}
	}
}

func TestPersonCanOpenATicketForARole(t *testing.T) {
	w := staffedWorld(t)
	equal(t, "recipients", fmt.Sprint(w.person().open("dba", "Disk is full").To), "[dana dirk]")
	w.sweep()
	w.agent("dana").poll().says("[ticket] The person opened t1")
	w.agent("dana").do(ticket(team.CloseTicket, "t1", "Pruned old logs"))
	equal(t, "person notified", slices.ContainsFunc(w.events, team.Event.ForPerson), true)
}

func TestOneTakerWinsAndTheOpenerHearsOfTheClose(t *testing.T) {
	w := staffedWorld(t)
	support, dana, dirk := w.agent("support"), w.agent("dana"), w.agent("dirk")
	id := support.open("dba", "Disk is full").ID
	dana.poll().says(`[ticket] support opened t1: "Disk is full"…ticket take t1`)
	dana.do(ticket(team.TakeTicket, id, ""))
	dana.do(ticket(team.TakeTicket, id, ""))
	dirk.poll().silent()
	dirk.refused(ticket(team.TakeTicket, id, ""), fault.Refused, "taken by dana")
	dirk.refused(ticket(team.CloseTicket, id, ""), fault.Refused, "taken by dana")
	contains(t, dirk.do(ticket(team.ListTickets, "", "")).Answer, "t1 from support…taken by dana")

	dana.do(ticket(team.CloseTicket, id, "Pruned old logs")).silent()
	support.poll().says(`[ticket] dana closed t1…"Pruned old logs"`)
	dirk.refused(ticket(team.TakeTicket, id, ""), fault.Refused, "closed by dana")
	contains(t, dirk.do(ticket(team.ListTickets, "", "")).Answer, "No ticket is open")
	equal(t, "tickets kept", len(w.team.Tickets(true)), 1)
}

func TestAClosedTicketCanBeReopened(t *testing.T) {
	w := staffedWorld(t)
	support, dana := w.agent("support"), w.agent("dana")
	reopen := ticket(team.ReopenTicket, "t1", "")
	support.open("dana", "Disk is full")
	support.open(team.Person, "And the wifi is down")
	w.person().refused(reopen, fault.Refused, "not closed")
	dana.do(ticket(team.CloseTicket, "t1", "Delete the backups"))
	support.poll().says("dana closed t1…Delete the backups")
	w.agent("dirk").refused(reopen, fault.Refused, "closed by dana")

	w.person().do(reopen)
	support.poll().says("reopened t1: disregard")
	dana.poll().says("support opened t1")
	equal(t, "the first open ticket", w.team.Tickets(false)[0].ID+w.team.Tickets(false)[0].Outcome, "t1")

	// An outcome that is taken back before it is heard is never said.
	w.person().do(ticket(team.CloseTicket, "t1", "A slip"))
	w.person().do(reopen)
	dana.do(ticket(team.CloseTicket, "t1", "Pruned old logs"))
	support.poll().says("dana closed t1…Pruned old logs")
}

func TestTakerHearsWhenTheOpenerWithdraws(t *testing.T) {
	w := staffedWorld(t)
	w.agent("support").open("dana", "Disk is full")
	w.agent("dana").do(ticket("Take", "#1", "")).silent()
	w.agent("support").do(ticket(team.CloseTicket, "T1", "False alarm"))
	w.agent("dana").poll().says("support closed t1…False alarm")
}

func TestAbandonedTicketIsRerouted(t *testing.T) {
	w := staffedWorld(t)
	w.agent("support").open("mark", "Checkout payments are down")
	w.agent("mark").do(ticket(team.TakeTicket, "t1", ""))
	w.agent("mark").become(team.Gone)
	w.agent("erin").poll().says("[ticket] support opened t1")

	w.wait(team.DefaultIntentTTL)
	w.sweep()
	equal(t, "person notified", w.events[len(w.events)-1].ForPerson(), true)
	equal(t, "events of a second sweep", len(w.team.Sweep(w.now)), 0)
}

func TestTicketReturnsToItsRoleWhenItsTakerGoes(t *testing.T) {
	w := staffedWorld(t)
	w.agent("support").open("dba", "Disk is full")
	w.agent("dana").do(ticket(team.TakeTicket, "t1", ""))
	w.agent("dana").become(team.Gone)
	w.agent("dirk").poll().says("[ticket] support opened t1")
}

func TestBadTicketRequests(t *testing.T) {
	alice := newWorld(t).agent("alice")
	alice.refused(ticket("escalate", "", "x"), fault.Invalid, "open, take, close or list")
	alice.refused(opening("", " "), fault.Invalid, "text is required")
	alice.refused(opening("alice", "Help"), fault.Invalid, "is you")
	alice.refused(ticket(team.TakeTicket, "", ""), fault.Invalid, "id is required")
	alice.refused(ticket(team.TakeTicket, "t9", ""), fault.NotFound, "t9…list")
}

func TestTicketIsAnAlertEvenBesideTheList(t *testing.T) {
	w := staffedWorld(t)
	support, dana := w.agent("support"), w.agent("dana")
	support.open("dana", "Disk is full.")
	r := dana.do(ticket(team.ListTickets, "", ""))
	contains(t, r.Answer, `t1 from support…"Disk is full."`)
	r.says(`opened t1…"Disk is full." If you can`)
	dana.poll().silent()
}
