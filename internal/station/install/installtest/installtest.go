// Package installtest lets tests install Huddle in a throw-away home folder.
package installtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/install"
)

// Files are the contents of a folder by relative path. That of a folder ends in
// a slash.
type Files map[string]string

// A Machine is an Installer that can see only a throw-away home. The binary and
// the state folder are outside the home.
type Machine struct {
	install.Installer
	t    *testing.T
	Home string
	Env  map[string]string
}

// New returns a Machine whose home holds some files.
func New(t *testing.T, start Files) *Machine {
	t.Helper()
	root := t.TempDir()
	m := &Machine{t: t, Home: filepath.Join(root, "home")}
	m.Env = map[string]string{"HOME": m.Home, "PATH": filepath.Join(root, "bin")}
	m.Installer = install.Installer{
		Binary:   m.Program(filepath.Join(root, "bin", "huddle")),
		StateDir: filepath.Join(root, "state"),
		Tools:    []string{"query", "send_message"},
		Getenv:   func(name string) string { return m.Env[name] },
	}
	m.Must(os.Mkdir(m.Home, 0o700))
	for name, text := range start {
		m.Write(name, text)
	}
	return m
}

// Must ends the test if err is not nil.
func (m *Machine) Must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// Program writes an executable file, and returns its path.
func (m *Machine) Program(path string) string {
	m.t.Helper()
	m.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.Must(os.WriteFile(path, []byte("#!/bin/sh\n"), 0o700))
	return path
}

// Path returns the path of a file in the home.
func (m *Machine) Path(name string) string { return filepath.Join(m.Home, name) }

// Launcher returns the path of the script that a client's settings run.
func (m *Machine) Launcher(client install.Client) string {
	return filepath.Join(client.Profile(install.Place{Home: m.Home}).Folder, "huddle.sh")
}

// Write writes a file in the home.
func (m *Machine) Write(name, text string) {
	m.t.Helper()
	m.Must(os.MkdirAll(filepath.Dir(m.Path(name)), 0o700))
	m.Must(os.WriteFile(m.Path(name), []byte(text), 0o644))
}

// Edit replaces the first occurrence of old, which must be there.
func (m *Machine) Edit(name, old, replacement string) {
	m.t.Helper()
	text := m.Files()[name]
	if !strings.Contains(text, old) {
		m.t.Fatalf("%s has no %q:\n%s", name, old, text)
	}
	m.Write(name, strings.Replace(text, old, replacement, 1))
}

// Files returns what the home holds.
func (m *Machine) Files() Files { return m.FilesIn(m.Home) }

// FilesIn returns what a folder holds.
func (m *Machine) FilesIn(dir string) Files {
	m.t.Helper()
	all := Files{}
	m.Must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			all[name+"/"] = ""
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	}))
	return all
}

// Expect ends the test unless the home holds exactly want.
func (m *Machine) Expect(want Files) {
	m.t.Helper()
	if diff := cmp.Diff(want, m.Files()); diff != "" {
		m.t.Fatalf("the home folder (-want +got):\n%s", diff)
	}
}

// Install wires a client, and returns the plan.
func (m *Machine) Install(client install.Client) install.Plan {
	m.t.Helper()
	plan, err := m.Plan(client)
	m.Must(err)
	m.Must(m.Apply(plan))
	return plan
}

// Remove takes Huddle out of a client, and returns the plan.
func (m *Machine) Remove(client install.Client) install.Plan {
	m.t.Helper()
	plan, err := m.PlanRemoval(client)
	m.Must(err)
	m.Must(m.Apply(plan))
	return plan
}

// Fixes returns the fixes for the checks that fail. It leaves out the step of trusting the
// hooks, which only the user can take.
func (m *Machine) Fixes(client install.Client) string {
	var fixes []string
	for _, finding := range m.Check(client) {
		if !finding.OK && !strings.HasSuffix(finding.What, "trusts the hooks") {
			fixes = append(fixes, finding.What+": "+finding.Fix)
		}
	}
	return strings.Join(fixes, "\n")
}
