//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/hub"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// A project is a repository in which huddle init has wired some real clients.
type project struct {
	*huddletest.Machine
	root    string
	clients []*agent.Agent
}

func newProject(t *testing.T, kinds ...agent.Kind) project {
	t.Helper()
	p := project{Machine: huddletest.New(t)}
	p.Setenv("HUDDLE_HOOK_TIMEOUT", "4s") // the machine may be loaded
	for _, kind := range kinds {
		p.clients = append(p.clients, agent.Install(t, p.Bed, kind))
	}
	p.root = p.Repo(
		"project",
		map[string]string{
			"shared.txt": "one\ntwo\nthree\n",
			"first.txt":  "1\n",
			"second.txt": "2\n",
			"README":     "Hello\n",
		},
	)
	p.Run(p.root, "huddle", "init")
	return p
}

func (p project) agents() []team.AgentStatus {
	return huddletest.JSON[hub.Status](p.Machine, p.root, "status")[0].Agents
}

// awaitIdle returns the name of the one agent, once it is idle.
func (p project) awaitIdle(t *testing.T) (name string) {
	t.Helper()
	testbed.Eventually(t, "there is one agent, and it is idle", func() bool {
		if _, running := p.Info(); !running {
			return false
		}
		agents := p.agents()
		if len(agents) == 1 && agents[0].State == team.Idle {
			name = string(agents[0].Name)
		}
		return name != ""
	})
	return name
}

func latest(m *model.Server) model.Request {
	requests := m.Requests()
	return requests[len(requests)-1]
}

func wantSentOnce(t *testing.T, m *model.Server, text string) {
	t.Helper()
	if n := strings.Count(latest(m).Text, text); n != 1 {
		t.Errorf("the model was sent %q %d times, want once", text, n)
	}
}

func (p project) wantLogged(t *testing.T, name, text string) {
	t.Helper()
	if !slices.ContainsFunc(huddletest.JSON[team.Event](p.Machine, p.root, "log"), func(e team.Event) bool {
		return string(e.Agent) == name && strings.Contains(eventlog.Describe(e), text)
	}) {
		t.Errorf("the log lacks %s's %q:\n%s", name, text, p.Run(p.root, "huddle", "log"))
	}
}

// mentions counts what Huddle has said in a request, by the words it opens with.
func mentions(r model.Request) int {
	return strings.Count(r.Text, "Huddle, to you") + strings.Count(r.Text, "in this team of agents")
}

// TestTwoClientsAreCoordinated has two different clients work in one checkout.
// Until the note, neither calls a tool of Huddle's.
func TestTwoClientsAreCoordinated(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]agent.Kind{{agent.Claude, agent.Codex}, {agent.CodexCodeMode, agent.Gemini}} {
		t.Run(fmt.Sprint(pair[0], "+", pair[1]), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, pair[:]...)
			names := [2]string{string(pair[0].Client()) + "-1", string(pair[1].Client()) + "-1"}
			var (
				models  [2]*model.Server
				apart   [2]model.Request // the last of each while they were on unrelated files
				sends   [6]model.Step
				waits   [6]model.Step
				running [2]*agent.Process
			)
			for i := range sends {
				sends[i], waits[i] = model.Signal()
			}
			remember := func(i int) model.Step {
				return model.Do(func(context.Context) { apart[i] = latest(models[i]) })
			}
			note := func(i int) model.Step {
				return model.Call(hook.Server, "share_context",
					model.Object{"content": fmt.Sprintf("Finding number %d.", i), "about": []string{"shared.txt"}})
			}
			models[0] = model.New(t,
				model.Read("first.txt"), model.Replace("first.txt", "1", "one"), waits[0],
				model.Shell("echo more >> first.txt"), remember(0),
				model.Read("shared.txt"), model.Replace("shared.txt", "one", "1"), sends[1], waits[2],
				model.Read("README"), note(0), sends[3], waits[4],
				model.Read("README"), sends[5],
			)
			models[1] = model.New(t,
				model.Read("second.txt"), model.Replace("second.txt", "2", "two"), sends[0], waits[1],
				model.Shell("echo more >> second.txt"), remember(1),
				model.Read("shared.txt"), model.Replace("shared.txt", "three", "3"), sends[2], waits[3],
				model.Read("README"), note(1), sends[4], waits[5],
			)
			running[0] = p.clients[0].Start(p.root, models[0], "Spell out the digits")
			models[0].Await("Spell out the digits")
			running[1] = p.clients[1].Start(p.root, models[1], "Tidy the appendix")
			for i, process := range running {
				if out, err := process.Wait(); err != nil || strings.Contains(out, "checking is off") {
					t.Fatalf("%s: %v\n%s", pair[i], err, out)
				}
			}

			if mentions(apart[0]) != 0 || mentions(apart[1]) != 1 ||
				!strings.Contains(apart[1].Text, "You are "+names[1]) {
				t.Errorf("on unrelated files, Huddle spoke %d and %d times, want only the newcomer's briefing",
					mentions(apart[0]), mentions(apart[1]))
			}
			for i, m := range models {
				wantSentOnce(t, m, "[overlap] "+names[1-i]+" is editing shared.txt")
				wantSentOnce(t, m, fmt.Sprintf("Finding number %d.", 1-i))
				p.wantLogged(t, names[i], fmt.Sprintf("Finding number %d.", i))
			}
			testbed.Eventually(t, "both have gone", func() bool { return len(p.agents()) == 0 })
		})
	}
}

// TestOneConversationIsOneAgent also checks that a one-shot run ends by itself.
// Were a hook to wait for a wake-up, Claude Code would stay for a day.
func TestOneConversationIsOneAgent(t *testing.T) {
	t.Parallel()
	for _, kind := range agent.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, kind)
			name := string(kind.Client()) + "-1"
			intend := func(text string) model.Step {
				return model.Call(hook.Server, "update_intent", model.Object{"intent": text})
			}
			m := model.New(
				t,
				model.Write("new.txt", "parent\n"),
				intend("the whole"),
				model.Spawn(model.Shell("echo child >> new.txt"), intend("the part")),
				model.Shell("huddle send person from-the-shell"),
				model.Do(
					func(context.Context) { p.Huddle(p.root, "send", name, "One more thing") },
				),
				model.Say("Finished."),
			)
			p.clients[0].Run(p.root, m, "Begin")

			child := name + ".1"
			if kind == agent.Gemini {
				child = name
			}
			p.wantLogged(t, name, "edit new.txt")
			p.wantLogged(t, name, `intends "the whole"`)
			p.wantLogged(t, child, `intends "the part"`)
			p.wantLogged(t, name, "from-the-shell")
			if m.Saw("[overlap]") || !m.Saw("One more thing") {
				t.Errorf("told of an overlap with itself = %t, handed its message = %t", m.Saw("[overlap]"),
					m.Saw("One more thing"))
			}
			testbed.Eventually(t, "no hook is left", func() bool { return !p.runs("hook") })
		})
	}
}

// runs reports whether a huddle command is running on the project's machine.
func (p project) runs(command string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		line, _ := os.ReadFile(path) // it may have ended since
		return strings.HasPrefix(string(line), filepath.Join(p.Bin, "huddle")+"\x00"+command+"\x00")
	})
}

func TestAnIdleAgentIsWoken(t *testing.T) {
	t.Parallel()
	for _, kind := range []agent.Kind{agent.Claude, agent.CodexCodeMode} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, kind)
			m := model.New(t, model.Write("new.txt", "new\n"), model.Say("first answer"))
			terminal := p.clients[0].Open(p.root, m, "Draft the changelog")
			terminal.Await("first answer")
			name := p.awaitIdle(t)
			wake := func(text string) {
				t.Helper()
				m.Play(model.Say("heard " + text))
				p.Run(p.root, "huddle", "send", name, "Message "+text)
				m.Await("Message " + text)
				terminal.Await("heard " + text)
				p.awaitIdle(t)
			}
			wake("one")
			if intent := p.agents()[0].Intent; intent != "Draft the changelog" {
				t.Errorf("after a wake-up, the intent is %q", intent)
			}
			p.Run(p.root, "huddle", "stop")
			wake("two")

			terminal.Type("/clear")
			m.Play(model.Write("new.txt", "newer\n"),
				model.Call(hook.Server, "update_intent", model.Object{"intent": "anew"}), model.Say("second answer"))
			terminal.Type("Start again")
			terminal.Await("second answer")
			if agents := p.agents(); len(agents) != 1 || string(agents[0].Name) != name || agents[0].Intent != "anew" ||
				m.Saw("[overlap]") {
				t.Fatalf("after /clear, the agents are %+v\n%s", agents, p.Run(p.root, "huddle", "log"))
			}
			p.awaitIdle(t)
			wake("three")
		})
	}
}

func TestClaudeIsWokenBeforeItsFirstTurn(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Claude)
	m := model.New(t, model.Say("awake now"))
	terminal := p.clients[0].Open(p.root, m, "")
	p.Run(p.root, "huddle", "send", p.awaitIdle(t), "Good morning")
	m.Await("Good morning")
	terminal.Await("awake now")
	terminal.Close()
	testbed.Eventually(t, "it has gone, with its hooks", func() bool { return len(p.agents()) == 0 && !p.runs("hook") })
}
