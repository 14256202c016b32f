//go:build unix

package install_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/install/installtest"
)

func TestUnusableConfigIsNamed(t *testing.T) {
	tests := []struct {
		client     client.Client
		name, text string
	}{
		{claude.Client{}, ".claude.json", "{\n\"a\" 1}"},
		{claude.Client{}, ".claude.json", "{\n\"mcpServers\": []}"},
		{claude.Client{}, ".claude/settings.json", "{\"permissions\": {\n\"allow\": \"all\"}}"},
		{claude.Client{}, ".claude/settings.json", "{\"hooks\": {\n\"Stop\": {}}}"},
		{codex.Client{}, ".codex/hooks.json", "\n[]"},
		{codex.Client{}, ".codex/config.toml", "a = 1\n[b"},
		{codex.Client{}, ".codex/config.toml", "a = 1\na = 2\n"},
		{codex.Client{}, ".codex/config.toml", "a = 1\nmcp_servers = 2\n"},
		{codex.Client{}, ".codex/config.toml", "a = 1\n[[mcp_servers]]\n"},
		{gemini.Client{}, ".gemini/settings.json", "{\n\"mcpServers\": null}"},
		{cursor.Client{}, ".cursor/hooks.json", "{\n\"hooks\": 1}"},
	}
	for _, tt := range tests {
		m := installtest.New(t, installtest.Files{tt.name: tt.text})
		want := m.Path(tt.name) + ": line 2"
		if _, err := m.Plan(tt.client); fault.KindOf(err) != fault.Invalid || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Plan with %q: %v, want an error that starts %q", tt.text, err, want)
		}
		if fixes := m.Fixes(tt.client); !strings.Contains(fixes, want) {
			t.Errorf("Check with %q: %s, want %q", tt.text, fixes, want)
		}
	}
}

func TestTheUsersOwnServerIsKept(t *testing.T) {
	const own = `{"mcpServers": {"huddle": {"command": "huddle", "args": ["mcp"]}}}`
	tests := map[client.Client][2]string{
		claude.Client{}: {".claude.json", own},
		codex.Client{}:  {".codex/config.toml", "[mcp_servers.huddle]\nurl = 'http://hub.example/mcp'\n"},
		gemini.Client{}: {".gemini/settings.json", own},
		cursor.Client{}: {".cursor/mcp.json", own},
	}
	for c, file := range tests {
		t.Run(string(c.Name()), func(t *testing.T) {
			m := installtest.New(t, installtest.Files{file[0]: file[1]})
			before := m.Files()
			plan := m.Install(c)
			if !strings.Contains(strings.Join(plan.Steps, " "), "Your own MCP server") {
				t.Errorf("Steps = %q", plan.Steps)
			}
			commands, _ := m.Commands(c)
			if commands.Hook == nil || commands.MCP != nil || strings.Contains(plan.Diff, "send_message") {
				t.Errorf("want hooks, but no server and no grants:\n%s", plan.Diff)
			}
			m.Remove(c)
			m.Expect(before)
		})
	}
}

func TestRemovalFromEditedFiles(t *testing.T) {
	tests := []struct {
		title               string
		client              client.Client
		name, old, now, end string
	}{
		{
			"the client adds its state",
			claude.Client{},
			".claude.json",
			"\n  }\n}\n", "\n  },\n  \"numStartups\": 1\n}", "{\n  \"numStartups\": 1\n}",
		},
		{
			"a rule is added",
			claude.Client{},
			".claude/settings.json",
			`"mcp__huddle__query",`, `"mcp__huddle__query",` + "\n      \"mcp__huddle__ask\",",
			"{\n  \"permissions\": {\n    \"allow\": [\n      \"mcp__huddle__ask\"\n    ]\n  }\n}\n",
		},
		{
			"a hook joins our group",
			codex.Client{},
			".codex/hooks.json",
			"\"timeout\": 5\n          }", "\"timeout\": 5\n          },\n          {\"command\": \"mine\"}",
			"{\n  \"hooks\": {\n    \"SessionStart\": [\n      {\n        \"hooks\": [\n" +
				"          {\"command\": \"mine\"}\n        ]\n      }\n    ]\n  }\n}\n",
		},
		{
			"Codex writes inside and after the block",
			codex.Client{},
			".codex/config.toml",
			"# END huddle\n", "[hooks.state.a]\ntrusted_hash = 'x'\n# END huddle\n\n" +
				"[mcp_servers.huddle.tools.ask]\napproval_mode = 'approve'\n",
			"[hooks.state.a]\ntrusted_hash = 'x'\n",
		},
		{
			"a rule follows ours",
			gemini.Client{},
			".gemini/policies/huddle.toml",
			"# END huddle\n", "# END huddle\n[[rule]]\ndecision = 'deny'\n", "[[rule]]\ndecision = 'deny'\n",
		},
		{
			"a hook relies on our version",
			cursor.Client{},
			".cursor/hooks.json",
			"\"hooks\": {",
			"\"hooks\": {\n    \"mine\": []" + ",",
			"{\n  \"version\": 1,\n  \"hooks\": {\n    \"mine\": []\n  }\n}\n",
		},
	}
	for _, tt := range tests {
		t.Run(tt.title, func(t *testing.T) {
			m := installtest.New(t, nil)
			m.Install(tt.client)
			m.Edit(tt.name, tt.old, tt.now)
			if plan := m.Install(tt.client); len(plan.Changes) > 0 {
				t.Errorf("the edit made init change:\n%s", plan.Diff)
			}
			m.Remove(tt.client)
			got := m.Files()
			maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
			if diff := cmp.Diff(installtest.Files{tt.name: tt.end}, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRemovalWithoutAReceipt(t *testing.T) {
	m := installtest.New(
		t,
		installtest.Files{".claude/settings.json": "{\n\t\"model\": \"x\"\n}\n", ".claude.json": "{}"},
	)
	before := m.Files()
	m.Install(claude.Client{})
	m.Must(os.RemoveAll(m.StateDir))
	if !m.Wired(claude.Client{}) {
		t.Error("the client is not wired")
	}
	m.Remove(claude.Client{})
	m.Expect(before)
}

func TestVariablesMoveTheFiles(t *testing.T) {
	tests := []struct {
		client   client.Client
		variable string
		want     []string
	}{
		{claude.Client{}, "CLAUDE_CONFIG_DIR", []string{"x/", "x/.claude.json", "x/huddle.sh", "x/settings.json"}},
		{codex.Client{}, "CODEX_HOME", []string{"x/", "x/config.toml", "x/hooks.json", "x/huddle.sh"}},
		{
			gemini.Client{},
			"GEMINI_CLI_HOME",
			[]string{
				"x/",
				"x/.gemini/",
				"x/.gemini/huddle.sh",
				"x/.gemini/policies/",
				"x/.gemini/policies/huddle.toml",
				"x/.gemini/settings.json",
			},
		},
	}
	for _, tt := range tests {
		m := installtest.New(t, nil)
		m.Env[tt.variable] = "relative"
		if _, err := m.Plan(tt.client); fault.KindOf(err) != fault.Invalid {
			t.Errorf("Plan with a relative %s: %v", tt.variable, err)
		}
		m.Env[tt.variable] = m.Path("x")
		m.Install(tt.client)
		if got := slices.Sorted(maps.Keys(m.Files())); !slices.Equal(got, tt.want) {
			t.Errorf("with %s, wrote %q, want %q", tt.variable, got, tt.want)
		}
		delete(m.Env, tt.variable)
		m.Remove(tt.client)
		m.Expect(installtest.Files{})
	}
}

func TestFound(t *testing.T) {
	m := installtest.New(t, installtest.Files{".gemini/notes": ""})
	m.Program(filepath.Join(m.Env["PATH"], "codex"))
	m.Must(os.WriteFile(filepath.Join(m.Env["PATH"], "claude"), nil, 0o600))
	for _, c := range clients.All() {
		want := c.Name() == codex.Name || c.Name() == gemini.Name
		if got := m.Found(c); got != want {
			t.Errorf("Found(%s) = %t, want %t", c.Name(), got, want)
		}
	}
}

func TestApplyLeavesAFileThatChanged(t *testing.T) {
	m := installtest.New(t, nil)
	plan, err := m.Plan(claude.Client{})
	m.Must(err)
	m.Write(".claude.json", "{}")
	if err := m.Apply(plan); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("Apply: %v, want an error of kind unavailable", err)
	}
	m.Expect(installtest.Files{".claude.json": "{}"})
}

func TestAFailedApplyIsUndone(t *testing.T) {
	m := installtest.New(t, installtest.Files{".claude.json": "{}"})
	m.Must(os.Mkdir(m.Path(".claude"), 0o700))
	m.Must(os.Symlink("missing/settings.json", m.Path(".claude/settings.json")))
	plan, err := m.Plan(claude.Client{})
	m.Must(err)
	if m.Apply(plan) == nil {
		t.Fatal("Apply wrote through a link into a folder that does not exist")
	}
	m.Must(os.Remove(m.Path(".claude/settings.json")))
	m.Expect(installtest.Files{".claude/": "", ".claude.json": "{}"})
	if m.Wired(claude.Client{}) {
		t.Error("the client is still wired")
	}
}

func TestTheUsersOwnScriptIsKept(t *testing.T) {
	m := installtest.New(t, installtest.Files{".claude/huddle.sh": "echo mine\n"})
	before := m.Files()
	if _, err := m.Plan(claude.Client{}); fault.KindOf(err) != fault.Invalid {
		t.Errorf("Plan: %v, want an error of kind invalid", err)
	}
	m.Remove(claude.Client{})
	m.Expect(before)
}

func TestLinksAndModes(t *testing.T) {
	m := installtest.New(t, installtest.Files{"dotfiles/claude.json": "{}\n"})
	m.Must(os.Chmod(m.Path("dotfiles/claude.json"), 0o640))
	m.Must(os.Symlink("dotfiles/claude.json", m.Path(".claude.json")))
	before := m.Files()
	m.Install(claude.Client{})
	for path, want := range map[string]os.FileMode{
		m.Path("dotfiles/claude.json"):                 0o640,
		m.Path(".claude/settings.json"):                0o600,
		filepath.Join(m.StateDir, "wired-claude.json"): 0o600,
	} {
		info, err := os.Lstat(path)
		m.Must(err)
		if info.Mode() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
	if !strings.Contains(m.Files()["dotfiles/claude.json"], "mcpServers") {
		t.Error("the link's target was not written")
	}
	m.Remove(claude.Client{})
	m.Expect(before)
}
