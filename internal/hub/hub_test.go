package hub_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func by(agent team.Name, c team.Call) team.Call {
	c.Who.Name = agent
	return c
}

func nth(i int) team.Name { return team.Name(fmt.Sprint("agent-", i)) }

// together runs f for each of n callers at once.
func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

func statusOf(t *testing.T, h *hubtest.Hub, teamName string) hub.Status {
	t.Helper()
	s, err := h.Status(t.Context(), teamName)
	check(t, err)
	return s
}

// storedTexts returns the texts of a team's stored events of one kind.
func storedTexts(t *testing.T, h *hubtest.Hub, teamName string, kind team.EventKind) (texts []string) {
	t.Helper()
	events, err := h.Store.After(t.Context(), teamName, 0, 1_000_000)
	check(t, err)
	for _, e := range events {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func TestOneTakerWins(t *testing.T) {
	t.Parallel()
	const takers = 32
	h := hubtest.New(t, hub.Options{})
	for range 5 {
		id := h.Do("opener", hubtest.Ticket(team.OpenTicket, "", "renew the certificate")).ID
		errs := make([]error, takers)
		together(takers, func(i int) {
			_, errs[i] = h.Call(t.Context(), team.Default, by(nth(i), hubtest.Ticket(team.TakeTicket, id, "")))
		})
		winner := slices.Index(errs, nil)
		for i, err := range errs {
			if i != winner &&
				(fault.KindOf(err) != fault.Refused ||
					!strings.Contains(err.Error(), "taken by "+string(nth(winner))+":")) {
				t.Errorf("%s: %v; want to be told that %s has %s", nth(i), err, nth(winner), id)
			}
		}
		h.Restart()
		if tickets := statusOf(t, h, team.Default).Tickets; tickets[len(tickets)-1].Taker != nth(winner) {
			t.Errorf("after a restart, tickets = %+v; want %s with %s", tickets, id, nth(winner))
		}
	}
}

func TestOfTwoAtOnceOneIsToldInItsReply(t *testing.T) {
	t.Parallel()
	const pairs = 40
	h := hubtest.New(t, hub.Options{})
	replies := make([]team.Reply, 2*pairs)
	together(len(replies), func(i int) {
		var err error
		replies[i], err = h.Call(t.Context(), fmt.Sprint("team-", i/2), by(nth(i), hubtest.Edit("a.go")))
		if err != nil {
			t.Error(err)
		}
	})
	for pair := range slices.Chunk(replies, 2) {
		alerts := slices.Concat(pair[0].Alerts, pair[1].Alerts)
		if len(alerts) != 1 || !strings.HasPrefix(alerts[0], "[overlap]") {
			t.Errorf("%s and %s were told %q", pair[0].Agent, pair[1].Agent, alerts)
		}
	}
}

func TestEventsAreStoredBeforeTheReplyAndObservedInOrder(t *testing.T) {
	t.Parallel()
	var observed []team.Event
	h := hubtest.New(
		t,
		hub.Options{OnCommit: func(_ string, events []team.Event) { observed = append(observed, events...) }},
	)
	together(32, func(i int) {
		text := fmt.Sprint("finding ", i)
		_, err := h.Call(t.Context(), team.Default, by(nth(i), hubtest.Note(text)))
		stored, _ := h.Store.After(t.Context(), team.Default, 0, 1_000)
		if err != nil || !slices.ContainsFunc(stored, func(e team.Event) bool { return e.Text == text }) {
			t.Errorf("%q is not stored when its call returns (%v)", text, err)
		}
	})
	h.Restart()
	stored, err := h.Store.After(t.Context(), team.Default, 0, 1_000)
	check(t, err)
	if diff := cmp.Diff(stored, observed); diff != "" {
		t.Errorf("events (-stored +observed):\n%s", diff)
	}
}

func TestAlertsLastUntilCarried(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	h.Do("bob", team.Call{})
	h.Do("alice", hubtest.Message("bob", "lunch?"))
	collect := func(when string, want int) team.Receipt {
		t.Helper()
		reply, err := h.Call(t.Context(), team.Default, by("bob", team.Call{}))
		if err != nil || len(reply.Alerts) != want {
			t.Fatalf("%s: alerts = %q, %v; want %d", when, reply.Alerts, err, want)
		}
		return reply.Receipt
	}
	receipt := collect("at first", 1)
	collect("while it is leased", 0)
	check(t, h.Settle(t.Context(), team.Default, receipt, false))
	collect("when it was not carried", 1)
	h.Restart()
	check(t, h.Settle(t.Context(), team.Default, collect("after a restart", 1), true))
	h.Restart()
	collect("when it was carried", 0)
}

func TestRetryAcrossARestartIsStoredOnce(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	call := hubtest.Note("prices are in cents")
	call.ID = "first-try"
	first := h.Do("alice", call)
	h.Restart()
	again := h.Do("alice", call)
	notes := storedTexts(t, h, team.Default, team.Shared)
	if again.ID != first.ID || len(notes) != 1 {
		t.Errorf("the retry gave %s after %s, and notes %q", again.ID, first.ID, notes)
	}
}

func TestCloseUnderLoadKeepsItsWord(t *testing.T) {
	t.Parallel()
	const callers = 8
	h := hubtest.New(t, hub.Options{})
	acknowledged := make([][]string, callers)
	together(callers, func(i int) {
		for n := 0; ; n++ {
			if i == 0 && n == 10 {
				h.Close()
			}
			text := fmt.Sprint("finding ", i, "-", n)
			if _, err := h.Call(t.Context(), team.Default, by(nth(i), hubtest.Note(text))); err != nil {
				if fault.KindOf(err) != fault.Unavailable {
					t.Error(err)
				}
				return
			}
			acknowledged[i] = append(acknowledged[i], text)
		}
	})
	wantSameTexts(t, slices.Concat(acknowledged...), storedTexts(t, h, team.Default, team.Shared))
}

func wantSameTexts(t *testing.T, acknowledged, stored []string) {
	t.Helper()
	slices.Sort(acknowledged)
	slices.Sort(stored)
	if diff := cmp.Diff(acknowledged, stored); diff != "" || len(stored) == 0 {
		t.Errorf("%d stored (-acknowledged +stored):\n%s", len(stored), diff)
	}
}

func TestForgetTeam(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	_, err := h.Call(t.Context(), "other", by("carol", hubtest.Note("stays")))
	check(t, err)
	h.Do("alice", hubtest.Note("goes"))
	h.Do("alice", hubtest.Ticket(team.OpenTicket, "", "goes too"))
	if others := statusOf(t, h, "other").OtherTeams; len(others) != 1 || others[0].Name != team.Default {
		t.Errorf("other teams = %+v, want the default one", others)
	}

	check(t, h.ForgetTeam(t.Context(), team.Default))
	if err := h.ForgetTeam(t.Context(), team.Default); fault.KindOf(err) != fault.NotFound {
		t.Errorf("forgetting it again: %v", err)
	}
	if s := statusOf(t, h, "other"); s.Notes != 1 || len(s.OtherTeams) > 0 {
		t.Errorf("the other team's status = %+v", s)
	}
	h.Do("bob", hubtest.Note("a new start"))
	h.Restart()
	if s := statusOf(t, h, team.Default); s.Notes != 1 || len(s.Tickets) > 0 || len(s.Agents) != 1 {
		t.Errorf("status = %+v, want only bob and his note", s)
	}
}

func TestForgetTeamUnderLoad(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	together(8, func(i int) {
		for n := range 20 {
			_, err := h.Call(t.Context(), team.Default, by(nth(i), hubtest.Note(fmt.Sprint("finding ", i, "-", n))))
			if i == 0 && n%5 == 0 && err == nil {
				err = h.ForgetTeam(t.Context(), team.Default)
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	before := statusOf(t, h, team.Default).Notes
	h.Restart()
	if after := statusOf(t, h, team.Default).Notes; after != before || after == 0 {
		t.Errorf("%d notes in memory, and %d in the store", before, after)
	}
}

func TestLimitsOnTeams(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t, hub.Options{})
	for name, want := range map[string]fault.Kind{
		"": fault.Invalid, "a b": fault.Invalid, "\x1b[2J": fault.Invalid, strings.Repeat("x", 65): fault.Limit,
	} {
		if _, err := h.Call(t.Context(), name, by("alice", team.Call{})); fault.KindOf(err) != want {
			t.Errorf("team %q: %v, want %s", name, err, want)
		}
	}
	look := func(i int) error {
		return h.Log(t.Context(), fmt.Sprint("team-", i), hub.LogQuery{}, func([]team.Event) error { return nil })
	}
	for i := range hub.MaxTeams {
		check(t, look(i))
	}
	limit := fmt.Sprint(hub.MaxTeams)
	if err := look(hub.MaxTeams); fault.KindOf(err) != fault.Limit || !strings.Contains(err.Error(), limit) {
		t.Errorf("one team too many: %v", err)
	}
	check(t, look(0))
}
