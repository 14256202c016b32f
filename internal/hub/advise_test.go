package hub_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

func TestForgettingANoteTakesItOutOfTheModelsWords(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{})
		advise := func(v team.Advice) error { _, err := h.Advise(t.Context(), team.Default, v); return err }
		tell := func(to team.Name, note, against, text string) {
			check(
				t,
				advise(
					team.Advice{
						Alert: &team.AdvisedAlert{To: to, Kind: team.Context, Note: note, Against: against, Text: text},
					},
				),
			)
		}
		h.Do("bob", team.Call{})
		h.Do("carol", team.Call{})
		h.Do("alice", hubtest.Note("the word is quokka"))
		h.Do("alice", hubtest.Note("there is no word"))
		tell("bob", "n1", "", "Say quokka.")
		h.Do("bob", team.Call{})
		tell("carol", "n2", "", "This stays.")
		tell("carol", "n2", "n1", "But it is quokka.")
		check(t, advise(team.Advice{Ticket: &team.AdvisedTicket{Source: "n1", Text: "Change quokka."}}))
		check(t, advise(team.Advice{Memory: new("alice said quokka")}))
		time.Sleep(team.VerdictWindow + time.Minute) // for a snapshot, and bob's verdict
		told, err := h.Alerts(t.Context(), team.Default, "bob", 1)
		check(t, err)
		check(
			t,
			h.Refine(
				t.Context(),
				team.Default,
				team.Refinement{Alert: told[0].ID, Verdict: team.ActedOn, Grounds: "said quokka"},
			),
		)

		h.Do(team.Person, team.Call{Forget: "n1"})
		late := team.Advice{Through: told[0].ID, Memory: new("quokka again")}
		if err := advise(late); fault.KindOf(err) != fault.Refused {
			t.Errorf("a batch from before was remembered: %v", err)
		}
		h.Restart()
		events, err := h.Store.After(t.Context(), team.Default, 0, 100)
		check(t, err)
		tickets, err := h.Tickets(t.Context(), team.Default, true)
		check(t, err)
		left, err := json.Marshal([]any{events, tickets})
		check(t, err)
		if strings.Contains(string(left), "quokka") {
			t.Errorf("the note is still in %s", left)
		}
		if alerts := h.Do(
			"carol",
			team.Call{},
		).Alerts; len(alerts) != 1 ||
			!strings.Contains(alerts[0], "This stays.") {
			t.Errorf("carol is told %q, want only the advice on the other note", alerts)
		}
		if teams, err := h.Store.Teams(t.Context()); err != nil || teams[0].Unsaved > 3 {
			t.Errorf("teams = %+v, %v: want the snapshot with the memory replaced", teams, err)
		}
	})
}
