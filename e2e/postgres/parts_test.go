//go:build e2e && unix

package postgres

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"huddle/internal/daemon/instance"
	"huddle/internal/proc"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestOnlyTheLeaderAsksTheModel(t *testing.T) {
	t.Parallel()
	var (
		mu    sync.Mutex
		asked = make(map[string][]string) // what each replica has sent
	)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		from := strings.Split(r.URL.Path, "/")[1]
		mu.Lock()
		asked[from] = append(asked[from], string(body))
		mu.Unlock()
		if from == "0" && strings.Contains(string(body), "in euros") {
			<-r.Context().Done() // so the batch is left undone
			return
		}
		fmt.Fprint(
			w,
			`{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"Nothing to do."}}],`+
				`"usage":{"prompt_tokens":9,"completion_tokens":3}}`,
		)
	}))
	t.Cleanup(model.Close)
	heard := func(from, text string) func() bool {
		return func() bool {
			mu.Lock()
			defer mu.Unlock()
			return slices.ContainsFunc(asked[from], func(body string) bool { return strings.Contains(body, text) })
		}
	}
	n := 0
	f := newFleet(t, 2, func(r *replica) {
		r.Setenv("HUDDLE_MODEL", "scripted")
		r.Setenv("HUDDLE_MODEL_PROVIDER", "openai")
		r.Setenv("HUDDLE_MODEL_URL", fmt.Sprint(model.URL, "/", n))
		n++
	})
	leader, other := f.replicas[0], f.replicas[1]
	f.call(leader.url, "shop", "alice", "update_intent", mcptest.Args{"intent": "rework the cart"})
	f.call(other.url, "shop", "bob", "share_context", mcptest.Args{"content": "prices are in euros"})
	testbed.Eventually(t, "the leader asks", heard("0", "in euros"))
	if heard("1", "")() {
		t.Error("a replica that does not lead the team asked the model")
	}
	check(t, leader.hub.Cmd.Process.Signal(syscall.SIGTERM))
	leader.hub.Wait()
	other.Run(other.Home, "huddle", "status", "--team", "shop") // which is no news
	testbed.Eventually(t, "the next leader takes the batch up", heard("1", "in euros"))
}

func TestADashboardSessionHoldsOnEveryReplica(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	first, second := f.replicas[0], f.replicas[1]
	f.call(first.url, "shop", "alice", "report_activity", edit("cart.go"))
	link := huddletest.JSON[struct{ URL string }](first.Machine, first.Home, "ui", "--team", "shop")[0].URL
	_, secret, _ := strings.Cut(link, "#link=")
	status, body, err := fetch(
		f.request(http.MethodPost, second.url+"/ui/api/enter", secret, "", `{"link":"`+secret+`"}`),
	)
	var entered struct{ Token string }
	if err != nil || json.Unmarshal([]byte(body), &entered) != nil || status != http.StatusOK {
		t.Fatalf("entering with %s: %d %s, %v", link, status, body, err)
	}
	until := stream(t, f.request(http.MethodPost, second.url+"/ui/api/live", entered.Token, "shop", `{"stream":true}`))
	until("cart.go")
	f.call(second.url, "shop", "bob", "report_activity", edit("tax.go"))
	until("tax.go")

	// The stream is open on one replica, and the person signs out on the other.
	request := f.request(http.MethodPost, second.url+"/ui/api/live", entered.Token, "shop", `{"stream":true}`)
	live, err := http.DefaultClient.Do(request)
	check(t, err)
	defer live.Body.Close()
	status, body, err = fetch(f.request(http.MethodPost, first.url+"/ui/api/sign-out", entered.Token, "", `{}`))
	if status != http.StatusOK {
		t.Fatalf("signing out: %d %s, %v", status, body, err)
	}
	for i := range 20 {
		f.call(first.url, "shop", "bob", "report_activity", edit(fmt.Sprintf("late-%d.go", i)))
	}
	if heard, _ := io.ReadAll(live.Body); strings.Contains(string(heard), "late-19.go") { // a cut may be an error
		t.Error("the stream was not cut")
	}
	for i, r := range f.replicas {
		status, _, _ = fetch(f.request(http.MethodPost, r.url+"/ui/api/session", entered.Token, "", `{}`))
		if status != http.StatusUnauthorized {
			t.Errorf("on replica %d, the ended session gets the status %d", i, status)
		}
	}
}

// Only the replica on an agent's machine can tell whether it is still there.
func TestAnAgentIsReapedByItsOwnStation(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	leader, other := f.replicas[0], f.replicas[1]
	f.call(leader.url, "shop", "alice", "report_activity", edit("cart.go"))
	root := other.Repo("shop", map[string]string{"cart.go": "package shop\n"})
	other.Run(root, "huddle", "init", "--client", "claude", "--team", "shop")
	other.Link("sleep")
	client := other.Start(other.Command(root, "sleep", "600"))

	hub := instance.Client(other.State())
	defer hub.Close()
	process, _ := proc.Find(client.Cmd.Process.Pid)
	profile := team.Profile{Repository: root + "/.git", Checkout: root, Process: process.ID()}
	_, err := rpc.Call.DoFor(
		t.Context(),
		hub,
		"shop",
		rpc.CallRequest{
			Call: team.Call{Who: team.Who{Name: "bob", Profile: profile}, Intent: &team.Intent{Text: "rework the tax"}},
		},
	)
	check(t, err)
	present := func() bool { return strings.Contains(other.Run(root, "huddle", "status"), "bob") }

	own := instance.Client(leader.State())
	defer own.Close()
	_, refreshErr := api.Refresh.Do(t.Context(), own, rpc.None{}) // it reaps the agents of unfollowed repositories
	check(t, refreshErr)
	if !present() {
		t.Fatal("another replica's station has reaped the agent")
	}
	client.Kill()
	testbed.Eventually(t, "the agent has gone", func() bool { return !present() })
}
