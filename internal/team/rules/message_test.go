package rules_test

import (
	"fmt"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/view"
)

func TestMessageAddresses(t *testing.T) {
	for to, want := range map[team.Name]string{
		"bob": "[bob]", "@Bob": "[bob]", "reviewer": "[bob carol]", "ALL": "[bob carol dave]", "person": "[person]",
	} {
		w := newWorld(t)
		agents := []actor{
			w.join("alice", "reviewer"),
			w.join("bob", "reviewer"),
			w.join("carol", "Reviewer"),
			w.join("dave", ""),
		}
		equal(t, "sent to", fmt.Sprint(agents[0].send(to, "hello").To), want)
		var heard []team.Name
		if w.events[len(w.events)-1].ForPerson() {
			heard = append(heard, team.Person)
		}
		for _, a := range agents {
			if r := a.poll(); len(r.Alerts) > 0 {
				r.says(`[message] alice to …: "hello"`)
				heard = append(heard, r.Agent)
			}
			a.poll().silent()
		}
		equal(t, "heard by", fmt.Sprint(heard), want)
	}
}

func TestBadAddressSaysWhoIsThere(t *testing.T) {
	w := newWorld(t)
	w.as(team.Who{Person: true}).refused(message("bob", "hello"), fault.NotFound, "no agent is here")
	alice := w.agent("alice")
	alice.refused(message("all", "hello"), fault.NotFound, "share_context")
	bob := w.join("bob", "")
	alice.refused(message("bbo", "hello"), fault.NotFound, "bbo…bob")
	alice.refused(message("Alice", "hello"), fault.Invalid, "is you")
	alice.refused(message("@", "hello"), fault.Invalid, "to is required")
	bob.poll().silent()
}

func TestMessageWaitsForAnAgentThatHasGone(t *testing.T) {
	w := newWorld(t)
	w.join("bob", "").become(team.Gone)
	w.agent("alice").send("bob", "hello")
	w.wait(2 * team.Retention)
	w.sweep()
	w.agent("bob").poll().says(`alice to you (60 days ago): "hello"`)
}

func TestIdenticalMessagesAllArrive(t *testing.T) {
	w := newWorld(t)
	bob := w.join("bob", "")
	w.agent("alice").send("bob", "ping")
	w.agent("alice").send("bob", "ping")
	bob.poll().says("ping", "ping")
}

func TestRetriedCallTakesEffectOnce(t *testing.T) {
	for _, who := range []team.Who{{Name: "alice"}, {Person: true}} {
		w := newWorld(t)
		bob, sender := w.join("bob", ""), w.as(who)
		calls := []team.Call{
			message("bob", "hello"),
			note("Frozen."),
			opening("bob", "Help."),
			ticket(team.CloseTicket, "t1", ""),
		}
		for range 2 {
			for i, c := range calls {
				c.ID = fmt.Sprint("call", i)
				equal(t, "id", sender.do(c).ID, []string{"", "n1", "t1", "t1"}[i])
			}
			w.wait(time.Second)
		}
		bob.poll().says("hello")
		equal(t, "notes", view.Status(w.team.At(w.now)).Notes, 1)
	}
}

func TestRefusedCallCanBeRetriedUnderItsID(t *testing.T) {
	w := newWorld(t)
	c := message("bob", "hello")
	c.ID = "call"
	w.agent("alice").refused(c, fault.NotFound)
	bob := w.join("bob", "")
	w.agent("alice").do(c)
	bob.poll().says("hello")
}
