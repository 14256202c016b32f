//go:build unix

package install_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/station/hook"
	"huddle/internal/station/install"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func TestEmptyHome(t *testing.T) {
	for _, client := range hook.Clients() {
		t.Run(string(client), func(t *testing.T) {
			m := newMachine(t, nil)
			if _, err := m.Plan(client); err != nil {
				t.Fatal(err)
			}
			m.expect(files{})

			plan := m.install(client)
			got := strings.ReplaceAll(plan.Diff, filepath.Dir(m.home), "")
			golden := filepath.Join("testdata", string(client)+".diff")
			if *update {
				m.must(os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			m.must(err)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("what is written (-want +got):\n%s", diff)
			}
			if got := m.Wired(); !slices.Equal(got, []hook.Client{client}) {
				t.Errorf("Wired() = %v", got)
			}
			if fixes := m.fixes(client); fixes != "" {
				t.Errorf("Check: %s", fixes)
			}

			m.remove(client)
			m.expect(files{})
			if wired, state := m.Wired(), m.filesIn(m.StateDir); len(wired)+len(state) > 0 {
				t.Errorf("after removal, Wired() = %v and the state folder has %v", wired, state)
			}
		})
	}
}

func TestMovingUpdatesInPlace(t *testing.T) {
	for _, client := range hook.Clients() {
		t.Run(string(client), func(t *testing.T) {
			m := newMachine(t, nil)
			m.install(client)
			want := files{}
			for name, text := range m.files() {
				want[name] = strings.NewReplacer(m.Binary, m.Binary+"2", m.StateDir, m.StateDir+"2").Replace(text)
			}
			m.Binary, m.StateDir = m.program(m.Binary+"2"), m.StateDir+"2"
			m.install(client)
			m.expect(want)

			m.Binary = m.program(m.Binary + ` it's "$x"`)
			m.install(client)
			got, err := m.Commands(client)
			m.must(err)
			wantCommands := install.Commands{
				Hook: []string{m.Binary, "hook", string(client), "--home", m.StateDir},
				MCP:  []string{m.Binary, "mcp", "--home", m.StateDir, "--enrolled", "--client", string(client)},
			}
			if client == hook.Cursor {
				wantCommands.MCP = append(wantCommands.MCP, "--dir", "${workspaceFolder}")
			}
			if diff := cmp.Diff(wantCommands, got); diff != "" {
				t.Errorf("Commands (-want +got):\n%s", diff)
			}
			m.remove(client)
			m.expect(files{})
		})
	}
}

func TestGrantsFollowTheTools(t *testing.T) {
	for _, client := range hook.Clients() {
		t.Run(string(client), func(t *testing.T) {
			m := newMachine(t, nil)
			m.Tools = []string{"query", "share"}
			m.install(client)
			want := m.files()
			m.remove(client)

			m.Tools = []string{"send_message", "query"}
			m.install(client)
			m.Tools = []string{"query", "share"}
			m.install(client)
			m.expect(want)
		})
	}
}

func TestUnusableConfigIsNamed(t *testing.T) {
	tests := []struct {
		client     hook.Client
		name, text string
	}{
		{hook.Claude, ".claude.json", "{\n\"a\" 1}"},
		{hook.Claude, ".claude.json", "{\n\"mcpServers\": []}"},
		{hook.Claude, ".claude/settings.json", "{\"permissions\": {\n\"allow\": \"all\"}}"},
		{hook.Claude, ".claude/settings.json", "{\"hooks\": {\n\"Stop\": {}}}"},
		{hook.Codex, ".codex/hooks.json", "\n[]"},
		{hook.Codex, ".codex/config.toml", "a = 1\n[b"},
		{hook.Codex, ".codex/config.toml", "a = 1\na = 2\n"},
		{hook.Codex, ".codex/config.toml", "a = 1\nmcp_servers = 2\n"},
		{hook.Codex, ".codex/config.toml", "a = 1\n[[mcp_servers]]\n"},
		{hook.Gemini, ".gemini/settings.json", "{\n\"mcpServers\": null}"},
		{hook.Cursor, ".cursor/hooks.json", "{\n\"hooks\": 1}"},
	}
	for _, tt := range tests {
		m := newMachine(t, files{tt.name: tt.text})
		want := m.path(tt.name) + ": line 2"
		if _, err := m.Plan(tt.client); fault.KindOf(err) != fault.Invalid || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Plan with %q: %v, want an error that starts %q", tt.text, err, want)
		}
		if fixes := m.fixes(tt.client); !strings.Contains(fixes, want) {
			t.Errorf("Check with %q: %s, want %q", tt.text, fixes, want)
		}
	}
}

func TestTheUsersOwnServerIsKept(t *testing.T) {
	const own = `{"mcpServers": {"huddle": {"command": "huddle", "args": ["mcp"]}}}`
	tests := map[hook.Client][2]string{
		hook.Claude: {".claude.json", own},
		hook.Codex:  {".codex/config.toml", "[mcp_servers.huddle]\nurl = 'http://hub.example/mcp'\n"},
		hook.Gemini: {".gemini/settings.json", own},
		hook.Cursor: {".cursor/mcp.json", own},
	}
	for _, client := range hook.Clients() {
		t.Run(string(client), func(t *testing.T) {
			m := newMachine(t, files{tests[client][0]: tests[client][1]})
			before := m.files()
			plan := m.install(client)
			if !strings.Contains(strings.Join(plan.Steps, " "), "Your own MCP server") {
				t.Errorf("Steps = %q", plan.Steps)
			}
			if commands, _ := m.Commands(client); commands.Hook == nil || commands.MCP != nil || strings.Contains(plan.Diff, "send_message") {
				t.Errorf("want hooks, but no server and no grants:\n%s", plan.Diff)
			}
			m.remove(client)
			m.expect(before)
		})
	}
}

func TestRemovalFromEditedFiles(t *testing.T) {
	tests := []struct {
		title               string
		client              hook.Client
		name, old, now, end string
	}{
		{
			"the client adds its state", hook.Claude, ".claude.json",
			"\n  }\n}\n", "\n  },\n  \"numStartups\": 1\n}", "{\n  \"numStartups\": 1\n}",
		},
		{
			"a rule is added", hook.Claude, ".claude/settings.json",
			`"mcp__huddle__query",`, `"mcp__huddle__query",` + "\n      \"mcp__huddle__ask\",",
			"{\n  \"permissions\": {\n    \"allow\": [\n      \"mcp__huddle__ask\"\n    ]\n  }\n}\n",
		},
		{
			"a hook joins our group", hook.Codex, ".codex/hooks.json",
			"\"timeout\": 5\n          }", "\"timeout\": 5\n          },\n          {\"command\": \"mine\"}",
			"{\n  \"hooks\": {\n    \"SessionStart\": [\n      {\n        \"hooks\": [\n          {\"command\": \"mine\"}\n        ]\n      }\n    ]\n  }\n}\n",
		},
		{
			"Codex writes inside and after the block", hook.Codex, ".codex/config.toml",
			"# END huddle\n", "[hooks.state.a]\ntrusted_hash = 'x'\n# END huddle\n\n[mcp_servers.huddle.tools.ask]\napproval_mode = 'approve'\n",
			"[hooks.state.a]\ntrusted_hash = 'x'\n",
		},
		{
			"a rule follows ours", hook.Gemini, ".gemini/policies/huddle.toml",
			"# END huddle\n", "# END huddle\n[[rule]]\ndecision = 'deny'\n", "[[rule]]\ndecision = 'deny'\n",
		},
		{
			"a hook relies on our version", hook.Cursor, ".cursor/hooks.json",
			"\"hooks\": {", "\"hooks\": {\n    \"mine\": []" + ",", "{\n  \"version\": 1,\n  \"hooks\": {\n    \"mine\": []\n  }\n}\n",
		},
	}
	for _, tt := range tests {
		t.Run(tt.title, func(t *testing.T) {
			m := newMachine(t, nil)
			m.install(tt.client)
			m.edit(tt.name, tt.old, tt.now)
			if plan := m.install(tt.client); len(plan.Changes) > 0 {
				t.Errorf("the edit made init change:\n%s", plan.Diff)
			}
			m.remove(tt.client)
			got := m.files()
			maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
			if diff := cmp.Diff(files{tt.name: tt.end}, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRemovalWithoutAReceipt(t *testing.T) {
	m := newMachine(t, files{".claude/settings.json": "{\n\t\"model\": \"x\"\n}\n", ".claude.json": "{}"})
	before := m.files()
	m.install(hook.Claude)
	m.must(os.RemoveAll(m.StateDir))
	if got := m.Wired(); !slices.Equal(got, []hook.Client{hook.Claude}) {
		t.Errorf("Wired() = %v", got)
	}
	m.remove(hook.Claude)
	m.expect(before)
}

func TestVariablesMoveTheFiles(t *testing.T) {
	tests := []struct {
		client   hook.Client
		variable string
		want     []string
	}{
		{hook.Claude, "CLAUDE_CONFIG_DIR", []string{"x/", "x/.claude.json", "x/settings.json"}},
		{hook.Codex, "CODEX_HOME", []string{"x/", "x/config.toml", "x/hooks.json"}},
		{hook.Gemini, "GEMINI_CLI_HOME", []string{"x/", "x/.gemini/", "x/.gemini/policies/", "x/.gemini/policies/huddle.toml", "x/.gemini/settings.json"}},
	}
	for _, tt := range tests {
		m := newMachine(t, nil)
		m.env[tt.variable] = "relative"
		if _, err := m.Plan(tt.client); fault.KindOf(err) != fault.Invalid {
			t.Errorf("Plan with a relative %s: %v", tt.variable, err)
		}
		m.env[tt.variable] = m.path("x")
		m.install(tt.client)
		if got := slices.Sorted(maps.Keys(m.files())); !slices.Equal(got, tt.want) {
			t.Errorf("with %s, wrote %q, want %q", tt.variable, got, tt.want)
		}
		delete(m.env, tt.variable)
		m.remove(tt.client)
		m.expect(files{})
	}
}

func TestFound(t *testing.T) {
	m := newMachine(t, files{".gemini/notes": ""})
	m.program(filepath.Join(m.env["PATH"], "codex"))
	m.must(os.WriteFile(filepath.Join(m.env["PATH"], "claude"), nil, 0o600))
	if got, want := m.Found(), []hook.Client{hook.Codex, hook.Gemini}; !slices.Equal(got, want) {
		t.Errorf("Found() = %v, want %v", got, want)
	}
}

func TestApplyLeavesAFileThatChanged(t *testing.T) {
	m := newMachine(t, nil)
	plan, err := m.Plan(hook.Claude)
	m.must(err)
	m.write(".claude.json", "{}")
	if err := m.Apply(plan); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("Apply: %v, want an error of kind unavailable", err)
	}
	m.expect(files{".claude.json": "{}"})
}

func TestAFailedApplyIsUndone(t *testing.T) {
	m := newMachine(t, files{".claude.json": "{}"})
	m.must(os.Mkdir(m.path(".claude"), 0o700))
	m.must(os.Symlink("missing/settings.json", m.path(".claude/settings.json")))
	plan, err := m.Plan(hook.Claude)
	m.must(err)
	if m.Apply(plan) == nil {
		t.Fatal("Apply wrote through a link into a folder that does not exist")
	}
	m.must(os.Remove(m.path(".claude/settings.json")))
	m.expect(files{".claude/": "", ".claude.json": "{}"})
	if got := m.Wired(); len(got) > 0 {
		t.Errorf("Wired() = %v", got)
	}
}

func TestLinksAndModes(t *testing.T) {
	m := newMachine(t, files{"dotfiles/claude.json": "{}\n"})
	m.must(os.Chmod(m.path("dotfiles/claude.json"), 0o640))
	m.must(os.Symlink("dotfiles/claude.json", m.path(".claude.json")))
	before := m.files()
	m.install(hook.Claude)
	for path, want := range map[string]os.FileMode{
		m.path("dotfiles/claude.json"):                 0o640,
		m.path(".claude/settings.json"):                0o600,
		filepath.Join(m.StateDir, "wired-claude.json"): 0o600,
	} {
		info, err := os.Lstat(path)
		m.must(err)
		if info.Mode() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
	if !strings.Contains(m.files()["dotfiles/claude.json"], "mcpServers") {
		t.Error("the link's target was not written")
	}
	m.remove(hook.Claude)
	m.expect(before)
}
