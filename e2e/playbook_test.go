//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
	"huddle/internal/testbed/huddletest"
)

// A company is the starter playbook with a product, shop. Each of its agents has a
// peer and a model of its own.
type company struct {
	*testing.T
	m      *huddletest.Machine
	root   string
	peers  string
	models map[string]*model.Server
}

func newCompany(t *testing.T) *company {
	t.Helper()
	t.Parallel()
	c := &company{T: t, m: huddletest.New(t), models: map[string]*model.Server{}}
	c.root = c.m.Repo("shop", map[string]string{"README": "Hello\n"})
	c.person("init")
	c.person("product", "add", "shop")
	return c
}

func (c *company) person(args ...string) string {
	c.Helper()
	return c.m.Run(c.root, "huddle", append([]string{"playbook"}, args...)...)
}

func (c *company) edit(file, old, replacement string) {
	c.Helper()
	path := filepath.Join(c.root, file)
	text, err := os.ReadFile(path)
	if !strings.Contains(string(text), old) {
		c.Fatalf("%s lacks %q: %v", file, old, err)
	}
	c.m.Write(path, strings.Replace(string(text), old, replacement, 1))
}

// peer declares a client as a peer that plays a script.
func (c *company) peer(name string, kind agent.Kind, script ...model.Step) {
	c.Helper()
	c.models[name] = model.New(c, script...)
	command, env := agent.Install(c, c.m.Bed, kind).Peer(c.models[name])
	settings, err := toml.Marshal(map[string][]string{"command": command, "env": env})
	if err != nil {
		c.Fatal(err)
	}
	c.peers += fmt.Sprintf("[peers.%s]\nkind = %q\n%s", name, kind, settings)
	c.m.Write(c.m.State().Path("config.toml"), c.peers)
	c.m.Write(filepath.Join(c.m.Home, ".claude", "settings.json"), "{}") // an agent has only what its file lists
}

// hire has an agent run on a peer of its name.
func (c *company) hire(name string, kind agent.Kind, script ...model.Step) {
	c.Helper()
	c.peer(name, kind, script...)
	const before = "# [schedule."
	c.edit(rules.PlanFile, before, fmt.Sprintf("[schedule.%[1]s]\npeer = %[1]q\n%s", name, before))
}

func (c *company) requests() (n int) {
	for _, m := range c.models {
		n += len(m.Requests())
	}
	return n
}

// work runs the scheduler until nothing is left to do. To run it again must then cost no request.
func (c *company) work(want ...string) {
	c.Helper()
	var runs, notes []string
	for _, e := range huddletest.JSON[playbook.Event](c.m, c.root, "playbook", "run", "--once") {
		if r := e.Run; r != nil && r.Outcome != rules.Running {
			runs = append(runs, fmt.Sprint(r.Agent, " ", r.Reason))
			notes = append(notes, r.Note)
			if r.Tokens == nil {
				c.Errorf("the run has no tokens: %+v", r)
			}
		}
	}
	if diff := cmp.Diff(want, runs); diff != "" {
		c.Fatalf("the runs (-want +got):\n%s\n%q\n%s", diff, notes, c.person("status"))
	}
	before := c.requests()
	if c.person("run", "--once"); c.requests() != before {
		c.Errorf("with nothing to do, the agents made %d requests", c.requests()-before)
	}
}

func (c *company) heard(name string, texts ...string) {
	c.Helper()
	for _, text := range texts {
		if !c.models[name].Saw(text) {
			c.Errorf("%s's model was never sent %q", name, text)
		}
	}
}

func playbookVerb(words string) model.Step { return model.Shell("huddle playbook " + words) }

func TestPlaybookFromResearchToDeploy(t *testing.T) {
	c := newCompany(t)
	const state = "products/shop/STATE.md"
	c.edit(rules.PlanFile, `  { approval = "person" },`,
		`  { approval = "person" }, { verdict = "judge", criteria = "It adds up", of = ["till.txt"] },`)
	c.hire("researcher", agent.Claude,
		model.Write("products/shop/specs/problem.md", "People queue.\n"), model.Say("Researched."))
	c.hire("auditor", agent.Claude,
		model.Shell("touch outside-its-list"), playbookVerb("approve shop --as auditor"), playbookVerb("approve shop"),
		model.Say("It waits for the person."))
	c.hire("builder", agent.Claude,
		model.Write("products/shop/mvp-specs/build.md", "A till.\n"), model.Say("Planned."),

		model.Write("till.txt", "2+2=5\n"), model.Write("products/shop/health.sh", "test -s live.txt\n"),
		playbookVerb("approve shop --as qa"), model.Say("Built."),

		model.Shell("echo 2+2=4 >till.txt; git commit -qam Mend; sed -i 's/bugs_active: 1/bugs_active: 0/' "+state),
		model.Say("Mended."),

		playbookVerb(`escalation add --to person --product shop "Cards or cash?"`), model.Say("Asked."))
	c.hire("qa", agent.Codex,
		playbookVerb(`reject shop --as qa "The total is wrong"`),
		model.Shell("sed -i 's/bugs_active: 0/bugs_active: 1/' "+state+"; echo '- bug_priority: P0' >>"+state),
		model.Say("Rejected."),

		playbookVerb("approve shop --as qa"), model.Say("Approved."))
	c.hire("security", agent.Claude, playbookVerb("approve shop --as security"), model.Say("It is safe."))
	c.peer("judge", agent.Codex,
		model.Say(`{"verdict":"pass","reasoning":"Two and two make four.","evidence":[],"followups":[]}`))
	c.m.Git(c.root, "commit", "-am", "Hire the agents")
	c.person("accept", "--yes")

	c.work("researcher phase", "builder phase", "auditor phase")
	c.heard("auditor", "only the person can")
	if _, err := os.Stat(filepath.Join(c.root, "outside-its-list")); err == nil {
		t.Error("the auditor ran a command that its file does not list")
	}
	if n := len(c.models["qa"].Requests()); n > 0 {
		t.Errorf("an agent with no work made %d requests", n)
	}

	c.person("approve", "shop")
	c.work("builder turn", "qa turn", "builder priority", "qa turn", "security phase", "builder phase")
	c.heard("builder", "you are builder, and cannot decide for qa", "Fix the P0 bug", "The total is wrong")

	question := huddletest.JSON[playbook.Status](c.m, c.root, "playbook", "status")[0].Escalations[0].ID
	c.person("escalation", "answer", question, "Both, please.")
	c.models["builder"].Play(model.Write("live.txt", "cards and cash\n"), playbookVerb("escalation close "+question),
		model.Say("Deployed."))
	c.work("builder handoff")
	c.heard("builder", "Both, please.")
	if n := len(c.models["judge"].Requests()); n > 0 {
		t.Errorf("without the person's go, there were %d requests for a verdict", n)
	}

	c.person("approve", "shop")
	if got := c.person("advance", "shop"); got != "shop moved from DEPLOY to EVOLVE." {
		t.Error(got)
	}
	c.heard("judge", "2+2=4")
	if got := c.m.Git(c.root, "status", "--porcelain") + c.m.Git(c.root, "show", "main:till.txt"); got != "2+2=4" {
		t.Errorf("the checkout's status and the landed till are %q", got)
	}
}

// The sandbox lets the agent write in its worktree and run its verbs, but not in the person's checkout.
func TestPlaybookInCodexSandbox(t *testing.T) {
	c := newCompany(t)
	c.hire("qa", agent.Codex,
		model.Shell("echo tried >report.txt; echo no >"+filepath.Join(c.root, "README")),
		playbookVerb(`escalation add --to person "Cards or cash?"`), model.Say("Asked."))
	settings := filepath.Join(agent.CodexHome(c.m.Bed), "config.toml")
	text, err := os.ReadFile(settings)
	if err != nil {
		t.Fatal(err)
	}
	c.m.Write(settings, strings.Replace(string(text), "danger-full-access", "workspace-write", 1)+
		"[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n")
	if got := c.m.Feed("", c.m.Command(c.root, "codex", "sandbox", "--", "sh", "-c", ":")); got.Code != 0 {
		t.Skipf("Codex's sandbox does not work here: %s", got.Stderr)
	}
	c.person("handoff", "add", "--to", "qa", "Look")
	c.person("accept", "--yes")
	c.person("run", "qa")
	if status := c.person("status"); !strings.Contains(status, "Cards or cash?") {
		t.Errorf("the verb did not reach the board:\n%s", status)
	}
	wantFile(t, filepath.Join(c.root, "report.txt"), "tried\n")
	wantFile(t, filepath.Join(c.root, "README"), "Hello\n")
}

func TestPlaybookKeepsToAnAgentsLimits(t *testing.T) {
	c := newCompany(t)
	c.edit(".claude/agents/researcher.md", "model: inherit", "model: claude-haiku-4-5\nmaxTurns: 2")
	c.edit(".claude/agents/qa.md", `, "Bash"`, "")
	c.hire("researcher", agent.Claude, model.Write("1", "x"), model.Write("2", "x"), model.Write("3", "x"))
	c.hire("qa", agent.Codex, model.Write("forbidden", "x"))
	c.hire("auditor", agent.Codex)
	c.person("handoff", "add", "--to", "qa", "Look")
	c.person("handoff", "add", "--to", "auditor", "Look")
	c.person("accept", "--yes")

	got := c.m.Huddle(c.root, "playbook", "run", "--once")
	for _, want := range []string{
		"researcher failed", "maximum number of turns", "qa ok",
		"only Claude Code can keep to the tools in .claude/agents/auditor.md",
	} {
		if got.Code != 1 || !strings.Contains(got.Stdout, want) {
			t.Errorf("got %+v; want %q", got, want)
		}
	}
	c.heard("researcher", "claude-haiku-4-5")
	wantFile(t, filepath.Join(c.root, "forbidden"), "")
	if got := c.m.Git(c.root, "diff", "--name-only", "main...huddle-playbook/kept/researcher/shop"); got != "1\n2" {
		t.Errorf("the work of the failed run is %q", got)
	}
}

func TestPlaybookCountsNoTokensForARefusedRun(t *testing.T) {
	c := newCompany(t)
	c.hire("researcher", agent.Claude, model.Fail())
	c.hire("builder", agent.Codex, model.Fail())
	c.person("handoff", "add", "--to", "builder", "Look")
	c.person("accept", "--yes")
	got := c.m.Huddle(c.root, "playbook", "run", "--once")
	if got.Code != 1 || strings.Count(got.Stdout, "has failed once") != 2 {
		t.Errorf("got %+v, want two failures", got)
	}
	if status := huddletest.JSON[playbook.Status](c.m, c.root, "playbook", "status")[0]; status.Spent != 0 {
		t.Errorf("they count %d tokens: %+v", status.Spent, status.Runs)
	}
}

func TestPlaybookInsideClaude(t *testing.T) {
	c := newCompany(t)
	claude, script := agent.Install(
		t,
		c.m.Bed,
		agent.Claude,
	), model.New(t, model.Call("huddle", "playbook", model.Object{"action": "halt"}))
	c.m.Setenv("HUDDLE_HOOK_TIMEOUT", "1m")
	c.m.Run(c.root, "huddle", "init")
	c.edit(".claude/agents/researcher.md", "tools:", "# tools:")
	c.m.Write(filepath.Join(c.root, ".claude", "settings.json"), `{"agent": "researcher"}`)
	claude.Run(c.root, script, "Begin.")
	if !script.Saw("> shop is in RESEARCH, where you work.") {
		t.Error("the model was not given its brief")
	}
	const halt = "everything is halted"
	if strings.Contains(c.person("status"), halt) {
		t.Error("huddle init granted the tool")
	}
	script.Play(model.Call("huddle", "playbook", model.Object{"action": "halt"}))
	c.m.Write(filepath.Join(c.root, ".claude", "settings.json"), "{}")
	settings, err := os.ReadFile(filepath.Join(c.m.Home, ".claude", "settings.json"))
	if err != nil {
		t.Fatal(err)
	}
	c.m.Write(filepath.Join(c.m.Home, ".claude", "settings.json"),
		strings.Replace(string(settings), `"Read"`, `"mcp__huddle__playbook"`, 1))
	if claude.Run(c.root, script, "Stop them."); !script.Saw(halt) {
		t.Error("once it was granted, the tool did not work")
	}
}
