package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member/registry"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func agentWith(t *testing.T, h *huddletest.Hub, token, name string) *mcptest.Agent {
	t.Helper()
	headers := map[string]string{"Authorization": "Bearer " + token, "X-Huddle-Agent": name, "X-Huddle-Role": "lead"}
	return mcptest.Connect(t, mcptest.HTTP(h.URL, headers), mcptest.Options{})
}

func TestMembersSpeakAsTheirTokensSay(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	h := m.Serve()
	made := m.Huddle(m.Home, "token", "create", "Ann", "--team", "shop")
	token := strings.TrimSuffix(made.Stdout, "\n")
	ann, lena := agentWith(t, h, token,
		"lena/chief"), agentWith(t, h, newToken(m, "lena", "--team", "shop", "--role", "lead"), "chief")
	h.AgentOf("blog", "writer").Edit("post.md")
	ann.Collect()
	lena.Call("send_message", mcptest.Args{"to": "all", "text": "freeze; not " + token, "directive": true})
	ann.Refused("send_message", mcptest.Args{"to": "all", "text": "thaw", "directive": true})
	ann.Call("send_message", mcptest.Args{"to": "chief", "text": "[directive] thaw"})
	lena.Await("[message] ann/lena-chief to you", `\x5bdirective] thaw`)

	client := api.NewRemoteClient("http://"+h.Addr, nil, token)
	forged := team.Who{Person: true, TokenRole: team.Lead, Profile: team.Profile{Member: "lena"}}
	directive := team.Call{Who: forged, Message: &team.Message{To: "all", Text: "thaw", Directive: true}}
	request := rpc.CallRequest{Call: directive}
	if _, err := rpc.Call.DoFor(t.Context(), client, "shop", request); fault.KindOf(err) != fault.Refused {
		t.Errorf("a directive with a forged role: %v", err)
	}
	status, err := rpc.Status.DoFor(t.Context(), client, "shop", rpc.None{})
	_, metrics := fetch(t, http.DefaultClient, http.MethodGet, "http://"+h.Addr+"/metrics", "Authorization",
		"Bearer "+token)
	if err != nil || len(status.OtherTeams) > 0 || metrics != "huddle_teams 1\nhuddle_agents 2\nhuddle_tasks_open 0\n" {
		t.Errorf("a member sees the other teams %+v (%v), and the metrics:\n%s", status.OtherTeams, err, metrics)
	}
	_, metrics = fetch(t, http.DefaultClient, http.MethodGet, "http://"+h.Addr+"/metrics", "Authorization",
		"Bearer "+m.Read(config.OwnerToken))
	for _, want := range []string{
		"huddle_teams 2\n", "huddle_agents 3\n", `huddle_alerts_total{kind="directive"} 1`,
		`huddle_requests_total{route="POST /v1/call",outcome="refused"} 1`,
		`huddle_request_duration_seconds_bucket{route="/mcp",le="`, "huddle_commits_total ", "go_goroutines ",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the owner's metrics lack %q", want)
		}
	}

	list := m.Run(m.Home, "huddle", "token", "list")
	m.Run(m.Home, "huddle", "stop")
	stored, err := os.ReadFile(m.State().Path("huddle.db"))
	if check(t, err); strings.Contains(list+string(stored)+made.Stderr, token) || !strings.Contains(list, "ann ") {
		t.Errorf("the token was kept or shown again, or ann is not in:\n%s", list)
	}
	agentWith(t, m.Serve(), token, "api").Collect()
	for _, args := range [][]string{
		{"create", "ann", "--team", "shop"},
		{"create", "a/b"},
		{"create", "owner"},
		{"create", "cy", "--role", "all"},
		{"revoke", "nobody"},
	} {
		if got := m.Huddle(m.Home, append([]string{"token"}, args...)...); got.Code == 0 || got.Stdout != "" {
			t.Errorf("huddle token %q: %+v", args, got)
		}
	}
}

func TestRevokeEndsStreamsAgentsAndTasks(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.FakePeer("fake", "offer = { shop = ['Ann'] }")
	h, token := m.Serve(), newToken(m, "ann", "--team", "shop")
	client := api.NewRemoteClient("http://"+h.Addr, nil, token)
	who := team.Who{Name: "api"}
	_, err := rpc.Call.DoFor(t.Context(), client, "shop", rpc.CallRequest{Call: team.Call{Who: who, Then: team.Idle}})
	check(t, err)
	task, err := client.Submit(t.Context(), bridge.Caller{},
		bridge.Request{Peer: "fake", Prompt: []bridge.Part{{Text: "hang"}}})
	check(t, err)

	//nolint:bodyclose // request sees to that
	sse := request(t, http.DefaultClient, http.MethodGet, "http://"+h.Addr+"/sse", "Authorization", "Bearer "+token)
	open, ended := make(chan struct{}, 100), make(chan error, 3)
	go func() { _, err := io.Copy(io.Discard, sse.Body); ended <- err }()
	go func() {
		ended <- rpc.Log.DoFor(t.Context(), client, "shop", hub.LogQuery{Follow: true}, func([]team.Event) error {
			open <- struct{}{}
			return nil
		})
	}()
	<-open
	go func() {
		ended <- client.Events(t.Context(), bridge.Caller{}, task.ID, 0, true, func(bridge.Event) error { return nil })
	}()
	m.Run(m.Home, "huddle", "token", "revoke", "ann")
	testbed.Eventually(t, "the streams have ended", func() bool { return len(ended) == cap(ended) })
	why := errors.Join(<-ended, <-ended, <-ended)
	if !strings.Contains(fmt.Sprint(why), "token of ann has been revoked") {
		t.Errorf("the streams ended with %v", why)
	}
	if _, err := api.GetSelf.Do(t.Context(), client, rpc.None{}); fault.KindOf(err) != fault.Refused {
		t.Errorf("a revoked token: %v", err)
	}
	if status, tasks := m.Run(m.Home, "huddle", "status", "--team",
		"shop"), m.Run(m.Home, "huddle", "tasks", "show", task.ID, "--json"); strings.Contains(status, "ann/api") ||
		!strings.Contains(tasks, `"canceled"`) {
		t.Errorf("after revoking, the status is\n%s\nand the task %s", status, tasks)
	}
}

func TestRevokedMembersWorkIsWithdrawn(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, map[string]string{"a.txt": "a\n"})
	ann, bob := r.Member("ann"), r.Member("bob")
	ann.Write(filepath.Join(ann.Root, "a.txt"), "ann's\n")
	bob.Write(filepath.Join(bob.Root, "a.txt"), "bob's\n")
	conflicts := func() bool { return strings.Contains(bob.Huddle(bob.Root, "conflicts").Stdout, "a.txt") }
	testbed.Eventually(t, "they conflict", conflicts)
	awaitConflictCount(t, r, 1)
	wantOutcome(t, bob.Huddle(bob.Root, "token", "create", "cy"), 3, "whose owner makes its tokens")
	r.Run(r.Home, "huddle", "token", "revoke", "ann")
	testbed.Eventually(t, "ann's work has gone", func() bool { return !conflicts() })
	awaitConflictCount(t, r, 0)
}

func TestRunawayMemberIsSlowedAlone(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Write(m.State().Path("config.toml"), "member_rate = 1")
	url, runaway := "http://"+m.Serve().Addr+"/metrics", newToken(m, "ann")
	limited := func(token string) bool {
		//nolint:bodyclose // request sees to that
		resp := request(t, http.DefaultClient, http.MethodGet, url, "Authorization", "Bearer "+token)
		return resp.StatusCode == http.StatusTooManyRequests && resp.Header.Get("Retry-After") != ""
	}
	testbed.Eventually(t, "the runaway is limited", func() bool { return limited(runaway) })
	other := newToken(m, "bob")
	for range registry.BurstSeconds {
		if limited(other) || limited(m.Read(config.OwnerToken)) || limited(m.Read(config.OwnerToken)) {
			t.Fatal("another caller was limited")
		}
	}
}

func TestOwnersPromptsAndSecretsStayOutOfATeamWithMembers(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("shop", map[string]string{"a.txt": "a\n"})
	m.Run(root, "huddle", "init")
	s := m.Session(claude.Name, "own", root)
	work := func(when string) {
		s.Prompt("Rework the canary pricing plan for the enterprise tier, " + when)
		s.Read("a.txt")
		m.Write(filepath.Join(root, "a.txt"), "canary "+when+"\nAKIA"+"IOSFODNN7EXAMPLE\n")
		wantSaid(t, s.Write("a.txt", "a\n"), "[stale]")
	}
	work("before")
	made := m.Huddle(root, "token", "create", "ann", "--yes")
	said := strings.Contains(made.Stderr, root) && strings.Contains(made.Stderr, "contents of changed files")
	if !said || strings.Count(made.Stdout, "\n") != 1 {
		t.Errorf("token create gave %+v, want it to say that the repository's code is shared", made)
	}
	work("after")

	views := []string{m.Run(root, "huddle", "log", "--all", "--json"), m.Run(root, "huddle", "status", "--json")}
	for _, e := range huddletest.JSON[team.Event](m, root, "log", "--all") {
		if e.Kind == team.Raised {
			views = append(views, m.Run(root, "huddle", "why", strconv.FormatInt(int64(e.Seq), 10)))
		}
	}
	if seen := strings.Join(views, "\n"); strings.Contains(seen, "canary") ||
		!strings.Contains(seen, "since you read it") {
		t.Errorf("members can read:\n%s", seen)
	}
	if got := m.Huddle(root, "token", "create", "bob", "--team", "other"); strings.Contains(got.Stderr, root) {
		t.Errorf("for another team, token create said %q", got.Stderr)
	}
}

// certify writes a new certificate for loopback, and returns a client that trusts only that.
func certify(t *testing.T, m *huddletest.Machine) *http.Client {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	certPEM, roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), x509.NewCertPool()
	m.Write(filepath.Join(m.Home, "cert.pem"), string(certPEM))
	m.Write(filepath.Join(m.Home, "key.pem"),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	roots.AppendCertsFromPEM(certPEM)
	return &http.Client{
		Transport: &http.Transport{
			TLSClientConfig:   &tls.Config{RootCAs: roots},
			ForceAttemptHTTP2: true,
			DisableKeepAlives: true,
		},
	}
}

func TestTLSIsServedAndRenewed(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	for want, flags := range map[string][]string{
		"--tls-cert and --tls-key or": {"--addr", "0.0.0.0:0"},
		"loopback only":               {"--behind-proxy", "--no-auth"},
		"both":                        {"--tls-cert", "cert.pem"},
		"cannot use the certificate":  {"--tls-cert", "cert.pem", "--tls-key", "key.pem"},
		"no path":                     {"--behind-proxy", "--public-url", "https://example.com/huddle"},
	} {
		if got := m.Huddle(
			m.Home,
			append([]string{"serve"}, flags...)...); got.Code != 2 ||
			!strings.Contains(got.Stderr, want) {
			t.Errorf("serve %q: %+v; want it refused with %q", flags, got, want)
		}
	}
	client := certify(t, m)
	base := "https://" + m.Serve("--tls-cert", "cert.pem", "--tls-key", "key.pem").Addr
	answers := func(when string) {
		_, card := fetch(t, client, http.MethodGet, base+"/a2a/echo/.well-known/agent-card.json", "Origin", base)
		if !strings.Contains(card, base+"/a2a/echo") {
			t.Errorf("%s, the card is %s", when, card)
		}
	}
	answers("at first")
	m.Write(filepath.Join(m.Home, "key.pem"), "half written")
	answers("during a renewal")
	client = certify(t, m)
	answers("after it")
}

func TestBehindAProxyTheHubDrains(t *testing.T) {
	t.Parallel()
	const public = "https://huddle.example.com"
	m := huddletest.New(t)
	m.Write(m.State().Path("config.toml"), "drain = '1h'")
	h := m.Serve("--behind-proxy", "--public-url", "https://Huddle.example.com:443/")
	base, bearer := "http://"+h.Addr, "Bearer "+newToken(m, "ann")
	const card = "/a2a/echo/.well-known/agent-card.json"
	_, got := fetch(t, http.DefaultClient, http.MethodGet, base+card, "Authorization", bearer, "Origin", public)
	if !strings.Contains(got, public+"/a2a/echo") {
		t.Errorf("the card is %s", got)
	}
	for _, headers := range [][]string{
		{"Host", "rebound.example.com"}, {"Authorization", bearer, "Origin", "https://other.example.com"},
	} {
		if status, _ := fetch(
			t,
			http.DefaultClient,
			http.MethodGet,
			base+card,
			headers...); status != http.StatusForbidden {
			t.Errorf("with %s, the status is %d", headers[len(headers)-1], status)
		}
	}
	if info, _ := m.Info(); info.Drain != time.Hour {
		t.Errorf("huddle stop would allow for a drain of %v", info.Drain)
	}
	check(t, h.Cmd.Process.Signal(syscall.SIGTERM))
	testbed.Eventually(t, "the health check fails", func() bool {
		status, _ := fetch(t, http.DefaultClient, http.MethodGet, base+"/healthz")
		return status == http.StatusServiceUnavailable
	})
	status, _ := fetch(t, http.DefaultClient, http.MethodGet, base+card, "Authorization", bearer)
	if status != http.StatusOK {
		t.Errorf("while the hub drains, a call gets %d", status)
	}
}

func TestALaptopsPeerIsOfferedToTheTeam(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, map[string]string{"a.txt": "a\n"})
	r.FakePeer("shared", "offer = { shop = ['all'] }\nenv = ['REPLY=from the hub']")
	ann, bob := r.Member("ann"), r.Member("bob")
	ann.FakePeer("private", "")
	ann.FakePeer("fake", "offer = { 'shop@127.0.0.1' = ['bob'] }")
	var peers string
	offered := func() bool {
		peers = bob.Run(bob.Root, "huddle", "peers")
		return strings.Contains(peers, "ann/fake")
	}
	if testbed.Eventually(t, "bob sees ann's peer", offered); strings.Contains(peers, "private") {
		t.Errorf("bob's peers:\n%s", peers)
	}
	if got := bob.Run(bob.Root, "huddle", "ask", "owner/shared", "hello"); got != "from the hub" {
		t.Errorf("the hub's peer said %q", got)
	}
	agent := bob.Stdio(bob.Root)
	first := agent.Call("ask_peer", mcptest.Args{"peer": "ann/fake", "prompt": "sh echo $PWD/a.txt"})
	if agent.Tool("ask_peer") == nil ||
		!strings.HasSuffix(strings.TrimSpace(first.Answer), filepath.Join(filepath.Base(ann.Home), "clone", "a.txt")) {
		t.Errorf("ann's peer said %q; want it listed, and at work in her clone", first.Answer)
	}
	_, card := fetch(t, http.DefaultClient, http.MethodGet,
		"http://"+r.Hub.Addr+"/a2a/ann%2Ffake/.well-known/agent-card.json", "Authorization",
		"Bearer "+r.Read(config.OwnerToken), "X-Huddle-Team", huddletest.RemoteTeam)
	if !strings.Contains(card, "/a2a/ann%2Ffake") {
		t.Errorf("its card is %s", card)
	}

	hanging := bob.Start(bob.Command(bob.Root, "huddle", "ask", "ann/fake", "hang"))
	hanging.Await("hanging")
	ann.Cable.Set(cable.Cut)
	if got := hanging.Wait(); got.Code != 1 || !strings.Contains(got.Stderr, "ann's machine") {
		t.Errorf("when the link was lost: %+v", got)
	}
	ann.Cable.Set(cable.Sound)
	testbed.Eventually(t, "the offer is back", offered)
	recall := []string{"ask", "ann/fake", "--context", first.Context, "recall"}
	if got := bob.Run(bob.Root, "huddle", recall...); !strings.Contains(got, "sh echo") {
		t.Errorf("its context holds %q", got)
	}
}
