package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// storedTexts counts the texts in the default team's whole log.
func storedTexts(m *huddletest.Machine) map[string]int {
	texts := make(map[string]int)
	for _, e := range huddletest.JSON[team.Event](m, m.Home, "log", "--all") {
		texts[e.Text]++
	}
	return texts
}

// writeUntilLost sends notes, messages and tickets in turn until the hub is lost,
// and returns the texts that were acknowledged.
func writeUntilLost(t *testing.T, a *mcptest.Agent, prefix string, count *atomic.Int64) (acknowledged []string) {
	t.Helper()
	const most = 150 // keeps the team within its limits, however late the kill comes
	for n := range most {
		tool := []string{"share_context", "send_message", "ticket"}[n%3]
		text := fmt.Sprintf("%s-%s-%d", tool, prefix, n)
		r, err := a.Try(
			tool,
			[]mcptest.Args{
				{"content": text}, {"to": "away", "text": text}, {"action": "open", "to": "person", "text": text},
			}[n%3],
		)
		if err != nil {
			break
		}
		if count.Add(1); !r.OK {
			t.Errorf("%s: %s", tool, r.Error)
			break
		}
		acknowledged = append(acknowledged, text)
	}
	return acknowledged
}

func TestKillUnderLoadLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	const rounds, writers, callsEach = 3, 6, 20
	m := huddletest.New(t)
	var acknowledged []string
	for round := range rounds {
		h := m.Serve()
		if round == 0 {
			h.Agent("away").Edit("a.go")
			h.Agent("intruder").Edit("a.go")
		}
		var (
			agents [writers]*mcptest.Agent
			texts  [writers][]string
			count  atomic.Int64
			wg     sync.WaitGroup
		)
		for i := range agents {
			agents[i] = h.Agent(fmt.Sprint("writer-", i))
		}
		for i, a := range agents {
			wg.Go(func() { texts[i] = writeUntilLost(t, a, fmt.Sprint(round, "-", i), &count) })
		}
		testbed.Eventually(t, "the load is on", func() bool { return count.Load() >= writers*callsEach })
		h.Kill()
		wg.Wait()
		acknowledged = append(acknowledged, slices.Concat(texts[:]...)...)
	}

	away, stored := m.Serve().Agent("away"), storedTexts(m)
	var told mcptest.Result
	for r := away.Ask("any news?"); len(r.Alerts) > 0; r = away.Ask("any news?") {
		told.Alerts = append(told.Alerts, r.Alerts...)
	}
	for _, text := range acknowledged {
		if stored[text] != 1 || strings.HasPrefix(text, "send_message") && !told.Told(`"`+text+`"`) {
			t.Errorf("%s is stored %d times, or was not delivered", text, stored[text])
		}
	}
	if !told.Told("[overlap] intruder") {
		t.Error("the overlap from before the first kill was not delivered")
	}
}

func TestFullDiskRefusesWritesAndAnswersReads(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	h := m.ServeWith(m.Command(m.Home, "sh", "-c", "ulimit -f 600 && exec huddle serve --json"))
	alice := h.Agent("alice")
	alice.Call("share_context", mcptest.Args{"content": "prices are in cents"})
	var (
		acknowledged []string
		refused      string
	)
	for refused == "" {
		text := fmt.Sprint(len(acknowledged), strings.Repeat(" ballast", 1_000))
		switch r, err := alice.Try("share_context", mcptest.Args{"content": text}); {
		case err != nil || len(acknowledged) > 500 || !r.OK && !strings.Contains(r.Error, "nothing was stored"):
			t.Fatalf("after %d notes: %+v, %v", len(acknowledged), r, err)
		case r.OK:
			acknowledged = append(acknowledged, text)
		default:
			refused = text
		}
	}

	for _, a := range []*mcptest.Agent{alice, h.Agent("newcomer")} {
		if r := a.Ask("what are prices in?"); !strings.Contains(r.Answer, "cents") {
			t.Errorf("answer = %q", r.Answer)
		}
	}
	if notes := teamStatus(m, m.Home).Notes; notes != 1+len(acknowledged) {
		t.Errorf("status counts %d notes, want %d", notes, 1+len(acknowledged))
	}
	wantOutcome(t, m.Huddle(m.Home, "log", "--all"), 0, "prices are in cents")

	h.Kill()
	m.Serve().Agent("alice").Call("share_context", mcptest.Args{"content": "there is room again"})
	stored := storedTexts(m)
	if stored[refused] > 0 || slices.ContainsFunc(acknowledged, func(text string) bool { return stored[text] != 1 }) {
		t.Errorf("the refused note is stored %d times, or an acknowledged one is missing", stored[refused])
	}
}
