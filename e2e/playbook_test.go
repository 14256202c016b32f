//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
	runs   []string
}

func newCompany(t *testing.T) *company {
	t.Helper()
	t.Parallel()
	c := &company{T: t, m: huddletest.New(t), models: map[string]*model.Server{}}
	c.root = c.m.Repo("shop", map[string]string{"README": "Hello\n"})
	c.person("init")
	c.m.Write(filepath.Join(c.root, rules.PlanFile), rules.DefaultPlan)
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

// hire has an agent run on a peer of its name, whenever the scheduler looks.
func (c *company) hire(name string, kind agent.Kind, script ...model.Step) {
	c.Helper()
	c.peer(name, kind, script...)
	const before = "# An agent runs as often"
	c.edit(rules.PlanFile, before, fmt.Sprintf("[schedule.%[1]s]\ncron = '@every 1s'\npeer = %[1]q\n%s", name, before))
}

func (c *company) requests() (n int) {
	for _, m := range c.models {
		n += len(m.Requests())
	}
	return n
}

// work runs the scheduler until a round skips everyone, which must cost no request.
func (c *company) work(want ...string) {
	c.Helper()
	c.runs = nil
	for ran := -1; ran < len(c.runs) && len(c.runs) <= len(want); {
		ran = len(c.runs)
		time.Sleep(time.Second) // until all are due again
		before, skipped := c.requests(), 0
		for _, e := range huddletest.JSON[playbook.Event](c.m, c.root, "playbook", "run", "--once") {
			switch r := e.Run; {
			case r == nil:
				skipped++
			case r.Outcome != rules.Running:
				if c.runs = append(c.runs, fmt.Sprint(r.Agent, " ", r.Reason)); r.Tokens == nil {
					c.Errorf("the run has no tokens: %+v", r)
				}
			}
		}
		if ran == len(c.runs) && (skipped == 0 || c.requests() != before) {
			c.Errorf("a round of %d skipped turns made %d requests", skipped, c.requests()-before)
		}
	}
	if diff := cmp.Diff(want, c.runs); diff != "" {
		c.Fatalf("the runs (-want +got):\n%s\n%s", diff, c.person("status"))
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

func TestPlaybookFromResearchToDeploy(t *testing.T) {
	c := newCompany(t)
	verb := func(words string) model.Step { return model.Shell("huddle playbook " + words) }
	const state = "products/shop/STATE.md"
	c.edit(rules.PlanFile, "# fixers", "fixers")
	c.edit(rules.PlanFile, "[schedule.auditor]\nafter_phase = true\n", "")
	c.edit(rules.PlanFile, `agents = ["builder", "qa", "security", "devops"]`, "")
	c.edit(
		rules.PlanFile,
		`gates = [{ approval = "person" }]`,
		`gates = [{ approval = "person" }, { command = "test -s live.txt" }, { verdict = "judge", criteria = "It `+
			`adds up", of = ["till.txt"] }]`,
	)
	c.hire(
		"researcher",
		agent.Claude,
		model.Write("products/shop/specs/problem.md", "People queue.\n"),
		model.Write("products/shop/mvp-specs/build.md", "A till.\n"),
		verb("advance shop"),
		verb("advance shop"),
		model.Say("Researched."),
	)
	c.hire("auditor", agent.Claude,
		model.Shell("touch outside-its-list"), verb("approve shop --as auditor"), verb("advance shop"),
		verb("approve shop"), verb("advance shop"), model.Say("It waits for the person."))
	c.hire(
		"builder",
		agent.Claude,
		model.Write("till.txt", "2+2=5\n"),
		verb("approve shop --as qa"),
		verb(`escalation add --to person "Cards or cash?"`),
		model.Say("Built."),
		model.Shell("echo 2+2=4 >till.txt; sed -i 's/bugs_active: 1/bugs_active: 0/' "+state),
		model.Say("Mended."),
	)
	c.hire(
		"qa",
		agent.Codex,
		verb(`reject shop --as qa "The total is wrong"`),
		model.Shell(
			"sed -i 's/bugs_active: 0/bugs_active: 1/' "+state+"; echo '- bug_priority: P0' >>"+state,
		),
		model.Say("Rejected."),
		verb("approve shop --as qa"),
		verb("advance shop"),
		model.Say("Approved."),
	)
	c.peer("judge", agent.Codex,
		model.Say(`{"verdict":"pass","reasoning":"Two and two make four.","evidence":[],"followups":[]}`))
	c.person("accept", "--yes")

	c.work("researcher phase", "auditor phase")
	c.heard("auditor", "only the person can", "shop stays in CEO_GATE")
	if _, err := os.Stat(filepath.Join(c.root, "outside-its-list")); err == nil {
		t.Error("the auditor ran a command that its file does not list")
	}
	if n := len(c.models["builder"].Requests()) + len(c.models["qa"].Requests()); n > 0 {
		t.Errorf("agents with no work made %d requests", n)
	}

	c.person("approve", "shop")
	c.person("advance", "shop")
	c.work("builder turn", "qa turn", "builder priority", "qa turn")
	c.heard("builder", "you are builder, and cannot decide for qa", "Fix the P0 bug", "The total is wrong")

	question := huddletest.JSON[playbook.Status](c.m, c.root, "playbook", "status")[0].Escalations[0].ID
	c.person("escalation", "answer", question, "Both, please.")
	c.models["builder"].Play(model.Write("live.txt", "cards and cash\n"), verb("escalation close "+question),
		model.Say("Deployed."))
	c.work("builder handoff")
	c.heard("builder", "Both, please.")

	if got := c.m.Huddle(c.root, "playbook", "advance", "shop"); got.Code != 3 ||
		len(c.models["judge"].Requests()) > 0 {
		t.Errorf("without the person's go, got %+v and %d requests for a verdict", got,
			len(c.models["judge"].Requests()))
	}
	c.person("approve", "shop")
	if got := c.person("advance", "shop"); got != "shop moved from DEPLOY to EVOLVE." {
		t.Error(got)
	}
	c.heard("judge", "2+2=4")
}

func TestPlaybookKeepsToAnAgentsLimits(t *testing.T) {
	c := newCompany(t)
	c.edit(rules.PlanFile, "[schedule.auditor]\nafter_phase = true\n", "")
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
	for file, want := range map[string]string{"2": "x", "3": "", "forbidden": ""} {
		wantFile(t, filepath.Join(c.root, file), want)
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
