package codex

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/station/hook"
	"huddle/internal/station/install"
	"huddle/internal/station/install/tomledit"
)

// homeVariable moves Codex's configuration folder.
const homeVariable = "CODEX_HOME"

// ConfigVariable implements [install.Client].
func (Client) ConfigVariable() string { return homeVariable }

// Profile describes Codex, which keeps its hooks in one file and all else in another.
func (Client) Profile(at install.Place) install.Profile {
	file := configFile(filepath.Join(configFolder(at), "config.toml"))
	return install.Profile{
		Programs: []string{"codex"},
		Folder:   configFolder(at),
		Hooks:    hooksFile(at),
		Server:   file,
		Grants:   file,
		Audit:    func(d *install.Draft) ([]install.Finding, error) { return file.audit(d, at) },
	}
}

func configFolder(at install.Place) string {
	return cmp.Or(at.Override, filepath.Join(at.Home, ".codex"))
}

func hooksFile(at install.Place) install.JSONHooks {
	return install.JSONHooks{File: filepath.Join(configFolder(at), "hooks.json"), Handler: handler, ByPosition: true}
}

func handler(want install.Hook) install.Handler {
	timeout := install.HookTimeout
	if want.Event == "SessionEnd" || want.Event == "Interrupt" {
		timeout = 3 * time.Second // Codex allows no more for these, and warns if asked.
	}
	return install.Handler{Type: "command", Command: want.CommandLine(), Timeout: timeout.Seconds()}
}

// configFile is the path of Codex's [install.ServerFile] and [install.GrantFile].
type configFile string

// config is the part of a [configFile] that concerns Huddle.
type config struct {
	Features struct {
		Hooks    *bool `toml:"hooks"`
		OldHooks *bool `toml:"codex_hooks"` // its former name, which still works
	} `toml:"features"`
	Hooks struct {
		State map[string]hookState `toml:"state"`
	} `toml:"hooks"`
	Servers map[string]struct {
		Command string   `toml:"command"`
		Args    []string `toml:"args"`
		Enabled *bool    `toml:"enabled"`
		Tools   map[string]struct {
			ApprovalMode string `toml:"approval_mode"`
		} `toml:"tools"`
	} `toml:"mcp_servers"`
}

// approveMode is the approval mode in which a tool runs unasked.
const approveMode = "approve"

// serverKey returns the path of a key in Huddle's server.
func serverKey(keys ...string) []string {
	return slices.Concat([]string{"mcp_servers", hook.Server}, keys)
}

func grantKey(tool string) []string { return serverKey("tools", tool, "approval_mode") }

func (f configFile) Path() string { return string(f) }

func (f configFile) load(d *install.Draft) (doc *tomledit.Doc, settings config, err error) {
	if doc, err = d.TOML(f.Path()); err == nil {
		err = install.InFile(f.Path(), doc.Decode(&settings))
	}
	return doc, settings, err
}

func (f configFile) Read(d *install.Draft) ([]string, bool, error) {
	_, settings, err := f.load(d)
	server, ok := settings.Servers[hook.Server]
	return slices.Concat([]string{server.Command}, server.Args), ok, err
}

func (f configFile) Write(d *install.Draft, argv []string) error {
	doc, settings, err := f.load(d)
	if err != nil {
		return err
	}
	server, ok := settings.Servers[hook.Server]
	if !ok {
		err = doc.AddTable(serverKey())
	}
	if err == nil && server.Command != argv[0] {
		err = doc.Set(serverKey("command"), tomledit.String(argv[0]))
	}
	if err == nil && !slices.Equal(server.Args, argv[1:]) {
		err = doc.Set(serverKey("args"), tomledit.Strings(argv[1:]))
	}
	return install.InFile(f.Path(), err)
}

// Remove also takes out what Codex has added to the server since, such as more
// approvals: Codex will not start with a server that has no command.
func (f configFile) Remove(d *install.Draft) error {
	doc, err := d.TOML(f.Path())
	if err != nil {
		return err
	}
	return install.InFile(f.Path(), errors.Join(doc.Delete(serverKey()), doc.Unmark()))
}

func (f configFile) Grant(d *install.Draft, tools []string) error {
	doc, err := d.TOML(f.Path())
	if err != nil {
		return err
	}
	add, drop := d.Regrant(f.Path(), tools, func(tool string) bool { return doc.Has(grantKey(tool)) })
	for _, tool := range add {
		err = errors.Join(err, doc.Set(grantKey(tool), tomledit.String(approveMode)))
	}
	for _, tool := range drop {
		err = errors.Join(err, doc.Delete(grantKey(tool)))
	}
	return install.InFile(f.Path(), err)
}

func (f configFile) audit(d *install.Draft, at install.Place) ([]install.Finding, error) {
	_, settings, err := f.load(d)
	if err != nil {
		return nil, err
	}
	findings, err := checkTrust(d, at, settings.Hooks.State)
	if err != nil {
		return nil, err
	}
	enabled := install.OnByDefault(cmp.Or(settings.Features.Hooks, settings.Features.OldHooks))
	const feature = "hooks = false (or codex_hooks = false) under [features]"
	findings = append(findings, install.HooksEnabled(enabled, feature, f.Path()))
	server := settings.Servers[hook.Server]
	if !install.OnByDefault(server.Enabled) {
		const setting = "enabled = false under [mcp_servers." + hook.Server + "]"
		findings = append(findings, install.ToolsBlocked(setting, f.Path()))
	}
	for _, tool := range d.Tools {
		if mode := server.Tools[tool].ApprovalMode; mode != "" && mode != approveMode {
			setting := fmt.Sprintf("approval_mode = %q for %s", mode, tool)
			findings = append(findings, install.ToolsBlocked(setting, f.Path()))
		}
	}
	return findings, nil
}
