package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/server/web"
	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// A reader fetches what a member's token can, and keeps every byte.
type reader struct {
	t           *testing.T
	addr, token string
	all         strings.Builder
}

// post makes a request that must succeed, and returns its response.
func (r *reader) post(path, token, body string) string {
	r.t.Helper()
	url := "http://" + r.addr + path
	req, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, url, strings.NewReader(body))
	check(r.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	check(r.t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		r.t.Fatalf("%s gave %s: %s, %v", path, resp.Status, data, err)
	}
	fmt.Fprintf(&r.all, "%s %s\n", path, data)
	return string(data)
}

func (r *reader) readAPI() {
	r.t.Helper()
	for path, body := range map[string]string{
		"status": "{}", "log": `{"All":true}`, "tickets": `{"all":true}`, "stats": "{}", "self": "{}", "peers": "{}",
		"task/list": "{}",
	} {
		r.post("/v1/"+path, r.token, body)
	}
	for _, alert := range decodeJSON[[]team.Summary](r.t, r.post("/v1/alerts", r.token, `{"limit":1000}`)) {
		r.post("/v1/why", r.token, fmt.Sprintf(`{"id":%d}`, alert.ID))
	}
	for _, question := range []string{"what is happening?", "one", "two", "tools", "n1", "tickets", "yaml"} {
		r.post("/v1/call", r.token, fmt.Sprintf(`{"call":{"who":{"name":"spy"},"question":%q}}`, question))
	}
	r.post("/v1/call", r.token, `{"call":{"who":{"name":"spy"},"intent":{"text":"Mend the cart","domain":["**"]}}}`)
	r.post("/v1/call", r.token, `{"call":{"who":{"name":"spy"},"brief":true}}`)
}

func (r *reader) readExchange() {
	r.t.Helper()
	client := api.NewRemoteClient("http://"+r.addr, new(http.Transport), r.token)
	defer client.Close()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	sub := worksync.Subscription{Source: worksync.Source{Repository: "spy"}}
	err := rpc.Follow.DoFor(ctx, client, huddletest.RemoteTeam, sub, func(n worksync.News) error {
		for _, content := range n.Contents {
			r.all.Write(content)
		}
		if n.Current {
			return io.EOF
		}
		return json.NewEncoder(&r.all).Encode(n)
	})
	if !errors.Is(err, io.EOF) {
		r.t.Fatal(err)
	}
}

// signIn returns the token of a dashboard's session.
func (r *reader) signIn() string {
	r.t.Helper()
	link := decodeJSON[web.Link](r.t, r.post(web.APIPath+web.LinkRoute, r.token, "{}"))
	_, session := signInUI(r.t, "http://"+r.addr+link.Path)
	return session
}

func (r *reader) readDashboard(session string) {
	r.t.Helper()
	ask := func(route, body string) string { return r.post(web.APIPath+route, session, body) }
	_, frame, _ := strings.Cut(ask("live", "{}"), "\n")
	rows := decodeJSON[struct {
		Rows map[string]map[string]json.RawMessage
	}](r.t, frame).Rows
	for name := range rows["agent"] {
		ask("agent", fmt.Sprintf(`{"name":%q}`, name))
	}
	for id := range rows["conflict"] {
		ask("conflict", fmt.Sprintf(`{"id":%q}`, id))
	}
	ask("notes", `{"limit":100}`)
	ask("history", `{"before":5000}`)
	ask("tasks", "{}")
}

func (r *reader) readTask() {
	r.t.Helper()
	client := api.NewRemoteClient("http://"+r.addr, new(http.Transport), r.token)
	defer client.Close()
	request := bridge.Request{Peer: "fake", Prompt: []bridge.Part{{Text: "hi"}}}
	task, err := client.Submit(r.t.Context(), bridge.Caller{}, request)
	check(r.t, err)
	encoder := json.NewEncoder(&r.all)
	check(r.t, encoder.Encode(task))
	keep := func(e bridge.Event) error { return encoder.Encode(e) }
	check(r.t, client.Events(r.t.Context(), bridge.Caller{}, task.ID, 0, true, keep))
}

// workInSecret has two agents collide in a secret file of the given name, and a third write
// of this machine's paths.
func workInSecret(t *testing.T, one, two *huddletest.Session, tools *mcptest.Agent, file string) {
	t.Helper()
	pulse(one) // these collect what the last round told them
	pulse(two)
	one.Prompt("canary-prompt: rework the pricing plan in " + file)
	one.Edit(file, "line 05", "canary five")
	wantHold(t, two.Edit(file, "line 05", "another canary"), "one", file)
	two.Edit(file, "line 05", "another canary")
	wantSaid(t, pulse(one), "[conflict] two (on canaryuser/fix", file)
	tools.Call("update_intent", mcptest.Args{
		"intent": "Mend " + two.Dir + "/cart.py",
		"domain": []string{file, "local/canary-ignored.txt", one.Dir + "/f.txt"},
	})
	tools.Call("share_context", mcptest.Args{"content": "Logs are in\n" + two.Dir + "/logs", "about": []string{file}})
	tools.Call("send_message", mcptest.Args{"to": "all", "text": "Copy .env.example to .env in\n" + one.Dir + "/api"})
	tools.Call("ticket", mcptest.Args{"action": "open", "to": "person", "text": "No room in " + filepath.Dir(two.Dir)})
}

func TestMembersReadNothingOfTheOwnersMachine(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Setenv("USER", "canaryuser")
	m.FakePeer("fake", "offer = { shop = ['all'] }")
	const before, after = "config/canary secrets.yaml", "canary.pem"
	root := m.Repo("origin", map[string]string{
		"f.txt": numbered(), before: numbered(), after: numbered(), ".gitignore": "local/\n",
	})
	r := &huddletest.Remote{Machine: m, Hub: m.Serve(), Origin: root}
	worktree := filepath.Join(m.Home, "canary-folder")
	m.Git(root, "worktree", "add", "-q", "-b", "canaryuser/fix", worktree)
	m.Run(root, "huddle", "init", "--team", huddletest.RemoteTeam)
	one, two := m.Session(claude.Name, "one", root), m.Session(claude.Name, "two", worktree)
	one.ID = "canary-session"
	client := standIn(t, m, one)
	one.Start()
	two.Start()
	tools := m.Stdio(worktree, "--agent", "tools")
	workInSecret(t, one, two, tools, before)

	ana := startAgent(t, r.Member("ana"))
	m.Run(root, "huddle", "init", "--yes") // which agrees to share the code
	spy := &reader{t: t, addr: r.Hub.Addr, token: r.Token("spy")}
	session := spy.signIn()
	spy.readDashboard(session) // its feed now follows the events as they come
	workInSecret(t, one, two, tools, after)
	two.Edit("f.txt", "line 05", "shared five")
	ana.sees(0, 1)
	hold := ana.agent.Edit("f.txt", "line 05", "ana's five")
	if !strings.Contains(hold.Hold, `two (on owner/fix) changed f.txt`) {
		t.Fatalf("a member's edit gave %+v, want it held", hold)
	}
	fmt.Fprintln(&spy.all, hold, ana.agent.Edit("f.txt", "line 05", "ana's five"), pulse(ana.agent))
	awaitConflictCount(t, r, 3)
	spy.readTask()
	readAll := func() {
		spy.readAPI()
		spy.readExchange()
		spy.readDashboard(spy.signIn())
		for _, command := range []string{"status", "log --all", "conflicts --diff", "conflicts --json"} {
			printed := ana.Huddle(ana.Root, strings.Fields(command)...).Stdout
			fmt.Fprintln(&spy.all, strings.ReplaceAll(printed, ana.Home, ""))
		}
	}
	readAll()

	// The owner's own agents and person are told all.
	own := statusOf(t, m, root, "one")
	if own.Checkout != root || own.Process == "" || !slices.Contains(own.Changed, after) {
		t.Errorf("the owner's status has %+v", own)
	}
	client.Kill()
	testbed.Eventually(t, "the killed client's agent has gone", func() bool {
		return !strings.Contains(statesOf(m, root), "one ")
	})

	m.Run(root, "huddle", "forget", "n1") // which takes a snapshot for the next run to start from
	m.Run(root, "huddle", "stop")
	r.Hub = m.Serve("--addr", r.Hub.Addr)
	awaitConflictCount(t, r, 3)
	readAll()
	if ended := logged(r, team.Resolved); len(ended) > 0 {
		t.Errorf("%d conflicts were cleared, and all still stand", len(ended))
	}

	all := spy.all.String()
	wantUnsent(t, all, "canary", m.Home, filepath.Base(filepath.Dir(m.Home))+"/", own.Process, `"process"`)
	for _, want := range []string{
		"Mend cart.py", "Copy .env.example to .env", `in\napi`, "room in ~", "config/secret-", "shared five",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("members cannot read %q", want)
		}
	}
}

// What may leave a machine does not limit what its own agents are told.
func TestOwnAgentsAreToldOfSecretFiles(t *testing.T) {
	t.Parallel()
	const file, other = "templates/canary_password_reset.txt", "chart/canary-secret.yaml"
	for name, tt := range map[string]struct {
		share string
		onHub bool
	}{"joined": {"code", false}, "sharing paths": {"paths", false}, "on the hub's machine": {"code", true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := huddletest.NewRemote(t, map[string]string{file: numbered(), other: numbered()})
			laptop := r.Member("ana", "--share", tt.share)
			p, prefix := &agentPair{Machine: laptop.Machine, t: t, root: laptop.Root}, "ana/"
			if tt.onHub {
				r.Run(r.Origin, "huddle", "init", "--yes", "--team", huddletest.RemoteTeam)
				p, prefix = &agentPair{Machine: r.Machine, t: t, root: r.Origin}, ""
			}
			alice, bob := p.join("alice", p.Worktree(p.root, "a")), p.join("bob", p.Worktree(p.root, "b"))

			wantSilence(t, alice.Edit(file, "line 05", "canary five"))
			wantHold(t, bob.Edit(file, "line 05", "another canary"), prefix+"alice", file, "line 5 (not quoted")
			wantSilence(t, bob.Edit(file, "line 05", "another canary"))
			p.hears(alice, "[conflict] "+prefix+"bob", file)
			p.conflicting(file)
			answer := p.Stdio(bob.Dir, "--agent", "asker").Ask("who changed " + file + "?").Answer
			if !strings.Contains(answer, prefix+"alice") {
				t.Errorf("a question about the file is answered with %s", answer)
			}
			wantOnly(t, bob.Edit(file, "another canary", "line 05"), "[cleared]", file)
			p.hears(alice, "[cleared]", file)
			alice.Shell("git commit -qam Five")
			p.Run(p.root, "git", "merge", "-q", "--ff-only", "a")
			p.hears(bob, "[cleared] "+prefix+"alice's work on "+file+" has reached main")

			carol := p.join("carol", alice.Dir)
			alice.Read(other)
			wantSilence(t, carol.Edit(other, "line 09", "canary nine"))
			wantSaid(t, alice.Edit(other, "line 20", "canary twenty"), "[stale] "+prefix+"carol changed "+other)
			wantSaid(t, pulse(carol), "[overlap] "+prefix+"alice is editing "+other)
			log := p.Run(p.root, "huddle", "log", "--all")
			if !strings.Contains(log, other) || strings.Contains(log, " secret-") {
				t.Errorf("the log is\n%s", log)
			}
			wantUnsent(t, sentBy(laptop), "canary", "line 0")
		})
	}
}
