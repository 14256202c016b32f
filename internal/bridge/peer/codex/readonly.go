package codex

import (
	"context"
	"path/filepath"
)

// settings are those of Codex's configuration that a thread overrides.
type settings struct {
	Profile  string             `json:"default_permissions,omitempty"`
	Profiles map[string]profile `json:"permissions,omitempty"`
	Servers  map[string]server  `json:"mcp_servers,omitempty"`
	Features map[string]bool    `json:"features,omitempty"`
	Writable []string           `json:"sandbox_workspace_write.writable_roots,omitempty"`
}

// A profile is a sandbox: what may be done under each path, and no network.
type profile struct {
	Filesystem map[string]string `json:"filesystem"`
}

type server struct {
	Enabled bool `json:"enabled"`
}

// makeReadOnly makes a thread read-only.
//
// Codex's own read-only sandbox will not do: a command that the user has a rule to
// allow runs outside it. No rule leaves a sandbox that hides a file, so this one
// hides the login. MCP servers, apps and plugins run outside any, and are turned off.
func (c *conversation) makeReadOnly(ctx context.Context, home string, params *threadParams) error {
	current, err := c.readConfig(ctx, params.Dir)
	if err != nil {
		return err
	}
	const id = "huddle-read-only"
	sandbox := profile{Filesystem: map[string]string{":root": "read", filepath.Join(home, "auth.json"): "deny"}}
	config := settings{
		Profile:  id,
		Profiles: map[string]profile{id: sandbox},
		Servers:  map[string]server{},
		Features: map[string]bool{"apps": false, "plugins": false, "browser_use": false, "computer_use": false},
	}
	for id := range current.Servers {
		config.Servers[id] = server{Enabled: false}
	}
	params.Approvals = "never"
	params.Config = &config
	return nil
}
