package cursor

import (
	"path/filepath"

	"huddle/internal/station/hook"
	"huddle/internal/station/install"
)

// ConfigVariable implements [install.Client].
func (Client) ConfigVariable() string { return "" }

// Profile describes Cursor, as its documentation does.
//
// It is granted nothing. Its permissions.json can name single tools, but a list
// there replaces the one that the user keeps in the app, and locks it.
func (Client) Profile(at install.Place) install.Profile {
	folder := filepath.Join(at.Home, ".cursor")
	return install.Profile{
		Programs: []string{"cursor", "cursor-agent"},
		Folder:   folder,
		Hooks: install.JSONHooks{
			File:    filepath.Join(folder, "hooks.json"),
			Handler: handler,
			Flat:    true,
			Version: 1,
		},
		Server: install.JSONServers(filepath.Join(folder, "mcp.json")),
		// Cursor may start the server in the home folder, so it must be told where Cursor works.
		WorkspacePlaceholder: "${workspaceFolder}",
		// What Cursor accepts is not documented, so nothing is flagged.
		Accepts: install.Dialect{ByteOrderMark: true, Comments: true, TrailingCommas: true},
		Advice: []string{
			"Cursor will ask before an agent calls one of Huddle's tools. To stop that, add the tools of the " +
				hook.Server + " server to the MCP allowlist in Cursor's settings.",
		},
	}
}

func handler(want install.Hook) install.Handler {
	return install.Handler{Command: want.CommandLine(), Matcher: want.Matcher, Timeout: install.HookTimeout.Seconds()}
}
