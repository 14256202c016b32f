//go:build e2e && unix

package postgres

import (
	"bufio"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/hub"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestCollisionsAcrossReplicas(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	const teams = 12
	for n := range teams { // each is new, so the replicas also race to lead it
		var (
			name    = fmt.Sprint("team-", n)
			agents  = []string{"alice", "bob"}
			results [2]mcptest.Result
			edits   errgroup.Group
		)
		for i, agent := range agents {
			edits.Go(func() (err error) {
				results[i], err = f.try(f.replicas[i].url, name, agent, "report_activity", edit("cart.go"))
				return err
			})
		}
		check(t, edits.Wait())
		for i, agent := range agents {
			next := f.call(f.url, name, agent, "report_activity", edit(agent+".go"))
			if other := agents[1-i]; !results[i].Told("[overlap]", other) && !next.Told("[overlap]", other) {
				t.Errorf("in %s, %s was told %q and then %q", name, agent, results[i].Alerts, next.Alerts)
			}
		}
	}
	wantAll := func(r *replica) {
		t.Helper()
		if s := huddletest.JSON[hub.Status](r.Machine, r.Home, "status", "--team", "team-0")[0]; len(s.Agents) != 2 ||
			len(s.OtherTeams) != teams-1 {
			t.Errorf("status has %d agents, and the other teams %v", len(s.Agents), s.OtherTeams)
		}
	}
	wantAll(f.replicas[0])
	wantAll(f.replicas[1])
	f.add()
	testbed.Eventually(t, "a new replica has its share", func() bool {
		return value(t, f.db,
			`SELECT string_agg(n::text, ' ') FROM (SELECT count(*) AS n FROM leads GROUP BY term) AS led`) == "4 4 4"
	})
	f.replicas[0].hub.Kill()
	wantAll(f.replicas[1]) // though most are now in no replica's memory
}

// stream opens one, and returns what reads it up to a line with the given text, or
// to its end for "".
func stream(t *testing.T, req *http.Request) (until func(text string)) {
	t.Helper()
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	lines := bufio.NewScanner(resp.Body)
	return func(text string) {
		t.Helper()
		var seen []string
		for lines.Scan() {
			if seen = append(seen, lines.Text()); text != "" && strings.Contains(lines.Text(), text) {
				return
			}
		}
		if text != "" {
			t.Fatalf("the stream (%s) ended without %q:\n%s", resp.Status, text, strings.Join(seen, "\n"))
		}
	}
}

func (f *fleet) a2a(r *replica, teamName, method, params string) *http.Request {
	return f.request(http.MethodPost, r.url+"/a2a/fake", f.token, teamName,
		fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
}

// hang starts a task that goes on until it is canceled, and returns its id.
func (f *fleet) hang(r *replica, teamName string) string {
	f.t.Helper()
	stream(
		f.t,
		f.a2a(r, teamName, "SendStreamingMessage",
			`{"message":{"messageId":"`+rand.Text()+`","role":"ROLE_USER","parts":[{"text":"hang"}]}}`),
	)(
		"hanging",
	)
	return huddletest.JSON[bridge.Page](r.Machine, r.Home, "tasks")[0].Tasks[0].ID
}

func TestATaskIsFoundFromEveryReplica(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	first, second := f.replicas[0], f.replicas[1]
	f.call(first.url, "shop", "alice", "report_activity", edit("cart.go"))
	f.call(second.url, "", "alice", "report_activity", edit("cart.go"))

	id := f.hang(second, "shop") // so it runs on the first
	third := f.add()             // which must leave it alone
	until := stream(t, f.a2a(third, "", "SubscribeToTask", `{"id":"`+id+`"}`))
	until("TASK_STATE_WORKING")
	third.Run(third.Home, "huddle", "tasks", "cancel", id)
	until("TASK_STATE_CANCELED")
	recall := mcptest.Args{"peer": "fake", "prompt": "recall"}
	if got := f.call(third.url, "shop", "alice", "ask_peer", recall); got.Answer != "recall;" {
		t.Errorf("ask_peer gave %+v", got)
	}

	id = f.hang(second, "shop")
	until = stream(t, f.a2a(second, "", "SubscribeToTask", `{"id":"`+id+`"}`))
	until("TASK_STATE_WORKING")
	first.hub.Kill()
	until("the hub ended before the task did")
}

func TestTokensHoldOnEveryReplica(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	first, second := f.replicas[0], f.replicas[1]
	want := func(r *replica, token, path string, status int) {
		t.Helper()
		got, body, err := fetch(f.request(http.MethodPost, r.url+path, token, "", `{}`))
		if got != status || err != nil {
			t.Errorf("%s: %d %s, %v; want %d", path, got, body, err, status)
		}
	}
	owner := second.Read(config.OwnerToken)
	want(first, owner, "/v1/status", http.StatusOK)
	want(first, second.Read(config.BridgeToken), "/a2a/fake", http.StatusOK)
	want(first, second.Read(config.BridgeToken), "/v1/status", http.StatusForbidden)
	want(first, second.Read(config.MCPToken), "/a2a/fake", http.StatusForbidden)

	token := second.Run(second.Home, "huddle", "token", "create", "carol", "--team", "shop")
	want(first, token, "/v1/status", http.StatusOK) // and so it leads the team
	want(second, token, "/v1/forget", http.StatusForbidden)
	carol := mcptest.Connect(t,
		mcptest.SSE(f.url+"/sse", map[string]string{"Authorization": "Bearer " + token, "X-Huddle-Agent": "main"}),
		mcptest.Options{})
	carol.Edit("cart.go")
	got := f.call(second.url, "shop", "alice", "report_activity", edit("cart.go"))
	if !got.Told("[overlap]", "carol/main") {
		t.Errorf("alice was told %q", got.Alerts)
	}
	carol.Await("[overlap]", "alice")
	until := stream(t, f.request(http.MethodPost, second.url+"/v1/log", token, "", `{"Follow":true}`))
	until("cart.go")
	first.Run(first.Home, "huddle", "token", "revoke", "carol")
	want(second, token, "/v1/status", http.StatusUnauthorized)
	until("")

	second.hub.Kill()
	want(first, owner, "/v1/status", http.StatusOK)
	check(t, os.Remove(second.State().Path(config.OwnerToken)))
	f.start(second)
	want(first, owner, "/v1/status", http.StatusUnauthorized)
	want(first, second.Read(config.OwnerToken), "/v1/status", http.StatusOK)

	// The replicas' own listener takes no token, and no certificate but theirs.
	stranger := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	defer stranger.CloseIdleConnections()
	direct := f.request(http.MethodPost, "https://"+f.leader("shop")+"/v1/status", f.token, "", `{}`)
	if resp, err := stranger.RoundTrip(direct); err == nil {
		resp.Body.Close()
		t.Errorf("a caller with no certificate got %s", resp.Status)
	}
}

func TestAFrozenLeaderIsPutOut(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	frozen, other := f.replicas[0], f.replicas[1]
	f.call(frozen.url, "shop", "alice", "report_activity", edit("cart.go"))
	id := f.hang(frozen, "shop")
	check(t, frozen.hub.Cmd.Process.Signal(syscall.SIGSTOP))
	f.call(other.url, "shop", "bob", "share_context", mcptest.Args{"content": "prices are in cents"}) // it waits
	testbed.Eventually(t, "its task has failed",
		func() bool { return value(t, f.db, `SELECT state FROM tasks`) == "failed" })

	check(t, frozen.hub.Cmd.Process.Signal(syscall.SIGCONT))
	got := f.call(frozen.url, "shop", "alice", "query", mcptest.Args{"question": "prices in cents"})
	if !strings.Contains(got.Answer, "prices are in cents") {
		t.Errorf("once thawed, it answers %q", got.Answer)
	}
	testbed.Eventually(t, "it has let go of the task", func() bool {
		_, body, _ := fetch(f.a2a(frozen, "shop", "GetTask", `{"id":"`+id+`"}`))
		info, _ := frozen.Info()
		return !info.Busy && strings.Contains(body, "TASK_STATE_FAILED")
	})
	if got := value(t, f.db, `SELECT count(*) FROM events WHERE body LIKE '%in cents%'`); got != "1" {
		t.Errorf("the note is stored %s times", got)
	}
}

func TestAlertsOutlastACallerThatHangsUp(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	leader, edge := f.replicas[0], f.replicas[1]
	f.call(leader.url, "shop", "alice", "report_activity", edit("cart.go"))
	f.call(leader.url, "shop", "bob", "send_message", mcptest.Args{"to": "alice", "text": "leave the cart to me"})

	check(t, edge.hub.Cmd.Process.Signal(syscall.SIGSTOP)) // so that the caller is gone before it is answered
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", edge.hub.Addr)
	check(t, err)
	check(
		t,
		errors.Join(f.toolRequest(edge.url, "shop", "alice", "report_activity", edit("tax.go")).Write(conn),
			conn.Close()),
	)
	check(t, edge.hub.Cmd.Process.Signal(syscall.SIGCONT))
	f.call(edge.url, "shop", "bob", "report_activity", edit("vat.go"))
	testbed.Eventually(t, "alice is told", func() bool {
		return f.call(edge.url, "shop", "alice", "report_activity", edit("cart.go")).Told("leave the cart to me")
	})
}

func TestATeamMovesInFromSQLiteAndIsReplacedWhereItIsLed(t *testing.T) {
	t.Parallel()
	lone, f := huddletest.New(t), newFleet(t, 2)
	first, second := f.replicas[0], f.replicas[1]
	lone.Serve().AgentOf("shop", "alice").Call("share_context", mcptest.Args{"content": "prices are in cents"})
	token := lone.Run(lone.Home, "huddle", "token", "create", "carol", "--team", "shop")
	file := filepath.Join(lone.Home, "shop.backup")
	lone.Run(lone.Home, "huddle", "backup", file)

	f.call(second.url, "shop", "bob", "share_context", mcptest.Args{"content": "prices are in euros"})
	if got := first.Huddle(first.Home, "restore", file); got.Code != 3 || !strings.Contains(got.Stderr, "--replace") {
		t.Errorf("restoring over a team: %+v", got)
	}
	if got := lone.Huddle(lone.Home, "restore", "--replace", "--db", f.db, file); got.Code != 3 ||
		!strings.Contains(got.Stderr, "without --db") {
		t.Errorf("restoring behind a leader's back: %+v", got)
	}
	first.Run(first.Home, "huddle", "restore", "--replace", file)
	lone.Run(lone.Home, "huddle", "backup", "--db", f.db, file)
	lone.Run(lone.Home, "huddle", "restore", "--db", newDatabase(t), file)
	f.token = token
	for _, r := range f.replicas {
		if got := f.call(r.url, "", "main", "query",
			mcptest.Args{"question": "prices"}).Answer; !strings.Contains(got, "cents") ||
			strings.Contains(got, "euros") {
			t.Errorf("the restored team answers %q", got)
		}
	}
}
