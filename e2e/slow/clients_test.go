//go:build slow

package slow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/station/hook"
)

const brokenSettings = "nothing that the hub can start with"

func TestAnAgentIsBriefedAlertedAndGuarded(t *testing.T) {
	eachClient(t, func(t *testing.T, p project) {
		ada := p.teammate(p.root)
		ada.Edit("settings.txt", "limit = 10", "limit = 4096")
		m := model.New(t,
			model.Read(p.path("settings.txt")),
			model.Replace(p.path("settings.txt"), "retries = 1", "retries = 5"),
			p.send("Mind the gap"), model.Shell("echo more >> README"),
			model.Shell("git reset --hard"),
		)
		p.client.Run(p.root, m, "Raise the upload limit")

		first := m.Requests()[0].Text
		p.wantOnce("the first request", first, []string{"You are " + p.name, "[duplicate] ada"})
		p.wantSentOnce(m, "You are "+p.name, "[overlap] ada is editing settings.txt",
			"It would discard ada's uncommitted changes to settings.txt")
		p.wantOnce("the request after the next tool", m.Requests()[3].Text, []string{"Mind the gap"})
		p.wantFile("settings.txt", "limit = 4096\n\n\n\nretries = 5\n")
		p.wantLoggedOnce(p.name+" read settings.txt", p.name+" edit settings.txt", p.name+" edit README",
			p.name+" has gone")
		p.Run(p.root, "huddle", "doctor")
	}, agent.OpenCode, agent.Copilot)
}

func TestAConflictingEditIsHeld(t *testing.T) {
	eachClient(t, func(t *testing.T, p project) {
		p.teammate(p.Worktree(p.root, "limits")).Edit("settings.txt", "limit = 10", "limit = 4096")
		change := func(from, to string) model.Step {
			if p.client.Kind == agent.OpenCode || p.client.Kind == agent.Copilot {
				return model.Replace(p.path("settings.txt"), from, to)
			}
			const format = "*** Begin Patch\n*** Update File: settings.txt\n@@\n-%s\n+%s\n*** End Patch\n"
			return model.Patch(fmt.Sprintf(format, from, to))
		}
		m := model.New(t, model.Read(p.path("settings.txt")),
			change("limit = 10", "limit = 77"), change("retries = 1", "retries = 5"))
		p.client.Run(p.root, m, "Tune how often a failed job is tried again")

		p.wantSentOnce(m, "Huddle held the edit", `Theirs: line 1 now "limit = 4096"`)
		p.wantFile("settings.txt", "limit = 10\n\n\n\nretries = 5\n")
		p.Run(p.root, "huddle", "conflicts") // which fails if there are any
	}, agent.OpenCode, agent.OpenCodePatches, agent.Copilot, agent.CopilotPatches)
}

func TestOneConversationIsOneAgent(t *testing.T) {
	eachClient(t, func(t *testing.T, p project) {
		intend := func(text string) model.Step {
			return model.Call(hook.Server, "update_intent", model.Object{"intent": text})
		}
		m := model.New(t,
			model.Write(p.path("new.txt"), "parent\n"), intend("the whole"),
			model.Spawn(model.Shell("echo child >> new.txt"), intend("the part")),
			model.Shell("huddle send person from-the-shell"),
			p.send("One more thing"), model.Say("Finished."),
		)
		p.client.Run(p.root, m, "Begin")

		p.wantLoggedOnce(p.name+" edit new.txt", p.name+` intends "the whole"`, p.name+`.1 intends "the part"`,
			p.name+` to person: "from-the-shell"`)
		if m.Saw("[overlap]") {
			t.Error("the agent was told of an overlap with itself")
		}
		// "opencode run" exits at the end of the turn, so the message must not count as delivered.
		if handed := m.Saw("One more thing"); handed != (p.client.Kind == agent.Copilot) {
			t.Errorf("handed its message at the end of the turn = %t", handed)
		}
	}, agent.OpenCode, agent.Copilot)
}

func TestAFaultNeverBlocksATool(t *testing.T) {
	eachClient(t, func(t *testing.T, p project) {
		create := func(name string) model.Step { return model.Write(p.path(name), "made\n") }
		remove := func(patterns ...string) model.Step {
			return model.Do(func(context.Context) {
				for _, pattern := range patterns {
					paths, _ := filepath.Glob(filepath.Join(p.Home, pattern))
					for _, path := range paths {
						if err := os.Remove(path); err != nil {
							t.Error(err)
						}
					}
				}
			})
		}
		p.Write(p.State().Settings(), brokenSettings)
		m := model.New(t, create("no-hub"),
			remove("bin/huddle"), create("no-binary"),
			remove(".*/huddle.sh", ".*/*/huddle.sh"), create("no-launcher"))
		out := p.client.Run(p.root, m, "Begin")

		for _, name := range []string{"no-hub", "no-binary", "no-launcher"} {
			p.wantFile(name, "made\n")
		}
		if p.client.Kind == agent.Copilot && strings.Count(out, "checking is off") != 1 {
			t.Errorf("want the user told once that checking is off, in:\n%s", out)
		}
	}, agent.OpenCode, agent.Copilot)
}

func TestAKilledAgentIsGone(t *testing.T) {
	eachClient(t, func(t *testing.T, p project) {
		_, forever := model.Signal()
		m := model.New(t, forever)
		running := p.client.Start(p.root, m, "Wait for ever")
		m.Await("Wait for ever")
		running.Kill()
		p.awaitLogged(p.name + " has gone")
	}, agent.OpenCode, agent.Copilot)
}

// Copilot CLI runs the hooks in a repository's .claude/settings.json. Those are Claude Code's own
// settings if the repository is the home folder, or has a copy.
func TestCopilotCountsAnEventOnceBesideClaudeCodesHooks(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Copilot)
	p.Setenv("CLAUDE_CONFIG_DIR", p.path(".claude"))
	p.Run(p.root, "huddle", "init", "--client", "claude")
	launcher := p.path(".claude/huddle.sh")
	p.Run(p.root, "sh", "-c", `sed -i.old '1a\
echo ran >"$HOME/ran"' "$0"`, launcher)
	p.Setenv("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "true")

	p.client.Run(p.root, model.New(t, model.Write(p.path("new.txt"), "made\n")), "Begin")
	if _, err := os.Stat(filepath.Join(p.Home, "ran")); err != nil {
		t.Errorf("Claude Code's hooks were not run: %v", err)
	}
	p.wantFile("new.txt", "made\n")
	p.wantLoggedOnce(" is here", " edit new.txt")
}

func TestOpenCodeInATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.OpenCode)
	p.teammate(p.root)
	m := model.New(t, model.Write("new.txt", "new\n"), p.send("One more thing"), model.Say("first answer"),
		model.Say("handed over"))
	terminal := p.client.Open(p.root, m, "Draft the changelog")
	terminal.Await("handed over")
	p.wantSentOnce(m, "One more thing")

	p.awaitLogged(`ended its turn: "handed over"`)
	m.Play(model.Say("awake now"))
	p.Run(p.root, "huddle", "send", p.name, "Good morning")
	terminal.Await("awake now")
	p.wantSentOnce(m, "Good morning")

	terminal.Type("/compact")
	terminal.Await("Compaction")
	m.Play(model.Fail())
	terminal.Type("Go on")
	p.awaitLogged(p.name + ` has stalled (invalid request): "scripted failure"`)
	p.wantOnce("the last prompt", afterLast(m, "Go on"), []string{"You are " + p.name})

	p.Run(p.root, "huddle", "stop")
	p.Write(p.State().Settings(), brokenSettings)
	terminal.Type("And again")
	terminal.Await("checking is off")
}

// afterLast returns what follows the last occurrence of text in the latest request.
func afterLast(m *model.Server, text string) string {
	requests := m.Requests()
	whole := requests[len(requests)-1].Text
	return whole[max(strings.LastIndex(whole, text), 0):]
}
