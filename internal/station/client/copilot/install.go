package copilot

import (
	"cmp"
	"path/filepath"
	"slices"

	"huddle/internal/station/hook"
	"huddle/internal/station/install"
	"huddle/internal/station/install/jsonedit"
)

// ConfigVariable implements [install.Client].
func (Client) ConfigVariable() string { return "COPILOT_HOME" }

// Profile describes Copilot CLI. It is granted nothing, since it keeps its approvals by repository, in a
// file that it manages itself.
func (Client) Profile(at install.Place) install.Profile {
	folder := cmp.Or(at.Override, filepath.Join(at.Home, ".copilot"))
	hooks := filepath.Join(folder, "hooks", hook.Server+".json")
	settings := filepath.Join(folder, "settings.json")
	return install.Profile{
		Programs: []string{"copilot"},
		Folder:   folder,
		Hooks:    install.JSONHooks{File: hooks, Handler: handler, Flat: true, Version: 1},
		Server:   install.JSONServers(filepath.Join(folder, "mcp-config.json")),
		Accepts:  install.Dialect{ByteOrderMark: true, Comments: true, TrailingCommas: true},
		Strict:   []string{hooks},
		Audit:    func(d *install.Draft) ([]install.Finding, error) { return audit(d, settings, hooks) },
		Advice: []string{
			"Copilot CLI asks before an agent calls one of Huddle's tools, and can remember your answer for " +
				"the repository. For `copilot -p`, pass --allow-tool '" + hook.Server + "'.",
		},
	}
}

func handler(want install.Hook) install.Handler {
	return install.Handler{
		Type:    "command",
		Command: want.SafeCommandLine(), // Any status but 0 refuses the tool call.
		Matcher: want.Matcher,
		Timeout: install.HookTimeout.Seconds(),
	}
}

// audit finds the settings that turn Huddle's hooks or tools off.
func audit(d *install.Draft, paths ...string) ([]install.Finding, error) {
	var findings []install.Finding
	for _, path := range paths {
		root, err := d.JSON(path)
		if err != nil {
			return nil, err
		}
		disabled := jsonedit.As[bool](root.Get("disableAllHooks"))
		findings = append(findings, install.HooksEnabled(!disabled, `"disableAllHooks"`, path))
		if slices.Contains(jsonedit.As[[]string](root.Get("disabledMcpServers")), hook.Server) {
			findings = append(findings, install.ToolsBlocked(`"`+hook.Server+`" in disabledMcpServers`, path))
		}
	}
	return slices.Compact(findings), nil
}
