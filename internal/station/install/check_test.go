//go:build unix

package install_test

import (
	"os"
	"strings"
	"testing"

	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/copilot"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/client/opencode"
	"huddle/internal/station/install/installtest"
)

func TestCheckFindsEachFault(t *testing.T) {
	const (
		claudeFile = ".claude/settings.json"
		codexFile  = ".codex/config.toml"
		geminiFile = ".gemini/settings.json"
	)
	tests := []struct {
		client               client.Client
		name, old, now, want string
	}{
		{claude.Client{}, claudeFile, `"SessionEnd"`, `"Other"`, "the hooks in"},
		{claude.Client{}, claudeFile, `"asyncRewake": true`, `"asyncRewake": false`, "the hooks in"},
		{claude.Client{}, claudeFile, `"mcp__huddle__query",`, "", "tools are allowed"},
		{claude.Client{}, ".claude.json", `"huddle": {`, `"other": {`, "the MCP server in"},
		{claude.Client{}, claudeFile, "{", `{"disableAllHooks": true,`, "disableAllHooks"},
		{claude.Client{}, claudeFile, `"allow"`, `"deny": ["mcp__*"], "allow"`, "permissions.deny"},
		{claude.Client{}, claudeFile, `"allow"`, `"ask": ["mcp__huddle"], "allow"`, "permissions.ask"},
		{claude.Client{}, claudeFile, "{", "{ // mine", "the comments"},
		{codex.Client{}, codexFile, "# BEGIN", "features.hooks = false\n# BEGIN", "[features]"},
		{codex.Client{}, codexFile, "# BEGIN", "features.codex_hooks = false\n# BEGIN", "[features]"},
		{codex.Client{}, codexFile, "args", "enabled = false\nargs", "enabled = false"},
		{codex.Client{}, codexFile, `"approve"`, `"prompt"`, `"prompt" for query`},
		{codex.Client{}, ".codex/hooks.json", "{", "\uFEFF{", "byte order mark"},
		{gemini.Client{}, geminiFile, "{", `{"hooksConfig": {"enabled": false},`, "hooksConfig.enabled"},
		{gemini.Client{}, geminiFile, "{", `{"hooksConfig": {"disabled": ["huddle"]},`, "hooksConfig.disabled"},
		{gemini.Client{}, geminiFile, "{", `{"mcp": {"excluded": ["huddle"]},`, "mcp.excluded"},
		{gemini.Client{}, geminiFile, "{", `{"mcp": {"allowed": ["other"]},`, "mcp.allowed"},
		{gemini.Client{}, geminiFile, "5000", "5000,", "trailing commas"},
		{gemini.Client{}, ".gemini/policies/huddle.toml", `"query", `, "", "tools are allowed"},
		{copilot.Client{}, ".copilot/hooks/huddle.json", "{", "{ // mine", "the comments"},
		{copilot.Client{}, ".copilot/hooks/huddle.json", "{", `{"disableAllHooks": true,`, "disableAllHooks"},
		{copilot.Client{}, ".copilot/hooks/huddle.json", "; exit 0", "", "the hooks in"},
		{opencode.Client{}, ".config/opencode/plugins/huddle.js", "throw", "return", "the hooks in"},
		{opencode.Client{}, ".config/opencode/opencode.json", `"type"`, `"enabled": false, "type"`, `"enabled": false`},
		{cursor.Client{}, ".cursor/hooks.json", `"version": 1,`, "", "the hooks in"},
	}
	for _, tt := range tests {
		m := installtest.New(t, nil)
		m.Install(tt.client)
		m.Edit(tt.name, tt.old, tt.now)
		if fixes := m.Fixes(tt.client); !strings.Contains(fixes, tt.want) || strings.Contains(fixes, "\n") {
			t.Errorf("with %q in %s, want one failure about %q, got:\n%s", tt.now, tt.name, tt.want, fixes)
		}
	}
}

func TestALauncherThatCannotRunIsMended(t *testing.T) {
	c := gemini.Client{}
	for _, damage := range []func(string) error{os.Remove, func(path string) error { return os.Chmod(path, 0o600) }} {
		m := installtest.New(t, nil)
		m.Install(c)
		m.Must(damage(m.Launcher(c)))
		if got, want := m.Fixes(c), m.Launcher(c)+" can be run: Run `huddle init`."; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		m.Install(c)
		if fixes := m.Fixes(c); fixes != "" {
			t.Errorf("after init: %s", fixes)
		}
	}
}
