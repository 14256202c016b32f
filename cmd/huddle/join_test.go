package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"huddle/internal/config"
	"huddle/internal/server/api"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func shopFiles() map[string]string {
	return map[string]string{
		"cart.py":    "limit = 10\n\n\n\nretries = 1\n",
		"README":     "Hello\n",
		".gitignore": "local/\n",
	}
}

func linkOf(t *testing.T, l *huddletest.Laptop) api.LinkStatus {
	t.Helper()
	return decodeJSON[struct{ Link api.LinkStatus }](t, l.Huddle(l.Root, "status", "--json").Stdout).Link
}

// logged returns the texts of the team's events of a kind.
func logged(r *huddletest.Remote, kind team.EventKind) (texts []string) {
	for _, e := range r.Log() {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

// holders returns the files under dir that hold text.
func holders(t *testing.T, dir, text string) (files []string) {
	t.Helper()
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "huddle" {
			return nil //nolint:nilerr // The station may have deleted it.
		}
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			files = append(files, path)
		}
		return nil
	}))
	return files
}

func TestJoinAndLeave(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, shopFiles())
	ana, token := remote.Laptop(), remote.Token("ana")
	join := func(stdin string, args ...string) huddletest.Outcome {
		return ana.Feed(stdin, ana.Command(ana.Root, "huddle", append([]string{"join", "--yes"}, args...)...))
	}
	wantOutcome(t, join("", ana.URL), 2, "no token", "huddle token create")
	wantOutcome(t, join(token, ana.URL, "--share", "all"), 2, `"code" or "paths"`)
	wantOutcome(t, join("huddle_"+strings.Repeat("A", 26), ana.URL), 1, "does not know this token")
	wantOutcome(t, join(remote.Read(config.OwnerToken), ana.URL), 2, "owner", "huddle token create")
	wantOutcome(t, join(remote.Hub.Token, ana.URL), 1, "huddle token create")
	if got := join("", ana.URL, token); got.Code != 2 || strings.Contains(got.Stderr, token) {
		t.Errorf("a token as an argument gave %+v", got)
	}

	// Agents that are already running move to the team.
	ana.Run(ana.Root, "huddle", "init")
	worktree := ana.Worktree(ana.Root, "feature")
	hooked, tools := ana.Session(claude.Name, "hooked", worktree), ana.Stdio(ana.Root, "--agent", "tools")
	hooked.Start()
	tools.Call("share_context", mcptest.Args{"content": "Before joining"})
	wantOutcome(t, join("\ufeffHUDDLE_TOKEN=\""+token+"\"\r\n", ana.URL+"/mcp"), 0, "team shop", "as ana",
		"contents of changed files", "Never sent", "link is up")
	hooked.Prompt("Go on")
	tools.Call("share_context", mcptest.Args{"content": "After joining"})
	if got := strings.Join(logged(remote, team.Shared), ", "); got != "After joining" {
		t.Errorf("the team has the notes %q", got)
	}
	wantOutcome(t, ana.Huddle(worktree, "status"), 0, "Joined team shop at "+ana.URL, "link is up", "ana/hooked",
		"ana/tools")
	wantOutcome(t, ana.Huddle(worktree, "log", "--team", "shop"), 0, "After joining")
	ana.Run(ana.Root, "huddle", "export", filepath.Join(ana.Home, "export"))
	if holders(t, filepath.Join(ana.Home, "export"), "After joining") == nil {
		t.Error("the export lacks the team's note")
	}
	wantOutcome(t, ana.Huddle(ana.Root, "init"), 0, "Joined team shop")
	wantOutcome(t, ana.Huddle(ana.Root, "init", "--team", "other"), 3, "huddle leave")
	wantOutcome(t, join(remote.Token("ben"), ana.URL), 3, "as ana", "huddle leave")
	if got := ana.Huddle(ana.Root, "doctor"); !strings.Contains(got.Stdout, "ok    link: that hub answers") {
		t.Errorf("doctor says %+v", got)
	}

	kept := holders(t, ana.Home, token)
	if len(kept) != 1 || !strings.HasPrefix(kept[0], string(ana.State())) {
		t.Fatalf("the token is in %q, want one file of the state folder", kept)
	}
	if info, err := os.Stat(kept[0]); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the token's file is %v (error %v)", info, err)
	}

	wantOutcome(t, ana.Huddle(worktree, "leave"), 0, "Left "+ana.URL)
	testbed.Eventually(t, "her agents have gone", func() bool {
		return strings.Contains(remote.Run(remote.Home, "huddle", "status", "--team", huddletest.RemoteTeam),
			"0 agents")
	})
	tools.Call("share_context", mcptest.Args{"content": "After leaving"})
	wantOutcome(t, ana.Huddle(ana.Root, "log"), 0, "Before joining", "After leaving")
	wantOutcome(t, ana.Huddle(ana.Root, "leave"), 0, "has joined no hub")
	if sent, _ := ana.Cable.Sent(); strings.Contains(sent, "After leaving") || holders(t, ana.Home, token) != nil {
		t.Error("a note was sent, or the token kept, after leaving")
	}
}

func TestOnlyJoinLeadsToAHub(t *testing.T) {
	t.Parallel()
	first, second := huddletest.NewRemote(t, shopFiles()), huddletest.NewRemote(t, shopFiles())
	ana := first.Member("ana")
	note := func(dir, text string) mcptest.Result {
		r, err := ana.Stdio(dir).Try("share_context", mcptest.Args{"content": text})
		check(t, err)
		return r
	}

	// A team of the same name, on a hub of the same host.
	other := ana.Repo("other", nil)
	wantOutcome(t, ana.Feed(second.Token("ana"), ana.Command(other, "huddle", "join", "-y", "http://"+second.Hub.Addr)),
		0, "link is up")
	note(ana.Root, "For the first")
	note(other, "For the second")

	// A repository that names the handle, and has the mark.
	hostile, mark := ana.Repo("hostile", nil), filepath.Join(".git", "huddle-joined")
	ana.Git(hostile, "config", "huddle.team", linkOf(t, ana).Handle)
	check(t, os.Link(filepath.Join(ana.Root, mark), filepath.Join(hostile, mark)))
	if got := note(hostile, "From a hostile config"); !strings.Contains(got.Error, "has not joined") {
		t.Errorf("got %+v, want a refusal", got)
	}

	// Another that takes the path of one that had joined.
	check(t, os.RemoveAll(other))
	note(ana.Repo("other", map[string]string{"private": "\n"}), "From its successor")

	for remote, want := range map[*huddletest.Remote]string{first: "For the first", second: "For the second"} {
		if got := strings.Join(logged(remote, team.Shared), ", "); got != want {
			t.Errorf("a hub has the notes %q, want %q", got, want)
		}
	}
}

func TestATeamAcrossMachines(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, shopFiles())
	ana, ben := remote.Laptop(), remote.Member("ben", "--share", "paths")
	notices := filepath.Join(ana.Home, "notices")
	ana.Write(ana.State().Path("config.toml"),
		"team_wakes = true\nnotify_command = 'echo \"$HUDDLE_TEXT\" >> "+notices+"'\n")
	ana.Join(remote.Token("ana"))

	coder, helper := ana.Session(claude.Name, "coder", ana.Root), ben.Stdio(ben.Root, "--agent", "helper")
	coder.Edit("cart.py", "limit = 10", "limit = 20")
	rival := ben.Session(codex.Name, "rival", ben.Root)
	if got := rival.Edit("cart.py", "limit = 10", "limit = 30"); !got.Told("[overlap]", "ana/coder", "cart.py") {
		t.Errorf("with only paths shared, ben's agent was told %+v", got)
	}

	wantOutcome(t, ben.Huddle(ben.Root, "why", "ben/rival"), 0, "overlap")

	id := helper.Call("ticket", mcptest.Args{"action": "open", "text": "Rotate the keys", "to": "ana/coder"}).ID
	wantSaid(t, coder.Prompt("Go on"), "[ticket]", "ben/helper", "Rotate the keys")
	wantOutcome(t, ana.Huddle(ana.Root, "tickets", "take", id), 0, "Took")
	wantOutcome(t, ben.Huddle(ben.Root, "tickets", "take", id), 3, "already taken")
	wantOutcome(t, ana.Huddle(ana.Root, "tickets", "close", id, "Done"), 0, "Closed")
	helper.Await("[ticket]", "Done")

	helper.Call("send_message", mcptest.Args{"to": "person", "text": "For ben"})
	testbed.Eventually(t, "ana is notified", func() bool {
		helper.Call("send_message", mcptest.Args{"to": "ana/person", "text": "For ana"})
		told, _ := os.ReadFile(notices)
		if strings.Contains(string(told), "For ben") {
			t.Fatalf("ana was notified of %s", told)
		}
		return strings.Contains(string(told), "For ana")
	})
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestAHandoffAlertsAnAgentInAJoinedTeam(t *testing.T) {
	t.Parallel()
	ana := huddletest.NewRemote(t, shopFiles()).Member("ana")
	ana.Run(ana.Root, "huddle", "playbook", "init")
	qa := ana.Session(claude.Name, "qa", ana.Worktree(ana.Root, "checks"))
	qa.Start()
	ana.Run(ana.Root, "huddle", "playbook", "handoff", "add", "--to", "qa", "Check the total")
	wantSaid(t, qa.Read("README"), "ana/playbook", "Check the total", "(on branch main)")
}
