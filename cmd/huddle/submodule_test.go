package main

import (
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/testbed/huddletest"
)

// withSubmodule returns two checkouts of an enrolled repository, each with its own clone
// of the submodule "third party/lib".
func withSubmodule(t *testing.T) (m *huddletest.Machine, root, side string) {
	t.Helper()
	m, root = initialised(t)
	m.Link("basename", "sed", "uname") // for git submodule, which is a shell script
	lib := m.Repo("lib", map[string]string{"x.txt": "x\n", "y.txt": "y\n", ".gitignore": "out/\n"})
	m.Git(root, "config", "--global", "protocol.file.allow", "always")
	m.Git(root, "submodule", "add", "-q", lib, "third party/lib")
	m.Git(root, "commit", "-qm", "Add the library")
	side = m.Worktree(root, "side")
	m.Git(side, "submodule", "update", "-q", "--init")
	return m, root, side
}

func TestAgentsInOneFileOfASubmoduleAreTold(t *testing.T) {
	t.Parallel()
	m, root, side := withSubmodule(t)
	ana := m.Session(claude.Name, "ana", root)
	inside := m.Session(codex.Name, "bob", filepath.Join(root, "third party", "lib"))
	elsewhere := m.Session(claude.Name, "cy", side)

	wantSilence(t, ana.Write("third party/lib/x.txt", "ana\n"), ana.Write("third party/lib/out/log", "ana\n"))
	wantSilence(t, inside.Write("out/log", "bob\n"), elsewhere.Write("third party/lib/y.txt", "cy\n"))
	wantSaid(t, inside.Write("x.txt", "bob\n"), "[overlap] ana", "third party/lib/x.txt")
	wantSaid(t, elsewhere.Write("third party/lib/x.txt", "cy\n"), "[overlap]", "third party/lib/x.txt")
	wantStates(t, m, inside.Dir, "ana busy, bob busy, cy busy")
	wantOutcome(t, m.Huddle(root, "status"), 0, "third party/lib", "submodule")
}

func TestWorkInTwoCopiesOfASubmoduleIsNoAllClear(t *testing.T) {
	t.Parallel()
	m, root, side := withSubmodule(t)
	ours, theirs := filepath.Join(root, "third party", "lib"), filepath.Join(side, "third party", "lib")
	wantClear := func(want bool) {
		t.Helper()
		got := m.Huddle(root, "conflicts")
		named := strings.Contains(got.Stdout, "third party/lib")
		if (got.Code == 0) != want || strings.Contains(got.Stdout, "No conflicts") != want || named == want {
			t.Errorf("conflicts gave %+v; want an all-clear: %t", got, want)
		}
	}
	m.Write(filepath.Join(ours, "x.txt"), "ours\n")
	wantClear(true)
	m.Write(filepath.Join(theirs, "x.txt"), "theirs\n")
	wantClear(false)
	m.Git(theirs, "commit", "-qam", "Change x")
	wantClear(false)
	m.Git(side, "commit", "-qam", "Move the library")
	wantClear(false)

	// The trunk takes the move, and our copy has only to be updated.
	m.Git(ours, "checkout", "-q", ".")
	m.Git(root, "merge", "-q", "side")
	m.Write(filepath.Join(theirs, "y.txt"), "theirs\n")
	wantClear(true)
}
