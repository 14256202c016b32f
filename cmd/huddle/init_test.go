package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/cli/setup"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/gemini"
	"huddle/internal/testbed/huddletest"
)

// withClients returns a machine on which every client has a config of the user's own.
func withClients(t *testing.T) *huddletest.Machine {
	t.Helper()
	m := huddletest.New(t)
	for path, content := range map[string]string{
		".claude/settings.json": "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": " +
			"\"say done\"}]}]}\r\n}",
		".claude.json":          `{"theme":"dark"}`,
		".codex/config.toml":    "# Mine.\nmodel = \"gpt\" # the usual\n",
		".gemini/settings.json": "{\n    // Mine.\n    \"mcpServers\": {\"docs\": {\"command\": \"docs\"}}\n}\n",
		".cursor/mcp.json":      "{}\n",
	} {
		m.Write(filepath.Join(m.Home, path), content)
	}
	return m
}

// filesUnder returns the content of every file in a folder, less some subfolders.
func filesUnder(t *testing.T, dir string, except ...string) map[string]string {
	t.Helper()
	files := make(map[string]string)
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains(except, path) {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func wantFiles(t *testing.T, after string, want, got map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files after %s (-want +got):\n%s", after, diff)
	}
}

func TestInitAndUninit(t *testing.T) {
	t.Parallel()
	m := withClients(t)
	first, second := m.Repo("first", map[string]string{"a.txt": "a\n"}), m.Repo("second", nil)
	everything := func() map[string]string { return filesUnder(t, m.Home, m.Bin) }
	outsideState := func() map[string]string { return filesUnder(t, m.Home, m.Bin, string(m.State())) }
	configs := func() map[string]string { return filesUnder(t, m.Home, m.Bin, string(m.State()), first, second) }
	untouched := everything()

	wantOutcome(t, m.Huddle(first, "init", "--dry-run"), 0, "Would enrol", "+[mcp_servers.huddle]", `"SessionStart"`)
	wantFiles(t, "a dry run", untouched, everything())

	wantOutcome(t, m.Huddle(first, "init"), 0, "Enrolled", "claude ", "codex ", "gemini ", "cursor ",
		"Left for you to do", "trust")
	if status := m.Git(first, "status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("init wrote in the working tree:\n%s", status)
	}
	once, wired := everything(), configs()
	wantOutcome(t, m.Huddle(first, "init"), 0, "already enrolled", "already wired")
	wantOutcome(t, m.Huddle(first, "uninit", "--dry-run"), 0, "Would stop", "-[mcp_servers.huddle]")
	wantFiles(t, "a second run and a dry run", once, everything())

	m.Serve() // which makes the tokens
	wantOutcome(t, m.Huddle(second, "init"), 0, "Enrolled", "already wired")
	wantOutcome(t, m.Huddle(first, "uninit"), 0, "stay wired")
	wantFiles(t, "one of two repositories has left", wired, configs())
	wantOutcome(t, m.Huddle(second, "uninit"), 0, "no longer follows")
	wantFiles(t, "the last repository has left", untouched, outsideState())
}

func TestInitLeavesAConfigThatItCannotParse(t *testing.T) {
	t.Parallel()
	m := withClients(t)
	broken := filepath.Join(m.Home, ".gemini", "settings.json")
	m.Write(broken, `{"mcpServers": `)
	before := filesUnder(t, filepath.Dir(broken))

	got := m.Huddle(m.Repo("app", nil), "init")
	if got.Code != 1 || !strings.Contains(got.Stdout, "left alone: "+broken) ||
		!strings.Contains(got.Stdout, "updated "+filepath.Join(m.Home, ".claude.json")) {
		t.Errorf("got %+v, want a failure that names the file, and the other clients wired", got)
	}
	wantFiles(t, "init", before, filesUnder(t, filepath.Dir(broken)))
}

func TestInitChoosesClients(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", nil)
	wantOutcome(t, m.Huddle(m.Home, "init"), 1, "not in a git checkout")
	wantOutcome(t, m.Huddle(root, "init", "--client", "emacs"), 2, "no client", "claude")
	wantOutcome(t, m.Huddle(root, "init"), 0, "No client was found")
	result := huddletest.JSON[setup.Result](m, root, "init", "--client", "codex")[0]
	if len(result.Clients) != 1 || result.Clients[0].Client != codex.Name || len(result.Clients[0].Changes) == 0 {
		t.Errorf("init --client codex gave %+v", result)
	}
}

func TestInitBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := filepath.Join(m.Home, "new")
	m.Git(m.Home, "init", "-q", root)
	m.Run(root, "huddle", "init")
	alice := m.Session(claude.Name, "alice", root)
	wantSilence(t, alice.Write("a.txt", "a\n"))
	wantSaid(t, m.Session(gemini.Name, "bob", root).Write("a.txt", "a\nb\n"), "[overlap]", "alice")

	m.Git(root, "add", "-A")
	m.Git(root, "commit", "-qm", "Start")
	wantSaid(t, m.Session(codex.Name, "carol", m.Worktree(root, "later")).Start(), "alice", "a.txt")
}

func TestNothingHappensWhereNotEnrolled(t *testing.T) {
	t.Parallel()
	m, _ := initialised(t)
	for _, dir := range []string{m.Repo("other", nil), t.TempDir()} {
		for _, client := range playedClients() {
			s := m.Session(client, "", dir)
			wantSilence(t, s.Start(), s.Prompt("Rewrite the parser"), s.Write("a.txt", "a\n"), s.Stop())
			if got := m.Feed("garbage", s.Command("hook", string(client))); got != (huddletest.Outcome{}) {
				t.Errorf("garbage for %s: %+v", client, got)
			}
		}
		listed, err := m.Stdio(dir, "--enrolled", "--client", "claude").Session.ListTools(t.Context(), nil)
		if err != nil || len(listed.Tools) > 0 {
			t.Errorf("listed %+v, %v; want no tools", listed, err)
		}
	}
	if _, running := m.Info(); running {
		t.Error("a hub was started")
	}
}

func TestUninitEndsRunningConversations(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice, bob := m.Session(claude.Name, "alice", root), m.Session(codex.Name, "bob", root)
	tools := m.Stdio(root, "--enrolled", "--client", "claude")
	alice.Write("a.txt", "alice\n")
	tools.Collect()
	m.Run(root, "huddle", "uninit")
	wantSilence(t, bob.Write("a.txt", "bob\n"))
	tools.Refused("query", huddletest.Fields{"question": "who is here?"})
	wantStates(t, m, root, "")
}

func TestPauseSilencesACheckoutOrARepository(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	side := m.Worktree(root, "side")
	alice, bob := m.Session(claude.Name, "alice", root), m.Session(codex.Name, "bob", side)
	alice.Prompt("hi")
	bob.Prompt("hi")
	m.Run(root, "huddle", "send", "all", "Kept for later")

	wantOutcome(t, m.Huddle(side, "pause"), 0, "Paused "+side)
	wantSilence(t, bob.Start(), bob.Write("a.txt", "bob\n"))
	m.Stdio(side, "--enrolled").Refused("query", huddletest.Fields{"question": "who is here?"})
	wantOutcome(t, m.Huddle(side, "init"), 0, "paused")
	wantSaid(t, alice.Read("b.txt"), "Kept for later")
	wantSilence(t, alice.Write("a.txt", "alice\n"))
	wantStates(t, m, root, "alice busy")

	wantOutcome(t, m.Huddle(side, "pause", "--repo"), 0, "every checkout")
	wantSilence(t, alice.Start())
	wantStates(t, m, root, "")

	wantOutcome(t, m.Huddle(side, "resume"), 0, "Resumed")
	wantSaid(t, bob.Read("b.txt"), "Kept for later")
	wantSaid(t, alice.Start(), "You are alice")
}

func TestDoctorGivesTheFixForEachFailure(t *testing.T) {
	t.Parallel()
	m := withClients(t)
	root := m.Repo("app", nil)
	fails := func(dir, what, fix string, flags ...string) {
		t.Helper()
		got := m.Huddle(dir, append([]string{"doctor"}, flags...)...)
		_, rest, _ := strings.Cut(got.Stdout, "FAIL  "+what)
		if lines := strings.Split(rest, "\n"); got.Code != 1 || len(lines) < 2 || !strings.Contains(lines[1], fix) {
			t.Errorf("got %+v\nwant %q to fail, with the fix %q", got, what, fix)
		}
	}
	claude := []string{"--client", "claude"}
	fails(m.Home, "repository: this folder", "where your agents work", claude...)
	fails(root, "repository: it is enrolled", "huddle init", claude...)
	fails(root, "claude:", "huddle init", claude...)

	m.Run(root, "huddle", "init")
	wantOutcome(t, m.Huddle(root, "doctor", "--client", "claude,gemini,cursor"), 0, "claude: its hook reaches the hub",
		"gemini: its hook reaches the hub", "cursor: its MCP server lists the tools")
	fails(root, "codex: Codex trusts the hooks", "rust", "--client", "codex")
	if events := m.Run(root, "huddle", "log", "--json"); events != "" {
		t.Errorf("the team heard of the doctor:\n%s", events)
	}

	m.Run(root, "huddle", "pause")
	fails(root, "repository: it is not paused", "huddle resume", claude...)
	m.Run(root, "huddle", "resume")

	settings := filepath.Join(m.Home, ".claude", "settings.json")
	wired := filesUnder(t, filepath.Dir(settings))[settings]
	m.Write(settings, strings.Replace(wired, "{", `{"disableAllHooks": true,`, 1))
	fails(root, "claude:", "disableAllHooks", claude...)
	m.Write(settings, strings.ReplaceAll(wired, filepath.Dir(settings), filepath.Join(m.Home, "moved")))
	fails(root, "claude: its hook reaches the hub", "huddle init", claude...)
	m.Run(root, "huddle", "init")
	wantOutcome(t, m.Huddle(root, "doctor", "--client", "claude"), 0)

	m.Write(m.State().Path("config.toml"), "colour = true\n")
	fails(root, "hub: the settings", "config.toml:1", claude...)
}
