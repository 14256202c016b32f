package codex

import (
	"context"
	"slices"
)

// A userConfig is what is needed of Codex's configuration, as it is for one folder.
type userConfig struct {
	Servers map[string]struct{} `json:"mcp_servers"`
	Sandbox struct {
		Writable []string `json:"writable_roots"`
	} `json:"sandbox_workspace_write"`
}

func (c *conversation) readConfig(ctx context.Context, dir string) (userConfig, error) {
	query := struct {
		Dir string `json:"cwd,omitempty"`
	}{dir}
	var current struct{ Config userConfig }
	err := c.call(ctx, "config/read", query, &current)
	return current.Config, err
}

// addWritable lets a thread write in more folders, if its sandbox lets it write in its own.
func (c *conversation) addWritable(ctx context.Context, folders []string, params *threadParams) error {
	current, err := c.readConfig(ctx, params.Dir)
	params.Config = &settings{Writable: slices.Concat(current.Sandbox.Writable, folders)}
	return err
}
