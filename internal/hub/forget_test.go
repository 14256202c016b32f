package hub_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/testbed/hubtest"
)

// allThatIsKept returns a team's stored events, its tickets and its state, as text.
func allThatIsKept(t *testing.T, h *hubtest.Hub) string {
	t.Helper()
	events, err := h.Store.After(t.Context(), team.Default, 0, 10_000)
	check(t, err)
	loaded, _, err := h.Store.Load(t.Context(), team.Default, rules.Options{})
	check(t, err)
	text, err := json.Marshal([]any{events, loaded.Tickets(true)})
	check(t, err)
	snapshot, err := loaded.Snapshot()
	check(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(snapshot))
	check(t, err)
	state, err := io.ReadAll(unzipped)
	check(t, err)
	return string(text) + string(state)
}

// lastEvent returns the id of the team's latest event of a kind.
func lastEvent(t *testing.T, h *hubtest.Hub, kind team.EventKind) string {
	t.Helper()
	events, err := h.Store.After(t.Context(), team.Default, 0, 10_000)
	check(t, err)
	events = slices.DeleteFunc(events, func(e team.Event) bool { return e.Kind != kind })
	return fmt.Sprint(events[len(events)-1].Seq)
}

func TestForgettingLeavesNoCopyAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	advise := func(h *hubtest.Hub, v team.Advice) {
		_, err := h.Advise(t.Context(), team.Default, v)
		check(t, err)
	}
	// Each makes something with the given word in it, and returns an id to forget it by.
	makers := map[string]func(h *hubtest.Hub, word string) string{
		"message, by its id": func(h *hubtest.Hub, word string) string {
			h.Do("alice", hubtest.Message(team.Everyone, "use "+word))
			return "m" + lastEvent(t, h, team.Sent)
		},
		"message, by an alert": func(h *hubtest.Hub, word string) string {
			h.Do("alice", hubtest.Message(team.Everyone, "use "+word))
			return lastEvent(t, h, team.Raised)
		},
		"message to the person": func(h *hubtest.Hub, word string) string {
			h.Do("alice", hubtest.Message(team.Person, "use "+word))
			return lastEvent(t, h, team.Sent)
		},
		"closed ticket": func(h *hubtest.Hub, word string) string {
			open := team.TicketRequest{Action: team.OpenTicket, To: "bob", Text: "try " + word}
			id := h.Do("alice", team.Call{Ticket: &open}).ID
			h.Do("bob", hubtest.Ticket(team.CloseTicket, id, "tried "+word))
			return id
		},
		"ticket from a note": func(h *hubtest.Hub, word string) string {
			h.Do("alice", hubtest.Note("URGENT: I am blocked by "+word+", can someone please help?"))
			tickets, err := h.Tickets(t.Context(), team.Default, true)
			check(t, err)
			return tickets[len(tickets)-1].ID
		},
		"stale alert": func(h *hubtest.Hub, word string) string {
			change := []conflict.Hunk{{Start: 1, End: 1, Lines: []string{word}}}
			h.Do("bob", team.Call{Stale: []team.Stale{{Checkout: "/shop", Path: "a.go", Hunks: change}}})
			return lastEvent(t, h, team.Raised)
		},
		"outcome of a task": func(h *hubtest.Hub, word string) string {
			const task = team.TaskPrefix + "1"
			h.Do("bob", team.Call{Outcome: &team.Outcome{Task: task, State: "completed", Text: word}})
			return task
		},
		"note that the model repeats elsewhere": func(h *hubtest.Hub, word string) string {
			id := h.Do("alice", hubtest.Note("The door opens to "+word)).ID
			advise(
				h,
				team.Advice{
					Alert: &team.AdvisedAlert{To: "bob", Kind: team.Duplicate, With: "alice", Text: "Ask of " + word},
				},
			)
			advise(h, team.Advice{Ticket: &team.AdvisedTicket{Source: "carol", Text: "Rotate " + word + " now"}})
			return id
		},
	}
	for name, create := range makers {
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 0))
			h := hubtest.New(t, hub.Options{})
			everyoneCalls := func() (alerts string) {
				for _, agent := range []team.Name{"alice", "bob", "carol"} {
					alerts += strings.Join(h.Do(agent, team.Call{}).Alerts, "\n")
				}
				return alerts
			}
			everyoneCalls()
			h.Do("alice", hubtest.Message("carol", "before11"))
			id := create(h, "secret42")
			h.Do("alice", hubtest.Message("carol", "after22"))
			if random.IntN(2) == 0 {
				everyoneCalls()
			}
			if random.IntN(2) == 0 {
				h.Restart()
			}
			if !strings.Contains(allThatIsKept(t, h), "secret42") {
				t.Fatalf("%s: nothing was stored", name)
			}

			h.Do(team.Person, team.Call{Forget: id})
			kept := everyoneCalls() + allThatIsKept(t, h)
			if strings.Contains(kept, "secret42") || !strings.Contains(kept, "before11") ||
				!strings.Contains(kept, "after22") {
				t.Errorf("%s, seed %d: want only that gone from %s", name, seed, kept)
			}
			h.Restart()
			if next := h.Do("alice", hubtest.Ticket(team.OpenTicket, "", "something else")).ID; next == id {
				t.Errorf("%s: the id %s was used again", name, id)
			}
		}
	}
}

func TestOnlyItsOwnPersonForgetsAMessage(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	h.Do("alice", hubtest.Message(team.Person, "hello"))
	id := lastEvent(t, h, team.Sent)
	forget := func(member, id string) fault.Kind {
		who := team.Who{Person: true, Profile: team.Profile{Member: member}}
		_, err := h.Call(t.Context(), team.Default, team.Call{Who: who, Forget: id})
		return fault.KindOf(err)
	}
	if got := forget("ann", id); got != fault.Refused {
		t.Errorf("a member forgetting the owner's message: %v", got)
	}
	h.Do(team.Person, team.Call{Forget: id})
	for _, id := range []string{id, "m1", "999", "t1", "n1", "x"} {
		if got := forget("", id); got != fault.NotFound {
			t.Errorf("forgetting %s: %v, want it not found", id, got)
		}
	}
}
