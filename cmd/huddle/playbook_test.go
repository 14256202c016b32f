package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"huddle/internal/playbook"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/testbed/huddletest"
)

// A book is a checkout with a playbook in it.
type book struct {
	*testing.T
	m   *huddletest.Machine
	dir string
}

// newBook starts a playbook with a product, shop, in a phase.
func newBook(t *testing.T, phase string) book {
	t.Helper()
	t.Parallel()
	m := huddletest.New(t)
	b := book{
		t,
		m,
		m.Repo("work", map[string]string{"main.go": "package main\n", "products/shop/README.md": "A shop.\n"}),
	}
	b.says(0, "Committed", "init")
	if phase != "" {
		b.write("products/shop/STATE.md", "- phase: "+phase+"\n- last_actor: \"none\"\n")
		m.Git(b.dir, "add", ".")
		m.Git(b.dir, "commit", "-m", "Start the shop")
	}
	return b
}

func (b book) write(file, text string) { b.m.Write(filepath.Join(b.dir, file), text) }

// in runs a playbook command with one more variable, if that is not empty.
func (b book) in(variable string, args ...string) huddletest.Outcome {
	cmd := b.m.Command(b.dir, "huddle", append([]string{"playbook"}, args...)...)
	if variable != "" {
		cmd.Env = append(slices.Clone(cmd.Env), variable)
	}
	return b.m.Feed("", cmd)
}

func (b book) expect(out huddletest.Outcome, code int, text string) string {
	b.Helper()
	if out.Code != code || !strings.Contains(out.Stdout+out.Stderr, text) {
		b.Fatalf("got %+v, want exit code %d and %q", out, code, text)
	}
	return out.Stdout
}

func (b book) says(code int, text string, args ...string) {
	b.Helper()
	b.expect(b.in("", args...), code, text)
}

// agent is [book.says] in an agent's shell.
func (b book) agent(code int, text string, args ...string) string {
	b.Helper()
	return b.expect(b.in("CLAUDECODE=1", args...), code, text)
}

func (b book) idOf(out string) string {
	b.Helper()
	var row struct{ ID string }
	if err := json.Unmarshal([]byte(out), &row); err != nil {
		b.Fatal(err)
	}
	return row.ID
}

// race runs n commands at once, and counts their exit codes.
func race(n int, run func(i int) huddletest.Outcome) (codes map[int]int, outcomes []huddletest.Outcome) {
	outcomes, codes = make([]huddletest.Outcome, n), map[int]int{}
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { outcomes[i] = run(i) })
	}
	wg.Wait()
	for _, out := range outcomes {
		codes[out.Code]++
	}
	return codes, outcomes
}

func TestPlaybookFromResearchToDeploy(t *testing.T) {
	b := newBook(t, "")
	b.says(0, `warning: there is no peer "claude"`, "check")
	b.m.Write(b.m.State().Settings(), "[peers.claude]\ncommand = ['git']\n") // any program will do, as none is started
	b.says(0, "No problems", "check")
	b.says(0, "already", "init")
	b.says(0, "RESEARCH", "product", "add", "shop")
	b.agent(3, `"act":false,"reason":"none"`, "brief", "builder", "--json")
	b.agent(0, `"act":true,"reason":"phase"`, "brief", "researcher", "--json")
	b.agent(3, "products/shop/specs/*.md", "advance", "shop")
	b.write("products/shop/specs/problem.md", "People queue.\n")
	b.write("products/shop/mvp-specs/build.md", "A web shop.\n")
	b.agent(0, "to REFINE", "advance", "shop")
	b.agent(0, "to POST_REFINE", "advance", "shop", "--as", "builder")
	b.agent(0, "Approved", "approve", "shop", "--as", "auditor")
	b.agent(0, "to CEO_GATE", "advance", "shop")

	for _, variable := range []string{
		"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s", "CODEX_THREAD_ID=t", "GEMINI_CLI=1", "CURSOR_AGENT=1",
		"HUDDLE_AGENT=codex",
	} {
		b.expect(b.in(variable, "approve", "shop"), 3, "only the person")
	}
	b.agent(3, "only the person", "approve", "shop", "--as", "ceo")
	b.agent(3, "only the person", "accept", "--yes")
	b.says(0, "shop needs your go", "status")
	b.says(0, "Approved", "approve", "shop")
	b.agent(0, "to DEVELOP", "advance", "shop")

	turn := func(agent string) {
		b.agent(0, "holds the turn", "turn", "take", agent, "--product", "shop")
		b.agent(0, "is free", "turn", "done", agent, "--product", "shop")
	}
	turn("builder")
	b.agent(3, "qa's turn", "turn", "take", "builder", "--product", "shop")
	b.agent(0, "Rejected", "reject", "shop", "--as", "qa", "The total is wrong")
	turn("qa")
	b.agent(0, "The total is wrong", "brief", "builder")

	b.agent(2, "--from", "handoff", "add", "--to", "qa", "x")
	id := b.idOf(
		b.agent(0, "", "handoff", "add", "--from", "builder", "--to", "researcher", "Price a | b\n\x1b[2J", "--json"),
	)
	b.agent(0, `Price a | b\n\x1b[2J`, "handoff", "list", "--for", "researcher")
	b.agent(0, "in progress", "handoff", "take", id, "--as", "researcher")
	b.agent(0, "done", "handoff", "done", id, "--as", "researcher")
	b.agent(3, "only its sender", "handoff", "verify", id)
	b.agent(0, "verified", "handoff", "verify", id, "--as", "builder")

	id = b.idOf(b.agent(0, "", "escalation", "add", "--from", "builder", "May we take cards?", "--json"))
	b.agent(0, rules.GeneralFile, "escalation", "raise", id, "--as", "builder")
	b.agent(0, rules.BlockersFile, "escalation", "raise", id, "--as", "builder")
	b.agent(3, "only they", "escalation", "answer", id, "yes")
	b.says(0, "answered", "escalation", "answer", id, "Yes, cards.")
	b.agent(0, "Yes, cards.", "brief", "builder")

	b.says(0, "everything is halted", "halt", "--reason", "lunch")
	b.agent(3, `"reason":"halted"`, "brief", "builder", "--json")
	b.agent(3, "only the person", "resume")
	b.says(0, "1 halt", "resume")

	b.agent(0, "Approved", "approve", "shop", "--as", "qa")
	b.write("main.go", "package main // changed\n")
	b.agent(3, "have changed", "advance", "shop")
	b.write("products/shop/health.sh", "exit 1\n")
	b.agent(0, "Approved", "approve", "shop", "--as", "qa")
	b.agent(3, "security approves", "advance", "shop")
	b.agent(0, "Approved", "approve", "shop", "--as", "security")
	b.agent(0, "to DEPLOY", "advance", "shop", "--as", "qa")
	b.says(0, "Accepted", "accept", "--yes")
	b.says(0, "Approved", "approve", "shop")
	b.says(3, "exit status 1", "advance", "shop")
	b.says(0, "No problems", "check")

	last := huddletest.JSON[ledger.Record](b.m, b.dir, "playbook", "log", "-n", "2")[1:]
	if len(last) != 1 || last[0].By != "qa" ||
		!slices.Equal(last[0].Files, []string{"products/shop/STATE.md", rules.PipelineFile}) {
		t.Errorf("the change before the approval is %+v", last)
	}
	if _, running := b.m.Info(); running {
		t.Error("the playbook started a hub")
	}
}

func TestPlaybookErrors(t *testing.T) {
	b := newBook(t, "DEVELOP")
	b.says(1, "there is no agent", "brief", "nobody")
	b.says(1, "there is no product", "brief", "qa", "--product", "nothing")
	b.says(2, "unknown command", "turn", "grab", "qa")
	b.says(2, "give the action", "handoff", "add", "--to", "qa")
	b.write("products/shop/STATE.md", "phase: DEVELOP\nphase: DEPLOY\n")
	b.says(1, "products/shop/STATE.md:2", "brief", "qa")
	b.says(3, "products/shop/STATE.md:2: error", "check")
	b.says(0, "products/shop/STATE.md:2", "status")
	b.dir = b.m.Repo("plain", map[string]string{"a": ""})
	b.says(1, "playbook init", "status")
}

func TestPlaybookBriefNeedsNoGit(t *testing.T) {
	b := newBook(t, "DEVELOP")
	b.expect(b.in("PATH="+t.TempDir(), "brief", "qa"), 0, "your turn")
}

func TestPlaybookOneOfTwentyTakersWins(t *testing.T) {
	b := newBook(t, "DEVELOP")
	b.write("main.go", "package staged\n")
	b.m.Git(b.dir, "add", "main.go")
	head := b.m.Git(b.dir, "rev-parse", "HEAD")
	codes, outcomes := race(20, func(i int) huddletest.Outcome {
		return b.in("", "turn", "take", []string{"builder", "qa"}[i%2], "--product", "shop")
	})
	if codes[0] != 1 || codes[3] != 19 {
		t.Fatalf("got %+v", outcomes)
	}
	committed := b.m.Git(b.dir, "log", "--format=", "--name-only", head+"..")
	if got := committed + b.m.Git(b.dir, "status", "--porcelain"); got != "products/shop/STATE.mdM  main.go" {
		t.Errorf("the commits' files and the status are %q", got)
	}
}

func TestPlaybookClonesRaceThroughARemote(t *testing.T) {
	b := newBook(t, "DEVELOP")
	remote := filepath.Join(b.m.Home, "remote.git")
	b.m.Git(b.m.Home, "clone", "--bare", b.dir, remote)
	clones := make([]book, 4)
	for i := range clones {
		clones[i] = book{t, b.m, filepath.Join(b.m.Home, fmt.Sprint("clone", i))}
		b.m.Git(b.m.Home, "clone", remote, clones[i].dir)
	}
	if codes, outcomes := race(4,
		func(i int) huddletest.Outcome { return clones[i].in("", "turn", "take", "qa", "--sync") }); codes[0] != 1 ||
		codes[3] != 3 {
		t.Fatalf("got %+v", outcomes)
	}
	codes, outcomes := race(8, func(i int) huddletest.Outcome {
		return clones[i%4].in("", "handoff", "add", "--sync", "--from", "qa", "--to", "builder", fmt.Sprint("job ", i))
	})
	if codes[0] != 8 {
		t.Fatalf("got %+v", outcomes)
	}
	for _, c := range clones {
		var actions []string
		for _, h := range huddletest.JSON[playbook.Status](b.m, c.dir, "playbook", "status", "--sync")[0].Handoffs {
			actions = append(actions, strings.TrimPrefix(h.Action, "job "))
		}
		slices.Sort(actions)
		if strings.Join(actions, "") != "01234567" || b.m.Git(c.dir, "status", "--porcelain") != "" {
			t.Errorf("%s has the jobs %v", c.dir, actions)
		}
	}
}

func TestPlaybookSyncPublishesOnlyThePlaybook(t *testing.T) {
	b := newBook(t, "DEVELOP")
	remote := filepath.Join(b.m.Home, "remote.git")
	b.m.Git(b.m.Home, "clone", "--bare", b.dir, remote)
	b.m.Git(b.dir, "remote", "add", "origin", remote)
	b.m.Git(b.dir, "push", "-u", "origin", "main")
	base := b.m.Git(b.dir, "rev-parse", "HEAD")
	b.says(0, "holds", "turn", "take", "qa")
	b.write("draft.txt", "private\n")
	b.write(rules.PlanFile, "at_once = 1\n")
	b.m.Git(b.dir, "add", ".")
	b.m.Git(b.dir, "commit", "--amend", "--no-edit") // so it passes for one of Huddle's
	for _, action := range []string{"One", "Two"} {
		b.says(0, "Added", "handoff", "add", "--to", "qa", "--sync", action)
	}
	const want = "dispatch/GENERAL.md\ndispatch/GENERAL.md\nplaybook.toml\nproducts/shop/STATE.md"
	if got := b.m.Git(remote, "log", "--format=", "--name-only", base+"..main"); got != want {
		t.Errorf("the remote got changes to %q", got)
	}
	unpushed := b.m.Git(b.dir, "diff", "--name-only", "origin/main")
	if got := unpushed + b.m.Git(b.dir, "status", "--porcelain"); got != "draft.txt" {
		t.Errorf("the checkout differs by %q", got)
	}
}

func TestPlaybookRunsThroughTheBridge(t *testing.T) {
	b := newBook(t, "DEVELOP")
	if err := os.RemoveAll(filepath.Join(b.dir, rules.AgentsDir)); err != nil {
		t.Fatal(err)
	}
	b.write(rules.AgentsDir+"/builder.md", "Mind the till.\n")
	b.write(rules.PlanFile, `peer = "echo"
[[phase]]
name = "DEVELOP"
turns = ["builder", "qa"]
gates = [{ verdict = "echo", criteria = "It sells", of = ["main.go"] }]
[[phase]]
name = "DEPLOY"
[schedule.builder]
cron = "* * * * *"
`)
	b.says(3, "playbook accept", "run", "--once")
	b.says(3, `peer "echo"`, "accept")
	b.says(0, "Accepted", "accept", "--yes")
	b.says(0, "Mind the till.", "run", "--once")
	b.says(3, "qa's turn", "brief", "builder")
	b.says(3, "not a pass", "advance", "shop")
}
