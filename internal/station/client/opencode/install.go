package opencode

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strings"

	"huddle/internal/station/hook"
	"huddle/internal/station/install"
	"huddle/internal/station/install/jsonedit"
)

// ConfigVariable implements [install.Client]. OPENCODE_CONFIG_DIR only adds a folder to this one.
func (Client) ConfigVariable() string { return "XDG_CONFIG_HOME" }

// Profile describes OpenCode. It is granted nothing, since it runs MCP tools unasked by default.
func (Client) Profile(at install.Place) install.Profile {
	folder := filepath.Join(cmp.Or(at.Override, filepath.Join(at.Home, ".config")), "opencode")
	config := filepath.Join(folder, "opencode.json")
	return install.Profile{
		Programs: []string{"opencode"},
		Folder:   folder,
		Hooks:    pluginFile(filepath.Join(folder, "plugins", hook.Server+".js")),
		Server:   configFile(config),
		Accepts:  install.Dialect{ByteOrderMark: true, Comments: true, TrailingCommas: true},
		// OpenCode merges the two files, and the second wins.
		Audit: func(d *install.Draft) ([]install.Finding, error) { return audit(d, config, config+"c") },
	}
}

//go:embed plugin.js
var pluginTemplate string

// settingsPrefix starts the line of the plugin that holds its [pluginSettings].
const settingsPrefix = "\nconst settings = "

// pluginSettings are what the plugin takes from this package.
type pluginSettings struct {
	Command         []string `json:"command"`
	Timeout         int64    `json:"timeout"` // in milliseconds
	BeforeTool      string   `json:"beforeTool"`
	Prefix          string   `json:"prefix"`
	SessionVariable string   `json:"sessionVariable"`
}

// pluginFile is the path of OpenCode's [install.HookFile].
type pluginFile string

func (f pluginFile) Path() string { return string(f) }

func (f pluginFile) Command(d *install.Draft) ([]string, error) {
	text, err := d.Script(f.Path())
	_, rest, _ := strings.Cut(text, settingsPrefix)
	var settings pluginSettings
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&settings) // A plugin that has been damaged runs no command.
	if !d.IsHookCommand(settings.Command) {
		return nil, err
	}
	return settings.Command, err
}

func (f pluginFile) Install(d *install.Draft) error {
	settings := hook.JSONLine(pluginSettings{
		Command:         d.HookCommand(),
		Timeout:         install.HookTimeout.Milliseconds(),
		BeforeTool:      beforeToolMatcher,
		Prefix:          hook.ContinuationPrefix,
		SessionVariable: sessionVariable,
	})
	text := strings.Replace(pluginTemplate, settingsPrefix+"{}\n", settingsPrefix+string(settings), 1)
	return d.WriteScript(f.Path(), text)
}

func (f pluginFile) Remove(d *install.Draft) error { return d.RemoveScript(f.Path()) }

// configFile is the path of OpenCode's [install.ServerFile].
type configFile string

// serversKey is the member of a [configFile] that lists the MCP servers.
const serversKey = "mcp"

type server struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
}

func (f configFile) Path() string { return string(f) }

func (f configFile) Read(d *install.Draft) ([]string, bool, error) {
	node, err := d.ServerEntry(f.Path(), serversKey)
	return jsonedit.As[server](node).Command, node != nil, err
}

func (f configFile) Write(d *install.Draft, argv []string) error {
	return d.SetServerEntry(f.Path(), serversKey, server{Type: "local", Command: argv})
}

func (f configFile) Remove(d *install.Draft) error { return d.RemoveServerEntry(f.Path(), serversKey) }

// audit finds the settings that turn Huddle's tools off.
func audit(d *install.Draft, paths ...string) ([]install.Finding, error) {
	var findings []install.Finding
	for _, path := range paths {
		root, err := d.JSON(path)
		if err != nil {
			return nil, err
		}
		if !install.OnByDefault(jsonedit.As[*bool](root.Get(serversKey, hook.Server, "enabled"))) {
			findings = append(findings, install.ToolsBlocked(`"enabled": false under mcp.`+hook.Server, path))
		}
	}
	return findings, nil
}
