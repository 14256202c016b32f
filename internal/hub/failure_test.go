package hub_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

// poison makes the commit of any event that says "poison" fail.
const poison = `CREATE TRIGGER poison BEFORE INSERT ON events WHEN new.body LIKE '%poison%'
	BEGIN SELECT raise(ABORT, 'disk is full'); END`

func TestFailedCommitLeavesNoTraceAndReadsGoOn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{OnCommit: func(_ string, events []team.Event) {
			if slices.ContainsFunc(events, func(e team.Event) bool { return e.Agent == "poisoner" }) {
				t.Errorf("events that were not stored were observed: %+v", events)
			}
		}})
		h.Do("alice", hubtest.Edit("a.go"))
		h.Do("bob", hubtest.Note("prices are in cents"))
		h.Do("bob", hubtest.Message("alice", "lunch?"))
		h.Exec(poison)

		for _, c := range []team.Call{
			hubtest.Edit("a.go"), hubtest.Note("prices are in euros"),
			hubtest.Message("alice", "no lunch"), hubtest.Ticket(team.OpenTicket, "", "fix a.go"),
		} {
			time.Sleep(time.Minute)
			reply, err := h.Call(t.Context(), team.Default, by("poisoner", c))
			if fault.KindOf(err) != fault.Unavailable || !strings.Contains(err.Error(), "nothing was stored") ||
				len(reply.Alerts) > 0 {
				t.Errorf("%+v = %+v, %v; want a refusal", c, reply, err)
			}
		}
		// Writes are first refused outright, and later tried.
		for _, wait := range []time.Duration{0, time.Minute} {
			time.Sleep(wait)
			reply, err := h.Call(t.Context(), team.Default, by("poisoner", team.Call{Question: "what are prices in?"}))
			if err != nil || !strings.Contains(reply.Answer, "cents") || strings.Contains(reply.Answer, "euros") {
				t.Errorf("answer = %q, %v", reply.Answer, err)
			}
		}
		if s := statusOf(t, h, team.Default); len(s.Agents) != 2 || s.Notes != 1 || len(s.Tickets) > 0 {
			t.Errorf("status = %+v", s)
		}

		time.Sleep(time.Minute)
		reply := h.Do("alice", hubtest.Note("writing works again"))
		if reply.ID != "n2" || len(reply.Alerts) != 1 || !strings.Contains(reply.Alerts[0], "lunch?") {
			t.Errorf("reply = %+v, want the second note and only bob's message", reply)
		}
	})
}

// Calls that share a commit with one that fails, or build on it, must fail too.
func TestStoredIsExactlyWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const callers, teams = 12, 2
		h := hubtest.New(t, hub.Options{})
		h.Exec(poison)
		acknowledged := make([][]string, callers)
		together(callers, func(i int) {
			for n := range 40 {
				text := fmt.Sprint("finding ", i, "-", n)
				if (n+i)%13 == 12 {
					text += " with poison"
				}
				call := by(nth(i), hubtest.Note(text))
				if _, err := h.Call(t.Context(), fmt.Sprint("team-", i%teams), call); err == nil {
					acknowledged[i] = append(acknowledged[i], text)
				} else {
					time.Sleep(2 * time.Second)
				}
			}
		})
		var stored []string
		for i := range teams {
			name := fmt.Sprint("team-", i)
			texts := storedTexts(t, h, name, team.Shared)
			if notes := statusOf(t, h, name).Notes; notes != len(texts) {
				t.Errorf("%s has %d notes in memory and %d in the store", name, notes, len(texts))
			}
			stored = append(stored, texts...)
		}
		wantSameTexts(t, slices.Concat(acknowledged...), stored)
	})
}

func TestFailedForgetKeepsTheTeam(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	h.Do("alice", hubtest.Note("prices are in cents"))
	h.Exec(`CREATE TRIGGER keep BEFORE DELETE ON teams BEGIN SELECT raise(ABORT, 'disk is full'); END`)
	if err := h.ForgetTeam(t.Context(), team.Default); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("ForgetTeam: %v", err)
	}
	if s := statusOf(t, h, team.Default); s.Notes != 1 {
		t.Errorf("status = %+v, want the note", s)
	}
}
