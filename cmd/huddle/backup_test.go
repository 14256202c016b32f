package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestBackupAndRestoreOnLiveHubs(t *testing.T) {
	t.Parallel()
	from, to := huddletest.New(t), huddletest.New(t)
	source, target := from.Serve(), to.Serve()
	for _, name := range []string{"shop", "blog"} {
		source.AgentOf(name,
			"alice").Call("share_context", mcptest.Args{"content": "prices in the " + name + " are in cents"})
	}
	from.Run(from.Home, "huddle", "ask", "--team", "shop", "echo", "hello")
	token := from.Run(from.Home, "huddle", "token", "create", "carol", "--team", "shop")

	file := filepath.Join(from.Home, "my teams.backup")
	from.Write(file, "my thesis")
	wantOutcome(t, from.Huddle(from.Home, "backup", file), 3, "is not a backup")
	check(t, os.Truncate(file, 0))
	check(t, os.Chmod(file, 0o644))
	wantOutcome(t, from.Huddle(from.Home, "backup", file), 0, "2 teams", "1 task and 1 token")
	wantOutcome(t, from.Huddle(from.Home, "backup", "--team", "wiki", file), 1, `no team "wiki"`)
	wantOutcome(t, from.Huddle(from.Home, "backup", "--team", "", file), 2, "empty")
	saved, err := os.ReadFile(file)
	check(t, err)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the backup is %v, %v; want it private", info.Mode(), err)
	}

	bob := target.AgentOf("shop", "bob")
	bob.Call("share_context", mcptest.Args{"content": "prices are in euros"})
	restore := func(stdin []byte, flags ...string) huddletest.Outcome {
		return to.Feed(string(stdin), to.Command(to.Home, "huddle", append([]string{"restore", "-"}, flags...)...))
	}
	wantOutcome(t, restore(saved[:len(saved)-4], "--replace"), 2, "cut short")
	wantOutcome(t, restore(saved), 3, "already has shop", "--replace")
	wantOutcome(t, restore(saved, "--team", "blog"), 0, "Restored 1 team", "0 tasks")
	if got := bob.Ask("prices").Answer; !strings.Contains(got, "euros") {
		t.Errorf("before it is replaced, the team answers %q", got)
	}
	shop := from.Huddle(from.Home, "backup", "--team", "shop", "-").Stdout
	wantOutcome(t, restore([]byte(shop), "--replace"), 0, "Restored 1 team", "1 task and 1 token")

	carol := mcptest.Connect(t,
		mcptest.HTTP(target.URL, map[string]string{"Authorization": "Bearer " + token, "X-Huddle-Agent": "main"}),
		mcptest.Options{})
	if got := carol.Ask(
		"prices",
	).Answer; !strings.Contains(got, "shop are in cents") ||
		strings.Contains(got, "euros") {
		t.Errorf("the restored team answers %q", got)
	}
	wantOutcome(t, to.Huddle(to.Home, "tasks", "--team", "shop"), 0, "hello")
}

func TestBackupAndRestoreWithNoHub(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	hub := m.Serve("--db", "first.db")
	hub.AgentOf("shop", "alice").Call("share_context", mcptest.Args{"content": "prices are in cents"})
	m.Run(m.Home, "huddle", "token", "create", "carol", "--team", "shop")
	wantOutcome(t, m.Huddle(m.Home, "backup", "--db", "first.db", "saved"), 1, "another hub is using it")
	hub.Kill()

	wantOutcome(t, m.Huddle(m.Home, "backup", "--db", "frist.db", "saved"), 1, "neither a file nor")
	wantOutcome(t, m.Huddle(m.Home, "backup", "--db", "first.db", "saved"), 0, "1 team", "1 token")
	// This starts a hub on the default database, which must not take the backup's place.
	wantOutcome(t, m.Huddle(m.Home, "backup", "saved"), 1, "empty", "--db")
	wantOutcome(t, m.Huddle(m.Home, "restore", "."), 2, "is a folder")
	wantOutcome(t, m.Huddle(m.Home, "restore", "--db", "second.db", "saved"), 0, "Restored 1 team", "1 token")

	restored := m.Serve("--db", "second.db")
	if got := restored.AgentOf("shop", "bob").Ask("prices").Answer; !strings.Contains(got, "cents") {
		t.Errorf("the restored team answers %q", got)
	}
	m.Run(m.Home, "huddle", "token", "revoke", "carol")
	wantOutcome(t, m.Huddle(m.Home, "restore", "--replace", "saved"), 0, "0 tokens", "revoked or replaced",
		"carol in shop")
}
