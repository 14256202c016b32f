package gemini

import (
	"cmp"
	"path/filepath"
	"slices"

	"huddle/internal/station/hook"
	"huddle/internal/station/install"
	"huddle/internal/station/install/jsonedit"
	"huddle/internal/station/install/tomledit"
)

// ConfigVariable implements [install.Client].
func (Client) ConfigVariable() string { return "GEMINI_CLI_HOME" }

// Profile describes Gemini CLI. Its variable replaces the home folder, not the
// configuration folder.
func (Client) Profile(at install.Place) install.Profile {
	folder := filepath.Join(cmp.Or(at.Override, at.Home), ".gemini")
	settings := filepath.Join(folder, "settings.json")
	return install.Profile{
		Programs: []string{"gemini"},
		Folder:   folder,
		Hooks:    install.JSONHooks{File: settings, Handler: handler},
		Server:   install.JSONServers(settings),
		Grants:   policyFile(filepath.Join(folder, "policies", hook.Server+".toml")),
		Accepts:  install.Dialect{Comments: true},
		Audit:    func(d *install.Draft) ([]install.Finding, error) { return audit(d, settings) },
	}
}

func handler(want install.Hook) install.Handler {
	return install.Handler{
		Name:    hook.Server,
		Type:    "command",
		Command: want.SafeCommandLine(), // Any status but 0 and 1 refuses the tool call.
		Timeout: float64(install.HookTimeout.Milliseconds()),
	}
}

// policyFile is the path of Gemini CLI's [install.GrantFile]. It is a file of rules
// for its policy engine, since "trust" in the settings covers a whole server.
type policyFile string

func (f policyFile) Path() string { return string(f) }

func (f policyFile) Grant(d *install.Draft, tools []string) error {
	doc, err := d.TOML(f.Path())
	if err != nil {
		return err
	}
	var rule []string
	if len(tools) > 0 {
		rule = []string{
			"[[rule]]",
			"mcpName = " + string(tomledit.String(hook.Server)),
			"toolName = " + string(tomledit.Strings(tools)),
			`decision = "allow"`,
			"priority = 0", // The lowest, so that the user's own rules win.
		}
	}
	return install.InFile(f.Path(), doc.SetBlock(rule))
}

// audit finds the settings that turn Huddle's hooks or tools off.
func audit(d *install.Draft, path string) ([]install.Finding, error) {
	root, err := d.JSON(path)
	if err != nil {
		return nil, err
	}
	list := func(keys ...string) []string { return jsonedit.As[[]string](root.Get(keys...)) }

	setting := jsonedit.As[*bool](root.Get("hooksConfig", "enabled"))
	enabled := install.HooksEnabled(install.OnByDefault(setting), "hooksConfig.enabled", path)
	if slices.Contains(list("hooksConfig", "disabled"), hook.Server) {
		enabled = install.HooksEnabled(false, `"`+hook.Server+`" in hooksConfig.disabled`, path)
	}
	findings := []install.Finding{enabled}
	if slices.Contains(list("mcp", "excluded"), hook.Server) {
		findings = append(findings, install.ToolsBlocked(`"`+hook.Server+`" in mcp.excluded`, path))
	}
	if allowed := list("mcp", "allowed"); len(allowed) > 0 && !slices.Contains(allowed, hook.Server) {
		fix := `Add "` + hook.Server + `" to mcp.allowed in ` + path + "."
		findings = append(findings, install.NewFinding(false, install.ToolsUnblocked, fix))
	}
	return findings, nil
}
