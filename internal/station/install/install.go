// Package install wires Huddle into the user-level configuration of agent
// clients, checks that it is still there, and takes it out again.
//
// A client gets hooks, an MCP server, and leave to call the coordination tools.
// The files are the user's: they are merged into, never rewritten, and removal
// is the exact inverse of installation. Huddle knows its entries by the shape of
// their command lines, so it finds them after the client has reformatted a file
// or the binary has moved. The little that the text cannot tell, such as whether
// a file existed before, is kept in a receipt, which quotes nothing from it.
package install

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/station/hook"
)

// An Installer wires one copy of Huddle. Every field is required.
type Installer struct {
	Binary   string   // the absolute path of the huddle program
	StateDir string   // the absolute path of the state folder, which holds the receipts
	Tools    []string // the MCP tools that agents may call without asking

	// Getenv is the only source of the home folder, PATH, and the variables that
	// move a client's configuration.
	Getenv func(name string) string
}

// A profile says how one client is configured.
type profile struct {
	programs []string // what the client is called on PATH
	folder   string   // its configuration folder
	hooks    hookFile
	server   serverFile
	grants   grantFile // nil if tools cannot be allowed one by one
	accepts  dialect
	advice   []string // told to the user whenever the wiring changes

	// audit finds the user's own settings that keep sound wiring from working.
	audit func(*draft) ([]Finding, error)
}

// A dialect is what a client accepts in a JSON file beyond the standard.
type dialect struct{ byteOrderMark, comments, trailingCommas bool }

// A place is what the environment says about where a client's files are.
type place struct {
	Home     string `json:"home"`
	Override string `json:"override,omitempty"` // the client's own variable
}

// locate returns where a client's files are now, and a function that describes
// the client as configured in any place.
func (in Installer) locate(client hook.Client) (place, func(place) profile, error) {
	at := place{Home: in.Getenv("HOME")}
	if runtime.GOOS == "windows" {
		at.Home = in.Getenv("USERPROFILE")
	}
	var describe func(place) profile
	switch client {
	case hook.Claude:
		at.Override, describe = in.Getenv("CLAUDE_CONFIG_DIR"), claude
	case hook.Codex:
		at.Override, describe = in.Getenv("CODEX_HOME"), codex
	case hook.Gemini:
		at.Override, describe = in.Getenv("GEMINI_CLI_HOME"), gemini
	case hook.Cursor:
		describe = cursor
	default:
		return at, nil, fault.New(fault.Invalid, "unknown client %q: choose from %s", client, hook.ClientList())
	}
	// A relative folder would put the files in whichever repository we run in.
	if folder := describe(at).folder; !filepath.IsAbs(folder) {
		return at, nil, fault.New(fault.Invalid,
			"%s's configuration folder %q is not an absolute path: check the home folder in the environment", client, folder)
	}
	return at, describe, nil
}

// Found returns the clients that are on PATH or have a configuration folder.
func (in Installer) Found() []hook.Client {
	return slices.DeleteFunc(hook.Clients(), func(client hook.Client) bool {
		at, describe, err := in.locate(client)
		if err != nil {
			return true
		}
		p := describe(at)
		return !exists(p.folder) && !slices.ContainsFunc(p.programs, in.onPath)
	})
}

func (in Installer) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(in.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && runnable(filepath.Join(dir, program))
	})
}

func runnable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// Wired returns the clients that hold entries of Huddle's, or did when last seen.
func (in Installer) Wired() []hook.Client {
	return slices.DeleteFunc(hook.Clients(), func(client hook.Client) bool {
		commands, _ := in.Commands(client) // An unreadable config is known by its receipt.
		return commands.Hook == nil && commands.MCP == nil && !exists(receiptPath(in.StateDir, client))
	})
}

// Commands are what a client's configuration runs, each a program and its
// arguments with any quoting undone. One that is not installed is nil.
type Commands struct {
	Hook []string // reads an event on standard input
	MCP  []string // speaks MCP on standard input and output
}

// StartMCP returns the MCP server's command line and folder as they are when its client,
// whose user has the given home folder, works in dir.
func (c Commands) StartMCP(home, dir string) (argv []string, startDir string) {
	i := slices.Index(c.MCP, workspaceFolder)
	if i < 0 {
		return c.MCP, dir
	}
	return slices.Replace(slices.Clone(c.MCP), i, i+1, dir), home
}

// Commands returns the commands that are installed, which may name another
// binary or state folder than the Installer's.
func (in Installer) Commands(client hook.Client) (Commands, error) {
	d, err := in.newDraft(client)
	if err != nil {
		return Commands{}, err
	}
	return d.commands()
}
