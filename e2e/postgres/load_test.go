//go:build e2e && unix

package postgres

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"huddle/internal/testbed"
	"huddle/internal/testbed/mcptest"
)

// Agents share numbered notes through the proxy while one thing after another fails.
// It is not parallel, since it restarts the server.
func TestNothingAcknowledgedIsLostOrStoredTwice(t *testing.T) {
	const agents, teams = 12, 6
	f := newFleet(t, 3)
	task := f.hang(f.replicas[2], "tasks")
	var (
		ctx, stop    = context.WithCancel(t.Context())
		callers      sync.WaitGroup
		acknowledged sync.Map
		progress     [agents]atomic.Int64
		failures     atomic.Int64
	)
	defer func() { stop(); callers.Wait() }()
	for agent := range agents {
		callers.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				mark := fmt.Sprintf("mark%dx%d", agent, n)
				teamName, name := fmt.Sprint("team-", agent%teams), fmt.Sprint("agent-", agent)
				if _, err := f.try(f.url, teamName, name, "share_context", mcptest.Args{"content": mark}); err != nil {
					t.Log(err)
					failures.Add(1)
				} else {
					acknowledged.Store(mark, true)
				}
				progress[agent].Add(1)
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	everyoneGoesOn := func() {
		for i := range progress {
			from := progress[i].Load()
			testbed.Eventually(t, "each agent has made more calls", func() bool { return progress[i].Load() > from+1 })
		}
	}
	// A replica leaves the proxy's turn first, so no call has an excuse to fail.
	everyoneGoesOn()
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		r := f.replicas[i]
		f.withdraw(r)
		everyoneGoesOn()
		check(t, r.hub.Cmd.Process.Signal(signal))
		r.hub.Wait()
		everyoneGoesOn()
		f.start(r)
	}
	server.Crash()
	testbed.Eventually(t, "a health check fails", func() bool {
		status, _, _ := fetch(f.request(http.MethodGet, f.url+"/healthz", "", "", ""))
		return status == http.StatusServiceUnavailable
	})
	check(t, server.Start(t.Context()))
	everyoneGoesOn()
	if failures.Load() > 0 {
		t.Errorf("%d calls failed", failures.Load())
	}
	if got := value(t, f.db, `SELECT state FROM tasks WHERE id = '`+task+`'`); got != "working" {
		t.Errorf("the task of a replica that lived through it all is %s", got)
	}
	f.replicas[2].hub.Kill() // with calls in its hands
	f.withdraw(f.replicas[2])
	everyoneGoesOn()
	stop()
	callers.Wait()

	stored := make(map[string]int)
	for _, mark := range regexp.MustCompile(`mark\d+x\d+`).FindAllString(value(t, f.db,
		`SELECT string_agg(body, '') FROM events WHERE kept = 2`), -1) {
		if stored[mark]++; stored[mark] > 1 {
			t.Errorf("%s is stored twice", mark)
		}
	}
	acknowledged.Range(func(mark, _ any) bool {
		if stored[mark.(string)] == 0 {
			t.Errorf("%s was acknowledged, and is lost", mark)
		}
		return true
	})
}
