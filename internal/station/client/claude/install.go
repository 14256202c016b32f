package claude

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"huddle/internal/station/hook"
	"huddle/internal/station/install"
	"huddle/internal/station/install/jsonedit"
)

// ConfigVariable implements [install.Client].
func (Client) ConfigVariable() string { return "CLAUDE_CONFIG_DIR" }

// Profile describes Claude Code. It reads hooks and permissions from its
// settings, but MCP servers only from the file in which it keeps its own state.
func (Client) Profile(at install.Place) install.Profile {
	folder := cmp.Or(at.Override, filepath.Join(at.Home, ".claude"))
	settings := settingsFile(filepath.Join(folder, "settings.json"))
	return install.Profile{
		Programs: []string{"claude"},
		Folder:   folder,
		Hooks: install.JSONHooks{
			File:     settings.Path(),
			Handler:  handler,
			WakeFrom: []string{"SessionStart", "Stop"},
		},
		Server:  install.JSONServers(filepath.Join(cmp.Or(at.Override, at.Home), ".claude.json")),
		Grants:  settings,
		Accepts: install.Dialect{ByteOrderMark: true},
		Audit:   settings.audit,
	}
}

func handler(want install.Hook) install.Handler {
	h := install.Handler{
		Type:    "command",
		Command: want.Argv[0],
		Args:    want.Argv[1:],
		Timeout: install.HookTimeout.Seconds(),
	}
	if want.Waits() {
		h.AsyncRewake = true
		h.Timeout = install.WaitTimeout.Seconds()
	}
	return h
}

// serverRule is the permission rule for the whole of Huddle's server.
const serverRule = "mcp__" + hook.Server

func toolRule(tool string) string { return serverRule + "__" + tool }

// settingsFile is the path of Claude Code's [install.GrantFile].
type settingsFile string

func (f settingsFile) Path() string { return string(f) }

func (f settingsFile) Grant(d *install.Draft, tools []string) error {
	root, err := d.JSON(f.Path())
	if err != nil {
		return err
	}
	find := func(tool string) *jsonedit.Node {
		for _, rule := range slices.Backward(root.Get("permissions", "allow").Items(jsonedit.Array)) {
			if jsonedit.As[string](rule) == toolRule(tool) {
				return rule
			}
		}
		return nil
	}
	add, drop := d.Regrant(f.Path(), tools, func(tool string) bool { return find(tool) != nil })
	for _, tool := range add {
		allow, err := root.Ensure(jsonedit.Array, "permissions", "allow")
		if err != nil {
			return install.InFile(f.Path(), err)
		}
		allow.Append(toolRule(tool))
	}
	for _, tool := range drop {
		if rule := find(tool); rule != nil {
			rule.Remove()
		}
	}
	return nil
}

func (f settingsFile) audit(d *install.Draft) ([]install.Finding, error) {
	root, err := d.JSON(f.Path())
	if err != nil {
		return nil, err
	}
	disabled := jsonedit.As[bool](root.Get("disableAllHooks"))
	findings := []install.Finding{install.HooksEnabled(!disabled, `"disableAllHooks"`, f.Path())}
	for _, list := range []string{"deny", "ask"} { // Both outrank "allow".
		for _, rule := range jsonedit.As[[]string](root.Get("permissions", list)) {
			if slices.ContainsFunc(d.Tools, func(tool string) bool { return ruleCovers(rule, tool) }) {
				setting := fmt.Sprintf("%q in permissions.%s", rule, list)
				findings = append(findings, install.ToolsBlocked(setting, f.Path()))
			}
		}
	}
	return findings, nil
}

func ruleCovers(rule, tool string) bool {
	matched, _ := path.Match(rule, toolRule(tool)) // A rule that is no pattern matches nothing.
	return matched || rule == serverRule
}
