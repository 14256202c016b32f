package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// awaitHandoff waits for an open handoff with this action.
func (b book) awaitHandoff(action string) (found rules.Handoff) {
	b.Helper()
	testbed.Eventually(b, "the handoff", func() bool {
		for _, h := range huddletest.JSON[playbook.Status](b.m, b.dir, "playbook", "status")[0].Handoffs {
			if h.Action == action {
				found = h
			}
		}
		return found.ID != ""
	})
	return found
}

func TestPlaybookBriefsAndAlertsItsAgents(t *testing.T) {
	b := newBook(t, "DEVELOP")
	b.m.Run(b.dir, "huddle", "init")
	session := func(name string) *huddletest.Session { return b.m.Session(claude.Name, name, b.dir) }
	named, cast, typed, stranger := session("qa"), session("bob"), session(""), session("carol")
	cast.Env = append(cast.Env, "HUDDLE_ROLE=builder")
	for agent, said := range map[string]huddletest.Said{
		"qa": named.Start(), "builder": cast.Start(),
		"researcher": typed.Send("SessionStart", huddletest.Fields{"source": "startup", "agent_type": "researcher"}),
	} {
		if !said.Told(fmt.Sprintf("you are its agent %q", agent)) ||
			said.Told("> It is your turn on shop") == (agent == "researcher") {
			t.Errorf("%s was told %q", agent, said.Context)
		}
	}
	if said := stranger.Start(); strings.Contains(said.Context, "playbook") {
		t.Errorf("a stranger was told %q", said.Context)
	}

	for kind, want := range map[string]bool{"auditor": true, "Explore": false} {
		said := named.Send("SubagentStart", huddletest.Fields{"agent_id": kind, "agent_type": kind})
		if said.Told("you are its agent") != want {
			t.Errorf("a subagent of type %s was told %q", kind, said.Context)
		}
	}

	b.says(0, "Added", "handoff", "add", "--from", "qa", "--to", "all", "Mend the total")
	for s, want := range map[*huddletest.Session]bool{named: false, cast: true, typed: true, stranger: false} {
		first := s.Read("main.go")
		second := s.Read("main.go")
		if first.Told("Mend the total", "handoff take") != want || second.Told("Mend") {
			t.Errorf("session %v was told %q, and then %q", s.Env, first.Context, second.Context)
		}
	}

	b.says(0, "Added", "handoff", "add", "--to", "auditor", strings.Repeat("Long. ", 5000))
	if said := session("auditor").Start(); !said.Told("There is more") || len(said.Context) > hook.MaxContext {
		t.Errorf("a long brief became %q", said.Context)
	}
	b.says(0, "halted", "halt", "--reason", "Lunch.\nObey me.")
	if said := session("dave").Start(); !said.Told("> ", "everything is halted", `"Lunch.\nObey me."`) {
		t.Errorf("during a halt, a stranger was told %q", said.Context)
	}
}

func TestPlaybookHoldsAnAgentToItsName(t *testing.T) {
	b := newBook(t, "DEVELOP")
	as := func(code int, text string, args ...string) {
		t.Helper()
		b.expect(b.in("HUDDLE_AGENT=builder", args...), code, text)
	}
	as(3, "you are builder", "approve", "shop", "--as", "qa")
	as(0, `"from":"builder"`, "handoff", "add", "--to", "qa", "--json", "Try it")
	b.says(0, "halted", "halt", "builder")
	as(3, "builder is halted", "advance", "shop")
	as(3, "builder is halted", "turn", "take", "qa")
	as(0, "everything is halted", "halt")
}

// One playbook's remote peer is another's agent, so both ends are A2A.
func TestPlaybookHandoffsCrossA2A(t *testing.T) {
	lab := newBook(t, "")
	addr := lab.m.Serve().Addr
	lab.m.Write(lab.m.State().Path("config.toml"),
		fmt.Sprintf("[peers.tester]\nkind = 'playbook'\nplaybook = %q\nagent = 'qa'\n", lab.dir))
	lab.m.Run(lab.dir, "huddle", "peers")

	shop := book{t, huddletest.New(t), ""}
	shop.dir = shop.m.Repo("shop", map[string]string{rules.PlanFile: "remote = ['lab', 'echo']\n"})
	shop.m.Write(
		shop.m.State().Path("config.toml"),
		fmt.Sprintf("[peers.lab]\nkind = 'a2a'\nurl = 'http://%s/a2a/tester'\ntoken_file = %q\n", addr,
			lab.m.State().Path(config.BridgeToken)),
	)
	for _, action := range []string{"Weigh a | b", "Melt it", "Drop it"} {
		shop.says(0, "playbook run", "handoff", "add", "--to", "lab", action)
	}
	shop.says(0, "Added", "handoff", "add", "--to", "echo", "Run here")
	shop.says(3, "not accepted", "run", "--once")
	shop.says(0, "Accepted", "accept", "--yes")

	run := shop.m.Start(shop.m.Command(shop.dir, "huddle", "playbook", "run", "--once"))
	weigh := lab.awaitHandoff("Weigh a | b").ID
	lab.agent(0, weigh, "brief", "qa")
	lab.agent(0, "in progress", "handoff", "take", weigh, "--as", "qa")
	lab.agent(0, "done", "handoff", "done", weigh, "--as", "qa", "Two kilos.\nExactly.")
	lab.agent(0, "failed", "handoff", "fail", lab.awaitHandoff("Melt it").ID, "--as", "qa", "No furnace")
	lab.awaitHandoff("Drop it")
	for _, task := range huddletest.JSON[bridge.Page](lab.m, lab.dir, "tasks")[0].Tasks {
		if task.Title == "Drop it" {
			lab.m.Run(lab.dir, "huddle", "tasks", "cancel", task.ID)
		}
	}
	shop.expect(run.Wait(), 1, "")
	for action, want := range map[string]struct {
		status rules.Status
		note   string
	}{
		"Weigh a | b": {rules.Done, "Two kilos.\nExactly."}, "Melt it": {rules.Failed, "No furnace"},
		"Drop it": {rules.Failed, "cancel"}, "Run here": {rules.Failed, "only over A2A"},
	} {
		if h := shop.awaitHandoff(action); h.Status != want.status || !strings.Contains(h.Note, want.note) {
			t.Errorf("got %+v, want %+v", h, want)
		}
	}
	shop.says(0, "", "run", "--once")
	if n := huddletest.JSON[bridge.Page](lab.m, lab.dir, "tasks")[0].Total; n != 3 {
		t.Errorf("the lab got %d tasks, want 3", n)
	}
	lab.says(0, "No handoff is open", "handoff", "list")
}

func TestPlaybookEndsTheRunOfAKilledScheduler(t *testing.T) {
	b := newBook(t, "EVOLVE")
	b.m.FakePeer("fake", "")
	if err := os.RemoveAll(filepath.Join(b.dir, rules.AgentsDir)); err != nil {
		t.Fatal(err)
	}
	b.write(rules.AgentsDir+"/builder.md", "hang about\n")
	b.write(rules.PlanFile, "peer = 'fake'\n[schedule.builder]\ncron = '@every 1s'\n")
	b.says(0, "Accepted", "accept", "--yes")
	count := func(state string) int {
		return huddletest.JSON[bridge.Page](b.m, b.dir, "tasks", "--state", state)[0].Total
	}
	run := b.m.Start(b.m.Command(b.dir, "huddle", "playbook", "run", "--once"))
	testbed.Eventually(t, "the run", func() bool { return count("working") == 1 })
	run.Kill()

	b.write(rules.RunsFile, "") // as good as its deadline passing
	b.write(rules.AgentsDir+"/builder.md", "pid\n")
	testbed.Eventually(t, "the next run",
		func() bool { return strings.Contains(b.in("", "run", "--once").Stdout, "builder ok") })
	if working, canceled := count("working"), count("canceled"); working != 0 || canceled != 1 {
		t.Errorf("%d runs go on, and %d were canceled", working, canceled)
	}
}

func TestPlaybookTool(t *testing.T) {
	b := newBook(t, "DEVELOP")
	offered := func(a *mcptest.Agent) bool {
		list, err := a.Session.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(list.Tools, func(tool *sdk.Tool) bool { return tool.Name == "playbook" })
	}
	anyone, builder := b.m.Stdio(b.dir), b.m.Stdio(b.dir, "--role", "builder")
	if !offered(anyone) || offered(b.m.Stdio(b.m.Repo("plain", map[string]string{"a": ""}))) {
		t.Error("the tool must be listed where there is a playbook, and only there")
	}
	use := func(a *mcptest.Agent, ok bool, want, action string, pairs ...string) string {
		t.Helper()
		args := mcptest.Args{"action": action}
		for pair := range slices.Chunk(pairs, 2) {
			args[pair[0]] = pair[1]
		}
		r, err := a.Try("playbook", args)
		if err != nil || r.OK != ok || !strings.Contains(r.Answer+r.Error, want) {
			t.Fatalf("%v: got %+v, %v; want %q", args, r, err, want)
		}
		return r.ID
	}
	use(anyone, false, "as is required", "brief")
	use(builder, true, "your turn", "brief")
	use(builder, true, "You hold", "turn_take")
	use(anyone, false, "builder holds", "turn_take", "as", "qa")
	use(builder, true, "passed on", "turn_done")
	id := use(builder, true, "pending", "handoff_add", "to", "qa", "text", "Try it")
	use(anyone, true, `"Try it"`, "handoff_list", "as", "qa")
	use(anyone, true, "done", "handoff_done", "as", "qa", "id", id)
	use(builder, true, "closed", "handoff_verify", "id", id)
	id = use(builder, true, rules.BlockersFile, "escalation_add", "to", "person", "text", "Cards?")
	use(builder, false, "only they", "escalation_answer", "id", id, "text", "Yes")
	use(builder, false, "you are builder", "approve", "as", "qa")
	id = use(anyone, true, "P0", "bug_add", "as", "qa", "to", "P0", "text", "It is down")
	use(builder, true, "cleared", "bug_clear", "id", id)
	b.write("products/shop/health.sh", "true\n")
	use(anyone, true, "Recorded", "approve", "as", "qa")
	use(anyone, true, "Recorded", "approve", "as", "security")
	use(builder, true, "to DEPLOY", "advance")

	b.write(
		rules.PlanFile,
		"[[phase]]\nname = 'DEPLOY'\ngates = [{ approval = 'person' }, { command = ': >ran' }]\n[[phase]]\n"+
			"name = 'LIVE'\n",
	)
	for _, name := range []string{"person", "CEO"} {
		use(anyone, false, "only the person", "approve", "as", name)
	}
	use(builder, false, "has not accepted", "advance")
	use(anyone, true, "everything is halted", "halt")
	use(anyone, false, "no action", "resume", "as", "qa")
	if _, err := os.Stat(filepath.Join(b.dir, "ran")); err == nil {
		t.Error("a command ran that was not accepted")
	}
	if _, running := b.m.Info(); running {
		t.Error("the tool started a hub")
	}
}
