//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
)

func TestInitGivesTheLinesForAReadOnlyConfig(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", nil)
	generated := filepath.Join(m.Home, "store", "settings.json")
	settings := filepath.Join(m.Home, ".claude", "settings.json")
	const own = `{"env": {"KEY": "s3cret"}}`
	m.Write(generated, own)
	check(t, os.Chmod(generated, 0o444))
	check(t, os.Mkdir(filepath.Dir(settings), 0o700))
	check(t, os.Symlink(generated, settings))

	got := m.Huddle(root, "init")
	_, lines, _ := strings.Cut(got.Stdout, "huddle doctor.\n")
	if got.Code != 1 || !strings.Contains(got.Stdout, settings+" is read-only") || strings.Contains(lines, "s3cret") {
		t.Errorf("got %+v", got)
	}
	wantFiles(t, "init", map[string]string{generated: own}, filesUnder(t, filepath.Dir(generated)))

	check(t, os.Remove(generated))
	check(t, os.WriteFile(generated, []byte(lines), 0o444))
	wantOutcome(t, m.Huddle(root, "doctor"), 0, "its hook reaches the hub")
}

func TestDoctorNamesAJJWorkspace(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	check(t, os.Mkdir(filepath.Join(root, ".jj"), 0o700))
	// This is the layout that jj 0.40 gives a second workspace, beside the first or inside it.
	for _, workspace := range []string{root + "-second", filepath.Join(root, "nested")} {
		m.Write(filepath.Join(workspace, ".jj", "repo"), filepath.Join(root, ".jj", "repo"))
		if got := m.Huddle(workspace, "doctor"); got.Code != 1 || !strings.Contains(got.Stdout, workspace+" is a jj") {
			t.Errorf("in %s, doctor gave %+v", workspace, got)
		}
	}
	wantOutcome(t, m.Huddle(root+"-second", "init"), 1, "jj workspace", "git worktree add")

	for names, want := range map[string]string{"default": "ok    ", "default second": "FAIL  "} {
		m.Run(m.Bin, "sh", "-c", `printf '#!/bin/sh\nprintf "%%s\\n" %s\n' "$0" >jj`, names)
		check(t, os.Chmod(filepath.Join(m.Bin, "jj"), 0o700))
		if got := m.Huddle(root, "doctor"); !strings.Contains(got.Stdout, want+"repository: its jj workspaces") {
			t.Errorf("with the workspaces %s, doctor said:\n%s", names, got.Stdout)
		}
	}
}
