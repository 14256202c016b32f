// Package install wires Huddle into the user-level configuration of agent
// clients, checks that it is still there, and takes it out again.
//
// A client gets hooks, an MCP server, permission to call the coordination tools, and a launcher:
// a script that finds the binary, so that an upgrade may move it.
//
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

// locate returns where the environment puts a client's files now.
func (in Installer) locate(client Client) (Place, error) {
	at := Place{Home: in.Getenv("HOME")}
	if runtime.GOOS == "windows" {
		at.Home = in.Getenv("USERPROFILE")
	}
	if variable := client.ConfigVariable(); variable != "" {
		at.Override = in.Getenv(variable)
	}
	// A relative folder would put the files in whichever repository we run in.
	if folder := client.Profile(at).Folder; !filepath.IsAbs(folder) {
		return at, fault.New(fault.Invalid,
			"%s's configuration folder %q is not an absolute path: check the home folder in the environment",
			client.Name(), folder)
	}
	return at, nil
}

// Found reports whether a client is on PATH or has a configuration folder.
func (in Installer) Found(client Client) bool {
	at, err := in.locate(client)
	if err != nil {
		return false
	}
	profile := client.Profile(at)
	return exists(profile.Folder) || slices.ContainsFunc(profile.Programs, in.onPath)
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

// Wired reports whether a client holds entries of Huddle's, or did when last seen.
func (in Installer) Wired(client Client) bool {
	commands, _ := in.Commands(client) // An unreadable config is known by its receipt.
	return commands.Hook != nil || commands.MCP != nil || exists(receiptPath(in.StateDir, client.Name()))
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
	i := slices.Index(c.MCP, dirFlag)
	if i < 0 {
		return c.MCP, dir
	}
	argv = slices.Clone(c.MCP)
	argv[i+1] = dir
	return argv, home
}

// Commands returns the commands that are installed, which may name another
// binary or state folder than the Installer's.
func (in Installer) Commands(client Client) (Commands, error) {
	d, err := in.newDraft(client)
	if err != nil {
		return Commands{}, err
	}
	return d.commands()
}
